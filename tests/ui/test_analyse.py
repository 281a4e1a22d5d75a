from pathlib import Path

from PySide6.QtCore import Qt

from melgui.analyses import analyses
from tests.helpers import pdf_text


def test_dragging_a_cut(user, demo):
    user.add(demo / "clinical_discovery.xlsx")
    best = user.run("cutpoint", marker="breslow_mm").value("cut").value
    page = user.desk.analyse
    handle = page.view.cards["strip"].view.drawn.handle
    handle.setValue(1.0)
    handle.sigDragged.emit(handle)
    assert page.view.cards["survival"].view.figure.groups[0].name == "≤ 1.00"
    handle.sigPositionChangeFinished.emit(handle)
    user.wait()
    assert (page.shown.settings["cut"], page.shown.result.value("cut").value, page.past.count()) == (1, best, 1)


def test_a_roc_threshold_changes_the_confusion_matrix(user, demo):
    user.add(demo / "clinical_lesions.xlsx", demo / "qpcr_plate_1.txt")
    user.run("roc", marker="miR-21-5p/miR-211-5p", label="diagnosis")
    page = user.desk.analyse
    assert page.form.editors["positive"].count() == 2
    view = page.view.cards["threshold"].view
    view.drawn.handle.setValue(-99)
    view.drawn.handle.sigDragged.emit(view.drawn.handle)
    assert sum(page.view.tables["confusion"].frame.table.frame.iloc[1, 1:]) <= 1


def test_ticking_covariates(user, demo):
    user.add(demo / "clinical_discovery.xlsx")
    user.press("Analyse")
    user.desk.analyse.picker.choose("cox")
    user.press("Run")
    assert user.sees("Choose “Covariates”")
    user.press("Choose…")
    user.dialog.list.findItems("Ulceration", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
    user.dialog.typed.setText("age")
    user.press("OK")
    user.press("Run")
    assert user.desk.analyse.shown.result.table("terms").frame["term"].tolist() == ["ulceration", "age"]


def test_train_keep_lock_validate_and_export(user):
    user.press("Explore the demonstration lab")
    user.run("points-search", subgroup="cohort=Discovery")
    user.press("Keep the model")
    user.press("Lock…")
    user.dialog.text.setText("Our grade")
    user.press("Lock")
    user.press("Validate")
    user.press("Run")
    assert "In the model's training cohort" in user.desk.analyse.shown.result.table("flow").frame["step"].tolist()
    user.press("Add to the model's card")
    assert user.sees("Locked · validated · simulated")
    user.press("Export…")
    user.desk.new_study()
    user.wait()
    user.drop(next(user.folder.iterdir()))
    assert user.desk.workspace.study.own_models[0].title == "Our grade"


def test_the_architecture_pages_example_is_a_whole_analysis(request, demo, monkeypatch):
    page, module = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8"), {}
    exec(page.split("```python")[1].split("```")[0], module)
    monkeypatch.setitem(analyses(), "median", module["ANALYSIS"])
    user = request.getfixturevalue("user")
    user.add(demo / "clinical_discovery.xlsx")
    assert user.run("median").value("median").point > 1
    user.press("PDF report")
    assert "Flow of cases" in pdf_text(user.folder / "Median survival.pdf")


def test_a_figure_fills_its_card_whenever_it_is_drawn(user, demo):
    user.add(demo / "clinical_discovery.xlsx")
    user.run("validate")
    view = user.desk.analyse.view
    for card in view.cards.values():
        view.ensureWidgetVisible(card)
        user.wait()
        card.show_figure(card.view.figure)
        user.wait()
        assert card.view.drawn.view.height() > 120, card.view.figure.name
    assert len(view.cards) > 3
