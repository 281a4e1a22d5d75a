"""Makes the manual's pictures from the demonstration lab: python docs/screenshots.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from melgui.demo import demo_files
from melgui.ui.window import MainWindow

IMAGES = Path(__file__).parent / "images"


def main(scratch: Path) -> None:
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(scratch)
    application = QApplication([])
    window = MainWindow()
    window.resize(1366, 728)
    window.show()

    def settle() -> None:
        QTest.qWait(200)
        while window.workspace.jobs.busy:
            application.processEvents()
        QTest.qWait(200)

    def save(name: str, widget: QWidget = window) -> None:
        settle()
        widget.grab().save(str(IMAGES / f"{name}.png"))

    window.start.demo.click()
    settle()
    window.cases.show_case("SIM-D002")
    save("cases")
    window.data.show_kind("tma")
    save("data")
    window.show_page("Analyse")
    settle()
    window.analyse.form.editors["model"].setCurrentText("Five-marker panel")
    window.analyse.run.click()
    save("analyse")
    source = demo_files()[0].source
    (scratch / source.name).write_bytes(source.data)
    window.importer.take([scratch / source.name])
    settle()
    save("import", window.importer.dialog)
    window.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
