"""TMA scores: wide, long, or one sheet a marker."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from melgui.assets import load_toml
from melgui.errors import InputError
from melgui.importers.finding import find_tables, identified, no_rows
from melgui.importers.names import compartment_of, known_marker, marker_name, split_feature
from melgui.importers.numbers import is_numeric, parse_numbers
from melgui.importers.questions import IGNORE, Question
from melgui.importers.reading import Reading
from melgui.importers.roles import Synonyms
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, identifier, plain, squashed
from melgui.records.batch import Batch
from melgui.records.fields import FIELDS
from melgui.records.tma import AQUA

ROLES = {
    "case_id": "Case",
    "core": "Core",
    "mask": "Tumour mask",
    "marker": "Marker",
    "compartment": "Compartment",
    "score": "Score",
    IGNORE: "Leave out",
}
SYNONYMS = Synonyms(load_toml("tma_columns")["roles"])
MASK = re.compile(
    r"(?:%|percent(?:age)?|pct|fraction|area|of|spot|tumou?r|mask|[\W_])+$|^(?:%|percent|tumou?r|mask|area|[\W_])+"
)
PERCENT = {"%": 1.0}


@dataclass(frozen=True)
class _Mask:
    marker: str
    replicate: str
    percent: np.ndarray


def read_tma(reading: Reading) -> Batch:
    mapped = {folded(header) for header in reading.answers.mapping}
    found = find_tables(reading, lambda row: _likeness(row) + 100 * len(mapped & {*map(folded, row)}))
    parts: list[pd.DataFrame] = []
    simulated = False
    for like, table in found:
        roles = _roles(reading, table)
        if not reading.roles:
            reading.roles = roles
            _require_scores(table, roles)
        elif like < 100 or not len(table) or not _has_scores(roles) or _is_summary(table):
            reading.note(f"Sheet “{table.sheet}” was not read as scores.")
            continue
        table = identified(reading, table, _column_for(table, roles, "case_id"), "core")
        parts += _scores(reading, table, roles)
        simulated |= table.simulated
    cores = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    if not len(cores):
        raise no_rows(found[0][1])
    cores = cores.iloc[np.lexsort((cores["row"], pd.factorize(cores["sheet"])[0]))].reset_index(drop=True)
    cores["marker"] = cores["marker"].groupby(cores["marker"].str.casefold()).transform("first")
    h_scores = any(re.search(r"h[- ]?score", folded(column.title)) for column in found[0][1].columns)
    return Batch(
        "tma",
        reading.source,
        cores,
        platform=reading.answers.platform or ("H-score" if h_scores else AQUA),
        simulated=simulated,
    )


def _likeness(row: list[str]) -> float:
    roles = {SYNONYMS.role(cell) for cell in row[:400]} - {None}
    features = sum(bool(compartment_of(cell) or known_marker(cell)) for cell in row[:400])
    return 100 + len(roles) + min(features, 20) if "case_id" in roles else 0


def is_header(row: list[str]) -> bool:
    """Whether a row could head only a TMA table."""
    roles = {SYNONYMS.role(cell) for cell in row}
    scores = any(
        known_marker(split_feature(cell)[0]) or _is_mask(cell) or "nuclear" in folded(cell)
        for cell in row
        if len(cell) < 100
    )
    return "case_id" in roles and (scores or bool(roles & {"core", "marker", "compartment"}))


def _is_mask(title: str) -> bool:
    text = folded(title)
    marker = split_feature(MASK.sub("", re.sub(r"(core|spot|rep)\W*\d+|[\W_]\d$", "", text)))[0]
    return "mask" in text and (
        bool(re.search(r"%|percent|pct|fraction|area", text)) or not (marker or re.search("aqua|score", text))
    )


def _roles(reading: Reading, table: Table) -> dict[str, str]:
    """A score column's role is its marker and compartment, as far as its header gives them."""
    chosen = {
        column.header: role
        for column, role in reading.chosen_roles(table).items()
        if role in ROLES or role not in FIELDS
    }
    roles = SYNONYMS.assign(table, chosen, several=("mask", "score", IGNORE))
    if "case_id" not in roles.values() and table.columns and not table.columns[0].title:
        roles[table.columns[0].header] = "case_id"
    for column in table.columns:
        if column.header not in roles:
            marker, compartment, _ = split_feature(column.title)
            if _is_mask(column.title):
                roles[column.header] = "mask"
            elif (
                column.title
                and not SYNONYMS.role(column.title)
                and ((known_marker(marker) and compartment) or is_numeric(reading, table, column, PERCENT))
            ):
                roles[column.header] = (
                    f"{marker} {compartment or 'total'}".strip() if marker or compartment else "score"
                )
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def _has_scores(roles: dict[str, str]) -> bool:
    return any(role == "score" or role not in ROLES for role in roles.values())


def _is_summary(table: Table) -> bool:
    """A sheet of averages or clinical data, which would be counted as more cores."""
    return bool(re.search(r"summar|average|mean|clinical|outcome|follow|notes?$|legend|read ?me", folded(table.sheet)))


def _require_scores(table: Table, roles: dict[str, str]) -> None:
    if not len(table):
        raise no_rows(table)
    if "case_id" not in roles.values():
        raise InputError(f"{table.place()}: no column identifies the case. Choose one (--map case_id=COLUMN).")
    if not _has_scores(roles):
        raise InputError(
            f"{table.place()}: no column holds scores. "
            'Check that it is a TMA sheet, or name one (--map "ATF2 nuclear=COLUMN").'
        )


def _column_for(table: Table, roles: dict[str, str], role: str) -> Column:
    return next(column for column in table.columns if roles[column.header] == role)


def _scores(reading: Reading, table: Table, roles: dict[str, str]) -> list[pd.DataFrame]:
    by_row = {
        role: _column_for(table, roles, role) for role in ("marker", "compartment", "core") if role in roles.values()
    }
    masks = [_mask(reading, table, column) for column in table.columns if roles[column.header] == "mask"]
    core = by_row["core"].spread([identifier(text) for text in by_row["core"].texts]) if "core" in by_row else None
    parts = []
    for column in reading.progress.each(table.columns, f"Checking {table.file}"):
        role = roles[column.header]
        if role in ROLES and role != "score":
            continue
        marker, compartment, _ = split_feature("" if role == "score" else role)
        numbers = parse_numbers(
            reading, table, column, PERCENT, (-np.inf, 255) if known_marker(marker) else (-np.inf, np.inf)
        )
        faults = numbers.faults | dict.fromkeys(numbers.bounds, "is a bound, not a score")
        numbers.values[list(faults)] = np.nan
        reading.list_faults(table, column, faults)
        frame = pd.DataFrame({"sample": table.identifiers, "core": core, "score": column.spread(numbers.values, float)})
        frame["marker"], frame["compartment"] = _features(reading, table, by_row, marker, compartment)
        frame["mask"] = _mask_for(masks, table, roles, column, marker)
        frame = frame.assign(sheet=table.sheet, row=table.rows, column=column.label).dropna(
            subset=["score", "marker", "compartment"]
        )
        parts.append(frame.astype({"sample": "str", "core": "str", "marker": "str", "compartment": "str"}))
    return parts


def _features(reading: Reading, table: Table, by_row: dict[str, Column], marker: str, compartment: str | None) -> tuple:
    """A column's marker and compartment: from its header, from other columns, or from the sheet's name."""
    if marker:
        return marker, compartment or "total"
    if "marker" in by_row:
        column = by_row["marker"]
        named = [
            split_feature(text) if present else (None, None, "")
            for text, present in zip(column.texts, column.present, strict=True)
        ]
        reading.list_cells(
            table,
            column,
            np.flatnonzero(~column.present[column.codes]),
            lambda _: "This score has no marker, so it is left out.",
        )
        markers = column.spread([name or None for name, _, _ in named])
        compartments = column.spread([compartment or part or "total" for _, part, _ in named])
    else:
        name, part, _ = split_feature(table.sheet)
        if not name or re.fullmatch(r"(sheet|tabelle|feuil|data|results)\d*", squashed(name)):
            known = {known_marker(word) for word in re.split(r"[_ .]", table.file)} - {None}
            if len(known) != 1:
                raise InputError(
                    f"{table.place()}: the scores name no marker. "
                    "Put it in the header or the sheet's name, as in “ATF2 nuclear”."
                )
            name = str(known.pop())
        markers, compartments = marker_name(name), compartment or part or "total"
    if "compartment" in by_row and not compartment:
        column = by_row["compartment"]
        parts = [
            compartment_of(text) or ("total" if folded(text) in ("tumor", "tumour") else plain(text).lower())
            if present
            else None
            for text, present in zip(column.texts, column.present, strict=True)
        ]
        compartments = np.where(column.present[column.codes], column.spread(parts), compartments)
    return markers, compartments


def _replicate(column: Column) -> str:
    repeated = re.search(r"\[(\d+)\]$", column.header) if column.header != column.title else None
    return split_feature(column.title)[2] or (repeated[1] if repeated else "1")


def _mask(reading: Reading, table: Table, column: Column) -> _Mask:
    numbers = parse_numbers(reading, table, column, PERCENT, (0, 100))
    values = numbers.values
    faults = numbers.faults | dict.fromkeys(
        np.flatnonzero((values < 0) | (values > 100)).tolist(), "is outside 0 to 100%"
    )
    values[list(faults)] = np.nan
    reading.list_faults(table, column, faults)
    # Excel keeps a cell shown as 45% as 0.45, so in a workbook the header's % settles nothing.
    says_percent = bool(numbers.units) or (
        bool(table.separator) and bool(re.search("%|percent|pct", folded(column.title)))
    )
    if np.any(values > 0) and np.nanmax(values) <= 1 and not says_percent:
        text = f"Is the tumour mask in column {column.label} a fraction or a percentage? All its values lie in 0 to 1."
        choices = {"fraction": "A fraction: 0.4 is 40%", "percent": "A percentage: 0.4 is 0.4%"}
        if "fraction" in folded(column.title) or reading.ask(Question("mask-unit", text, choices)) == "fraction":
            values = (values * 100).round(10)
    for code, bound in numbers.bounds.items():
        values[code] -= 1e-9 * (bound == "<")
    return _Mask(
        known_marker(MASK.sub("", folded(column.title))) or marker_name(MASK.sub("", folded(column.title))),
        _replicate(column),
        column.spread(values, float),
    )


def _mask_for(
    masks: list[_Mask], table: Table, roles: dict[str, str], column: Column, marker: str
) -> np.ndarray | float:
    """The marker's own mask, or that of its replicate, or the nearest of several that share a header."""
    if len(masks) < 2 and not (masks and known_marker(masks[0].marker) and marker not in ("", masks[0].marker)):
        return masks[0].percent if masks else np.nan
    own = [mask for mask in masks if squashed(mask.marker) == squashed(marker) and marker]
    shared = own or [
        mask
        for mask in masks
        if not any(squashed(role).startswith(squashed(mask.marker) or "?") for role in roles.values())
    ]
    if len(shared) < 2:
        return shared[0].percent if shared else np.nan
    scores = [other for other in table.columns if roles[other.header] not in ROLES or roles[other.header] == "score"]
    if any(_replicate(other) != "1" for other in scores):
        return next((mask.percent for mask in shared if mask.replicate == _replicate(column)), np.nan)
    order = [
        roles[other.header] == "mask" for other in table.columns if other in scores or roles[other.header] == "mask"
    ]
    before = sum(roles[other.header] == "mask" for other in table.columns[: table.columns.index(column)])
    return masks[min(before - order[0], len(masks) - 1)].percent
