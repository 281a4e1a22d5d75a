"""Opening the window, or saying why it cannot open."""

import os
import sys

from melgui.errors import InputError
from melgui.plots import needing_qt
from melgui.store.location import Location

NO_DISPLAY = (
    "There is no display to open the window on. Run MelGUI from a desktop, or connect with “ssh -X”. "
    "Without a screen, use the commands that “melgui --help” lists."
)


def launch(study: Location | None) -> int:
    if sys.platform == "linux" and not any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    ):
        raise InputError(NO_DISPLAY)
    with needing_qt():
        from melgui.ui.application import run_application
    return run_application(study)
