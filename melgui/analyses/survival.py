"""Survival by any grouping."""

from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd

from melgui.analyses.base import Analysis, Horizon, Names, Numbers, Shown
from melgui.analyses.common.cohort import SurvivalCohort, groups_of, patients_with
from melgui.analyses.common.curves import kaplan_meier_method, survival_figure, survival_table, survival_values
from melgui.analyses.common.predictors import predictor
from melgui.analyses.common.settings import SurvivalSettings, lacks_follow_up
from melgui.analyses.common.variables import variable
from melgui.errors import InputError
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Series
from melgui.results.formatting import counted, p_is, show
from melgui.results.result import Column, Result, Table, Value, or_cause
from melgui.stats.association import corrected
from melgui.stats.cox import hazard_ratio
from melgui.stats.followup import FollowUp
from melgui.stats.incidence import cumulative_incidence
from melgui.stats.kaplan_meier import log_rank

MOST_GROUPS = 20


class CurveSettings(SurvivalSettings):
    group: Annotated[
        str | None, Shown("Group by", "A number with many values is split at its median, or at the cuts.", "variables")
    ] = None
    cuts: Annotated[Numbers, Shown("Cuts", "Each is the highest value of a group, as in 1, 2, 4.", advanced=True)] = ()
    horizon: Horizon = 5.0
    years: Annotated[Numbers, Shown("Also at these years", advanced=True)] = (10.0,)
    competing: Annotated[
        Names,
        Shown(
            "Competing statuses",
            "The status values of other deaths. For melanoma-specific survival and recurrence they are known.",
            advanced=True,
        ),
    ] = ()


def survival(records: Records, settings: CurveSettings, progress: Progress) -> Result:
    named = [predictor(records, settings.group)] if settings.group else []
    cohort = patients_with(records, settings, named)
    years = sorted({settings.horizon, *settings.years})
    groups, by = {"All": np.ones(len(cohort), dtype=bool)}, ""
    for each in (each.grouped(settings.cuts, cohort.frame.index) for each in named):
        cohort = cohort.sorted_by(each)
        groups = groups_of(cohort, each.values, each.levels[: MOST_GROUPS * 50])
        by = f" by {each.label}"
        if len(groups) > MOST_GROUPS:
            raise InputError(f"{each.label} has over {MOST_GROUPS} different values. Choose another grouping.")
    follow_up = cohort.follow_up
    number = np.argmax(list(groups.values()), axis=0)
    test = Value.of("p", "Log-rank P", lambda: log_rank(follow_up, number).p, "p", True)
    values = (
        [test, Value.of("logrank_chi2", "Log-rank χ²", lambda: log_rank(follow_up, number).chi2, "number", True)]
        if named
        else []
    )
    if len(groups) == 2:
        values.append(
            Value.of(
                "hazard_ratio",
                "Hazard ratio, {1} against {0}".format(*groups),
                lambda: hazard_ratio(follow_up, number),
                "ratio",
                True,
            )
        )
    elif len(groups) > 2 and named[0].is_ordered:
        values.append(
            Value.of(
                "trend_p", "Trend P, in the order shown", lambda: log_rank(follow_up, number, trend=True).p, "p", True
            )
        )
    figures: list = [survival_figure("survival", cohort.title + by, cohort, groups)]
    tables = [survival_table(cohort, groups, years), *_pairwise(follow_up, groups, progress)]
    methods = kaplan_meier_method(cohort, compared=len(groups) > 1 and not test.cause)
    if len(groups) > 1 and not test.cause:
        methods += " Hazard ratios are from Cox regression with Efron's ties."
    if any(value.name == "trend_p" and not value.cause for value in values):
        methods += " The log-rank test for trend scored the groups in their order."
    if len(groups) > 2:
        methods += " Pairwise P values were corrected by Holm's method."
    if (competing := _competing(records, cohort, settings.competing)).any():
        figure, table = _incidence(cohort, competing, groups, years)
        figures.append(figure)
        tables.append(table)
        methods += " Cumulative incidence, with other deaths competing, is by Aalen-Johansen."
    among = f"{counted(len(cohort), 'patient')} with {counted(follow_up.events, 'event')}"
    verdict = f"{among}."
    if named:
        differs = "differed" if not test.cause and float(test.point or 0) < 0.05 else "was not shown to differ"
        verdict = (
            f"The log-rank test is not estimable: {test.cause}."
            if test.cause
            else f"Among {among}, {cohort.title.lower()} {differs}{by} (log-rank {p_is(float(test.point or 0))})."
        )
    return Result(
        cohort.titled(cohort.title + by),
        verdict,
        values + survival_values(cohort),
        [*tables, cohort.flow_table()],
        figures,
        cohort.notes,
        methods + cohort.clock_method,
    )


def _pairwise(follow_up: FollowUp, groups: dict[str, np.ndarray], progress: Progress) -> list[Table]:
    if len(groups) < 3:
        return []
    rows = []
    for first, second in progress.each(list(combinations(groups, 2)), "Comparing the groups"):
        both = groups[first] | groups[second]
        test = or_cause(log_rank, follow_up[both], groups[second][both])
        rows.append(
            (second, first, or_cause(hazard_ratio, follow_up[both], groups[second][both]), getattr(test, "p", np.nan))
        )
    columns = [
        Column("group", "Group"),
        Column("against", "Against"),
        Column("hr", "Hazard ratio", "ratio"),
        Column("p", "Log-rank P", "p"),
        Column("corrected_p", "Corrected P", "p"),
    ]
    holm = corrected(np.array([row[3] for row in rows]), "holm")
    return [
        Table.of_rows(
            "pairwise", "Each pair of groups", columns, [(*row, p) for row, p in zip(rows, holm, strict=True)]
        )
    ]


def _competing(records: Records, cohort: SurvivalCohort, statuses: tuple[str, ...]) -> np.ndarray:
    ended = pd.Series(False, cohort.frame.index)
    if statuses:
        status = variable(records, "status")
        ended = cohort.of(status.values).isin([status.level(each) for each in statuses])
    elif cohort.endpoint in ("melanoma-specific", "recurrence") and "overall" in records.endpoints.tables:
        ended = cohort.frame["case_id"].map(records.endpoints.tables["overall"]["event"]).fillna(False)
    return ended.to_numpy(dtype=bool) & ~cohort.follow_up.event


def _incidence(
    cohort: SurvivalCohort, competing: np.ndarray, groups: dict[str, np.ndarray], years: list[float]
) -> tuple[Chart, Table]:
    series, rows = [], []
    for name, members in groups.items():
        own = cohort.follow_up[members]
        causes = {
            "the event": cumulative_incidence(own, competing[members]),
            "other deaths": cumulative_incidence(FollowUp(own.time, competing[members], own.entry), own.event),
        }
        for cause, curve in causes.items():
            rows.append((name, cause, *(or_cause(curve.at, year) for year in years)))
            if cause == "the event" or len(groups) < 3:
                x = np.repeat(np.concatenate([[0], curve.times, [curve.end]]), 2)[1:-1]
                y = np.repeat(np.append(0, curve.incidence), 2)
                series.append(Series(f"{name}: {cause}", x, y))
    columns = [
        Column("group", "Group"),
        Column("cause", "Of"),
        *(Column(f"incidence_{year:g}", f"At {show(year)} years", "percent") for year in years),
    ]
    caption = "Unlike one minus Kaplan-Meier, this allows for patients who died of something else first."
    chart = Chart(
        "incidence",
        "Cumulative incidence",
        Axis(f"Years from {cohort.origin}"),
        Axis("Cumulative incidence", percent=True),
        series,
        caption,
    )
    return chart, Table.of_rows("incidence", "Cumulative incidence", columns, rows)


ANALYSIS = Analysis(
    "survival",
    "Survival curves",
    "Kaplan-Meier curves by any grouping, with log-rank tests.",
    CurveSettings,
    survival,
    lacks_follow_up,
)
