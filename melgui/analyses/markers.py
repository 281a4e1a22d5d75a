"""Many markers at once: against clinical factors, against one another, and against survival."""

from itertools import combinations
from typing import Annotated

import numpy as np
from pydantic import Field

from melgui.analyses.base import Analysis, Correcting, Names, Shown
from melgui.analyses.charts import forest, strips
from melgui.analyses.cohort import (
    Cohort,
    CohortSettings,
    SurvivalCohort,
    SurvivalSettings,
    groups_of,
    lacks_cases,
    lacks_follow_up,
    patients_with,
    specimen_cohort,
)
from melgui.analyses.curves import survival_values
from melgui.analyses.regression import fit_terms, gain, hazard_ratios, terms_of, usual_covariates
from melgui.analyses.variables import Variable, predictor, variable
from melgui.errors import InputError
from melgui.progress import Progress
from melgui.records.problems import some_of
from melgui.records.snapshot import Records
from melgui.results.figures import Chart, HeatMap
from melgui.results.formatting import counted, in_words, show
from melgui.results.result import Column, Result, Table, Value, or_cause
from melgui.stats.association import CORRECTIONS, compare_numbers, corrected, spearman

MOST_DRAWN, MOST_CORRELATED = 24, 300
Markers = Annotated[Names, Shown("Markers", "With none, every TMA marker.", "numbers")]
P_COLUMNS = [Column("p", "P", "p", ""), Column("corrected_p", "Corrected P", "p", "")]


def chosen_markers(records: Records, names: tuple[str, ...], to_predict: bool = False) -> list[Variable]:
    if not names and not records.markers.values.shape[1]:
        raise InputError("Import a TMA sheet (--tma FILE), or choose the markers (--set markers=…).")
    if not names:
        return [
            Variable(name, name.removesuffix(" total"), values, "marker", name)
            for name, values in records.markers.values.items()
        ]
    markers = [(predictor if to_predict else variable)(records, name) for name in names]
    for marker in (marker for marker in markers if not marker.is_number):
        raise InputError(f"{marker.label} is not a number, so it cannot be a marker.")
    return markers


def _measured(records: Records, settings: CohortSettings, markers: list[Variable]) -> Cohort:
    any_value = np.any([marker.values.notna() for marker in markers], axis=0)
    cohort = specimen_cohort(records, settings).on_one_scale(records, markers)
    return cohort.keep(markers[0].values.notna() | any_value, "No marker values").not_empty()


def _verdict(one: str, several: str, names: list[str], adjusted: np.ndarray) -> str:
    shown = [name for name, p in zip(names, adjusted, strict=True) if p < 0.05]
    found = f"{len(shown) or 'no'} {several if shown[1:] else one}" + f": {some_of(shown, 8)}" * bool(shown)
    return f"After correction for {counted(int(np.sum(~np.isnan(adjusted))), 'test')}, {found}."


class FactorSettings(CohortSettings):
    factors: Annotated[
        Names, Field(min_length=1), Shown("Factors", "Choose Tissue for primary against metastasis.", "variables")
    ]
    markers: Markers = ()
    correction: Correcting = "holm"


def against_factors(records: Records, settings: FactorSettings, progress: Progress) -> Result:
    markers, factors = chosen_markers(records, settings.markers), [variable(records, name) for name in settings.factors]
    cohort, rows, figures = _measured(records, settings, markers), list[tuple](), list[Chart]()
    for factor, part in progress.parts(factors):
        factor = factor.grouped() if factor.values.nunique() <= 2 else factor
        if len(factor.levels) > 20:
            raise InputError(f"{factor.label} has too many different values to compare.")
        groups, panels = groups_of(cohort, factor.values, factor.levels), {}
        for marker in part.each(markers, f"Comparing by {factor.label}"):
            values = cohort.of(marker.values).to_numpy()
            count = int((cohort.of(factor.values).notna() & ~np.isnan(values)).sum())
            if factor.is_number:
                rho, p = spearman(values, cohort.of(factor.values).to_numpy())
                rows.append((marker.label, factor.label, count, f"ρ = {show(rho, 'index')}", "Spearman", p))
                continue
            parts = {
                name: known for name, members in groups.items() if len(known := values[members & ~np.isnan(values)])
            }
            test = or_cause(compare_numbers, list(parts.values()))
            medians = "; ".join(f"{name} {show(np.median(each), 'number')}" for name, each in parts.items())
            rows.append(
                (marker.label, factor.label, count, medians, *((test, np.nan) if isinstance(test, str) else test))
            )
            if not isinstance(test, str):
                panels[test[1], marker.label] = {
                    name: (each - np.nanmean(values)) / np.nanstd(values) for name, each in parts.items()
                }
        if panels and len(groups) <= 4:
            shown = {label: panels[p, label] for p, label in sorted(panels)[:8]}
            figures.append(
                strips(
                    f"by_{len(figures)}",
                    f"Markers by {factor.label}",
                    shown,
                    "Standard deviations from the mean",
                    "The lowest P values are shown.",
                )
            )
    adjusted = corrected(np.array([row[-1] for row in rows]), settings.correction)
    columns = [
        Column("marker", "Marker"),
        Column("factor", "Factor"),
        Column("cases", "n", "count"),
        Column("summary", "Medians or ρ"),
        Column("test", "Test"),
        *P_COLUMNS,
    ]
    table = Table.of_rows(
        "associations", "Markers against factors", columns, [(*row, p) for row, p in zip(rows, adjusted, strict=True)]
    )
    methods = (
        "Markers were compared by the Mann-Whitney or Kruskal-Wallis test, or by Spearman's correlation, with the "
        f"{CORRECTIONS[settings.correction]} correction. Each specimen counts as a case."
    )
    verdict = _verdict(
        "association was shown", "associations were shown", [f"{row[0]} with {row[1]}" for row in rows], adjusted
    )
    return Result(
        "Markers against clinical factors",
        verdict,
        [Value("cases", "Cases", len(cohort), "count")],
        [table, cohort.flow_table()],
        figures,
        cohort.notes,
        methods,
    )


class CorrelationSettings(CohortSettings):
    markers: Markers = ()
    correction: Correcting = "holm"


def correlations(records: Records, settings: CorrelationSettings, progress: Progress) -> Result:
    markers = chosen_markers(records, settings.markers)
    if not 2 <= len(markers) <= MOST_CORRELATED:
        raise InputError(f"Choose from 2 to {MOST_CORRELATED} markers (--set markers=…).")
    cohort, names = _measured(records, settings, markers), [marker.label for marker in markers]
    values, pairs = (
        [cohort.of(marker.values).to_numpy() for marker in markers],
        list(combinations(range(len(markers)), 2)),
    )
    tests = np.array([spearman(values[one], values[other]) for one, other in progress.each(pairs, "Correlating")])
    adjusted, matrix = corrected(tests[:, 1], settings.correction), np.full((len(markers),) * 2, np.nan)
    matrix[tuple(np.array(pairs).T)] = matrix[tuple(np.array(pairs).T[::-1])] = tests[:, 0]
    marks = {place: "•" for pair, p in zip(pairs, adjusted, strict=True) if p < 0.05 for place in (pair, pair[::-1])}
    figure = HeatMap(
        "correlations",
        "Spearman correlations",
        matrix,
        names,
        names,
        "ρ",
        "• corrected P under 0.05.",
        marks,
        diverging=True,
    )
    rows = [(names[one], names[other], *test, p) for (one, other), test, p in zip(pairs, tests, adjusted, strict=True)]
    table = Table.of_rows(
        "pairs",
        "Each pair",
        [Column("a", "Marker"), Column("b", "With"), Column("rho", "ρ", "index"), *P_COLUMNS],
        sorted(rows, key=lambda row: np.nan_to_num(row[3], nan=2)),
    )
    methods = (
        "Spearman's correlation of each pair, on the cases that have both, with the "
        f"{CORRECTIONS[settings.correction]} correction."
    )
    verdict = _verdict(
        "pair was correlated", "pairs were correlated", [f"{row[0]} and {row[1]}" for row in rows], adjusted
    )
    return Result(
        "Correlations of markers",
        verdict,
        [Value("cases", "Cases", len(cohort), "count")],
        [table, cohort.flow_table()],
        [figure],
        cohort.notes,
        methods,
    )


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
    quartiles = marker.grouped(tuple(edges))
    complete = own.keep(
        marker.values.notna() & np.all([each.values.notna() for each in [marker, *covariates]], axis=0), ""
    )
    crude, sizes = terms_of(quartiles, own), own.of(quartiles.values).value_counts()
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
    rows = [[marker.label, crude.reference, sizes[crude.reference], "1", p, "1" * bool(covariates), adjusted_p]]
    for level, ratio in zip(crude.levels, hazard_ratios(own, [crude]), strict=False):
        both = [each.partition(":")[0] if isinstance(each, str) else each for each in (ratio, adjusted.get(level, ""))]
        rows.append([marker.label, level, sizes[level], both[0], np.nan, both[1], np.nan])
    return rows


def quartiles(records: Records, settings: QuartileSettings, progress: Progress) -> Result:
    markers = chosen_markers(records, settings.markers, to_predict=True)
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
    methods = (
        f"Each marker was divided into quartiles, and {cohort.title.lower()} was modelled by Cox regression against "
        "the lowest. P is the likelihood-ratio test of the whole marker, "
        f"with the {CORRECTIONS[settings.correction]} correction across markers."
    ) + f" Adjusted models hold {in_words([each.label for each in covariates])}, on the patients who have them." * bool(
        covariates
    )
    tables = [Table.of_rows("quartiles", "Hazard ratios by quartile", columns, rows), cohort.flow_table()]
    return Result(
        "Markers and survival, by quartile",
        _verdict(
            "marker went with survival", "markers went with survival", [marker.label for marker in markers], crude
        ),
        survival_values(cohort),
        tables,
        [figure],
        cohort.notes,
        methods + cohort.entry_method,
    )


ASSOCIATIONS = Analysis(
    "associations",
    "Markers against factors",
    "Each marker against clinical factors, or primary against metastasis.",
    FactorSettings,
    against_factors,
    lacks_cases,
)
CORRELATIONS = Analysis(
    "correlations",
    "Correlations of markers",
    "A heat map of Spearman correlations.",
    CorrelationSettings,
    correlations,
    lacks_cases,
)
QUARTILES = Analysis(
    "quartiles",
    "Markers by quartile",
    "Crude and adjusted hazard ratios for every marker's quartiles.",
    QuartileSettings,
    quartiles,
    lacks_follow_up,
)
