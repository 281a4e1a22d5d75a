"""The columns by which a file of measurements tells one case's specimens apart."""

import re
from typing import Any

import pandas as pd

from melgui.importers.table import Column, Table
from melgui.importers.text import identifier, squashed
from melgui.importers.words import word_for
from melgui.records.linking import TUMOUR

ROLES = {"tissue": "Tissue", "block": "Block or lesion"}
PATIENT = re.compile(r"(patient|subject|case)(id|no|number)?")
DONOR_BLOCK = re.compile(r"[a-z]\d\d?|\d\d?[a-z]")


def with_specimen_roles(table: Table, roles: dict[str, str], naming: str, chosen: dict[str, str]) -> dict[str, str]:
    """`naming` is the role of the column that names the specimen."""
    if "block" in roles.values():
        return roles
    free = [column for column in table.columns if column.header not in chosen]
    named = next((column for column in free if roles.get(column.header) == naming), None)
    for column in free:
        title = squashed(column.title)
        # Sample 1 of one patient is not sample 1 of the next.
        if named and column is not named and PATIENT.fullmatch(title) and _is_parted_by(named, column):
            return roles | {column.header: naming, named.header: "block"}
        # A bare “Block” of 1 and 2 is the array's own, and its cores are replicates.
        if title in ("block", "blockid") and column.values and all(map(DONOR_BLOCK.fullmatch, column.values)):
            return roles | {column.header: "block"}
    return roles


def _is_parted_by(samples: Column, patients: Column) -> bool:
    known = samples.present[samples.codes] & patients.present[patients.codes]
    counts = pd.Series(patients.codes[known]).groupby(samples.codes[known]).nunique()
    return bool((counts > 1).mean() >= 0.5)


def specimen_columns(table: Table, roles: dict[str, str]) -> dict[str, Any]:
    """Each row's `tissue` and `block`, where the file gives them."""
    found = {}
    for column in table.columns:
        if roles[column.header] == "tissue":
            words = [
                word_for("tissue", text) or (TUMOUR if present else None)
                for text, present in zip(column.folded, column.present, strict=True)
            ]
            found["tissue"] = column.spread(words, "str")
        elif roles[column.header] == "block":
            found["block"] = column.spread([identifier(text) for text in column.texts], "str")
    return found
