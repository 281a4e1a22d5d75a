"""Saving all that is sound of a damaged study into a new one.

A study says most things twice: in a row, and in its undo steps, its audit trail or a blob. So a lost row can often be
rebuilt. Everything that was lost or rebuilt is listed, and is recorded in the new study's audit trail.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from melgui.errors import InputError
from melgui.progress import Progress
from melgui.results.reports import LabProfile
from melgui.store import cache, schema
from melgui.store.audit import append_entries
from melgui.store.cache_check import sound_identities
from melgui.store.chain import Chain, check_chain
from melgui.store.database import Database
from melgui.store.head import update_head
from melgui.store.recovery.library import restore_library
from melgui.store.recovery.records import restore_records
from melgui.store.recovery.remains import Remains
from melgui.store.recovery.reports import restore_reports
from melgui.store.rows import insert_many
from melgui.store.salvage import Salvage
from melgui.store.store import Store, start_study
from melgui.store.verification import Contents, verify_study
from melgui.study.entries import Entry


@dataclass(frozen=True)
class Recovery:
    """What the new study holds, what was `lost`, and what was `rebuilt` from other parts and deserves a look."""

    contents: Contents
    lost: list[str]
    rebuilt: list[str]


def recover_study(salvage: Salvage, name: str, target: Database, progress: Progress) -> Recovery:
    """Write what is sound of the study called `name` into an empty database, and verify that."""
    tables = salvage.tables
    chain = check_chain(tables[schema.audit], tables.head)
    if tables.head is None and not chain.sound and not tables.sound(schema.files):
        raise InputError(f"Nothing of a MelGUI study could be found in {name}. Restore a backup.")
    store = Store(target)
    with target.writing(progress) as connection:
        start_study(connection, LabProfile(), tables.head.secret if tables.head else "")
        revisions = [row.revision for row in (*tables.sound(schema.study), *tables.sound(schema.changes))]
        update_head(connection, revision=max(revisions, default=0))
        remains = Remains(connection, tables, chain, salvage.sound_blobs(progress.part(0, 0.3)))
        if tables.head is None:
            remains.lose("the key behind the codes of coded exports, so later exports will have other codes")
        for fault in chain.faults:
            remains.lose(f"part of the history ({fault})")
        identities = sound_identities(tables)
        for table, rows in identities.items():
            absent = table is schema.runs  # until its file is back in the records
            insert_many(connection, table, [(*row[:-1], False) if absent else tuple(row) for row in rows])
        restore_records(remains, store.batches, progress.part(0.3, 0.5))
        restore_library(remains)
        restore_reports(remains, identities)
        append_entries(connection, [*_earlier_entries(chain), Entry("Recover the study", old=name), *remains.entries])
        cache.drop_cache(connection, store.batches)
        _mark_cases_without_files(connection)
        store.score_pending(progress.part(0.5, 0.85))
        contents = verify_study(target, progress.part(0.85, 1), with_cache=False)
    return Recovery(contents, [*salvage.lost, *remains.lost], remains.rebuilt)


def _earlier_entries(chain: Chain) -> list[Entry]:
    """Return the sound entries in their places, with a notice in the place of each of the others."""
    rows = {row.id: row for row in chain.sound}
    entries: list[Entry] = []
    for number in range(1, chain.length + 1):
        if (row := rows.get(number)) is not None:
            entries.append(Entry(row.what, row.old, row.new, row.reason, row.who, row.time, row.subject))
        else:
            entries.append(Entry("This entry was lost", who="unknown", when=entries[-1].when if entries else ""))
    return entries


def _mark_cases_without_files(connection: Connection) -> None:
    """Have scoring visit the cases that no file leads it to, so that they are marked as gone."""
    identifiers, files = schema.identifiers, schema.files
    in_files = select(identifiers.c.token).join(files, files.c.id == identifiers.c.file_id).where(files.c.active)
    tokens = set(connection.scalars(select(schema.cases.c.token))) - set(connection.scalars(in_files))
    cache.mark_pending(connection, tokens)
