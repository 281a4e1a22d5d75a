"""A lab's week, as each of its people works through it."""

from importlib.metadata import version

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QTextBrowser

from melgui.cli import main
from melgui.plots.view import FigureView
from tests.helpers import pdf_text


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    assert main(["demo", str(folder)]) == 0
    return folder


def test_a_classifier_is_trained_and_a_days_plate_reported_in_three_clicks(user, lab):
    user.add(lab / "clinical_lesions.xlsx", *sorted(lab.glob("qpcr_plate_*")))
    assert user.run("ratio-classifier", label="Diagnosis").value("cv_auc").value > 0.9
    user.drop(lab / "qpcr_today.txt")
    user.press("Import")
    user.press("Report 10 new cases")
    assert len(list(user.folder.glob("*.pdf"))) == 10
    text = pdf_text(user.folder / "SIM-T001.pdf")
    assert all(part in text for part in ("miRNA classifier", "The score,", "Middle 80%", "unambiguous"))
    assert "not a diagnosis" not in text


def test_the_help_menu(user):
    def choose(text):
        next(each for each in user.window.findChildren(QAction) if each.text().replace("&", "") == text).trigger()
        user.wait()

    choose("Manual")
    assert "Issue and amend reports" in user.dialog.findChild(QTextBrowser).toPlainText()
    user.press("Close")
    choose("About MelGUI")
    user.dialog.findChild(QComboBox).setCurrentText(f"numba {version('numba')}")
    assert "Redistribution" in user.dialog.findChild(QPlainTextEdit).toPlainText()
    user.press("Close")
    choose("Self-check…")
    user.press("Save the record…")
    assert "checks passed" in pdf_text(user.folder / "Installation self-check.pdf")


def test_a_registrar_builds_a_staging_system(user, lab, qtbot):
    user.add(lab / "registry.txt")
    result = user.run("eaccd", factors=("t", "n", "m", "age"))
    assert result.table("flow").frame["remaining"].iat[0] == 46_000
    view = next(each for each in user.window.findChildren(FigureView) if each.figure.name == "c_index")
    place = view.mapFromScene(view.drawn.view.mapViewToScene(QPointF(4, 0.7)))
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.wait()
    assert user.window.analyse.shown.result.value("groups").value == 4
    user.press("PDF report")
    assert "Look-up table" in pdf_text(user.folder / "Prognostic groups by EACCD.pdf")
