from melgui.study.store import Store
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QMenu

from melgui.export import files
from melgui.progress import Progress
from melgui.study import recovery
from tests.helpers import pdf_text


def one_case(user, tmp_path):
    (tmp_path / "c.csv").write_text("Case,Patient ID,Breslow,Ulceration,N,M\nA,P1,1.2,no,N0,M0\n")
    user.add(tmp_path / "c.csv")


def test_unnamed_work_is_recovered_then_named(user, tmp_path):
    one_case(user, tmp_path)
    assert not recovery.recoverable()
    user.desk.new_study()
    user.wait()
    user.press("Start")
    user.press("Recover")
    assert user.sees("Stage IB")
    user.press("Name this study…")
    assert user.window.windowTitle() == "Study – MelGUI"
    user.desk.new_study()
    user.wait()
    assert not recovery.recoverable()
    user.press("Start")
    user.press("Study")
    assert user.sees("Stage IB")


def test_undo_and_redo(user, tmp_path):
    one_case(user, tmp_path)
    undo, redo, _ = next(menu for menu in user.window.findChildren(QMenu) if menu.title() == "&Edit").actions()
    assert (undo.text(), redo.isEnabled()) == ("&Undo: Import c.csv", False)
    undo.trigger()
    user.wait()
    assert user.sees("Drop clinical records here")
    redo.trigger()
    user.wait()
    assert len(user.desk.workspace.study.records.cases) == 1


def test_a_study_that_is_open_elsewhere(user, tmp_path, melgui, demo):
    path = tmp_path / "s.melgui"
    melgui("read", "--clinical", demo / "clinical_discovery.xlsx", "--save-study", path)
    other, _ = Store.open(path, Progress())
    user.drop(path)
    assert user.sees("open in another MelGUI")
    assert user.run("validate", model="AJCC 8 stage").value("cases").value == 192
    user.add(demo / "qpcr_plate_1.txt")
    assert user.sees("read-only here")
    other.close()


def test_preview_print_issue_and_trace(user, tmp_path):
    one_case(user, tmp_path)
    user.enter_profile()
    user.press("Cases")
    user.press("Preview")
    printer = QPrinter()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    user.dialog.print_on(printer)
    user.wait()
    assert (tmp_path / "printed.pdf").stat().st_size > 20_000
    user.press("Issue…")
    user.qtbot.keyClicks(user.dialog.name, "The pathologist")
    user.qtbot.keyClick(user.dialog.name, Qt.Key.Key_Return)
    user.wait()
    user.press("Save as PDF…")
    assert "Test laboratory" in pdf_text(next(user.folder.iterdir()))
    assert user.sees("was issued by The pathologist")
    user.press("Sources")
    cells = user.dialog.cells
    assert (
        user.sees("The cell is C2"),
        cells.frame.text(cells.currentIndex().row(), cells.currentIndex().column()),
    ) == (True, "1.2")


def test_an_export_target_that_is_open_in_excel(user, tmp_path, monkeypatch):
    one_case(user, tmp_path)
    user.press("Cases")
    user.press("Excel")
    target = user.folder / "Cases and scores.xlsx"
    before = target.read_bytes()

    def held(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(files.Path, "replace", held)
    user.press("Excel")
    assert user.sees("Close it if it is open")
    assert (list(user.folder.iterdir()), target.read_bytes()) == ([target], before)
