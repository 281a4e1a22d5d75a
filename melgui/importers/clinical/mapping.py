"""Which column holds which field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from melgui.importers.clinical.headers import edition_in, prefix_in, suggestions, unit_in
from melgui.importers.clinical.status import MOST_STATUSES, status_words
from melgui.importers.clinical.values import decoded, parse_field
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import folded
from melgui.records.fields import FIELDS, Field
from melgui.records.prefixes import CATEGORY_FIELDS, is_restaged

IDENTIFIERS = ("case_id", "accession", "patient_id")
TIME_KINDS = ("date", "duration")


@dataclass(frozen=True)
class Use:
    """A column's field, and the unit that its header or layout gives. See resources/clinical_layouts.toml."""

    field: str
    unit: str = ""
    edition: str = ""
    rewrite: Sequence[Sequence[str]] = ()
    skin_only: bool = False


def header_likeness(row: list[str]) -> float:
    fields = {suggestion.field for cell in row[:400] if cell and len(cell) < 200 for suggestion in suggestions(cell)}
    if row[0].startswith("#") and len(row[0]) > 1:
        return len(fields) / 100  # a comment, unless there is no other header
    # Cells such as M, N and Dead are also headers, so without an identifier it takes more to convince.
    return len(fields) + 100 if fields & {*IDENTIFIERS} else len(fields - {"m", "n", "t", "status", "death_date"})


def use_of(column: Column, name: str) -> Use:
    suggested = next((each.unit for each in suggestions(column.title) if each.field == name), "")
    edition = edition_in(column.title) if name in ("t", "n", "m", "stage") else ""
    return Use(name, suggested or unit_in(column.title, FIELDS[name]), edition)


def propose(reading: Reading, table: Table, settled: dict[str, Use | None]) -> dict[str, Use | None]:
    """A use for each column that has one, by header. `settled` are the user's and the layout's, which stand."""
    uses = dict(settled)
    candidates: dict[str, list[tuple[tuple[bool, int], Column]]] = {}
    for column in table.columns:
        for suggestion in suggestions(column.title):
            empty = len(column.texts) < 20 and not column.present.any()
            candidates.setdefault(suggestion.field, []).append(((empty, suggestion.rank), column))
    misfits: dict[str, Field] = {}
    # Dates go first, since a number can be a date but a date is never a number.
    for field in sorted(FIELDS.values(), key=lambda field: (field.kind != "date", field.kind != "duration")):
        for _, column in sorted(candidates.get(field.name, ()), key=lambda candidate: candidate[0]):
            holders = [table.column(header) for header, use in uses.items() if use and use.field == field.name]
            if column.header in uses or (holders and not _shares(field, column, holders, settled)):
                continue
            if _fits(reading, table, column, use_of(column, field.name), uses):
                uses[column.header] = use_of(column, field.name)
            else:
                misfits[column.header] = field
    for header, field in misfits.items():
        if header not in uses:
            text = (
                f"Most values here do not read as “{field.label}”, so the column is kept as it is, under its "
                "own header."
            )
            reading.note(text, table.place(None, table.column(header)), "check")
    return _with_shared_time(table, uses, settled)


def _shares(field: Field, column: Column, holders: list[Column], settled: dict[str, Use | None]) -> bool:
    """Whether a column is read too, where others already hold its field."""
    if field.any_of_several:
        return True
    if any(holder.header in settled for holder in holders):
        return False
    if field.name in CATEGORY_FIELDS and is_restaged(prefix_in(column.title)):
        return True
    repeats_a_title = folded(column.title) in [folded(holder.title) for holder in holders]
    return field.name == "m" or (repeats_a_title and field.kind in ("number", "count", "yes_no", "category"))


def _fits(reading: Reading, table: Table, column: Column, use: Use, uses: dict[str, Use | None]) -> bool:
    field = FIELDS[use.field]
    if field.kind in ("identifier", "text"):
        return True
    sample = decoded(column[:: len(table) // 5000 + 1])
    values = set(sample.values)
    if not values:
        return len({each.field for each in suggestions(column.title)}) == 1 or field.kind not in TIME_KINDS
    if folded(column.title) == "ct" and column.title != "cT" and not any("t" in value for value in values):
        return False  # a CT scan, or a qPCR's Ct
    if field.kind in ("status", "event"):
        timed = any(use and FIELDS[use.field].kind in TIME_KINDS and use.field != "birth_date" for use in uses.values())
        coded = all(len(value.removesuffix(".0")) == 1 for value in values)
        return status_words(sample, field) is not None or (
            len(values) <= MOST_STATUSES and (coded or (timed and field.kind == "status"))
        )
    if field.kind == "duration" and not use.unit and values <= {"0", "1"} and len(suggestions(column.title)) > 1:
        return False
    other_numbers = {value for value in values if re.fullmatch(r"[\d.,]+", value)} - {"0", "1", "0.0", "1.0", "9", "99"}
    # Codes such as 1 and 2, or distances in mm, where 1 need not mean yes.
    if field.kind == "yes_no" and (
        len(other_numbers) > 1 or (other_numbers and ("0" not in values or field.name == "deep_margin_involved"))
    ):
        return False
    faults = parse_field(reading, table, sample, field, use.unit).faults
    if field.dtype == "float64" and len(values) < 10:
        # In a short file, one impossible number is a listed problem and not another kind of column.
        faults = {code: fault for code, fault in faults.items() if fault == "is not a number"}
    return sample.share(faults) <= 0.5


def _with_shared_time(
    table: Table, uses: dict[str, Use | None], settled: dict[str, Use | None]
) -> dict[str, Use | None]:
    """A lone “time to death” that every patient has is everyone's follow-up time."""
    by_field = {use.field: (header, use) for header, use in uses.items() if use}
    if (
        "death_time" in by_field
        and "status" in by_field
        and not {"time", "last_contact_time", "last_contact_date"} & set(by_field)
    ):
        header, use = by_field["death_time"]
        column = table.column(header)
        if header not in settled and column.counts[column.present].sum() > 0.9 * len(table):
            uses[header] = Use("time", use.unit)
    return uses
