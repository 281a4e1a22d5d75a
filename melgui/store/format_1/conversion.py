"""Writing what a study in format 1 holds into a store of the present format, in memory."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import pairwise

from sqlalchemy import Connection, Row, select

from melgui.listings.overview import Overview, survey
from melgui.models.library import published_models
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.store import cache, history, schema
from melgui.store.audit import append_entries, computer_user
from melgui.store.database import Database
from melgui.store.files import keep_file
from melgui.store.format_1.contents import Contents, serial_of
from melgui.store.format_1.standing import SettledReport, settle_reports
from melgui.store.format_1.states import State
from melgui.store.head import read_head, update_head
from melgui.store.library import add_result, set_model
from melgui.store.reports import report_columns, report_subject
from melgui.store.rows import insert_many, insert_rows, storable
from melgui.store.store import Store, start_study
from melgui.store.views import View
from melgui.study.entries import Entry, now
from melgui.study.operations import FILE, Operation, canonical, decision_operations
from melgui.study.reports import specimen_of

# The session of every change that was made in format 1.
SESSION = "format 1"
# A state's rows of the table `files`, by batch key.
FileRows = dict[str, Row]


def convert(contents: Contents, name: str, progress: Progress) -> Store:
    """Return the study in the present format, with every case scored.

    Its revision is the length of the audit trail, and nothing is left to raise it. So every session gives a file's
    copy the same keys, and counts as unseen any step that was added to the file after it was read.
    """
    store = Store(Database(None, name))
    records = contents.states.upgraded(contents.state)
    overview = survey(records, [*published_models().values(), *contents.own_models], progress.part(0, 0.4))
    reports = settle_reports(contents, overview, progress.part(0.4, 0.6))
    with store.database.writing(progress) as connection:
        connection.exec_driver_sql("PRAGMA secure_delete = ON")  # these very pages become the file's
        start_study(connection, contents.profile, contents.secret)
        update_head(connection, revision=len(contents.trail.entries))
        for model in contents.own_models:
            set_model(connection, model.name, model)
        for past in contents.results:
            add_result(connection, past)
        file_rows = _write_files(connection, store, contents, progress.part(0.6, 0.9))
        _write_records(connection, store, overview, file_rows[contents.state])
        _write_steps(connection, contents, file_rows)
        _write_reports(connection, contents, reports, records)
        append_entries(connection, _audit_entries(contents))
    return store


def _timeline(contents: Contents) -> list[State]:
    """Return the states from the furthest that undo leads to, to the furthest that redo does."""
    undo, redo = ([step.state for step in steps] for steps in (contents.undo, contents.redo))
    return [*reversed(undo), contents.state, *redo]


def _write_files(connection: Connection, store: Store, contents: Contents, progress: Progress) -> dict[State, FileRows]:
    """Store every file that the study holds, and return each state's rows. Their keys are in its order of import."""
    states = contents.states
    imports = contents.trail.imports()
    timeline = _timeline(contents)
    reachable = {sha256 for state in timeline for sha256 in state.files}
    written: set[tuple[str, str]] = set()

    def write(sha256: str) -> Row:
        batch = states.upgraded_batch(sha256) if sha256 in reachable else states.batches[sha256]
        progress.report(len(written) / len(states.batches), "Reading the files")
        written.add((batch.fingerprint, batch.name))
        entry = imports.get(batch.source.sha256)
        return keep_file(connection, store.batches, batch, entry.when if entry else "")

    # Files that were removed beyond the reach of undo are kept until they are purged.
    readings = {(states.batches[sha256].fingerprint, states.batches[sha256].name) for sha256 in reachable}
    for sha256, batch in states.batches.items():
        if (batch.fingerprint, batch.name) not in readings and (batch.fingerprint, batch.name) not in written:
            write(sha256)

    rows_by_state = {}
    earlier: dict[str, Row] = {}
    for state in timeline:
        rows: dict[str, Row] = {}
        last_key = 0
        for sha256 in state.files:
            is_in_place = sha256 in earlier and earlier[sha256].id > last_key
            rows[sha256] = earlier[sha256] if is_in_place else write(sha256)
            last_key = rows[sha256].id
        rows_by_state[state] = {row.key: row for row in rows.values()}
        earlier = rows
    return rows_by_state


def _operations(before: Records, old_files: FileRows, after: Records, new_files: FileRows) -> list[Operation]:
    operations = []
    for key in {**old_files, **new_files}:
        old, new = old_files.get(key), new_files.get(key)
        if old is not new:
            operations.append(Operation(FILE, key, old.id if old else None, new.id if new else None))
    return [*operations, *decision_operations(before, after)]


def _write_records(connection: Connection, store: Store, overview: Overview, files: FileRows) -> None:
    """Make the present files and decisions part of the records, and store their cases' results."""
    history.perform(connection, store.batches, _operations(Records(), {}, overview.records, files))
    if keys := list(connection.scalars(select(schema.pending.c.id))):
        view = View(overview.records, None, list(files.values()), read_head(connection))
        cache.store_round(connection, keys, view, overview, {})


def _write_steps(connection: Connection, contents: Contents, file_rows: dict[State, FileRows]) -> None:
    steps = [*((step, "done") for step in reversed(contents.undo)), *((step, "undone") for step in contents.redo)]
    rows = []
    for (step, standing), (before, after) in zip(steps, pairwise(_timeline(contents)), strict=True):
        old, new = contents.states.upgraded(before), contents.states.upgraded(after)
        operations = _operations(old, file_rows[before], new, file_rows[after])
        rows.append(
            {
                "revision": step.revision,
                "state": standing,
                "who": step.entry.who or computer_user(),
                "computer": "",
                "session": SESSION,
                "time": step.entry.when or now(),
                "what": step.entry.what,
                "old": step.entry.old,
                "new": step.entry.new,
                "operations": canonical([astuple(operation) for operation in operations]),
            }
        )
    insert_rows(connection, schema.changes, rows)


def _write_reports(
    connection: Connection, contents: Contents, reports: Sequence[SettledReport], records: Records
) -> None:
    # Both formats keep a PDF compressed in the same way, under its hash.
    pdfs = [(sha256, contents.parts.rows[sha256].compressed) for sha256 in sorted(contents.sound_pdfs)]
    insert_many(connection, schema.blobs, pdfs, skip_existing=True)
    specimen_ids = {row.label: row.id for row in connection.execute(select(schema.specimens))} if reports else {}
    rows = [report_columns(report, specimen_ids.get(storable(specimen_of(report, records)))) for report, _ in reports]
    keys = insert_rows(connection, schema.reports, rows)
    outdated = [(key,) for key, settled in zip(keys, reports, strict=True) if settled.is_outdated]
    insert_many(connection, schema.outdated_reports, outdated)
    serials = [serial_of(report.number) for report in contents.issued]
    update_head(connection, reports_issued=max([len(serials), *serials]))


def _audit_entries(contents: Contents) -> list[Entry]:
    """Return the trail as it was written, followed by what could not be read."""
    entries = list(contents.trail.entries)
    for report in contents.issued:
        subject = report_subject(report.number, report.pdf)
        if issue := contents.trail.issues.get(report.number):
            entries[issue.place] = replace(entries[issue.place], subject=subject)
        else:
            what = f"Record again the issue of report {report.number}, whose entry was lost"
            entries.append(Entry(what, new=f"{report.number}, SHA-256 {report.pdf}", subject=subject))
    return entries + [Entry("Leave out what cannot be read", reason=loss) for loss in contents.losses.descriptions]
