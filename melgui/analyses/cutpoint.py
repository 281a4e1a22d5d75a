"""The best cut of one marker, with a P and a hazard ratio that allow for having searched."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from melgui.analyses.base import Analysis, Number, Seed, Shown
from melgui.analyses.common.cohort import SurvivalCohort, patients_with
from melgui.analyses.common.curves import survival_table, survival_values
from melgui.analyses.common.predictors import predictor
from melgui.analyses.common.settings import SurvivalSettings, lacks_follow_up
from melgui.errors import InputError, NotEstimable
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Handle, HeatMap, Series, SurvivalFigure, SurvivalGroup
from melgui.results.formatting import p_is, short_cut, show, show_cut
from melgui.results.result import Column, Result, Table, Value
from melgui.stats.cox import hazard_ratio
from melgui.stats.cuts import MOST_IN_TRIANGLE, Cuts, LogRankTerms, bonferroni_p, searched_p
from melgui.stats.estimate import Estimate
from melgui.stats.followup import FollowUp
from melgui.stats.held_out import cross_validated_ratio
from melgui.stats.kaplan_meier import log_rank
from melgui.stats.resampling import Resampling, permutation_p

FOLDS = 10
REPEATS = 5
SHUFFLES = 999


class CutSettings(SurvivalSettings):
    marker: Annotated[str, Shown("Marker", offers="numbers")]
    groups: Annotated[
        Literal[2, 3], BeforeValidator(int), Shown("Groups", labels={2: "Two: one cut", 3: "Three: a pair of cuts"})
    ] = 2
    cut: Annotated[
        Number | None, Shown("Show this cut", "With none, the best. You can also drag it.", advanced=True)
    ] = None
    least_share: Annotated[float, Field(gt=0, lt=0.5), Shown("Smallest group, as a share", advanced=True)] = 0.1
    seed: Seed = 1


@dataclass(frozen=True, eq=False)
class Split:
    marker: np.ndarray
    cuts: tuple[float, ...]

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups = (
            np.searchsorted(self.cuts, self.marker[rows], "left").astype(float)
            if self.cuts
            else np.full(len(rows), np.nan)
        )
        return groups, groups


def _best(
    cuts: Cuts, terms: LogRankTerms, pair: bool, order: np.ndarray | None = None
) -> tuple[float, tuple[float, ...]]:
    chi2 = cuts.triangle(terms, order) if pair else cuts.strip(terms, order)
    if np.isnan(chi2).all():
        raise NotEstimable("no pair of cuts leaves enough patients in each group")
    return float(np.nanmax(chi2)), tuple(cuts.values[list(np.unravel_index(np.nanargmax(chi2), chi2.shape))].tolist())


def _train(
    marker: np.ndarray, settings: CutSettings, rows: np.ndarray, outcome: FollowUp, _: np.random.Generator
) -> Split:
    try:
        cuts = Cuts.of(marker[rows], settings.least_share)
        return Split(
            marker,
            _best(cuts.thinned() if settings.groups == 3 else cuts, LogRankTerms(outcome), settings.groups == 3)[1],
        )
    except NotEstimable:
        return Split(marker, ())


def corrected_p(cuts: Cuts, terms: LogRankTerms, pair: bool, seed: int, progress: Progress) -> float:
    """Return the P of the best cut, by repeating the search under the null hypothesis.

    Beyond what the repeats can resolve, a single cut takes the tail's formula.
    """
    random = np.random.default_rng(seed)
    chi2 = _best(cuts, terms, pair)[0]
    null_maxima = []
    for _ in progress.each(range(SHUFFLES), "Shuffling"):
        if terms.delayed:
            null_maxima.append(_best(cuts, terms.resampled(random), pair)[0])
        else:
            null_maxima.append(_best(cuts, terms, pair, random.permutation(len(cuts.order)))[0])
    p = permutation_p(chi2, np.array(null_maxima))
    if pair or max(null_maxima) >= chi2:
        return p
    # Lausen and Schumacher's formula takes the marker to be independent of who is at risk.
    return min(p, bonferroni_p(chi2, cuts) if terms.delayed else searched_p(chi2, cuts))


def cutpoint(records: Records, settings: CutSettings, progress: Progress) -> Result:
    found = predictor(records, settings.marker)
    if not found.is_number:
        raise InputError(f"{found.label} is not a number, so it cannot be cut.")
    cohort = patients_with(records, settings, [found]).noting_bounds([found]).in_order()
    marker = cohort.of(found.values).to_numpy()
    follow_up = cohort.follow_up
    pair = settings.groups == 3
    title = cohort.titled(f"Cut-point of {found.label}")
    try:
        terms = LogRankTerms(follow_up)
        every = Cuts.of(marker, settings.least_share)
        cuts = every.thinned() if pair else every
        chi2, best = _best(cuts, terms, pair)
    except NotEstimable as cause:
        values = [
            Value(name, label, None, cause=str(cause))
            for name, label in (("cut", "Best cut"), ("chi2", "χ²"), ("p", "Corrected P"))
        ]
        return Result(
            title,
            f"The cut-point is not estimable: {cause}.",
            values + survival_values(cohort),
            [cohort.flow_table()],
            notes=cohort.notes,
        )
    p = corrected_p(cuts, terms, pair, settings.seed, progress.part(0, 0.8))
    validated = Resampling(follow_up, cohort.patients, settings.seed, FOLDS, REPEATS).cross_validate(
        partial(_train, marker, settings), progress.part(0.8, 1)
    )

    def held_out_ratio() -> Estimate:
        ratios = []
        for groups in validated.groups:
            ends = np.isin(groups, (0, len(best)))
            ratios.append(hazard_ratio(follow_up[ends], groups[ends] > 0))
        return replace(cross_validated_ratio(ratios), p=math.nan)  # the corrected P is the test

    ratio = Value.of("cv_hazard_ratio", "Cross-validated hazard ratio, high against low", held_out_ratio, "ratio", True)
    printed = [show_cut(short_cut(cut, marker)) for cut in best]
    values = [
        Value("cut", "Best cut: the low group is at or below it", best[0], "exact", headline=True, text=printed[0]),
        *(Value("upper_cut", "Upper cut", cut, "exact", headline=True, text=printed[1]) for cut in best[1:]),
        Value("p", "P, corrected for the search", p, "p", headline=True),
        ratio,
        Value("chi2", "Log-rank χ² at the best cut", chi2),
        Value("cuts_tried", "Cuts tried", len(cuts.values), "count"),
    ]
    cases = _patients_table(cohort, found.label, marker)
    shown = best[0] if settings.cut is None or pair else settings.cut
    strip = Chart(
        "strip",
        "Each single cut" if pair else "Each cut",
        Axis(found.label),
        Axis("Log-rank χ²"),
        [Series("χ²", every.values, every.strip(terms))],
        "" if pair else "In the window, drag the line to try another.",
        square=True,
        handle=None if pair else Handle("cut", shown),
    )
    curves = SurvivalFigure("survival", "", cohort.title, [], time_label=f"Years from {cohort.origin}")
    live = _at_cuts(Result("", tables=[cases], figures=[strip, curves]), (shown, *best[1:]))
    separates = "separated" if p < 0.05 else "was not shown to separate"
    verdict = (
        f"{found.label} {separates} outcomes at {' and '.join(printed)} (corrected {p_is(p)}). "
        f"The cross-validated hazard ratio is {ratio.figure.lower()} ({ratio.detail})."
    )
    if shown != best[0]:
        verdict += f" The curves show your own cut, at {show_cut(short_cut(shown, marker))}."
    methods = _methods(cohort, settings, p, cross_validated=not ratio.cause)
    groups = replace(survival_table(cohort, _groups_at(marker, best), [5.0]), title=f"{cohort.title} at the best cut")
    notes = [
        "The curves and the apparent hazard ratio use a cut chosen on these same patients, so they overstate the "
        "difference.",
        *cohort.notes,
    ]
    figures = [strip, *live.figures, *_triangle(every.thinned(), terms, found.label)]
    return Result(
        title,
        verdict,
        [*values, *live.values, *survival_values(cohort)],
        [groups, cohort.flow_table(), cases],
        figures,
        notes,
        methods,
    )


def _patients_table(cohort: SurvivalCohort, label: str, marker: np.ndarray) -> Table:
    follow_up = cohort.follow_up
    frame = pd.DataFrame({"case_id": cohort.cases, "marker": marker, "years": follow_up.time, "event": follow_up.event})
    columns = [Column("case_id", "Case"), Column("marker", label), Column("years", "Years"), Column("event", "Event")]
    if follow_up.entry is not None:
        frame["entry"] = follow_up.entry
        columns.append(Column("entry", "Years to entry"))
    return Table("scores", "Each patient", columns, frame, listing=True)


def _methods(cohort: SurvivalCohort, settings: CutSettings, p: float, cross_validated: bool) -> str:
    candidates = "cut" if settings.groups == 2 else f"pair among at most {MOST_IN_TRIANGLE} cuts"
    null = "permutations of the patients within risk sets" if cohort.delayed else "permutations"
    methods = (
        f"Every {candidates} that left {settings.least_share:.0%} of patients in each group was tried by the log-rank "
        f"test. P was corrected by repeating the search on {SHUFFLES} {null}."
    )
    if p < 1 / (SHUFFLES + 1):
        formula = "Bonferroni's bound" if cohort.delayed else "the lower of Lausen and Schumacher's and Bonferroni's"
        methods += f" None reached the observed χ², so P is {formula}."
    if cross_validated:
        methods += (
            f" The hazard ratio is the geometric mean over {REPEATS} repeats of {FOLDS}-fold cross-validation, "
            "in which each patient is grouped by a cut found without them. "
            "Its variance was doubled because folds share patients."
        )
    return methods + cohort.clock_method


def _groups_at(marker: np.ndarray, cuts: tuple[float, ...]) -> dict[str, np.ndarray]:
    """Return each group that has patients, named by cuts that give the same groups when they are typed back."""
    printed = [show_cut(short_cut(cut, marker)) for cut in cuts]
    names = [f"≤ {printed[0]}", *(f"{low} to {high}" for low, high in pairwise(printed)), f"> {printed[-1]}"]
    number = np.searchsorted(cuts, marker, "left")
    return {name: number == index for index, name in enumerate(names) if (number == index).any()}


def _triangle(cuts: Cuts, terms: LogRankTerms, label: str) -> list[HeatMap]:
    chi2 = cuts.triangle(terms)
    names = [show(value, "number") for value in cuts.values]
    caption = f"Three groups of {label}: the lower cut goes down the side, and the upper cut along the top."
    return (
        []
        if np.isnan(chi2).all()
        else [HeatMap("triangle", "Each pair of cuts", chi2, names, names, "Log-rank χ²", caption)]
    )


def _at_cuts(result: Result, cuts: tuple[float, ...]) -> Result:
    frame, figure = result.table("scores").frame, result.figures[1]
    assert isinstance(figure, SurvivalFigure)
    follow_up = FollowUp(frame["years"], frame["event"], frame.get("entry"))
    number = np.searchsorted(cuts, frame["marker"], "left")
    cases = frame["case_id"].to_numpy(dtype=object)
    ends = np.isin(number, (0, len(cuts)))
    groups = [
        SurvivalGroup(name, follow_up[members], cases[members].tolist())
        for name, members in _groups_at(frame["marker"].to_numpy(), cuts).items()
    ]
    ratio = Value.of(
        "apparent_hazard_ratio",
        "Apparent hazard ratio at the cut shown",
        lambda: hazard_ratio(follow_up[ends], number[ends] > 0),
        "ratio",
    )
    chi2 = Value.of("shown_chi2", "Log-rank χ² at the cut shown", lambda: log_rank(follow_up, number).chi2, "number")
    caption = f"χ² {chi2.figure}, apparent hazard ratio {ratio.figure}."
    return Result(
        "",
        values=[ratio, chi2],
        figures=[replace(figure, title="Survival at the cut shown", groups=groups, caption=caption)],
    )


ANALYSIS = Analysis(
    "cutpoint",
    "Find a cut-point",
    "The cut of one marker that best separates survival, corrected for the search.",
    CutSettings,
    cutpoint,
    lacks_follow_up,
    lambda result, cut: _at_cuts(result, (cut,)),
)
