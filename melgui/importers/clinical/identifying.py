"""Which column identifies the case."""

from dataclasses import replace

import numpy as np

from melgui.errors import InputError
from melgui.importers.clinical.mapping import IDENTIFIERS, Use
from melgui.importers.finding import identified
from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table

ROW_NUMBERS = "(row numbers)"


def with_identifiers(reading: Reading, table: Table, uses: dict[str, Use], numbered: bool) -> tuple[Table, str | None]:
    """The table with its case identifiers, and the header that they came from."""
    headers = [header for name in IDENTIFIERS for header, use in uses.items() if use.field == name]
    header = next((header for header in headers if any(table.column(header).texts)), None)
    if header is None and not numbered:
        unique = [
            column for column in table.columns if column.header not in uses and _could_identify(column, len(table))
        ]
        if not uses and (len(table.columns) < 2 or not unique):
            raise InputError(
                f"{table.place()} has no column that MelGUI knows as clinical. "
                "Check the header row, or say which column holds the case (--map case_id=COLUMN)."
            )
        if ROW_NUMBERS in reading.answers.mapping:
            header = ROW_NUMBERS
        elif unique and not unique[0].title:
            header = unique[0].header
        elif unique:
            choices = {**{column.header: column.header for column in unique[:12]}, ROW_NUMBERS: "None: number the rows"}
            header = reading.ask(Question("map", "Which column identifies the case?", choices, "case_id"))
    if header not in (None, ROW_NUMBERS):
        return identified(reading, table, table.column(header), "row"), header
    reading.note("No column identifies the cases, so they are named by their rows.")
    stem = " ".join(filter(None, (table.file.partition(".")[0], table.sheet if len(reading.sheets) > 1 else "")))
    return replace(table, identifiers=np.array([f"{stem} row {row}" for row in table.rows], dtype=object)), None


def _could_identify(column: Column, rows: int) -> bool:
    return len(column.texts) > 0.9 * rows and not any("." in text or "," in text for text in column.texts[:100])
