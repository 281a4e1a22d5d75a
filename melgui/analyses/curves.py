"""The figures and tables that survival analyses share."""

import numpy as np

from melgui.analyses.cohort import SurvivalCohort
from melgui.errors import NotEstimable
from melgui.results.figures import Axis, Chart, Series, SurvivalFigure, SurvivalGroup
from melgui.results.formatting import show
from melgui.results.result import Column, Table
from melgui.stats.estimate import Estimate
from melgui.stats.kaplan_meier import kaplan_meier
from melgui.stats.roc import RocCurve

DELAYED = "Patients join the risk set at their time of entry."


def survival_figure(
    name: str, title: str, cohort: SurvivalCohort, groups: dict[str, np.ndarray], caption: str = ""
) -> SurvivalFigure:
    follow_up, cases = cohort.follow_up, cohort.frame["case_id"].to_numpy()
    curves = [SurvivalGroup(label, follow_up[rows], cases[rows].tolist()) for label, rows in groups.items()]
    caption = " ".join(
        filter(None, ("Kaplan-Meier curves with 95% bands; ticks mark censoring.", DELAYED * cohort.delayed, caption))
    )
    return SurvivalFigure(name, title, cohort.title, curves, caption)


def survival_table(
    cohort: SurvivalCohort, groups: dict[str, np.ndarray], years: list[float], label: str = "Group"
) -> Table:
    follow_up, rows = cohort.follow_up, []
    for name, members in groups.items():
        curve = kaplan_meier(follow_up[members])
        levels: list[Estimate | str] = []
        for year in years:
            try:
                levels.append(curve.at(year))
            except NotEstimable:
                levels.append("past follow-up")
        median = curve.median()
        rows.append(
            (
                name,
                members.sum(),
                follow_up[members].events,
                "not reached" if np.isnan(median.value) else median,
                *levels,
            )
        )
    columns = [
        Column("group", label),
        Column("patients", "Patients", "count"),
        Column("events", "Events", "count"),
        Column("median_years", "Median, years", "number", "not reached"),
        *(Column(f"survival_{year:g}", f"At {show(year)} year{'s' * (year != 1)}", "percent") for year in years),
    ]
    return Table.of_rows("groups", cohort.title, columns, rows, "With 95% confidence intervals.")


def roc_chart(name: str, title: str, curves: dict[str, RocCurve], caption: str = "") -> Chart:
    series = [
        Series(
            f"{label}, AUC {show(curve.auc.value, 'index')}",
            1 - curve.specificity,
            curve.sensitivity,
            details={"Threshold": curve.thresholds},
        )
        for label, curve in curves.items()
    ]
    chance = Series("Chance", np.array([0.0, 1]), np.array([0.0, 1]), "guide")
    axes = [Axis(label, (0, 1), percent=True) for label in ("1 − specificity", "Sensitivity")]
    return Chart(name, title, axes[0], axes[1], [chance, *series], caption, square=True)
