"""Recording changes, refusing those that conflict, and undoing a user's own."""

import json
import platform
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, field
from typing import Literal
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Row, and_, select

from melgui.errors import InputError
from melgui.records.identifiers import batch_tokens, site_token, token_of
from melgui.store import cache as result_cache
from melgui.store.audit import append_entries, computer_user
from melgui.store.decisions import decision_value, decisions_on_files, general_decisions, set_decision
from melgui.store.errors import Conflict
from melgui.store.files import BatchCache, active_file, expression_files, file_rows, set_active
from melgui.store.head import read_head, update_head
from melgui.store.rows import insert_row, intact, is_intact, update_row
from melgui.store.schema import changes, reports
from melgui.study.entries import Entry, now
from melgui.study.operations import DECISION_KINDS, FILE, Operation, canonical, decision_digest, file_digest, toggled

Direction = Literal["undo", "redo"]


@dataclass(frozen=True)
class Author:
    """Who makes a change. Undo is a user's at a computer, and a `session` never conflicts with itself."""

    who: str = field(default_factory=computer_user)
    computer: str = field(default_factory=platform.node)
    session: str = field(default_factory=lambda: uuid4().hex)

    def owns_change(self) -> ColumnElement[bool]:
        """Return the condition that a change is this user's. Those from format 1 name no computer."""
        return and_(changes.c.who == self.who, changes.c.computer.in_([self.computer, ""]))


def operations_of(connection: Connection, change: Row) -> list[Operation]:
    """Return what a row of the table `changes` did."""
    return [Operation(*parts) for parts in json.loads(intact(connection, changes, change).operations)]


def log_change(
    connection: Connection, author: Author, entry: Entry, operations: Sequence[Operation], state: str
) -> None:
    """Record a change, so that others' later changes can be checked against it and its user can undo it."""
    insert_row(
        connection,
        changes,
        revision=read_head(connection).revision,
        state=state,
        who=author.who,
        computer=author.computer,
        session=author.session,
        time=now(),
        what=entry.what,
        old=entry.old,
        new=entry.new,
        operations=canonical([astuple(operation) for operation in operations]),
    )


def forget_undone(connection: Connection, author: Author) -> None:
    """End what the user could redo, as a new change does."""
    for change in connection.execute(select(changes).where(changes.c.state == "undone", author.owns_change())).all():
        _retire(connection, change)


def _retire(connection: Connection, change: Row) -> None:
    if is_intact(changes, change):
        update_row(connection, changes, change.id, state="final")


@dataclass(frozen=True)
class Others:
    """The changes that a user has not seen: other sessions', after the revision `since`, but for those `shown`."""

    since: int
    shown: frozenset[int] = frozenset()

    def changes(self, connection: Connection, author: Author) -> list[Row]:
        """Return their rows, the latest first."""
        later = and_(changes.c.revision > self.since, changes.c.session != author.session)
        rows = [row for row in connection.execute(select(changes).where(later)) if row.id not in self.shown]
        return sorted((row for row in rows if is_intact(changes, row)), key=lambda row: -row.id)


def conflict_with(clashing: Sequence[Row], consequence: str) -> Conflict:
    """Return the refusal that shows the first of others' `clashing` changes, which is the latest."""
    change = clashing[0]
    values = f", from {change.old or 'nothing'} to {change.new or 'nothing'}" if change.old or change.new else ""
    first = f"{change.who} made another change first, at {change.time[:19]}: {change.what}{values}."
    return Conflict(f"{first} {consequence}", frozenset(row.id for row in clashing))


def refuse_conflicts(connection: Connection, others: Sequence[Row], operations: Sequence[Operation]) -> None:
    """Refuse operations on any value that one of the `others`' changes has set."""
    slots = {operation.slot for operation in operations}
    clashing = [row for row in others if any(operation.slot in slots for operation in operations_of(connection, row))]
    if clashing:
        raise conflict_with(clashing, "Yours was not made. If it is still right, make it again.")


def touched_tokens(connection: Connection, cache: BatchCache, operations: Sequence[Operation]) -> set[int]:
    """Return the identifiers whose cases these operations may affect."""
    tokens: set[int] = set()
    whole_files: list[Row | None] = []
    for operation in operations:
        values = [value for value in (operation.old, operation.new) if value is not None]
        if operation.kind == FILE:
            changed = file_rows(connection, values, active=False)
            whole_files += changed
            if changed[0].kind == "expression":
                whole_files += expression_files(connection)
        elif operation.kind == "skin site":
            tokens.add(site_token(operation.key))
        elif operation.kind in DECISION_KINDS:
            kind = DECISION_KINDS[operation.kind]
            for value in values:
                named = set(map(token_of, kind.names(operation.key, value)))
                tokens |= named
                for file in (active_file(connection, key) for key in kind.files(operation.key, value)):
                    # A control's well bears on every sample of its file.
                    if file is not None and not (named and named <= batch_tokens(cache.get(file))):
                        whole_files.append(file)
    for file in whole_files:
        if file is not None and file.batch:
            tokens |= batch_tokens(cache.get(file))
    return tokens


def perform(connection: Connection, cache: BatchCache, operations: Sequence[Operation]) -> None:
    """Change the files and decisions, and mark the cases that must be scored again."""
    digest = read_head(connection).records_digest
    for operation in operations:
        for value, is_new in ((operation.old, False), (operation.new, True)):
            if value is not None and operation.kind == FILE:
                (file,) = file_rows(connection, [value], active=False)
                set_active(connection, cache, file, is_new)
                digest = toggled(digest, file_digest(file.fingerprint))
            elif value is not None:
                digest = toggled(digest, decision_digest(operation.kind, operation.key, value))
        if operation.kind != FILE:
            set_decision(connection, operation.kind, operation.key, operation.new)
        if operation.kind == "alias":
            # A draft made under the old name says nothing of the case as it now is.
            of_name = and_(reports.c.token == token_of(operation.key), reports.c.case_identifier == operation.key)
            connection.execute(reports.delete().where(of_name, reports.c.number.is_(None)))
    update_head(connection, records_digest=digest)
    result_cache.mark_pending(connection, touched_tokens(connection, cache, operations))


def next_step(connection: Connection, author: Author, direction: Direction) -> Row | None:
    """Return the user's change that an undo or a redo would act on. A damaged one is passed over."""
    state, order = ("done", changes.c.id.desc()) if direction == "undo" else ("undone", changes.c.id)
    query = select(changes).where(changes.c.state == state, author.owns_change()).order_by(order)
    with connection.execute(query.limit(20)) as rows:
        return next((row for row in rows if is_intact(changes, row)), None)


def step(connection: Connection, cache: BatchCache, author: Author, direction: Direction) -> Entry | str:
    """Undo or redo the user's own change, and return its entry in the audit trail.

    If later changes stand in its way, it is given up so that the next one can be reached, and the reason is returned.
    """
    change = next_step(connection, author, direction)
    if change is None:
        raise InputError(f"There is nothing to {direction}.")
    operations = operations_of(connection, change)
    entry = Entry(f"Redo: {change.what}", change.old, change.new)
    if direction == "undo":
        operations = [operation.inverse() for operation in reversed(operations)]
        entry = Entry(f"Undo: {change.what}", change.new, change.old)
    if obstacle := _obstacle(connection, operations):
        _retire(connection, change)
        return f"“{change.what}” cannot be {'undone' if direction == 'undo' else 'redone'}, because {obstacle}."
    perform(connection, cache, operations)
    update_row(connection, changes, change.id, state="undone" if direction == "undo" else "done")
    log_change(connection, author, entry, operations, "final")
    append_entries(connection, [entry])
    return entry


def _obstacle(connection: Connection, operations: Sequence[Operation]) -> str:
    """Say why these operations no longer fit the study, if they do not."""
    files_after = {operation.key: operation.new for operation in operations if operation.kind == FILE}
    for operation in operations:
        if operation.kind == FILE:
            current = getattr(active_file(connection, operation.key), "id", None)
            if operation.new is not None and not file_rows(connection, [operation.new], active=False)[0].batch:
                return "its file has been purged"
        else:
            current = decision_value(connection, operation.kind, operation.key)
        if current != operation.old:
            return "the same value has been changed since"
    if _lacks_a_file(connection, operations):
        return "its file has been removed since"
    leaving = {key for key, file_id in files_after.items() if file_id is None}
    if _has_other_decisions(connection, leaving, {operation.slot for operation in operations}):
        return "decisions have been made about its file since. Remove the file instead"
    return ""


def _lacks_a_file(connection: Connection, operations: Sequence[Operation]) -> bool:
    files_after = {operation.key: operation.new for operation in operations if operation.kind == FILE}
    decided = [operation for operation in operations if operation.kind != FILE and operation.new is not None]
    needed = {key for each in decided for key in DECISION_KINDS[each.kind].files(each.key, each.new)}
    return any(files_after.get(key, active_file(connection, key)) is None for key in needed)


def require_files(connection: Connection, operations: Sequence[Operation]) -> None:
    """Refuse decisions about a file that is not in the study."""
    if _lacks_a_file(connection, operations):
        raise InputError("That file is no longer in the study.")


def _has_other_decisions(connection: Connection, file_keys: Collection[str], slots: Collection[str]) -> bool:
    if not file_keys:
        return False
    for row in (*decisions_on_files(connection, file_keys), *general_decisions(connection)):
        key, value = json.loads(row.key), json.loads(row.value)
        rests_on_file = any(file in file_keys for file in DECISION_KINDS[row.kind].files(key, value))
        if rests_on_file and Operation(row.kind, key, value, None).slot not in slots:
            return True
    return False
