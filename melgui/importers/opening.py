"""Any file as sheets. Its content decides how it is read, and not its name."""

from dataclasses import replace

import numpy as np

from melgui.errors import InputError
from melgui.importers.delimited import split_text
from melgui.importers.files import as_text, unpacked
from melgui.importers.rdml import rdml_rows
from melgui.importers.sheets import Sheet
from melgui.importers.workbooks import is_workbook, read_workbook
from melgui.progress import Progress
from melgui.records.batch import Source

START_BYTES = 200_000
START_LINES = 400
MARKUP = (b"<!doctype", b"<html", b"<table", b"<?xml", b"<meta")


def read_sheets(source: Source, progress: Progress, only_start: bool = False) -> list[Sheet]:
    """With `only_start`, a long text gives a `partial` sheet of its first lines."""
    data = unpacked(source)
    if (wells := rdml_rows(data, source.name)) is not None:
        sheets = [Sheet("", np.array(wells, dtype=object))]
    elif is_workbook(data):
        sheets = read_workbook(data, source.name, progress)
    elif data[:500].lstrip(b"\xef\xbb\xbf \r\n").lower().startswith(MARKUP):
        raise InputError(
            f"{source.name} is a web page or XML, whatever its name says. Open it in Excel and save it as .xlsx."
        )
    elif only_start and len(data) > START_BYTES:
        lines = as_text(data, source.name).split("\n", START_LINES)
        start = split_text("\n".join(lines[:START_LINES]).replace('"', "") + "\n", source.name, progress)
        sheets = [replace(start, partial=True)]
    else:
        sheets = [split_text(as_text(data, source.name), source.name, progress)] if data.strip() else []
    sheets = [sheet for sheet in sheets if any(cell.strip() for cell in sheet.cells.flat)]
    if not sheets:
        raise InputError(f"{source.name} is empty. Check that you chose the right file.")
    return sheets
