"""The process round the window: Qt's start, garbage collection, and errors that nobody expected."""

import os
import sys
from pathlib import Path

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


def share_the_interpreter() -> GarbageCollector:
    sys.setswitchinterval(0.0005)  # so that the window gets its turn while a job is running
    # A collection on the worker would destroy Qt objects from the wrong thread.
    return GarbageCollector(interval=1.0)


def run_application(study: Path | None) -> int:
    application = _start_qt()
    application.setApplicationName("MelGUI")
    application.setDesktopFileName("melgui")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    collector = share_the_interpreter()
    window = MainWindow()
    sys.excepthook = lambda _, error, __: report_unexpected(window, error)
    window.show()
    if study is not None:
        window.open_study(study)
    status = application.exec()
    collector.timer.stop()
    return status
