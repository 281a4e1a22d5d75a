"""The workbench as a fellow uses it: on censored, late-entering and home-scored cohorts."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from tests.helpers import BIOTAB, DANISH, demo_study, records, run, shared


def test_prevalence_at_a_horizon_allows_for_censoring(melgui):
    danish = ("--clinical", shared(DANISH), "--event", "1", "--time-unit", "days")
    found = melgui("run", "roc", *danish, "--set", "marker=thickness", "--set", "horizon=10")["values"]
    cases = melgui("read", *danish)["tables"]["cases"]
    time, event = (np.array([case[name] for case in cases]) for name in ("time_months", "event"))
    share = 1 - KaplanMeierFitter().fit(time, event).predict(120)
    hits, false = found["sensitivity"] * share, (1 - found["specificity"]) * (1 - share)
    assert found["ppv"] == pytest.approx(hits / (hits + false))


def test_late_entry_leaves_median_follow_up_in_years_and_marks_thin_curves(melgui):
    found = melgui("run", "survival", "--clinical", shared(BIOTAB))["values"]
    assert 4 < found["median_follow_up_years"] < 5.5
    assert "Unreliable for" in run("survival", records(shared(BIOTAB)), group="stage").table("groups").caption


def test_a_model_is_a_variable(melgui, demo, tmp_path):
    first = ("--clinical", demo / "clinical_discovery.xlsx", "--tma", demo / "tma_discovery.csv")
    assert "scale" in melgui("run", "survival", *first, "--set", "group=five-marker", status=2)
    assert melgui("run", "survival", *first, "--same-scale", "--set", "group=five-marker")["values"]["cases"] > 180
    melgui("run", "points-search", *first[:2], "--save-model", tmp_path / "m.json")
    group = ("--set", f"group={tmp_path / 'm.json'}")
    assert "trained on these" in melgui("run", "survival", *first[:2], *group, status=2)
    assert melgui("run", "survival", "--clinical", demo / "clinical_validation.xlsx", *group)["values"]["cases"] > 150


def test_a_factor_is_tested_as_a_whole_whatever_its_reference():
    study = demo_study().records
    results = [
        run("cox", study, covariates="breslow_mm,age", cuts="breslow_mm=1|2|4", reference=reference)
        for reference in ("breslow_mm=1 to 2", "breslow_mm=> 4")
    ]
    first, second = (result.table("levels").frame["p"].iat[0] for result in results)
    assert first == pytest.approx(second)
    assert len(results[0].table("terms").frame) == 4
