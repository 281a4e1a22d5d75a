"""What a form offers for a setting that depends on the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from melgui.analyses.common.references import RecordsWithReferences, References
from melgui.analyses.common.variables import catalogue, variable
from melgui.models.base import Model
from melgui.records.endpoints import ENDPOINT_TITLES
from melgui.records.snapshot import Records
from melgui.results.formatting import show

MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Offers:
    """`lists` hold each value with its label, by a `Shown.offers`. `levels` are by a variable's name."""

    lists: dict[str, dict[Any, str]]
    levels: dict[str, list[str]]


def model_choices(models: Sequence[Model]) -> dict[Model, str]:
    """Return the models that a setting may choose, with their titles."""
    return {model: model.title for model in models if model.predicts}


def offers_for(records: Records, models: Sequence[Model]) -> Offers:
    names = catalogue(RecordsWithReferences(records, References(models)))
    levels = {}
    for name in (name for name in names if name in records.by_specimen or f"extra:{name}" in records.by_specimen):
        found = variable(records, name)
        if 0 < (count := found.values.nunique()) <= MOST_LEVELS and (not found.is_number or count <= 4):
            levels[name] = list(found.levels) or [show(value) for value in sorted(found.values.dropna().unique())]
    lists: dict[str, dict[Any, str]] = {
        "models": model_choices(models),
        "endpoints": {name: ENDPOINT_TITLES[name] for name in records.endpoints.tables},
        "variables": {name: label for name, (label, _) in names.items()},
        "numbers": {name: label for name, (label, is_number) in names.items() if is_number},
        "categories": {name: names[name][0] for name, each in levels.items() if len(each) > 1},
        "subgroups": {
            f"{name}={level}": f"{names[name][0]}: {level}"
            for name in sorted(levels, key=lambda name: name != "cohort")
            for level in levels[name]
            if "," not in level + name
        },
        "gene_sets": {name: name for name in records.expression.gene_sets},
    }
    return Offers(lists, levels)
