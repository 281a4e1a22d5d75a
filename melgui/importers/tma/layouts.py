"""The exports of image-analysis programs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from melgui.assets import load_toml
from melgui.errors import InputError
from melgui.importers.questions import IGNORE, Question
from melgui.importers.reading import Reading
from melgui.importers.table import Table
from melgui.importers.text import folded, plain


@dataclass(frozen=True)
class Layout:
    """See resources/tma_columns.toml."""

    platform: str
    signature: Sequence[str]
    roles: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, str] = field(default_factory=dict)
    only_rows: Mapping[str, str] = field(default_factory=dict)


@cache
def _layouts() -> list[Layout]:
    return [Layout(**entry) for entry in load_toml("tma_columns")["layouts"].values()]


def layout_of(titles: list[str]) -> Layout | None:
    headers = [folded(title) for title in titles[:1000]]
    fitting = (
        each
        for each in _layouts()
        if all(any(re.fullmatch(part, header) for header in headers) for part in each.signature)
    )
    return next(fitting, None)


def layout_roles(layout: Layout, table: Table, general: Mapping[str, str]) -> dict[str, str]:
    """The layout's roles, after the `general` case and core columns where the table has them."""
    roles = {
        header: role
        for header, role in general.items()
        if role in ("mask", "tissue") or (role in ("case_id", "core") and folded(header) not in layout.roles)
    }
    for pattern, role in layout.roles.items():
        for column in table.columns:
            if re.fullmatch(pattern, folded(column.title)) and role not in roles.values() and column.present.any():
                roles[column.header] = role
    for column in table.columns:
        for pattern, feature in layout.scores.items():
            if match := re.fullmatch(pattern, plain(column.title), re.IGNORECASE):
                roles.setdefault(column.header, match.expand(feature))
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def wanted_rows(reading: Reading, layout: Layout, table: Table) -> Table:
    """One row an image, so that subtotals and their parts are never counted together."""
    for header, pattern in layout.only_rows.items():
        for name in [column.header for column in table.columns if re.fullmatch(header, folded(column.title))]:
            column = table.column(name)
            wanted = [bool(re.fullmatch(pattern, text)) for text in column.folded]
            if not any(wanted) and len(column.values) > 1:
                if pattern == "all":
                    raise InputError(f"{table.place(None, column)} has no “All” rows. Export the summary with them.")
                choices = dict(zip(column.folded, column.texts, strict=True))
                reply = reading.ask(
                    Question("tissue-category", f"Which value of column {column.label} is the tumour?", choices)
                )
                wanted = [text == (reply or column.folded[0]) for text in column.folded]
            if any(wanted):
                table = table.keeping(column.spread(wanted, bool))
    return table
