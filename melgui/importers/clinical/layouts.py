"""The exports of known databases, which need no questions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from melgui.assets import load_toml
from melgui.importers.clinical.mapping import Use
from melgui.importers.table import Column, Table
from melgui.importers.text import squashed
from melgui.records.lesion import lesion_of
from melgui.records.sites import classify_site


@dataclass(frozen=True)
class Layout:
    """See resources/clinical_layouts.toml."""

    title: str
    signature: Sequence[str]
    columns: Mapping[str, Any] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)
    skip_rows: Mapping[str, str] = field(default_factory=dict)
    prefix: str = ""
    endpoint: str = ""
    a_case_a_row: bool = False
    visits: bool = False


@cache
def _layouts() -> list[Layout]:
    return [Layout(**entry) for entry in load_toml("clinical_layouts").values()]


def _matching(table: Table, pattern: str) -> list[Column]:
    return [column for column in table.columns if re.fullmatch(pattern, squashed(column.header))]


def layout_of(table: Table) -> Layout | None:
    return next((layout for layout in _layouts() if all(_matching(table, each) for each in layout.signature)), None)


def apply_layout(layout: Layout, table: Table) -> tuple[Table, dict[str, Use | None]]:
    """The table without the rows that are not cases, and the uses that the layout settles."""
    for header, pattern in layout.skip_rows.items():
        for column in _matching(table, header)[:1]:
            table = table.keeping(column.spread([not re.fullmatch(pattern, text) for text in column.folded], bool))
    uses: dict[str, Use | None] = {}
    for header, entry in layout.columns.items():
        for column in _matching(table, header):
            uses.setdefault(column.header, Use(**entry) if entry else None)
    if layout.prefix:
        table = replace(
            table, columns=[replace(each, title=re.sub(layout.prefix, "", each.title)) for each in table.columns]
        )
    return table, uses


def implied_uses(layout: Layout, table: Table) -> list[tuple[Column, Use]]:
    """List the columns that also say something of a second field, each with that use."""
    return [(column, Use(**entry)) for header, entry in layout.implied.items() for column in _matching(table, header)]


def skin_melanomas(table: Table, uses: Sequence[tuple[Column, Use]]) -> np.ndarray:
    """Mark the rows that neither their site nor their histology shows to be another cancer."""
    rows = np.ones(len(table), dtype=bool)
    for column, use in uses:
        texts = rewritten(column, use).texts if use.field in ("site", "diagnosis", "subtype") else []
        if use.field == "site":
            fits = [classify_site(text) in ("skin", "uninformative") for text in texts]
        elif texts:
            fits = [lesion_of(text) not in ("not melanoma", "not cutaneous") for text in texts]
        else:
            continue
        rows &= column.spread(np.array(fits, dtype=bool) | ~column.present, bool)
    return rows


def blank_outside(column: Column, rows: np.ndarray) -> Column:
    """Return the column with every cell empty but those of these rows."""
    codes = np.where(rows, column.codes, len(column.texts))
    return replace(column, codes=codes, texts=[*column.texts, ""])[:]


def rewritten(column: Column, use: Use) -> Column:
    """The column with a registry's codes put as people would type them."""

    def rewrite(text: str) -> str:
        return next((match.expand(new) for old, new in use.rewrite if (match := re.fullmatch(old, text))), text)

    return replace(column, texts=[rewrite(text) for text in column.folded]) if use.rewrite else column


def editions(table: Table, uses: Mapping[str, Use]) -> Any:
    """Each row's edition: that of the first column to give it a category."""
    found = pd.Series(index=range(len(table)), dtype="str")
    for header, use in uses.items():
        if use.edition:
            column = table.column(header)
            found = found.mask(found.isna() & column.present[column.codes], use.edition)
    return found.array


def with_a_case_a_row(table: Table) -> Table:
    """A patient's second tumour is a second case."""
    names = pd.Series(table.identifiers)
    ordinals = names.groupby(names, sort=False).cumcount()
    later = np.flatnonzero(ordinals)
    names.iloc[later] = [f"{names.iat[index]} ({ordinals.iat[index] + 1})" for index in later]
    return replace(table, identifiers=names.to_numpy(dtype=object))
