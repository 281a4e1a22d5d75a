"""Simulated studies that released versions saved, each with what it held. Never make one again."""

import hashlib
import json
from pathlib import Path

import pytest
from melgui.study.store import Store

from melgui.listings.overview import survey
from melgui.models.library import load_model
from melgui.models.scoring import score
from melgui.models.seen import unseen
from melgui.plots.view import figure_svg
from melgui.progress import Progress
from melgui.study.reports import has_changed

RELEASED = Path(__file__).with_name("released")


def test_the_first_study_opens_whole(tmp_path, qapp):
    path = RELEASED / "format_1.melgui"
    expected, copy = json.loads(path.with_suffix(".json").read_text(encoding="utf-8")), tmp_path / path.name
    copy.write_bytes(path.read_bytes())
    store, study = Store.open(copy, Progress(), to_change=False)
    calls = {
        model.name: score(model, study.records, Progress()).frame()["call"][:12].tolist() for model in study.own_models
    }
    assert {
        "calls": calls,
        "verdicts": [past.result.verdict for past in study.results],
        "audit": len(study.audit),
    } == expected
    assert all(figure_svg(past.result.figures[0]) for past in study.results)
    assert study.records.cases["age"]["SIM-01"] == 52
    assert hashlib.sha256(store.fetch(study.issued[0].pdf)).hexdigest() == study.issued[0].pdf.sha256
    assert not any(unseen(study.records, model).all() for model in study.own_models)
    overview = survey(study.records, study.models, Progress())
    assert not has_changed(study.issued[-1], overview)


@pytest.fixture
def full_study(tmp_path):
    """Every kind of file, decision, result, model and report, as 0.2.0 saved them, and what it said of them."""
    copy = tmp_path / "full.melgui"
    copy.write_bytes((RELEASED / "full_0.2.0.melgui").read_bytes())
    store, study = Store.open(copy, Progress(), to_change=False)
    return store, study, json.loads((RELEASED / "full_0.2.0.json").read_text(encoding="utf-8"))


def test_the_full_study_opens_whole(full_study, qapp):
    store, study, expected = full_study
    assert [batch.name for batch in study.records.batches] == expected["files"]
    assert [len(study.audit), len(study.undo), len(study.redo)] == [expected[n] for n in ("audit", "undo", "redo")]
    assert list(study.drafts) == expected["drafts"]
    # Whether they are out of date is tested in test_upgrade.py, since this study's staging is read again.
    assert [[past.analysis, past.result.verdict] for past in study.results] == [row[:2] for row in expected["results"]]
    assert all(figure_svg(figure) for past in study.results for figure in past.result.figures[:1])
    pdfs = [hashlib.sha256(store.fetch(report.pdf)).hexdigest() for report in study.issued]
    assert pdfs == [report["pdf"] for report in expected["reports"]]
    assert [model.name for model in study.own_models] == list(expected["models"])
    for model in study.own_models:
        assert (~unseen(study.records, model)).sum() == expected["models"][model.name]["training_specimens"]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("models_0.2.0/*.json")), ids=lambda path: path.stem)
def test_a_model_file_gives_the_calls_that_it_gave(path, full_study):
    _, study, expected = full_study
    model = load_model(path)
    calls = score(model, study.records, Progress()).frame()["call"]
    # The cases that are there to test staging have since been judged otherwise.
    calls = calls[~calls.index.str.startswith("SIM-S")]
    if path.stem == "panel-search":
        # Release 0.2.0 refused these two for low scores, which the lab's own panels now admit.
        low_scores = ["SIM-V123", "SIM-V233"]
        assert calls[low_scores].isin(model.calls).all()
        calls = calls.mask(calls.index.isin(low_scores), "no result")
    digest = hashlib.sha256("|".join(calls).encode()).hexdigest()
    assert digest == expected["models"][model.name]["calls_sha256"]
