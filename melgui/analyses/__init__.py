"""One module a method: settings in, result out."""

from functools import cache
from importlib import import_module

from melgui.analyses.base import Analysis

# Each analysis's name and the module that holds its ANALYSIS, in the order that they are offered.
METHODS = {
    "validate": "validation",
    "compare": "compare",
    "survival": "survival",
    "cox": "cox",
    "roc": "roc",
    "cutpoint": "cutpoint",
    "cohort-table": "cohort_table",
    "associations": "associations",
    "correlations": "correlations",
    "quartiles": "quartiles",
    "points-search": "points_search",
    "panel-search": "panel_search",
    "ratio-classifier": "ratios.classifier",
    "ratio-discovery": "ratios.discovery",
    "eaccd": "eaccd",
    "gene-index": "genes.index",
    "node-burden": "genes.burden",
    "differential-expression": "genes.differential",
}


def load_analysis(name: str) -> Analysis:
    """Import one analysis, and none of the libraries that only the others need."""
    return import_module(f"{__name__}.{METHODS[name]}").ANALYSIS


@cache
def analyses() -> dict[str, Analysis]:
    """Loaded on first use, because they bring in the compiler, which the window does not need in order to open."""
    return {analysis.name: analysis for analysis in map(load_analysis, METHODS)}
