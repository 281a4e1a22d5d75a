"""Applying changes, which is what writes the audit trail and gives undo."""

import getpass
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from melgui.errors import InputError
from melgui.study.changes import Change
from melgui.study.study import Entry, Step, Study

MOST_STEPS = 100


def now() -> str:
    return datetime.now().astimezone().isoformat(" ", "seconds")


def _user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "unknown"


def _step(change: Step | Entry, study: Study) -> Step:
    # A copy, so that history does not hold on to the tables worked out from the records.
    return Step(change.what, replace(study.records), change.old, change.new)


@dataclass(frozen=True)
class Undo:
    def apply(self, study: Study) -> Study:
        step = study.undo[-1]
        return replace(
            study, records=replace(step.records), undo=study.undo[:-1], redo=(*study.redo, _step(step, study))
        )

    def describe(self, study: Study) -> Entry:
        if not study.undo:
            raise InputError("There is nothing to undo.")
        return Entry(f"Undo: {study.undo[-1].what}", study.undo[-1].new, study.undo[-1].old)


@dataclass(frozen=True)
class Redo:
    def apply(self, study: Study) -> Study:
        step = study.redo[-1]
        return replace(
            study, records=replace(step.records), redo=study.redo[:-1], undo=(*study.undo, _step(step, study))
        )

    def describe(self, study: Study) -> Entry:
        if not study.redo:
            raise InputError("There is nothing to redo.")
        return Entry(f"Redo: {study.redo[-1].what}", study.redo[-1].old, study.redo[-1].new)


def apply_changes(study: Study, changes: Iterable[Change]) -> Study:
    """Together they are one step to undo."""
    before = study
    entries = []
    stamp = {"who": _user(), "when": now()}
    for change in changes:
        entry, changed = change.describe(study), change.apply(study)
        if changed is not study:
            entries.append(replace(entry, **stamp))
        study = changed
    if not entries:
        return before
    if study.records is not before.records and study.undo is before.undo:
        what = entries[0].what + (f" and {len(entries) - 1} more" if len(entries) > 1 else "")
        study = replace(
            study, undo=(*study.undo, _step(Entry(what) if entries[1:] else entries[0], before))[-MOST_STEPS:], redo=()
        )
    return replace(study, audit=(*study.audit, *entries))
