"""What the app remembers of its user between runs. None of it is patient data."""

from platformdirs import user_config_path
from PySide6.QtCore import QSettings


def _settings() -> QSettings:
    return QSettings(str(user_config_path("MelGUI", appauthor=False) / "preferences.ini"), QSettings.Format.IniFormat)


def preference(name: str, default: str = "") -> str:
    return str(_settings().value(name, default))


def remember(name: str, value: str) -> None:
    _settings().setValue(name, value)
