"""What each column of a TMA table holds."""

import re

import numpy as np

from melgui.assets import load_toml
from melgui.importers import specimens
from melgui.importers.names import compartment_of, known_marker, split_feature
from melgui.importers.numbers import is_numeric, parse_numbers
from melgui.importers.questions import IGNORE
from melgui.importers.reading import Reading
from melgui.importers.roles import Synonyms
from melgui.importers.table import Column, Table
from melgui.importers.text import folded
from melgui.importers.tma.layouts import Layout, layout_of, layout_roles
from melgui.records.fields import FIELDS

ROLES = {
    "case_id": "Case",
    "core": "Core",
    "row": "Row of the array",
    "column": "Column of the array",
    "mask": "Tumour mask",
    **specimens.ROLES,
    "missing": "Core is missing or excluded",
    "valid": "Core is valid",
    "marker": "Marker",
    "compartment": "Compartment",
    "score": "Score",
    IGNORE: "Leave out",
}
SYNONYMS = Synonyms(load_toml("tma_columns")["roles"])
MASK_WORDS = re.compile(
    r"(?<![a-z])(?:percent(?:age)?|pct|fraction|area|of|(?:core|spot|rep)\W*\d*|tumou?r ?mask|tumou?r|mask)(?![a-z])|"
    r"%|[\W_]\d$"
)
NOT_A_SCORE = re.compile(r"\b(area|exposure|pixels?)\b")
PERCENT = {"%": 1.0}


def header_likeness(row: list[str]) -> float:
    roles = {SYNONYMS.role(cell) for cell in row[:400]} - {None}
    features = sum(bool(compartment_of(cell) or known_marker(cell)) for cell in row[:400])
    if "case_id" in roles or layout_of(row):
        return 100 + len(roles) + min(features, 20)
    return 10 if "core" in roles or {"row", "column"} <= roles else 0


def is_header(row: list[str]) -> bool:
    """Whether a row could head only a TMA table."""
    roles = {SYNONYMS.role(cell) for cell in row}
    if "case_id" not in roles:
        return layout_of(row) is not None
    scores = any(
        known_marker(split_feature(cell)[0]) or is_mask(cell) or "nuclear" in folded(cell)
        for cell in row
        if len(cell) < 100
    )
    return scores or bool(roles & {"core", "marker", "compartment"}) or layout_of(row) is not None


def marker_of_mask(title: str) -> str:
    return split_feature(MASK_WORDS.sub(" ", folded(title)).strip(" ()[]_"))[0]


def is_mask(title: str) -> bool:
    """A header such as “p21 in tumour mask” is a score."""
    text = folded(title)
    return "mask" in text and (
        bool(re.search(r"%|percent|pct|fraction|area", text))
        or not (marker_of_mask(text) or re.search("aqua|score", text))
    )


def propose_roles(reading: Reading, table: Table, layout: Layout | None) -> dict[str, str]:
    """A score column's role is its marker and compartment, as far as its header gives them."""
    chosen = {
        column.header: role
        for column, role in reading.chosen_roles(table).items()
        if role in ROLES or role not in FIELDS
    }
    roles = SYNONYMS.assign(table, chosen, several=("mask", "score", IGNORE))
    roles |= {column.header: "mask" for column in table.columns if column.header not in roles and is_mask(column.title)}
    for column in [each for each in table.columns if roles.get(each.header) == "mask" and each.header not in chosen]:
        sizes = parse_numbers(reading, table, column, PERCENT, (0, 100), ask=False).values
        if column.share(np.flatnonzero(sizes > 100)) > 0.5:
            roles[column.header] = IGNORE
            reading.note(
                "This mask is not a percentage, so the cores' size was not checked.", table.place(None, column), "check"
            )
    if layout is not None:
        own = layout_roles(layout, table, roles)
        return {
            header: IGNORE if role in chosen.values() and role in ROLES else role for header, role in own.items()
        } | chosen
    if "case_id" not in roles.values() and table.columns and not table.columns[0].title:
        roles[table.columns[0].header] = "case_id"
    roles = specimens.with_specimen_roles(table, roles, "case_id", chosen)
    unstated = "" if "compartment" in roles.values() else "total"
    for column in table.columns:
        if (
            column.header not in roles
            and column.title
            and not SYNONYMS.role(column.title)
            and not NOT_A_SCORE.search(folded(column.title))
        ):
            marker, compartment, _ = split_feature(column.title)
            if (known_marker(marker) and compartment) or is_numeric(reading, table, column, PERCENT):
                roles[column.header] = f"{marker} {compartment or (unstated if marker else '')}".strip() or "score"
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def is_score(role: str) -> bool:
    return role == "score" or role not in ROLES


def has_scores(roles: dict[str, str]) -> bool:
    return any(map(is_score, roles.values()))


def column_for(table: Table, roles: dict[str, str], role: str) -> Column:
    return next(column for column in table.columns if roles[column.header] == role)
