"""Each marker against clinical factors."""

from typing import Annotated

import numpy as np
from pydantic import Field

from melgui.analyses.base import Analysis, Correcting, Names, Shown
from melgui.analyses.common.charts import strips
from melgui.analyses.common.cohort import groups_of
from melgui.analyses.common.markers import P_COLUMNS, Markers, chosen_markers, measured_cohort, verdict_of_many
from melgui.analyses.common.methods import tests_used
from melgui.analyses.common.settings import CohortSettings, lacks_cases
from melgui.analyses.common.variables import variable
from melgui.errors import InputError
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.figures import Chart
from melgui.results.formatting import show
from melgui.results.result import Column, Result, Table, Value, or_cause
from melgui.stats.association import CORRECTIONS, compare_numbers, corrected, spearman


class FactorSettings(CohortSettings):
    factors: Annotated[
        Names, Field(min_length=1), Shown("Factors", "Choose Tissue for primary against metastasis.", "variables")
    ]
    markers: Markers = ()
    correction: Correcting = "holm"


def against_factors(records: Records, settings: FactorSettings, progress: Progress) -> Result:
    markers = chosen_markers(records, settings.markers)
    factors = [variable(records, name) for name in settings.factors]
    cohort = measured_cohort(records, settings, markers)
    rows: list[tuple] = []
    figures: list[Chart] = []
    for factor, part in progress.parts(factors):
        factor = factor.grouped() if factor.values.nunique() <= 2 else factor
        if len(factor.levels) > 20:
            raise InputError(f"{factor.label} has too many different values to compare.")
        groups = groups_of(cohort, factor.values, factor.levels)
        panels = {}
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
    methods = "Each specimen counts as a case."
    if used := tests_used([row[-2] for row in rows if not np.isnan(row[-1])]):
        methods += f" Markers were compared with the factors by {used}, as the table shows."
    if np.sum(~np.isnan(adjusted)) > 1:
        methods += f" P values were corrected by the {CORRECTIONS[settings.correction]} method."
    verdict = verdict_of_many(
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


ANALYSIS = Analysis(
    "associations",
    "Markers against factors",
    "Each marker against clinical factors, or primary against metastasis.",
    FactorSettings,
    against_factors,
    lacks_cases,
)
