"""The figures and tables that survival analyses share."""

import numpy as np

from melgui.analyses.common.cohort import SurvivalCohort
from melgui.records.problems import some_of
from melgui.results.figures import SurvivalFigure, SurvivalGroup
from melgui.results.formatting import show
from melgui.results.result import Column, Table, Value, or_cause
from melgui.stats.kaplan_meier import kaplan_meier, median_follow_up

FEWEST_AT_RISK = 10
DELAYED = "Patients join the risk set at their time of entry."


def kaplan_meier_method(cohort: SurvivalCohort, compared: bool) -> str:
    """Return the sentences of a methods paragraph on curves, which may have been `compared`."""
    test = " and compared by the log-rank test" if compared else ""
    return (
        f"{cohort.title} was estimated by Kaplan-Meier with log-log 95% bands{test}. "
        "Median follow-up is by reverse Kaplan-Meier."
    )


def survival_figure(
    name: str, title: str, cohort: SurvivalCohort, groups: dict[str, np.ndarray], caption: str = ""
) -> SurvivalFigure:
    follow_up = cohort.follow_up
    cases = cohort.frame["case_id"].to_numpy()
    curves = [SurvivalGroup(label, follow_up[rows], cases[rows].tolist()) for label, rows in groups.items()]
    caption = " ".join(
        filter(
            None,
            ("Kaplan-Meier curves with 95% bands; ticks mark censoring.", DELAYED if cohort.delayed else "", caption),
        )
    )
    return SurvivalFigure(name, title, cohort.title, curves, caption, f"Years from {cohort.origin}")


def survival_table(
    cohort: SurvivalCohort, groups: dict[str, np.ndarray], years: list[float], label: str = "Group"
) -> Table:
    follow_up, rows = cohort.follow_up, []
    for name, members in groups.items():
        curve = kaplan_meier(follow_up[members])
        levels = [or_cause(curve.at, year) for year in years]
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
        *(Column(f"survival_{year:g}", f"At {show(year)} year{'s' if year != 1 else ''}", "percent") for year in years),
    ]
    caption = "With 95% confidence intervals." + thin_start_warning(cohort, groups)
    return Table.of_rows("groups", cohort.title, columns, rows, caption)


def thin_starts(cohort: SurvivalCohort, groups: dict[str, np.ndarray]) -> list[str]:
    """Return the groups in which, under delayed entry, an event among a handful at risk drags down the whole curve."""
    thin = []
    for name, members in groups.items() if cohort.delayed else ():
        follow_up = cohort.follow_up[members]
        early = follow_up.time[follow_up.event & (follow_up.time < cohort.frame["entry"][members].max() / 12)]
        if len(early) and follow_up.at_risk(early).min() < FEWEST_AT_RISK:
            thin.append(name)
    return thin


def thin_start_warning(cohort: SurvivalCohort, groups: dict[str, np.ndarray]) -> str:
    """Return a caption's sentence on `thin_starts`, or nothing."""
    thin = thin_starts(cohort, groups)
    if not thin:
        return ""
    return (
        f" Unreliable for {some_of(thin)}: events came while fewer than {FEWEST_AT_RISK} had entered and were at risk."
    )


def survival_values(cohort: SurvivalCohort) -> list[Value]:
    follow_up = cohort.follow_up
    return [
        Value("cases", "Patients", len(cohort), "count"),
        Value("events", "Events", follow_up.events, "count"),
        Value(
            "median_follow_up_years",
            f"Median follow-up, years from {cohort.origin}" if cohort.clock else "Median follow-up, years",
            median_follow_up(follow_up),
        ),
    ]
