"""One module a method: settings in, result out."""

from functools import cache
from importlib import import_module

from melgui.analyses.base import Analysis

# The modules that hold an ANALYSIS, in the order that they are offered.
METHODS = (
    "validation",
    "compare",
    "survival",
    "cox",
    "roc",
    "cutpoint",
    "cohort_table",
    "associations",
    "correlations",
    "quartiles",
    "points_search",
    "panel_search",
    "ratios.classifier",
    "ratios.discovery",
    "eaccd",
    "genes.index",
    "genes.burden",
    "genes.differential",
)


@cache
def analyses() -> dict[str, Analysis]:
    """Loaded on first use, because they bring in the compiler, which the window does not need in order to open."""
    found = (import_module(f"{__name__}.{method}").ANALYSIS for method in METHODS)
    return {analysis.name: analysis for analysis in found}
