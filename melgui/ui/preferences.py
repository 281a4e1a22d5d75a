"""What the app remembers of its user between runs. None of it is patient data."""

import base64
import json
from dataclasses import asdict

from platformdirs import user_config_path
from PySide6.QtCore import QSettings

from melgui.results.reports import LabProfile
from melgui.store.location import Location, parse_location

MOST_RECENT = 8


def _settings() -> QSettings:
    return QSettings(str(user_config_path("MelGUI", appauthor=False) / "preferences.ini"), QSettings.Format.IniFormat)


def preference(name: str, default: str = "") -> str:
    return str(_settings().value(name, default))


def remember(name: str, value: str) -> None:
    _settings().setValue(name, value)


def recent_studies() -> list[Location]:
    """Return the files and servers that were last opened, the latest first."""
    return [parse_location(line) for line in preference("recent").splitlines()]


def remember_recent(location: Location) -> None:
    """Put a study first among the recent ones. A server's password is no part of its address."""
    if recent_studies()[:1] != [location]:
        remember("recent", "\n".join(map(str, list(dict.fromkeys([location, *recent_studies()]))[:MOST_RECENT])))


def backs_up_daily() -> bool:
    """Say whether the window makes a daily backup of a file study, as it does unless that has been switched off."""
    return preference("daily_backup") != "off"


def remember_daily_backup(is_wanted: bool) -> None:
    """Switch the daily backup on or off."""
    remember("daily_backup", "on" if is_wanted else "off")


def usual_profile() -> LabProfile:
    """The one last entered, with which a new study starts."""
    try:
        fields = json.loads(preference("profile"))
        return LabProfile(**fields | {"logo": base64.b64decode(fields["logo"])})
    except (ValueError, TypeError, LookupError):
        return LabProfile()


def remember_profile(profile: LabProfile) -> None:
    remember("profile", json.dumps(asdict(profile) | {"logo": base64.b64encode(profile.logo).decode()}))
