"""The exports of known databases, which need no questions."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from melgui.assets import load_toml
from melgui.importers.clinical.mapping import Use
from melgui.importers.table import Table
from melgui.importers.text import squashed


@dataclass(frozen=True)
class Layout:
    """See resources/clinical_layouts.toml."""

    title: str
    signature: list[str]
    columns: dict[str, Any]
    skip_rows_starting: list[str]


@cache
def _layouts() -> list[Layout]:
    return [Layout(**entry) for entry in load_toml("clinical_layouts").values()]


def layout_of(table: Table) -> Layout | None:
    headers = {squashed(column.title) for column in table.columns}
    return next((layout for layout in _layouts() if {*map(squashed, layout.signature)} <= headers), None)


def apply_layout(layout: Layout, table: Table) -> tuple[Table, dict[str, Use | None]]:
    """The table without the layout's extra header rows, and the uses that the layout settles."""
    first = table.columns[0]
    extra = first.spread([text.startswith(tuple(layout.skip_rows_starting)) for text in first.texts], bool)
    table = table.keeping(~extra)
    entries = {squashed(header): entry for header, entry in layout.columns.items()}
    uses: dict[str, Use | None] = {}
    for column in table.columns:
        if (entry := entries.get(squashed(column.header))) is not None:
            uses[column.header] = Use(**entry) if entry else None
    return table, uses
