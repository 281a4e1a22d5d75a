"""What a ratio classifier's result shows."""

import numpy as np
import pandas as pd

from melgui.analyses.common.charts import guide, strips
from melgui.analyses.common.classifiers import Labelled
from melgui.analyses.ratios.forest import Levels
from melgui.models.ratio_classifier import RatioClassifier, log_ratios
from melgui.models.threshold import Threshold
from melgui.records.fields import title_of
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Series
from melgui.results.formatting import p_is, show
from melgui.results.result import Column, Table
from melgui.stats.association import spearman

CONFOUNDERS = ("age", "tumour_content")
SCORE = Axis("Out-of-fold score", (-0.03, 1.03))


def ratios_table(labelled: Labelled, levels: Levels) -> Table:
    frame = pd.DataFrame(
        {
            "case_id": np.repeat(labelled.cohort.cases, len(levels.names)),
            "ratio": np.tile(levels.names, len(labelled.truth)),
            "log2": levels.ratios.ravel(),
        }
    )
    columns = [Column("case_id", "Case"), Column("ratio", "Ratio"), Column("log2", "log2, or its bound", "number")]
    return Table("ratios", "Each case's ratios", columns, frame, listing=True)


def ratio_strips(labelled: Labelled, levels: Levels) -> Chart:
    panels = {name: labelled.by_class(values) for name, values in zip(levels.names, levels.ratios.T, strict=True)}
    return strips("ratios", "Each ratio by class", panels, "log2 ratio", "A non-detect is drawn at its bound.")


def score_strips(labelled: Labelled, scores: np.ndarray, threshold: Threshold) -> Chart:
    edges = (threshold.value - threshold.zone, threshold.value, threshold.value + threshold.zone)
    caption = (
        f"Dotted lines are the threshold, {edges[1]:.2f}, and its indeterminate zone, {edges[0]:.2f} to {edges[2]:.2f}."
    )
    chart = strips("scores", "The score and its threshold", {"Score": labelled.by_class(scores)}, SCORE.label, caption)
    return Chart(
        chart.name,
        chart.title,
        SCORE,
        chart.y,
        [*chart.series, *(guide([x, x], [-0.5, 0.5]) for x in edges)],
        chart.caption,
        row_height=120,
    )


def confounder_charts(records: Records, labelled: Labelled, scores: np.ndarray) -> list[Chart]:
    charts = []
    for field in CONFOUNDERS:
        values = labelled.cohort.of(records.by_specimen[field]).to_numpy(dtype=float)
        series = []
        findings = []
        for side, name in enumerate(labelled.names):
            own = (labelled.truth == side) & ~np.isnan(values)
            if own.sum() > 4 and np.ptp(values[own]) > 0 and np.ptp(scores[own]) > 0:
                rho, p = spearman(values[own], scores[own])
                series.append(
                    Series(name, values[own], scores[own], "points", {"Case": labelled.cohort.cases[own].astype(str)})
                )
                findings.append(f"{name}, ρ {show(rho, 'number')} ({p_is(p)})")
        if series:
            title = f"The score against {field.replace('_', ' ')}"
            charts.append(
                Chart(
                    field,
                    title,
                    Axis(title_of(field)),
                    SCORE,
                    series,
                    f"Spearman's correlation in {'; in '.join(findings)}.",
                    square=True,
                )
            )
    return charts


def dilution_chart(labelled: Labelled, levels: Levels, model: RatioClassifier) -> Chart:
    """Each positive case's miRNAs, mixed with those of the middling negative one."""
    amounts = np.exp2(levels.cycles.mean(axis=1, keepdims=True) - levels.cycles)
    amounts /= amounts.sum(axis=1, keepdims=True)
    positives = amounts[labelled.truth][:200]
    diluent = np.median(amounts[~labelled.truth], axis=0)
    shares = np.linspace(0, 1, 21)
    mixtures = (-np.log2(share * positives + (1 - share) * diluent) for share in shares)
    scores = [model.trees.forest.predict(log_ratios(cycles, len(levels.enriched))) for cycles in mixtures]
    quartiles = zip(
        ("Median", "Lower quartile", "Upper quartile"), np.quantile(scores, [0.5, 0.25, 0.75], axis=1), strict=True
    )
    negative, positive = labelled.names
    return Chart(
        "dilution",
        "Simulated dilution",
        Axis(f"Share of the miRNA that is from {positive}", (0, 1), percent=True),
        Axis("Score", SCORE.limits),
        [guide([0, 1], [model.threshold.value] * 2), *(Series(name, shares, values) for name, values in quartiles)],
        f"Training cases of {positive}, mixed by calculation with the median of {negative}. "
        "The dotted line is the threshold.",
    )
