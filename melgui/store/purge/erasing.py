"""Carrying out a purge's plan, and then clearing the space that the data took."""

from dataclasses import astuple

from sqlalchemy import Connection, select

from melgui.progress import Progress
from melgui.records.batch import KIND_TITLES
from melgui.results.formatting import counted
from melgui.store import cache, history, schema
from melgui.store.audit import append_entries
from melgui.store.cache_check import JOINED
from melgui.store.chain import redact_entries
from melgui.store.database import Database
from melgui.store.library import remove_result, set_model
from melgui.store.parts import referenced_parts
from melgui.store.phrases import ERASED
from melgui.store.purge.plan import Plan
from melgui.store.rows import delete_among, is_among, rows_among, update_row
from melgui.store.schema import blobs, cases, files, identifiers, patients, reports, runs, specimens
from melgui.store.store import Store
from melgui.store.tables import read_tables
from melgui.study.entries import Entry
from melgui.study.operations import canonical


def erase(store: Store, plan: Plan, reason: str, progress: Progress) -> None:
    """Make all of a plan's changes in one transaction, and record the purge in the audit trail."""
    with store.transaction(progress) as connection:
        history.perform(connection, store.batches, plan.decisions)
        _erase_steps(connection, store, plan)
        for model in plan.models:
            set_model(connection, model.name, model)
        for result in plan.results:
            remove_result(connection, result.id)
        for table in (reports, schema.outdated_reports):
            delete_among(connection, table, [draft.id for draft in plan.drafts])
        for key, redacted in plan.report_reasons.items():
            update_row(connection, reports, key, reason=redacted)
        _erase_files(connection, plan)
        cache.mark_pending(connection, plan.tokens)
        store.score_pending(progress)
        _erase_identities(connection, plan.tokens)
        _erase_unused_blobs(connection, store.database)
        append_entries(connection, [_entry(plan, reason, redact_entries(connection, plan.entries))])
        progress.see_through()
    store.batches.clear()


def _erase_steps(connection: Connection, store: Store, plan: Plan) -> None:
    for key, operations in plan.steps.items():
        kept = canonical([astuple(operation) for operation in operations])
        update_row(connection, schema.changes, key, state="final", what=ERASED, old="", new="", operations=kept)
    history.log_change(connection, store.author, Entry("Purge a removed file"), plan.restated, "final")


def _erase_files(connection: Connection, plan: Plan) -> None:
    """Empty the files' rows, and delete their runs and all that the index has of their cases, to be scored again."""
    for file in plan.files:
        update_row(connection, files, file.id, key="", name="", fingerprint="", source="", batch="")
    connection.execute(runs.delete().where(runs.c.file.in_([file.key for file in plan.files]), ~runs.c.present))
    connection.execute(identifiers.delete().where(is_among(identifiers.c.file_id, [file.id for file in plan.files])))
    of_cases = is_among(identifiers.c.token, plan.tokens) | is_among(identifiers.c.linked, plan.tokens)
    connection.execute(identifiers.delete().where(identifiers.c.file_id == JOINED, of_cases))


def _erase_identities(connection: Connection, tokens: set[int]) -> None:
    """Delete these identifiers' cases and specimens that are no longer in the records, and patients with no case."""
    stored_cases = rows_among(connection, select(cases), cases.c.token, tokens)
    absent = select(specimens.c.id).where(~specimens.c.present)
    specimen_ids = [
        row.id for row in rows_among(connection, absent, specimens.c.case_id, [row.id for row in stored_cases])
    ]
    for report in rows_among(connection, select(reports.c.id), reports.c.specimen_id, specimen_ids):
        update_row(connection, reports, report.id, specimen_id=None)
    delete_among(connection, specimens, specimen_ids)
    delete_among(connection, cases, [row.id for row in stored_cases if not row.present])
    with_cases = set(connection.scalars(select(cases.c.patient_id)))
    delete_among(connection, patients, set(connection.scalars(select(patients.c.id))) - with_cases)


def _erase_unused_blobs(connection: Connection, database: Database) -> None:
    """Delete every blob that no row refers to, which includes the earlier versions of models."""
    tables = read_tables(database)
    for sha256 in tables.blob_hashes - {part.sha256 for part in referenced_parts(tables)}:
        connection.execute(blobs.delete().where(blobs.c.sha256 == sha256))


def _entry(plan: Plan, reason: str, subject: str) -> Entry:
    file = plan.files[0]
    kept = ", ".join(report.number for report in plan.kept_reports)
    results = counted(len(plan.results), "saved result")
    erased = f"Erased, with {results} and the values of {counted(len(plan.entries), 'entry', 'entries')}"
    return Entry(
        "Purge a removed file",
        f"{KIND_TITLES.get(file.kind, 'A file')}, imported {file.imported[:16]}",
        f"{erased}. Issued reports that rest on it and are kept: {kept or 'none'}",
        plan.values.redact_typed(reason),
        subject=subject,
    )


def vacuum(database: Database) -> None:
    """Write the database anew, so that no free space in it has what was deleted."""
    with database.outside_transaction() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("VACUUM")
            return
        for table in schema.metadata.sorted_tables:
            # The planner's statistics hold samples of a table's values.
            connection.exec_driver_sql(f'VACUUM (FULL, ANALYZE) "{table.name}"')
