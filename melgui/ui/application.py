"""The process round the window: Qt's start, garbage collection, and errors that nobody expected."""

import os
import sys
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QMessageLogContext, QObject, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from melgui.assets import RESOURCES
from melgui.plots import INSTALL_THEM
from melgui.ui.crashes import report_unexpected
from melgui.ui.warm_up import compile_kernels
from melgui.ui.window import MainWindow


class _Opener(QObject):
    """macOS hands over a double-clicked study as an event, and not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window = window

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file().endswith(".melgui"):
            self.window.open_study(Path(event.file()))
        return False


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
    # The theme is MelGUI's own, and asking wine for the desktop's crashes Qt.
    if "WINELOADER" in os.environ:
        QApplication.setDesktopSettingsAware(False)
        QApplication.setStyle("Fusion")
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
    if sys.platform == "darwin":
        application.installEventFilter(_Opener(window))
    QTimer.singleShot(2000, window, compile_kernels)
    status = application.exec()
    collector.timer.stop()
    return status
