"""Makes the manual's pictures from the demonstration lab: python docs/screenshots.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from melgui.demo import demo_files
from melgui.ui.desk import Desk
from melgui.ui.window import MainWindow

IMAGES = Path(__file__).parent / "images"


def main(scratch: Path) -> None:
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(scratch)
    application = QApplication([])
    window = MainWindow()
    desk = Desk(window)
    window.resize(1366, 728)
    window.show()

    def settle() -> None:
        QTest.qWait(200)
        while desk.busy:
            application.processEvents()
        QTest.qWait(200)

    def save(name: str, widget: QWidget = window) -> None:
        settle()
        widget.grab().save(str(IMAGES / f"{name}.png"))

    window.start.demo.click()
    settle()
    desk.cases.show_case("SIM-D002")
    save("cases")
    desk.data.show_kind("tma")
    save("data")
    window.show_page("Analyse")
    settle()
    desk.analyse.form.editors["model"].setCurrentText("Five-marker panel")
    desk.analyse.run.click()
    save("analyse")
    source = demo_files()[0].source
    (scratch / source.name).write_bytes(source.data)
    desk.importer.take([scratch / source.name])
    settle()
    save("import", desk.importer.dialog)
    window.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
