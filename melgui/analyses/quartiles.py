"""Each marker against survival, by quartile."""

from typing import Annotated

import numpy as np

from melgui.analyses.base import Analysis, Correcting, Names, Shown
from melgui.analyses.common.charts import forest
from melgui.analyses.common.cohort import SurvivalCohort, patients_with
from melgui.analyses.common.curves import survival_values
from melgui.analyses.common.leakage import without_outcomes
from melgui.analyses.common.markers import P_COLUMNS, Markers, chosen_markers, verdict_of_many
from melgui.analyses.common.predictors import predictor
from melgui.analyses.common.regression import fit_terms, gain, hazard_ratios, terms_of, usual_covariates
from melgui.analyses.common.settings import SurvivalSettings, lacks_follow_up
from melgui.analyses.common.variables import Variable
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.formatting import in_words, short_cut
from melgui.results.result import Column, Result, Table, or_cause
from melgui.stats.association import CORRECTIONS, corrected

MOST_DRAWN = 24


class QuartileSettings(SurvivalSettings):
    markers: Markers = ()
    adjust: Annotated[
        Names, Shown("Adjust for", "With none, thickness, ulceration, age and sex where recorded.", "variables")
    ] = ()
    correction: Correcting = "holm"


def _quartile_rows(cohort: SurvivalCohort, marker: Variable, covariates: list[Variable]) -> list[list]:
    """The first row has the tests of the whole marker."""
    own = cohort.keep(marker.values.notna(), "")
    if own.of(marker.values).nunique() < 2:
        return [[marker.label, "not estimable: it does not vary", len(own), "", np.nan, "", np.nan]]
    edges = np.unique(own.of(marker.values).quantile([0.25, 0.5, 0.75], interpolation="lower"))
    quartiles = marker.grouped(tuple(short_cut(edge, own.of(marker.values).to_numpy()) for edge in edges))
    own = own.keep(quartiles.values.notna(), "")
    complete = own.keep(
        marker.values.notna() & np.all([each.values.notna() for each in [marker, *covariates]], axis=0), ""
    )
    crude = terms_of(quartiles, own)
    sizes = own.of(quartiles.values).value_counts()
    adjusted: dict = {}
    adjusted_p = np.nan
    if covariates and len(complete):
        terms = [terms_of(each, complete) for each in (quartiles, *covariates)]
        if terms[0].reference == crude.reference:
            adjusted = dict(zip(terms[0].levels, hazard_ratios(complete, terms), strict=False))
        adjusted_p = getattr(
            or_cause(lambda: gain(fit_terms(complete, terms[1:]), fit_terms(complete, terms))), "p", np.nan
        )
    p = getattr(or_cause(lambda: gain(None, fit_terms(own, [crude]))), "p", np.nan)
    rows = [[marker.label, crude.reference, sizes[crude.reference], "1", p, "1" if covariates else "", adjusted_p]]
    for level, ratio in zip(crude.levels, hazard_ratios(own, [crude]), strict=False):
        both = [each.partition(":")[0] if isinstance(each, str) else each for each in (ratio, adjusted.get(level, ""))]
        rows.append([marker.label, level, sizes[level], both[0], np.nan, both[1], np.nan])
    return rows


def quartiles(records: Records, settings: QuartileSettings, progress: Progress) -> Result:
    markers, dropped = without_outcomes(records, chosen_markers(records, settings.markers))
    cohort = patients_with(records, settings, markers, every=False)
    covariates = [predictor(records, name) for name in settings.adjust] or usual_covariates(records, cohort)
    blocks = [
        _quartile_rows(cohort, marker, [each for each in covariates if each.key != marker.key])
        for marker in progress.each(markers, "Fitting")
    ]
    crude, adjusted = (
        corrected(np.array([block[0][place] for block in blocks]), settings.correction) for place in (4, 6)
    )
    rows = [
        (*row[:5], np.nan if index else one, *row[5:], np.nan if index else other)
        for block, one, other in zip(blocks, crude, adjusted, strict=True)
        for index, row in enumerate(block)
    ]
    columns = [
        Column("marker", "Marker"),
        Column("quartile", "Quartile"),
        Column("cases", "n", "count"),
        Column("hr", "Crude HR", "ratio"),
        *P_COLUMNS,
    ]
    columns += [
        Column("adjusted_hr", "Adjusted HR", "ratio"),
        Column("adjusted_p", "Adjusted P", "p", ""),
        Column("adjusted_corrected_p", "Adjusted, corrected P", "p", ""),
    ]
    best = sorted(blocks, key=lambda block: np.nan_to_num(block[0][4], nan=2))[:MOST_DRAWN]
    estimates = {
        "Crude": [block[-1][3] for block in best],
        **({"Adjusted": [block[-1][5] for block in best]} if covariates else {}),
    }
    figure = forest("forest", "Top quartile against bottom", [block[0][0] for block in best], estimates)
    names = [marker.label for marker in markers]
    verdict = verdict_of_many("marker went with survival", "markers went with survival", names, crude)
    if not cohort.follow_up.events:
        verdict = "The hazard ratios are not estimable: there are no events."
    methods = (
        f"Each marker was divided into quartiles, and {cohort.title.lower()} was modelled by Cox regression against "
        "the lowest. P is the likelihood-ratio test of the whole marker."
    )
    if np.sum(~np.isnan(crude)) > 1:
        methods += f" It was corrected across markers by the {CORRECTIONS[settings.correction]} method."
    if not np.isnan(adjusted).all():
        held = in_words([covariate.label for covariate in covariates])
        methods += f" Adjusted models hold {held}, on the patients who have them."
    tables = [Table.of_rows("quartiles", "Hazard ratios by quartile", columns, rows), cohort.flow_table()]
    return Result(
        cohort.titled("Markers and survival, by quartile"),
        verdict,
        survival_values(cohort),
        tables,
        [figure],
        [*dropped, *cohort.notes],
        methods + cohort.clock_method,
    )


ANALYSIS = Analysis(
    "quartiles",
    "Markers by quartile",
    "Crude and adjusted hazard ratios for every marker's quartiles.",
    QuartileSettings,
    quartiles,
    lacks_follow_up,
)
