"""The lasting keys of patients, cases and specimens."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Row, Table, select

from melgui.records.identifiers import token_of
from melgui.store.rows import insert_many, is_among, next_key, rows_among, storable
from melgui.store.schema import cases, patients, specimens
from melgui.store.views import View


class Specimen(NamedTuple):
    """What a specimen is called, and what tells it from its case's others."""

    label: str
    accession: str
    block: str
    tissue: str


# In turn, the ways in which a stored specimen is known for one that the records have now.
MATCHES: tuple[Callable[[Row, Specimen], bool], ...] = (
    lambda old, new: (old.accession, old.block, old.tissue) == new[1:],
    lambda old, new: (old.accession, old.block) == new[1:3] and "" in (old.tissue, new.tissue),
    lambda old, new: old.label == new.label,
    lambda old, new: old.present and old.accession in ("", new.accession) and old.block in ("", new.block),
)


def update_identities(connection: Connection, view: View) -> tuple[list[int], list[int]]:
    """Give the view's patients, cases and specimens their rows, and mark those that have gone.

    Returns the key of each of its specimens, and the keys that its identifiers' specimens had before.
    """
    records = view.records
    stored_cases = rows_among(connection, select(cases), cases.c.token, view.tokens)
    case_ids = _update_cases(connection, view, stored_cases)
    keys = None if view.tokens is None else [row.id for row in stored_cases]
    stored = rows_among(connection, select(specimens), specimens.c.case_id, keys)
    candidates: dict[int, list[Row]] = defaultdict(list)
    for candidate in sorted(stored, key=lambda row: (not row.present, row.id)):
        candidates[candidate.case_id].append(candidate)
    table = records.specimens
    parts = [map(storable, table[name].fillna("").tolist()) for name in ("accession", "block", "tissue")]
    current = list(map(Specimen, map(storable, table.index.tolist()), *parts))
    owners = [case_ids[name] for name in table["case_id"].tolist()]
    matched = _match(owners, current, candidates)
    first = next_key(connection, specimens)
    new_rows: list[tuple] = []
    specimen_ids = []
    for place, (case_id, specimen) in enumerate(zip(owners, current, strict=True)):
        row = matched.get(place)
        if row is None:
            new_rows.append((first + len(new_rows), case_id, *specimen, True))
        elif not row.present or (row.label, row.accession, row.block, row.tissue) != specimen:
            connection.execute(
                specimens.update().where(specimens.c.id == row.id), specimen._asdict() | {"present": True}
            )
        specimen_ids.append(new_rows[-1][0] if row is None else row.id)
    insert_many(connection, specimens, new_rows)
    _mark_absent(connection, specimens, [row for rows in candidates.values() for row in rows])
    return specimen_ids, [row.id for row in stored]


def _match(owners: list[int], current: list[Specimen], candidates: dict[int, list[Row]]) -> dict[int, Row]:
    """Pair specimens, by their places, with their cases' stored rows, which are taken out of the `candidates`."""
    matched: dict[int, Row] = {}
    places = [place for place, case_id in enumerate(owners) if case_id in candidates]
    for is_match in MATCHES:
        for place in places:
            rows = candidates[owners[place]]
            if (row := next((row for row in rows if is_match(row, current[place])), None)) is not None:
                matched[place] = row
                rows.remove(row)
        places = [place for place in places if place not in matched]
    return matched


def _update_cases(connection: Connection, view: View, stored: list[Row]) -> dict[str, int]:
    """Return the key of each of the view's cases. A case that was given another identifier keeps its key."""
    table = view.records.cases
    names = table.index.tolist()
    patient_names = table["patient_id"].fillna(table.index.to_series()).tolist()
    patient_ids = _update_patients(connection, patient_names)
    unclaimed = {row.identifier: row for row in stored}
    rows = {name: unclaimed.pop(storable(name), None) for name in names}
    for old_name, name in view.records.aliases.items():
        if name in rows and rows[name] is None:
            rows[name] = unclaimed.pop(storable(old_name), None)
    first = next_key(connection, cases)
    new_rows: list[tuple] = []
    case_ids = {}
    for (name, row), patient in zip(rows.items(), patient_names, strict=True):
        identifier, patient_id = storable(name), patient_ids[patient]
        if row is None:
            new_rows.append((first + len(new_rows), identifier, token_of(name), patient_id, True))
        elif (row.identifier, row.patient_id, row.present) != (identifier, patient_id, True):
            values = {"identifier": identifier, "token": token_of(name), "patient_id": patient_id, "present": True}
            connection.execute(cases.update().where(cases.c.id == row.id), values)
        case_ids[name] = new_rows[-1][0] if row is None else row.id
    insert_many(connection, cases, new_rows)
    _mark_absent(connection, cases, unclaimed.values())
    return case_ids


def _update_patients(connection: Connection, names: list[str]) -> dict[str, int]:
    tokens = {name: token_of(name) for name in names}
    first = next_key(connection, patients)
    stored = rows_among(connection, select(patients), patients.c.token, set(tokens.values()) if first > 1 else ())
    known = {row.identifier: row.id for row in stored}
    new_rows: list[tuple] = []
    patient_ids = {}
    for name, token in tokens.items():
        identifier = storable(name)
        if identifier not in known:
            new_rows.append((first + len(new_rows), identifier, token))
        patient_ids[name] = known[identifier] if identifier in known else new_rows[-1][0]
    insert_many(connection, patients, new_rows)
    return patient_ids


def _mark_absent(connection: Connection, table: Table, rows: Iterable[Row]) -> None:
    if keys := [row.id for row in rows if row.present]:
        connection.execute(table.update().where(is_among(table.c.id, keys)).values(present=False))
