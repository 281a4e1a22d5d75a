"""One module a method: settings in, result out."""

from melgui.analyses import validate
from melgui.analyses.base import Analysis

ANALYSES: dict[str, Analysis] = {analysis.name: analysis for analysis in (validate.ANALYSIS,)}
