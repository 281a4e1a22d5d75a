"""Tumour masks, and which scores each one belongs to."""

import re
from dataclasses import dataclass

import numpy as np

from melgui.importers.names import known_marker, split_feature
from melgui.importers.numbers import parse_numbers
from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, squashed
from melgui.importers.tma.columns import PERCENT, is_score, marker_of_mask

# Stands for a cell such as “no tumour”, which shows no more than a small mask would that the core can be trusted.
UNREADABLE = -1.0


@dataclass(frozen=True)
class Mask:
    marker: str
    replicate: str
    percent: np.ndarray


def _replicate(column: Column) -> str:
    repeated = re.search(r"\[(\d+)\]$", column.header) if column.header != column.title else None
    return split_feature(column.title)[2] or (repeated[1] if repeated else "1")


def read_mask(reading: Reading, table: Table, column: Column) -> Mask:
    numbers = parse_numbers(reading, table, column, PERCENT, (0, 100))
    values = numbers.values
    faults = numbers.faults | dict.fromkeys(
        np.flatnonzero((values < 0) | (values > 100)).tolist(), "is outside 0 to 100%"
    )
    values[list(faults)] = np.nan
    unreadable = np.isin(np.arange(len(values)), list(faults))
    blank = np.flatnonzero(~column.present[column.codes]) if column.present.any() else column.codes[:0]
    reading.list_cells(
        table, column, blank, lambda _: "This core has no tumour mask, so its size was not checked.", level="note"
    )
    # Excel keeps a cell shown as 45% as 0.45, so in a workbook the header's % settles nothing.
    says_percent = bool(numbers.units) or (
        bool(table.separator) and bool(re.search("%|percent|pct", folded(column.title)))
    )
    if np.any(values > 0) and np.nanmax(values) <= 1 and not says_percent:
        text = "Is the tumour mask a fraction or a percentage? All its values lie in 0 to 1."
        choices = {"fraction": "A fraction: 0.4 is 40%", "percent": "A percentage: 0.4 is 0.4%"}
        if "fraction" in folded(column.title) or reading.ask(Question("mask-unit", text, choices)) == "fraction":
            values = (values * 100).round(10)
    for code, bound in numbers.bounds.items():
        values[code] -= 1e-9 * (bound == "<")
    values[unreadable] = UNREADABLE
    return Mask(marker_of_mask(column.title), _replicate(column), column.spread(values, float))


def mask_for(masks: list[Mask], table: Table, roles: dict[str, str], column: Column, marker: str) -> np.ndarray | float:
    """The marker's own mask, or that of its replicate, or the nearest of several that share a header."""
    if not masks:
        return np.nan
    scores = [other for other in table.columns if is_score(roles[other.header])]
    markers = {squashed(split_feature(roles[other.header])[0]) for other in scores} - {""}
    own = [mask for mask in masks if marker and squashed(mask.marker) == squashed(marker)]
    shared = own or [
        mask for mask in masks if squashed(mask.marker) not in markers and not (marker and known_marker(mask.marker))
    ]
    if len(shared) < 2:
        return shared[0].percent if shared else np.nan
    if any(_replicate(other) != "1" for other in scores):
        return next((mask.percent for mask in shared if mask.replicate == _replicate(column)), np.nan)
    order = [other for other in table.columns if other in scores or roles[other.header] == "mask"]
    before = sum(other not in scores for other in order[: order.index(column)])
    return masks[min(before - (order[0] not in scores), len(masks) - 1)].percent
