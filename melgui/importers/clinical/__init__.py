"""Clinical records: a table with a row a case, or several."""

from typing import Any

import numpy as np
import pandas as pd

from melgui.importers import own_export
from melgui.importers.clinical.derived import (
    apply_descriptors,
    at_last_visit,
    blank_m,
    born_before_diagnosis,
    combined,
    join_first_name,
    with_tnm_apart,
)
from melgui.importers.clinical.identifying import with_identifiers
from melgui.importers.clinical.layouts import (
    apply_layout,
    blank_outside,
    editions,
    implied_uses,
    layout_of,
    rewritten,
    skin_melanomas,
    with_a_case_a_row,
)
from melgui.importers.clinical.mapping import Use, header_likeness, propose, use_of
from melgui.importers.clinical.status import parse_status
from melgui.importers.clinical.values import as_typed, decoded, parse_field
from melgui.importers.dates import date_order
from melgui.importers.finding import find_tables, no_rows
from melgui.importers.numbers import parse_numbers
from melgui.importers.questions import IGNORE, KEEP
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import folded
from melgui.records.batch import Batch
from melgui.records.clinical import COLUMNS
from melgui.records.fields import AS_RECORDED, EXTRA, FIELDS

# Raised when saved studies have to read their files again. See melgui/store/format_1/staging.py.
IMPORTER_VERSION = 1
ROLES = {KEEP: "Keep as it is", **{name: field.label for name, field in FIELDS.items()}, IGNORE: "Leave out"}


def read_clinical(reading: Reading) -> Batch:
    mapped = {folded(header) for header in reading.answers.mapping}
    found = find_tables(reading, lambda row: header_likeness(row) + 50 * len(mapped & {*map(folded, row)}))
    headers = [folded(column.header) for column in found[0][1].columns]
    parts: list[tuple[Table, pd.DataFrame, dict[str, Column]]] = []
    for _, table in found:
        if [folded(column.header) for column in table.columns] == headers and (len(table) or not parts):
            parts.append(_read_table(reading, table))
        elif len(table):
            reading.note(
                f"Sheet “{table.sheet}” has other columns and was not read. "
                "To add it, import the file again and choose that sheet."
            )
    origins = parts[0][2]
    return Batch(
        "clinical",
        reading.source,
        pd.concat([frame for _, frame, _ in parts], ignore_index=True),
        origins={name: column.label for name, column in origins.items()},
        headers={name: column.header for name, column in origins.items()},
        endpoint=layout.endpoint
        if (layout := layout_of(found[0][1]))
        else own_export.provenance(reading.sheets).get("Main endpoint", ""),
        simulated=any(table.simulated for table, _, _ in parts),
        importer_version=IMPORTER_VERSION,
    )


def _read_table(reading: Reading, table: Table) -> tuple[Table, pd.DataFrame, dict[str, Column]]:
    settled: dict[str, Use | None] = {}
    if exported := table.sheet == own_export.sheet_for("clinical", reading.sheets):
        reading.layout = "MelGUI export"
        settled = _exported_uses(table)
        layout = None
    elif layout := layout_of(table):
        reading.layout = layout.title
        table, settled = apply_layout(layout, table)
    else:
        table = with_tnm_apart(table)
    chosen = {column: role for column, role in reading.chosen_roles(table).items() if role in ROLES}
    settled = {
        header: use
        for header, use in settled.items()
        if not use or use.field not in chosen.values() or chosen.get(table.column(header)) == use.field
    }
    for column, role in chosen.items():
        if role not in FIELDS or getattr(settled.get(column.header), "field", None) != role:
            settled[column.header] = use_of(column, role) if role in FIELDS else None
    if not len(table):
        raise no_rows(table)
    uses = {header: use for header, use in propose(reading, table, settled).items() if use}
    ignored = {column.header for column, role in chosen.items() if role == IGNORE}
    ignored |= {
        column.header
        for column in table.columns
        if layout and layout.visits and column.title.startswith("redcap_") and column not in chosen
    }
    if not reading.roles:
        reading.table = table
        reading.roles = {column.header: IGNORE if column.header in ignored else KEEP for column in table.columns}
        reading.roles |= {header: use.field for header, use in uses.items()}
    table, identifying = with_identifiers(reading, table, uses, numbered=bool(layout and layout.a_case_a_row))
    if layout and layout.a_case_a_row:
        table = with_a_case_a_row(table)
    if not len(table):
        raise no_rows(table)
    order = date_order(
        reading, [table.column(header) for header, use in uses.items() if FIELDS[use.field].kind == "date"]
    )
    values: dict[str, Any] = {"case_id": pd.array(table.identifiers, dtype="str")}
    origins = {"case_id": table.column(identifying)} if identifying else {}
    # Where several columns hold one field, a layout's order says which is preferred.
    preferred = {header: index for index, header in enumerate(settled)}
    in_order = sorted(
        table.columns, key=lambda column: preferred.get(column.header, 0) if column.header in uses else len(preferred)
    )
    implied = implied_uses(layout, table) if layout else []
    implied = [(column, use) for column, use in implied if column.header not in ignored]
    if any(use.skin_only for use in uses.values()):
        of_skin = skin_melanomas(table, [*((table.column(header), use) for header, use in uses.items()), *implied])
        in_order = [
            blank_outside(column, of_skin) if column.header in uses and uses[column.header].skin_only else column
            for column in in_order
        ]
    for column in reading.progress.each(in_order, f"Checking {table.file}"):
        use = uses.get(column.header)
        if column.header in ignored or (use.field == "case_id" if use else column.header == identifying):
            continue
        parsed = (
            _field(reading, table, column, use, order)
            if use
            else {EXTRA + column.header.removesuffix(AS_RECORDED if exported else ""): _extra(reading, table, column)}
        )
        for name, array in parsed.items():
            if name in values and use:
                array = combined(reading, table, name, (origins[name], values[name]), (column, array))
            values[name] = array
            origins.setdefault(name, column)
    for column, use in implied:
        for name, array in _field(reading, table, column, use, order).items():
            if pd.notna(array).any():
                values[name] = pd.Series(values[name]).fillna(pd.Series(array)).array if name in values else array
                origins.setdefault(name, column)
    apply_descriptors(table, values, origins)
    if "birth_date" in values and "diagnosis_date" in values:
        values["birth_date"] = born_before_diagnosis(reading, table, origins["birth_date"], values)
    if layout and layout.visits:
        values |= at_last_visit(values)
    if any(use.edition for use in uses.values()) and (layout or "ajcc_edition" not in values):
        values["ajcc_edition"] = editions(table, uses)
    if not exported:
        join_first_name(values)
    if "m" in origins or reading.answers.blank_m0:
        blank = blank_m(table, uses, reading.answers.blank_m0)
        # Where blanks have not been declared M0, they say nothing against another file's declaration.
        values["m_assumed"] = pd.arrays.BooleanArray(blank, blank & (not reading.answers.blank_m0))
    return table, pd.DataFrame({**values, "sheet": table.sheet, "row": table.rows}, copy=False), origins


def _exported_uses(table: Table) -> dict[str, Use | None]:
    titles = {field.title: name for name, field in FIELDS.items()} | {
        f"{FIELDS['status'].title} in codes{AS_RECORDED}": "status"
    }
    return {
        column.header: use_of(column, titles[column.header]) if column.header in titles else None
        for column in table.columns
    }


def _field(reading: Reading, table: Table, column: Column, use: Use, order: int) -> dict[str, Any]:
    field = FIELDS[use.field]
    column = decoded(rewritten(column, use))
    if field.kind in ("status", "event"):
        parsed = parse_status(reading, column, field)
    else:
        parsed = parse_field(reading, table, column, field, use.unit, order)
    reading.list_faults(table, column, parsed.faults, field.name)
    return {name: column.spread(values, COLUMNS[name]) for name, values in parsed.columns.items()}


def _extra(reading: Reading, table: Table, column: Column) -> Any:
    """Numbers if nearly all its values are plain numbers, and otherwise text."""
    head = column[:2000]
    coded = any(
        (len(text) > 15 and text.isdigit()) or (len(text) > 1 and text[0] == "0" and text.isdigit())
        for text in head.texts
    )
    if not coded and head.share(parse_numbers(reading, table, head, ask=False).faults) <= 0.1:
        numbers = parse_numbers(reading, table, column)
        faults = numbers.faults | dict.fromkeys(numbers.bounds, "is a bound, not a number")
        if column.share(faults) <= 0.05:
            reading.list_faults(table, column, faults, EXTRA + column.header)
            numbers.values[list(faults)] = np.nan
            return column.spread(numbers.values, float)
    return column.spread(as_typed(column), "str")
