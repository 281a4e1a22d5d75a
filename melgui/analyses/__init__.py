"""One module a method: settings in, result out."""

from functools import cache
from pkgutil import resolve_name

from melgui.analyses.base import Analysis

# In the order that they are offered.
METHODS = (
    "validation:ANALYSIS",
    "compare:ANALYSIS",
    "survival:ANALYSIS",
    "cox:ANALYSIS",
    "roc:ANALYSIS",
    "cutpoint:ANALYSIS",
    "cohort_table:ANALYSIS",
    "markers:ASSOCIATIONS",
    "markers:CORRELATIONS",
    "markers:QUARTILES",
    "points_search:ANALYSIS",
    "panel_search:ANALYSIS",
    "ratios.classifier:ANALYSIS",
    "ratios.discovery:ANALYSIS",
    "eaccd:ANALYSIS",
    "genes.index:ANALYSIS",
    "genes.burden:ANALYSIS",
    "genes.differential:ANALYSIS",
)


@cache
def analyses() -> dict[str, Analysis]:
    """Loaded on first use, because they bring in the compiler, which the window does not need in order to open."""
    return {analysis.name: analysis for analysis in (resolve_name(f"{__name__}.{method}") for method in METHODS)}
