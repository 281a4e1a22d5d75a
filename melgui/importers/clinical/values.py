"""One column's cells as one field's values."""

import unicodedata
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from melgui.importers.clinical.headers import TIME_UNITS, codes_in, prefix_in, units_of
from melgui.importers.dates import readings_of
from melgui.importers.numbers import parse_numbers
from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import BLANKS, folded, identifier
from melgui.importers.words import PARSERS, word_for
from melgui.records.fields import COMPANIONS, Field, bound_of
from melgui.records.prefixes import CATEGORY_FIELDS

NO_DATE = {*BLANKS, "none", "no", "alive", "not applicable", "[not applicable]"}
LONGEST_MONTHS = 1200
PAIRS = (("yes", "no"), ("dead", "alive"), ("event", "censored"), ("female", "male"))
OPPOSITES = {one: other for pair in PAIRS for one, other in (pair, pair[::-1])}
NO_THICKNESS = ("in situ", "in-situ", "is", "tis", "mis")


@dataclass(frozen=True, eq=False)
class Parsed:
    """`columns` hold a value for each distinct text. `faults` say what is wrong with each bad one, by its code."""

    columns: dict[str, Any]
    faults: dict[int, str] = field(default_factory=dict)


def decoded(column: Column) -> Column:
    """The column with the codes that its header explains put into words."""
    codes = codes_in(column.title)
    if not codes:
        return column
    if set(codes) in ({"0"}, {"1"}):
        # The other code means the opposite, and never what it would have meant with no legend.
        ((code, word),) = codes.items()
        known = word_for("sex", word) or word_for("status", word) or word_for("yes_no", word)
        codes["1" if code == "0" else "0"] = OPPOSITES.get(known or "", "the other code")
    return replace(column, texts=[codes.get(text.removesuffix(".0"), text) for text in column.texts])


def parse_field(
    reading: Reading, table: Table, column: Column, field: Field, unit: str = "", order: int | None = None
) -> Parsed:
    """With no date `order` this is a trial, which asks nothing."""
    if field.kind == "identifier":
        return Parsed({field.name: [identifier(text) for text in column.texts]})
    if field.kind == "text":
        return Parsed({field.name: as_typed(column)})
    if field.dtype == "float64":
        return _numbers(reading, table, column, field, unit, ask=order is not None)
    if field.kind == "date":
        both = [readings_of(text) for text in column.folded]
        values: list[Any] = [pair[0] or pair[1] if order is None else pair[order] for pair in both]
        expected = "a date with day, month and year"
    else:
        parse, expected = PARSERS.get(field.name) or PARSERS[field.kind]
        if field.name in CATEGORY_FIELDS:
            parse = partial(parse, header_prefix=prefix_in(column.title))
        values = [parse(text) if present else None for text, present in zip(column.folded, column.present, strict=True)]
    faults = {code: f"is not {expected}" for code, value in enumerate(values) if value is None and column.present[code]}
    columns: dict[str, Any] = {field.name: [None if value == "" else value for value in values]}
    if f"{field.name}_lost" in COMPANIONS:
        columns[f"{field.name}_lost"] = [
            (value is None and text not in NO_DATE) or None for value, text in zip(values, column.folded, strict=True)
        ]
    return Parsed(columns, faults)


def as_typed(column: Column) -> list[str | None]:
    texts = zip(column.texts, column.present, strict=True)
    return [unicodedata.normalize("NFC", " ".join(text.split())) if present else None for text, present in texts]


def _numbers(reading: Reading, table: Table, column: Column, field: Field, unit: str, ask: bool) -> Parsed:
    units, is_time = units_of(field), field.kind == "duration"
    if field.kind == "count":
        column = replace(
            column, texts=[_positive_of(text) if field.name == "positive_nodes" else text for text in column.texts]
        )
    lowest, highest = (-LONGEST_MONTHS, LONGEST_MONTHS) if is_time else field.limits
    size = units.get(unit, 1.0)
    if is_time and not unit:
        size = TIME_UNITS["days"]
        trial = parse_numbers(reading, table, column, units, ask=False)
        if ask and np.isfinite(trial.values).sum() > len(trial.units):
            choices = {name: name.capitalize() for name in ("days", "months", "years")}
            text = f"What is the time unit of column {column.label}?"
            size = TIME_UNITS[reading.ask(Question("time-unit", text, choices, column.header)) or "days"]
    numbers = parse_numbers(reading, table, column, units, (lowest / size, highest / size), ask)
    values, faults = numbers.values * size, numbers.faults
    for code, typed in numbers.units.items():
        values[code] = numbers.values[code] * units[typed]
    values = values.round(10)  # so that 1826.25 days are 60 months, and not a hair less
    if field.name == "breslow_mm":
        values[values == 0] = np.nan
        faults = {code: fault for code, fault in faults.items() if column.folded[code] not in NO_THICKNESS}
    if (
        field.name == "tumour_content"
        and not numbers.units
        and np.any((values > 0) & (values < 1))
        and np.nanmax(values) <= 1
    ):
        values *= 100
    possible = "is over 100 years" if is_time else f"is outside {lowest:g} to {highest:g} {field.unit}".strip()
    faults |= dict.fromkeys(np.flatnonzero((values < lowest) | (values > highest)).tolist(), possible)
    if field.kind == "count":
        faults |= dict.fromkeys(np.flatnonzero(values % 1 > 0).tolist(), "is not a whole number")
    if is_time:
        faults |= dict.fromkeys(numbers.bounds, "is a bound, not a time")
    values[list(faults)] = np.nan
    columns: dict[str, Any] = {field.name: values}
    if numbers.bounds and not is_time:
        columns[bound_of(field.name)] = [
            numbers.bounds.get(code) if value == value else None for code, value in enumerate(values)
        ]
    return Parsed(columns, faults)


def _positive_of(text: str) -> str:
    """Pathologists write 2 positive nodes of 14 as 2/14."""
    positive, _, examined = folded(text).replace(" of ", "/").partition("/")
    return (
        positive
        if positive.strip().isdigit() and examined.strip().isdigit() and int(positive) <= int(examined)
        else text
    )
