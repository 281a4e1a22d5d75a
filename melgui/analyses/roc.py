"""ROC curves for a class label, or at a time horizon."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from melgui.analyses.base import Analysis, Horizon, Shown
from melgui.analyses.common.charts import roc_chart
from melgui.analyses.common.classes import Classes, accuracy_values, confusion_table
from melgui.analyses.common.cohort import Cohort, patients_with, specimen_cohort
from melgui.analyses.common.predictors import names_outcome, predictor
from melgui.analyses.common.settings import SurvivalSettings, lacks_cases, lacks_follow_up
from melgui.analyses.common.variables import Variable, variable
from melgui.errors import InputError, NotEstimable
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Handle, Series
from melgui.results.formatting import counted, show
from melgui.results.result import Column, Result, Table, Value
from melgui.stats.roc import RocCurve, compare_auc, horizon_weights, roc_at_horizon, roc_of_classes


class RocSettings(SurvivalSettings):
    marker: Annotated[str, Shown("Marker", "Any number. For a ratio of two genes, type A/B.", "numbers")]
    label: Annotated[
        str | None, Shown("Class label", "With none, the classes are who had the event by the horizon.", "categories")
    ] = None
    positive: Annotated[str | None, Shown("Positive class", offers="levels", of="label")] = None
    compare: Annotated[str | None, Shown("Compare with", "A second marker, on the same cases.", "numbers")] = None
    horizon: Horizon = 5.0
    direction: Annotated[Literal["higher", "lower"], Shown("Positive values are", advanced=True)] = "higher"
    threshold: Annotated[
        float | None, Shown("Threshold", "With none, Youden's. You can also drag it.", advanced=True)
    ] = None


def _numeric(found: Variable) -> Variable:
    if not found.is_number and found.levels != ("no", "yes"):
        raise InputError(f"{found.label} is not a number, so it has no ROC curve.")
    return found if found.is_number else replace(found, values=found.values.map({"no": 0.0, "yes": 1.0}))


def roc(records: Records, settings: RocSettings, progress: Progress) -> Result:
    of_survival = not settings.label or names_outcome(variable(records, settings.label).key)
    find = predictor if of_survival else variable
    sign = 1 if settings.direction == "higher" else -1
    markers = [_numeric(find(records, name)) for name in (settings.marker, settings.compare) if name]
    cohort: Cohort
    if settings.label:
        classes = Classes.of(records, settings.label, settings.positive)
        cohort = specimen_cohort(records, settings, [*markers, classes.variable])
        cohort = cohort.once_a_class(classes.truth(cohort.frame.index))
        truth = classes.truth(cohort.frame.index).astype(float)
        names = classes.names(cohort.frame.index)
        methods = "The AUC's interval, and the test of two AUCs on the same cases, are DeLong's."
    elif lacking := lacks_follow_up(records):
        raise InputError(f"Choose a class label (--set label=…), or use survival. {lacking}")
    else:
        cohort = patients = patients_with(records, settings, markers)
        since = patients.follow_up.since_entry()
        truth = np.where(since.time > settings.horizon, 0, np.where(since.event, 1, np.nan))
        names = (f"no event by {show(settings.horizon)} years", "event")
        methods = (
            f"{patients.title} at {show(settings.horizon)} years: "
            "events by then against patients followed past it, weighted by the "
            "inverse probability of censoring, with influence-function intervals. "
            "Sensitivity, specificity and predictive values are weighted likewise; "
            "the confusion matrix counts those not censored earlier."
        ) + patients.entry_method
    cohort = cohort.noting_bounds(markers)
    scores = [cohort.of(each.values).to_numpy() for each in markers]
    title = f"ROC curve of {markers[0].label}"
    values = [
        Value("cases", "Cases", len(cohort), "count"),
        Value("positives", "Positives", int(np.nansum(truth)), "count"),
    ]
    try:
        curves = [
            roc_of_classes(truth == 1, sign * each)
            if settings.label
            else roc_at_horizon(since, sign * each, settings.horizon)
            for each in scores
        ]
    except NotEstimable as cause:
        auc = Value("auc", "AUC", None, "index", str(cause), True)
        return Result(
            title, f"The AUC is not estimable: {cause}.", [auc, *values], [cohort.flow_table()], notes=cohort.notes
        )
    auc = Value("auc", "AUC", curves[0].auc, "index", headline=True)
    if len(curves) > 1:
        values[:0] = [
            Value("compare_auc", f"AUC of {markers[1].label}", curves[1].auc, "index", headline=True),
            Value.of("auc_difference", "Difference in AUC", lambda: compare_auc(*curves), "index", True),
        ]
    notes = [
        "The threshold was chosen on these same cases, so its sensitivity and specificity are apparent, and "
        "optimistic.",
        *cohort.notes,
    ]
    works = "was not shown to tell" if curves[0].auc.p >= 0.05 else "told"
    verdict = f"In {counted(len(cohort), 'case')}, {markers[0].label} {works} {names[1]} from {names[0]}: AUC {auc}."
    if curves[0].auc.value < 0.5 and settings.threshold is None:
        other = "lower" if sign > 0 else "higher"
        verdict = (
            f"The AUC is {auc}, under 0.5: {other} values of {markers[0].label} go with {names[1]}. "
            f"For a threshold, set the direction to {other}."
        )
        chart = roc_chart("roc", "ROC curve", {each.label: curve for each, curve in zip(markers, curves, strict=True)})
        return Result(title, verdict, [auc, *values], [cohort.flow_table()], [chart], cohort.notes, methods)
    threshold = settings.threshold if settings.threshold is not None else sign * curves[0].youden_threshold()
    frame = pd.DataFrame({"case_id": cohort.cases, "marker": scores[0], "positive": truth})
    frame["weight"] = 1.0 if settings.label else horizon_weights(since, settings.horizon)
    cases = Table(
        "scores",
        "Each case",
        [
            Column("case_id", "Case"),
            Column("marker", markers[0].label),
            Column("positive", names[1]),
            Column("weight", "Weight"),
        ],
        frame,
        names[0],
        listing=True,
    )
    signed = {
        each.label: replace(curve, thresholds=sign * curve.thresholds)
        for each, curve in zip(markers, curves, strict=True)
    }
    figures = [
        _threshold_chart(markers[0].label, signed[markers[0].label], threshold),
        roc_chart("roc", "ROC curve", signed),
    ]
    result = Result(
        title,
        verdict,
        [auc, *values],
        [cohort.flow_table(), cases],
        figures,
        notes,
        f"{methods} Intervals of proportions are Wilson's.",
    )
    live = at_threshold(result, threshold)
    return replace(
        result,
        values=[auc, *live.values, *values],
        tables=[*live.tables, *result.tables],
        figures=[figures[0], *live.figures],
    )


def _threshold_chart(label: str, curve: RocCurve, threshold: float) -> Chart:
    shown = np.unique(np.linspace(1, len(curve.thresholds) - 1, min(len(curve.thresholds), 600)).astype(int))
    series = [
        Series(name, curve.thresholds[shown], values[shown])
        for name, values in (("Sensitivity", curve.sensitivity), ("Specificity", curve.specificity))
    ]
    return Chart(
        "threshold",
        "Each threshold",
        Axis(label),
        Axis("Share", (0, 1), percent=True),
        series,
        "In the window, drag the line to try another.",
        square=True,
        handle=Handle("threshold", threshold),
    )


def at_threshold(result: Result, threshold: float) -> Result:
    """The parts of a result that a dragged threshold changes."""
    table, chart = result.table("scores"), result.figures[1]
    assert isinstance(chart, Chart)
    known = table.frame.dropna(subset="positive")
    higher = chart.series[1].details["Threshold"][0] > 0
    truth = known["positive"].to_numpy() == 1
    called = ((known["marker"] >= threshold) if higher else (known["marker"] <= threshold)).to_numpy(float)
    weights = known["weight"].to_numpy()
    rates = [np.array([np.average(called[side], weights=weights[side])]) for side in (~truth, truth)]
    values = [
        Value("threshold", f"Positive at or {'above' if higher else 'below'}", threshold, headline=True),
        *accuracy_values(truth, called, weights=weights),
    ]
    point = Series("Threshold", rates[0], rates[1], "points")
    counts = (
        f"{called[truth].sum():.0f} of {truth.sum()} positives found; "
        f"{called[~truth].sum():.0f} of {(~truth).sum()} negatives wrongly called."
    )
    chart = replace(chart, series=[*(each for each in chart.series if each.kind != "points"), point], caption=counts)
    return Result(
        "",
        values=values,
        tables=[confusion_table(truth, called, (table.caption, table.columns[2].label))],
        figures=[chart],
    )


ANALYSIS = Analysis(
    "roc",
    "ROC curve",
    "How well a marker tells two classes apart, or predicts survival at a horizon.",
    RocSettings,
    roc,
    lacks_cases,
    at_threshold,
)
