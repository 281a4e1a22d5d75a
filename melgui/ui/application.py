"""The process round the window: Qt's start, garbage collection, and errors that nobody expected."""

import os
import sys

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from melgui.assets import RESOURCES
from melgui.plots import INSTALL_THEM
from melgui.ui.crashes import report_unexpected
from melgui.ui.window import MainWindow


def _start_qt() -> QApplication:
    said: list[str] = []

    def explain(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            unreachable = any("could not connect to display" in line for line in said)
            remedy = (
                f"The display “{os.environ.get('DISPLAY')}” does not answer. Run MelGUI from a desktop."
                if unreachable
                else INSTALL_THEM
            )
            print(f"melgui: The window could not be opened. {remedy}", file=sys.stderr, flush=True)
            os._exit(2)  # Qt would abort

    qInstallMessageHandler(explain)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return application


def run_application() -> int:
    application = _start_qt()
    application.setApplicationName("MelGUI")
    application.setDesktopFileName("melgui")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    # A collection on the worker would destroy Qt objects from the wrong thread.
    collector = GarbageCollector(interval=1.0)
    sys.setswitchinterval(0.0005)  # so that the window gets its turn while a job holds the interpreter
    window = MainWindow()
    sys.excepthook = lambda _, error, __: report_unexpected(window, error)
    window.show()
    status = application.exec()
    collector.timer.stop()
    return status
