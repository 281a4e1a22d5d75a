"""What leaves the window is what it shows."""

import json

import pandas as pd
from openpyxl import load_workbook

from melgui.models.seen import training_cases
from tests.export.test_coded import leaks, planted_files


def add_planted_lab(user, folder, kinds):
    for kind in kinds:
        (folder / f"Zq {kind}.csv").write_text(planted_files()[kind])
        user.add(folder / f"Zq {kind}.csv")


def test_a_search_narrows_every_sheet_of_the_export(user, tmp_path):
    add_planted_lab(user, tmp_path, ("clinical", "tma", "qpcr"))
    (tmp_path / "Other patient.csv").write_text("Case,Breslow\nZQ-900,thick\n")
    user.add(tmp_path / "Other patient.csv")
    user.press("Cases")
    page = user.desk.cases
    page.search.setText("Zqname117")
    identified, coded = page.excel.menu().actions()
    for action in (identified, coded):
        action.trigger()  # the first does not wait for the table to catch up
        user.wait()
    assert (identified.text(), page.all_pdfs.text()) == ("1 case with identifiers…", "PDFs for 1 shown")
    sheets = pd.read_excel(user.folder / "Cases and scores.xlsx", None, dtype=str, engine="calamine")
    text = " ".join(sheet.to_csv() for sheet in sheets.values())
    assert set(pd.Series([text]).str.findall(r"ZQ-\d+|Zqname\d+")[0]) == {"ZQ-117", "Zqname117"}
    assert "Other patient" not in text
    rows = {"Calls": 1, "Clinical records": 1, "TMA scores": 6, "qPCR wells": 6}
    assert {name: len(sheets[name]) for name in rows} == rows
    assert sheets["Summary"].set_index("Result")["Value"]["Cases"] == "1"
    path = user.folder / "Cases and scores coded.xlsx"
    assert {name: load_workbook(path)[name].max_row - 1 for name in rows} == rows
    assert leaks(path) == []
    key = pd.read_excel(user.folder / "Cases and scores coded key.xlsx", "Key", engine="calamine")["Identifier"]
    assert key[key.str.startswith("ZQ-")].tolist() == ["ZQ-117"]
    page.search.setText("nobody")
    user.qtbot.waitUntil(lambda: not page.excel.isEnabled())


def test_a_kept_model_knows_its_patients_and_its_export_does_not_name_them(user, tmp_path):
    add_planted_lab(user, tmp_path, ("clinical",))
    user.run("points-search")
    user.desk.analyse.excel.menu().actions()[1].trigger()
    user.wait()
    assert leaks(next(user.folder.glob("* coded.xlsx"))) == []
    user.press("Keep the model")
    user.press("Export…")
    study = user.desk.workspace.study
    (model,) = study.own_models
    assert set(model.training.patients.cases["case_id"]) == training_cases(study.records, model) != set()
    file = (user.folder / f"{model.name}.json").read_text(encoding="utf-8")
    assert ("ZQ" in file, json.loads(file)["sha256"]) == (False, model.sha256)
