"""Each case's results and each report's standing, kept so that a page need not score the study.

A change only marks the identifiers that it touched. They are scored outside any transaction, and stored in a short one.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Row, func, select

from melgui import __version__
from melgui.listings.overview import Overview
from melgui.records.identifiers import batch_tokens, joined_links, site_links
from melgui.store.files import BatchCache, file_rows, index_file
from melgui.store.head import read_head, update_head
from melgui.store.identity import update_identities
from melgui.store.rows import delete_among, insert_many, next_key, storable
from melgui.store.schema import CACHE, identifiers, outdated_reports, pending, reports, specimen_results
from melgui.store.views import View
from melgui.study.operations import canonical

# Raise this with any change to scoring, joining or the tokens that does not come with a new version number.
CACHE_VERSION = 1
SCORED_BY = f"{__version__}+{CACHE_VERSION}"
# About how many identifiers are scored at a time when many files are.
IDENTIFIERS_PER_ROUND = 2000
TOKEN_TYPE = "<u4"


def mark_pending(connection: Connection, tokens: Collection[int]) -> None:
    """Mark these identifiers' cases to be scored again."""
    if tokens:
        # A key is never used twice, so a session can tell whether another has dealt with its row.
        key = max(next_key(connection, pending), read_head(connection).revision << 24)
        insert_many(connection, pending, [(key, np.array(sorted(tokens), TOKEN_TYPE).tobytes())])


def mark_all_pending(connection: Connection, cache: BatchCache, with_index: bool = False) -> None:
    """Mark every case to be scored again, a round's worth at a time. `with_index` also indexes the files again."""
    of_reports_alone = set(connection.scalars(select(reports.c.token)))
    tokens: set[int] = set()
    for file in file_rows(connection, active=not with_index):
        if not file.batch:
            continue
        batch = cache.get(file)
        if with_index:
            index_file(connection, file.id, batch)
        tokens |= batch_tokens(batch)
        of_reports_alone -= batch_tokens(batch)
        if len(tokens) >= IDENTIFIERS_PER_ROUND:
            mark_pending(connection, tokens)
            tokens = set()
    mark_pending(connection, tokens | of_reports_alone)


def drop_cache(connection: Connection, cache: BatchCache) -> None:
    """Empty the cache, index the files again, and mark every case to be scored."""
    for table in CACHE:
        connection.execute(table.delete())
    mark_all_pending(connection, cache, with_index=True)
    update_head(connection, scored_by=SCORED_BY)


def _version(scored_by: str) -> list[int]:
    return [int(part) for part in scored_by.replace("+", ".").split(".") if part.isdigit()]


def is_from_earlier_release(head: Row) -> bool:
    """Say whether the cache was made by rules that have since changed."""
    return _version(head.scored_by) < _version(SCORED_BY)


def is_from_later_release(head: Row) -> bool:
    """Say whether a newer MelGUI has scored the study, so that this one would undo its corrections."""
    return _version(head.scored_by) > _version(SCORED_BY)


def pending_count(connection: Connection) -> int:
    """Return about how many identifiers wait to be scored."""
    size = connection.scalar(select(func.sum(func.length(pending.c.tokens))))
    return int(size or 0) // np.dtype(TOKEN_TYPE).itemsize


def next_round(connection: Connection) -> tuple[list[int], set[int]]:
    """Return the keys of the oldest pending rows, and their identifiers."""
    keys: list[int] = []
    tokens: set[int] = set()
    for row in connection.execute(select(pending).order_by(pending.c.id).limit(500)).all():
        if len(tokens) >= IDENTIFIERS_PER_ROUND:
            break
        keys.append(row.id)
        tokens.update(np.frombuffer(row.tokens, TOKEN_TYPE).tolist())
    return keys, tokens


def store_round(
    connection: Connection, keys: list[int], view: View, overview: Overview, standings: dict[int, bool]
) -> None:
    """Store what was scored for the pending rows with these keys, unless another session has done so first.

    `standings` say, by a report's key, whether it is out of date.
    """
    if connection.scalar(select(pending.c.id).where(pending.c.id == keys[0])) is None:
        return
    delete_among(connection, pending, keys)
    specimen_ids, earlier_ids = update_identities(connection, view)
    delete_among(connection, specimen_results, earlier_ids)
    insert_many(connection, specimen_results, _result_rows(specimen_ids, overview))
    delete_among(connection, outdated_reports, standings.keys())
    insert_many(connection, outdated_reports, [(key,) for key, outdated in standings.items() if outdated])
    links = joined_links(view.records) | site_links(view.records)
    insert_many(connection, identifiers, [(token, linked, 0) for token, linked in links], skip_existing=True)


def _result_rows(specimen_ids: list[int], overview: Overview) -> list[tuple]:
    if not specimen_ids:
        return []
    frame = overview.table.frame
    calls = frame[[name for name in overview.scores if name in frame]].fillna("")
    which, distinct = pd.factorize(pd.MultiIndex.from_frame(calls))
    texts = [canonical({name: call for name, call in zip(calls, row, strict=True) if call}) for row in distinct]
    names = overview.records.by_specimen["name"].fillna("").tolist()
    return [
        (key, storable(name), storable(f"{label}\n{name}".casefold()), texts[place])
        for key, label, name, place in zip(specimen_ids, frame.index.tolist(), names, which.tolist(), strict=True)
    ]
