"""A TMA table's cells as a row a score."""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from melgui.importers.names import compartment_of, known_marker, split_feature
from melgui.importers.numbers import ANY, parse_numbers
from melgui.importers.reading import Reading
from melgui.importers.specimens import specimen_columns
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, identifier, plain, squashed
from melgui.importers.tma.columns import PERCENT, column_for, is_score
from melgui.importers.tma.masks import UNREADABLE, mask_for, read_mask
from melgui.importers.words import is_excluded
from melgui.records.linking import TUMOUR

# No score can be in thousands within these limits, so 3,749 has a decimal comma.
UNDER_A_THOUSAND = (-np.inf, 999)
MARKS: dict[str, Literal["omit", "include"]] = {"missing": "omit", "valid": "include"}
NOT_TUMOUR = re.compile(r"normal|stroma|background|glass|necros|non[- ]?tumou?r")


def core_names(table: Table, roles: dict[str, str]) -> np.ndarray | None:
    def names(role: str) -> pd.Series:
        column = column_for(table, roles, role)
        return pd.Series(column.spread([identifier(text) for text in column.texts], "str"))

    if "core" in roles.values():
        return names("core").to_numpy(object)
    return (names("row") + "-" + names("column")).to_numpy(object) if {"row", "column"} <= {*roles.values()} else None


def scores_of(reading: Reading, table: Table, roles: dict[str, str], ungrouped: bool) -> list[pd.DataFrame]:
    """`ungrouped` numbers are written by a program that never marks thousands."""
    by_row = {
        role: column_for(table, roles, role)
        for role in ("marker", "compartment", "missing", "valid", "tissue")
        if role in roles.values()
    }
    masks = [read_mask(reading, table, column) for column in table.columns if roles[column.header] == "mask"]
    cores = pd.DataFrame({"sample": table.identifiers, "core": core_names(table, roles), "dropped": None}, dtype="str")
    cores = cores.assign(**specimen_columns(table, roles))
    for role, says in MARKS.items():
        if role in by_row:
            lost = by_row[role].spread([is_excluded(text, says) for text in by_row[role].folded], bool)
            cores["dropped"] = cores["dropped"].mask(lost, "marked as missing or excluded in the file")
    if "tissue" in by_row:
        other = by_row["tissue"].spread([bool(NOT_TUMOUR.search(text)) for text in by_row["tissue"].folded], bool)
        cores["dropped"] = cores["dropped"].mask(other, "it is not tumour")
        cores["tissue"] = cores["tissue"].mask(other, TUMOUR)  # a dropped core makes no specimen of its own
    parts, scored = [], np.zeros(len(table), dtype=bool)
    for column in reading.progress.each(
        [each for each in table.columns if is_score(roles[each.header])], f"Checking {table.file}"
    ):
        marker, compartment = _feature("" if roles[column.header] == "score" else roles[column.header])
        markers, compartments = _features(reading, table, by_row, marker, compartment, column)
        numbers = parse_numbers(
            reading, table, column, PERCENT, UNDER_A_THOUSAND if ungrouped or table.has_decimal_commas else ANY
        )
        faults = numbers.faults | dict.fromkeys(numbers.bounds, "is a bound, not a score")
        faults |= dict.fromkeys(
            np.flatnonzero(np.isin(numbers.values, (-99, -999, -9999))).tolist(), "is a code for missing"
        )
        numbers.values[list(faults)] = np.nan
        reading.list_faults(table, column, faults)
        frame = cores.assign(score=column.spread(numbers.values, float), marker=markers, compartment=compartments)
        frame["mask"] = mask_for(masks, table, roles, column, marker)
        unreadable = frame["mask"] == UNREADABLE
        frame["dropped"] = frame["dropped"].mask(unreadable, "its tumour mask is not a percentage")
        frame["mask"] = frame["mask"].mask(unreadable)
        frame = frame.assign(
            sheet=table.sheet, row=table.rows, column=column.label if table.letters is None else table.letters
        )
        scored |= frame["score"].notna().to_numpy()
        parts.append(
            frame.dropna(subset=["score", "marker", "compartment"]).astype({"marker": "str", "compartment": "str"})
        )
    unscored = np.flatnonzero(~cores["sample"].isin(cores["sample"][scored]) & ~cores["sample"].duplicated())
    reading.list_cells(
        table, column_for(table, roles, "case_id"), unscored, lambda _: "This case has no scored core.", level="check"
    )
    return parts


def _feature(text: str) -> tuple[str, str | None]:
    marker, compartment, _ = split_feature(text)
    membrane = re.fullmatch(r"(?i)(.*?)\s*membrane", marker)
    return (split_feature(membrane[1])[0], "membrane") if membrane else (marker, compartment)


def _features(
    reading: Reading, table: Table, by_row: dict[str, Column], marker: str, compartment: str | None, scores: Column
) -> tuple[Any, Any]:
    """A column's marker and compartment: from its header, from other columns, or from the sheet's name."""
    markers: Any = marker
    compartments: Any = compartment or "total"
    if not marker and "marker" in by_row:
        column = by_row["marker"]
        named = [
            _feature(text) if present else ("", None)
            for text, present in zip(column.texts, column.present, strict=True)
        ]
        unnamed = np.flatnonzero(~column.present[column.codes] & scores.present[scores.codes])
        reading.list_cells(table, column, unnamed, lambda _: "This score has no marker, so it is left out.")
        markers = column.spread([name or None for name, _ in named])
        compartments = column.spread([compartment or part or "total" for _, part in named])
    elif not marker:
        markers, part = _named_elsewhere(reading, table)
        compartments = compartment or part or "total"
    if "compartment" in by_row and not compartment:
        column = by_row["compartment"]
        parts = [
            compartment_of(text) or ("total" if folded(text) in ("tumor", "tumour") else plain(text).lower())
            for text in column.texts
        ]
        compartments = np.where(column.present[column.codes], column.spread(parts), compartments)
    return markers, compartments


def _named_elsewhere(reading: Reading, table: Table) -> tuple[str, str | None]:
    name, compartment = _feature(table.sheet)
    if name and not re.fullmatch(r"(sheet|tabelle|feuil|data|results)\d*", squashed(name)):
        return name, compartment
    stem = table.file.partition(".")[0]
    known = {found for word in re.split(r"[_ ]", stem) if (found := known_marker(word))}
    name = known.pop() if len(known) == 1 else stem
    reading.note(f"The scores name no marker, so they are taken to be “{name}”, after the file's name.", level="check")
    return name, compartment
