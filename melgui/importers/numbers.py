"""Numbers as people type them: with units, bounds, and either decimal mark."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table

BOUNDS = {
    **dict.fromkeys((">", "over", "more than", "greater than"), ">"),
    **dict.fromkeys((">=", "=>", "≥", "at least", "min", "+", "or more"), "≥"),
    **dict.fromkeys(("<", "under", "less than"), "<"),
    **dict.fromkeys(("<=", "=<", "≤", "at most", "up to", "or less"), "≤"),
}
TYPED = re.compile(
    r"'?(?P<before>>=|<=|=>|=<|[<>≥≤]|over|under|more than|greater than|less than|at least|at most|up to|min)?"
    r"(?:(?<=min)\.)? ?"
    r"(?:~|approx\.?|about|ca\.?)? ?(?P<digits>[-+]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[.,]?\d(?:[\d.,]*\d)?)"
    r"(?:e[-+]?\d+)?)\.?"
    r" ?(?P<plus>\+)? ?(?P<unit>.*?)\.?(?: ?\(?(?P<after>at least|or more|or less)\)?)?"
)
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ",."}
SIMPLE = re.compile(r"[-\d.e\n]*")
ANY = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Numbers:
    """For each distinct text: its value, any bound, and any unit that it names. `faults` are by code."""

    values: np.ndarray
    bounds: dict[int, str]
    units: dict[int, str]
    faults: dict[int, str]


def parse_numbers(
    reading: Reading,
    table: Table,
    column: Column,
    units: Mapping[str, float] = {},
    limits: Sequence[float] = ANY,
    ask: bool = True,
) -> Numbers:
    """`limits` only help to tell a decimal comma from a thousands mark. Values are not scaled by their `units`."""
    values = np.full(len(column.texts), np.nan)
    numbers = Numbers(values, {}, {}, {})
    codes = np.flatnonzero(column.present)
    texts = [column.folded[code] for code in codes]
    if SIMPLE.fullmatch("\n".join(texts)) and not table.may_group_with_points:
        try:
            values[codes] = np.array(texts, dtype=float)
            if not np.isinf(values).any():
                return numbers
        except ValueError:
            pass
    digits = {}
    for code, text in zip(codes.tolist(), texts, strict=True):
        match = TYPED.fullmatch(text) if len(text) < 60 else None
        if not match or (match["unit"] and match["unit"] not in units):
            numbers.faults[code] = "is not a number"
            continue
        digits[code] = match["digits"].replace(" ", "").replace("'", "")
        if bound := match["before"] or match["plus"] or match["after"]:
            numbers.bounds[code] = BOUNDS[bound]
        if match["unit"]:
            numbers.units[code] = match["unit"]
    thousands = _thousands_mark(
        reading, table, column, list(digits.values()), limits, ask and 2 * len(digits) > len(texts)
    )
    values[:] = np.nan
    for code, text in digits.items():
        if (value := _value(text, thousands)) is None:
            numbers.faults[code] = "is not a number"
        else:
            values[code] = value
    return numbers


def _value(text: str, thousands: str) -> float | None:
    if "," in text and "." in text:
        mark = "," if text.rindex(",") < text.rindex(".") else "."
        whole = text[: max(text.rindex(","), text.rindex("."))]
        text = text.replace(mark, "") if GROUPED[mark].fullmatch(whole) else "?"
    else:
        for mark in ",.":
            if GROUPED[mark].fullmatch(text) and (mark == thousands or text.count(mark) > 1):
                text = text.replace(mark, "")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _thousands_mark(
    reading: Reading, table: Table, column: Column, digits: list[str], limits: Sequence[float], ask: bool
) -> str:
    """Which mark, if any, groups thousands in values such as 1,234."""
    doubtful = {
        mark: [text for text in digits if text.count(mark) == 1 and GROUPED[mark].fullmatch(text)] for mark in ",."
    }
    decimal = set()
    for text in digits:
        if marks := re.findall(r"[.,]", text):
            if len(set(marks)) > 1 or not GROUPED[marks[0]].fullmatch(text):
                decimal.add(marks[-1])
            elif len(marks) > 1:
                decimal.add("." if marks[0] == "," else ",")
    for mark, other in (",.", ".,"):
        if not doubtful[mark] or mark in decimal:
            continue
        among_whole_numbers = any(text.isdigit() for text in digits)
        if mark == "." and not (table.may_group_with_points and (table.has_decimal_commas or among_whole_numbers)):
            continue
        if min(abs(float(text.replace(mark, ""))) for text in doubtful[mark]) > limits[1]:
            continue
        if other in decimal:
            return mark
        example = doubtful[mark][0]
        readings = {
            "comma" if mark == "," else "point": example.replace(",", "."),
            "point" if mark == "," else "comma": example.replace(mark, ""),
        }
        text = (
            f"In column {column.label}, is the decimal mark a comma or a point? “{example}” could be "
            f"{' or '.join(readings.values())}."
        )
        choices = {name: f"A {name}: it is {value}" for name, value in readings.items()}
        answer = reading.ask(Question("decimal", text, choices, column.header)) if ask else None
        return mark if answer == list(readings)[1] else ""
    return ""


def is_numeric(reading: Reading, table: Table, column: Column, units: Mapping[str, float] = {}) -> bool:
    """Whether most of the column's first values are numbers."""
    head = column[:2000]
    return bool(head.present.any()) and head.share(parse_numbers(reading, table, head, units, ask=False).faults) < 0.5
