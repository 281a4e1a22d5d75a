"""Simulated studies that released versions saved, each with what it held. Never make one again."""

import hashlib
import json
from pathlib import Path

import pytest

from melgui.listings.overview import survey
from melgui.models.scoring import score
from melgui.models.seen import unseen
from melgui.plots.view import figure_svg
from melgui.progress import Progress
from melgui.study.reports import has_changed
from melgui.study.store import Store


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("released").glob("*.melgui")), ids=lambda path: path.stem
)
def test_it_opens_whole(path, tmp_path, qapp):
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
