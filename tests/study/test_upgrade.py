"""Opening studies whose staging release 0.2.0 misread.

Besides the full study there is staging_0.2.0.melgui, which that release saved with a report of each of these simulated
cases. SIM-P1 is cT2a cN0. SIM-P2 is ypN1a, corrected to pN0, and SIM-P3 pN0, corrected to ypN0. SIM-P4 is T1a N0 with
no node examined, and SIM-P5 has an unrecognised site. SIM-R1 and SIM-R2 have SEER's AX.0, without and with a T.
SIM-R3 has node code 98, and SIM-R4 a primary in the lung.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from melgui.study.history import Redo, Undo, apply_changes
from melgui.study.store import Store
from melgui.study.study import PastResult, Study

from melgui.listings.overview import survey
from melgui.progress import Progress
from melgui.records.batch import Source
from melgui.records.snapshot import Records
from melgui.results.result import Result
from melgui.study import upgrade
from melgui.study.reports import reports_table
from tests.helpers import BIOTAB, batch, call, lines, shared

RELEASED = Path(__file__).with_name("released")
TO_AMEND = {
    "full_0.2.0": ["SIM-S1", "SIM-S3", "SIM-S4", "SIM-S5", "SIM-S6", "SIM-S7"],
    "staging_0.2.0": ["SIM-P3", "SIM-P5", "SIM-R1", "SIM-R3", "SIM-R4"],
}


def copy_of(name, folder):
    return Path(shutil.copy(RELEASED / f"{name}.melgui", folder))


def opened(path):
    return Store.open(path, Progress(), to_change=False)[1]


def to_amend(rows):
    standings = {row["specimen"]: row["standing"] for row in rows if not row["standing"].startswith("Replaced")}
    assert set(standings.values()) == {"Up to date", "Data have changed: amend it"}
    return sorted(case for case, standing in standings.items() if standing != "Up to date")


def as_first_saved(content, dropped=()):
    current = batch("clinical", content)
    old = Records((replace(current, importer_version=0, table=current.table.drop(columns=list(dropped))),))
    return Study(old, results=(PastResult("survival", Result("Survival"), "", old.fingerprint),))


@pytest.mark.parametrize("name", TO_AMEND)
def test_exactly_the_reports_whose_result_changes_are_marked(name, melgui, tmp_path):
    path = copy_of(name, tmp_path)
    study = opened(path)
    table = reports_table(study, survey(study.records, study.models, Progress()), Progress())
    assert to_amend(table.frame.to_dict("records")) == TO_AMEND[name]
    assert to_amend(melgui("audit", path)["tables"]["reports"]) == TO_AMEND[name]


def test_the_new_reading_is_saved_and_not_made_twice(melgui, tmp_path, monkeypatch):
    path = copy_of("staging_0.2.0", tmp_path)
    melgui("read", "--study", path, "--skin-site", "Zygion", "--save-study", path)
    monkeypatch.delattr(upgrade, "read_sheets")
    assert to_amend(melgui("audit", path)["tables"]["reports"]) == ["SIM-P3", "SIM-R1", "SIM-R3", "SIM-R4"]


def test_corrections_hold_and_undo_does_not_bring_the_misreading_back(tmp_path):
    study = opened(copy_of("staging_0.2.0", tmp_path))
    corrected = ["SIM-P2", "SIM-P3"]
    assert study.records.cases["n"][corrected].tolist() == ["N0", "ypN0"]
    study = apply_changes(study, [Undo()])
    assert study.records.cases["n"][corrected].tolist() == ["ypN1a", "N0"]
    assert call("ajcc8", study.records, "SIM-R1").call == "IIC"
    assert apply_changes(study, [Redo()]).records.cases["n"][corrected].tolist() == ["N0", "ypN0"]


def test_the_full_study_keeps_its_statement_and_says_what_was_read_again(tmp_path):
    study = opened(copy_of("full_0.2.0", tmp_path))
    assert set(study.profile.statements) <= {model.sha256 for model in study.models}
    assert any("SIM-S3, SIM-S4, SIM-S6 was read again" in problem.message for problem in study.records.problems)
    assert all(study.is_stale(past) for past in study.results)


def test_results_stay_up_to_date_where_the_data_are_the_same(tmp_path):
    study = opened(copy_of("format_1", tmp_path))
    assert not study.is_stale(study.results[-1])
    tcga = upgrade.upgrade_study(as_first_saved(shared(BIOTAB), ["staged_before_treatment"]), Progress())
    assert tcga.records.cases["staged_before_treatment"].sum() == 25
    assert not tcga.is_stale(tcga.results[0])


def test_a_file_without_prefixes_is_not_read_again(monkeypatch):
    monkeypatch.delattr(upgrade, "read_sheets")
    study = upgrade.upgrade_study(as_first_saved(lines("Case,Sex,pT,pN,M", "A,male,pT2a,cN0,cM0")), Progress())
    assert not study.is_stale(study.results[0])


@pytest.mark.parametrize(
    "cell", ["T\nypT2a", "T\nc1B", "T\ncTis", "N\nr N1", "N\n(y)pN0", "M\naM1", "Stage\nyIIIB", "ypN\n0", "cTNM\nT1N0"]
)
def test_every_prefix_is_noticed(cell):
    header, value = cell.split("\n")
    old = as_first_saved(lines(f"Case,{header}", f"A,{value}")).records.batches[0]
    assert upgrade._may_be_misread(old)


def test_a_file_that_cannot_be_read_again_is_listed():
    old = as_first_saved(lines("Case,N", "A,N0")).records.batches[0]
    unreadable = replace(old, source=Source("file.xlsx", b"PK\3\4\0"))
    study = upgrade.upgrade_study(Study(Records((unreadable,))), Progress())
    assert "could not be read again" in study.records.problems[0].message
