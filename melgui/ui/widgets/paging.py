"""What the jobs of a paged table read from the study. Nothing here touches a widget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from melgui.app.study import Study
from melgui.progress import Progress
from melgui.results.formatting import show
from melgui.results.result import Column
from melgui.store.listings import Listing, ListName, Page, Query
from melgui.ui.widgets.clipboard import Copied, for_clipboard

# Loaded above and below those on screen, so that scrolling seldom meets a blank row.
SPARE_ROWS = 30
# Others' changes to a file wait while rows are read.
ROWS_PER_TRANSACTION = 200


@dataclass(frozen=True)
class PageRequest:
    """The rows on screen, and what is selected.

    `selected` gives the key of each selected row at the `revision`, or None where the row was never loaded. The
    revision is None if the rows were those of another query. `focus` is the key of a row to select and bring on screen.
    """

    name: ListName
    query: Query
    top: int
    height: int
    top_key: int | None
    selected: dict[int, int | None]
    revision: int | None
    focus: int | None


@dataclass(frozen=True, eq=False)
class LoadedPage:
    """The answer to a request: where the screen's `top` row and the `selected` keys now are.

    `first_row` is the first of the selected rows in full.
    """

    page: Page
    revision: int
    top: int
    selected: dict[int, int]
    first_row: pd.Series | None


def load_page(request: PageRequest, study: Study, _: Progress) -> LoadedPage:
    """Read the rows on and near the screen, and find the selected rows, all in one state of the study."""
    with study.listing(request.name, request.query) as listing:
        revision = study.store.revision()
        selected = with_all_keys(listing, request.selected)
        top = request.top
        if request.focus is not None:
            selected = _find(listing, [request.focus], request)
            for row in selected:
                if not top <= row < top + request.height - 1:
                    top = row - request.height // 2
        elif revision != request.revision:
            selected = _find(listing, list(selected.values()), request)
            # At the very top, new rows come into view. Elsewhere, the rows on screen stay where they are.
            if top and request.top_key is not None:
                top = _nearby_rows(listing, request).get(request.top_key, top)
        matching, _total = listing.counts
        top = max(min(top, matching - 1), 0)
        # The last screenful starts above `top`, if that is near the end.
        start = max(min(top, matching - request.height) - SPARE_ROWS, 0)
        page = listing.page(start, request.height + 2 * SPARE_ROWS)
        return LoadedPage(page, revision, top, selected, _first_row(listing, page, selected))


def with_all_keys(listing: Listing, selected: dict[int, int | None]) -> dict[int, int]:
    """Return the key of each selected row, having looked up those of the rows that were never loaded."""
    known = {row: key for row, key in selected.items() if key is not None}
    unknown = selected.keys() - known.keys()
    if unknown:
        start = min(unknown)
        keys = listing.keys(start, max(unknown) + 1 - start)
        known |= {row: key for row, key in enumerate(keys, start) if row in unknown}
    return known


def _nearby_rows(listing: Listing, request: PageRequest) -> dict[int, int]:
    start = max(request.top - SPARE_ROWS, 0)
    return {key: row for row, key in enumerate(listing.keys(start, request.height + 2 * SPARE_ROWS), start)}


def _find(listing: Listing, keys: Sequence[int], request: PageRequest) -> dict[int, int]:
    """Return those of the keys that are in the list, by their rows. Most often they are near the screen."""
    if not keys:
        return {}
    rows = _nearby_rows(listing, request)
    if not all(key in rows for key in keys):
        rows = {key: row for row, key in enumerate(listing.keys())}
    return {rows[key]: key for key in keys if key in rows}


def _first_row(listing: Listing, page: Page, selected: dict[int, int]) -> pd.Series | None:
    if not selected:
        return None
    key = selected[min(selected)]
    if key in page.keys:
        return page.table.frame.iloc[page.keys.index(key)]
    return listing.table([key]).frame.iloc[0]


def copy_rows(
    name: ListName,
    query: Query,
    keys: Sequence[int] | None,
    columns: Sequence[Column],
    study: Study,
    progress: Progress,
) -> Copied:
    """Return some columns of the rows with these keys, or of all that match. Several rows get a line of headings."""
    lines: list[list[tuple[Any, str]]] = []
    if keys is None or len(keys) > 1:
        lines.append([(column.label, "") for column in columns])
    if keys is None:
        with study.listing(name, query) as listing:
            keys = listing.keys()
    for start in progress.each(range(0, len(keys), ROWS_PER_TRANSACTION), "Copying the rows"):
        with study.listing(name, query) as listing:
            frame = listing.table(keys[start : start + ROWS_PER_TRANSACTION]).frame
        for values in frame.reindex(columns=[column.name for column in columns]).itertuples(index=False):
            cells = zip(values, columns, strict=True)
            lines.append([(value, show(value, column.style, column.missing)) for value, column in cells])
    return for_clipboard(lines)
