"""How long the window takes to show, against a bare one."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from common import report, seconds

SCRIPT = (
    "import os; {0}; from PySide6.QtWidgets import QApplication; a = QApplication([]); w = {1}(); w.show(); "
    "a.processEvents(); os._exit(0)"
)
WINDOWS = {
    "import pyqtgraph": "pyqtgraph.PlotWidget",
    "import melgui.cli, melgui.ui.application as ui": "ui.MainWindow",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        commands = ([sys.executable, "-c", SCRIPT.format(*each)] for each in WINDOWS.items())
        bare, ours = (seconds(partial(subprocess.run, command, check=True)) for command in commands)
    report(
        "Start, times a bare window's", ours / bare, "1.5", ours / bare <= 1.5, f"{ours:.2f} s against {bare:.2f} s."
    )
