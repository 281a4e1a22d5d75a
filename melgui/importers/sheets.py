"""Any workbook or delimited text, as sheets of text cells."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from melgui.errors import InputError
from melgui.importers.files import as_text, check_size, damaged, is_zip, unpacked
from melgui.importers.rdml import rdml_rows
from melgui.progress import Progress
from melgui.records.batch import Source

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
START_BYTES, START_LINES = 200_000, 400
CELLS_A_CHUNK = 1_000_000


@dataclass(frozen=True, eq=False)
class Sheet:
    """Only text has a `separator`, and `widths`: how many cells each line was written with."""

    name: str
    cells: np.ndarray
    separator: str = ""
    widths: np.ndarray | None = None
    ends_mid_line: bool = False
    hidden: bool = False
    partial: bool = False

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.cells[index]]


def is_workbook(data: bytes) -> bool:
    return is_zip(data) or data.startswith(OLD_WORKBOOK)


def read_sheets(source: Source, progress: Progress, only_start: bool = False) -> list[Sheet]:
    """With `only_start`, a long text gives a `partial` sheet of its first lines."""
    data = unpacked(source)
    if (wells := rdml_rows(data, source.name)) is not None:
        sheets = [Sheet("", np.array(wells, dtype=object))]
    elif is_workbook(data):
        sheets = _workbook(data, source.name, progress)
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


def _workbook(data: bytes, name: str, progress: Progress) -> list[Sheet]:
    if is_zip(data):
        _check_extent(data, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except BaseException:  # the reader's panics are not Exceptions
        raise damaged(name) from None
    sheets = []
    for about in progress.each(book.sheets_metadata, f"Reading {name}"):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = book.get_sheet_by_name(about.name)
            rows, merged = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or []
        except BaseException:
            raise damaged(name) from None
        if not rows:
            continue
        check_size(name, len(rows), len(rows[0]))
        cells = np.empty((len(rows), len(rows[0])), dtype=object, order="F")
        for index, row in enumerate(rows):
            progress.check()
            cells[index] = [cell if cell.__class__ is str else _typed(cell) for cell in row]
        for (top, left), (bottom, _) in merged:
            # A cell merged down its column stands for each of those rows.
            if top < len(rows) and left < cells.shape[1]:
                cells[top : bottom + 1, left] = cells[top, left]
        sheets.append(Sheet(about.name, cells, hidden=about.visible != SheetVisibleEnum.Visible))
    return sheets


def _check_extent(data: bytes, name: str) -> None:
    """The reader fills the whole rectangle, so one stray cell in a far corner would exhaust the memory."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        parts = (archive.read(member) for member in archive.namelist() if re.match(r"xl/worksheets/[^/]+\.xml", member))
        for xml in parts:
            far_columns = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
            last = re.search(rb'<c r="[A-Z]+(\d+)"', xml[xml.rfind(b"<c r=", 0, xml.rfind(b"</c>")) :])
            width = max((column_index_from_string(letters.decode()) for letters in far_columns), default=1)
            check_size(name, int(last[1]) if last else 0, width)
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile):
        raise damaged(name) from None


def _typed(cell: Any) -> str:
    """A cell that is not text, written so that the number 17 and the text 17 are the same."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) else cell).isoformat()
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def separator_of(lines: list[str]) -> str:
    if declared := re.fullmatch(r'"?sep=([\t,;|])"?\s*', lines[0]):
        return declared[1]
    sample = [re.sub(r'"[^"]*"', "", line) for line in lines[:400] + lines[400 :: len(lines) // 100 + 1]]
    counts = {mark: [count for line in sample if (count := line.count(mark))] for mark in "\t;,|"}
    most = max(map(len, counts.values()))
    common = {mark: found for mark, found in counts.items() if found and len(found) >= most / 2}
    if "\t" in common or not common:
        return "\t"
    # Decimal commas can outnumber the semicolons, but they are not in every line.
    steady = {mark: max(Counter(found).values(), default=0) for mark, found in counts.items()}
    if len(counts[";"]) == most and steady[";"] >= steady[","]:
        return ";"
    return max(common, key=lambda mark: median(common[mark]))


def split_text(text: str, name: str, progress: Progress) -> Sheet:
    lines = text.removesuffix("\n").split("\n")
    check_size(name, len(lines), 1)
    separator = separator_of(lines)
    widths = np.array(
        _quoted_widths(lines, separator, name) if '"' in text else [line.count(separator) + 1 for line in lines]
    )
    del lines
    width = int(widths.max())
    check_size(name, len(widths), width)
    cells = np.full((len(widths), width), "", dtype=object, order="F")
    # A first line of the full width keeps the parser from taking a short title as the table's shape.
    stream = io.BytesIO((separator * (width - 1) + "\n" + text).encode())
    options = {"header": 0, "names": range(width), "dtype": object, "na_filter": False, "skip_blank_lines": False}
    done = 0
    try:
        for chunk in pd.read_csv(
            stream, sep=separator, skipinitialspace=True, chunksize=CELLS_A_CHUNK // width + 1, **options
        ):
            cells[done : done + len(chunk)] = chunk.to_numpy()
            done += len(chunk)
            progress.report(done / len(cells), f"Reading {name}")
    except ValueError:
        raise InputError(
            f'{name} has a quotation mark (") that is not closed. Remove it, or save the file as .xlsx.'
        ) from None
    return Sheet("", cells, separator, widths, not text.endswith("\n"))


def _quoted_widths(lines: list[str], separator: str, name: str) -> list[int]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    widths: list[int] = []
    start = 0
    while start < len(lines):
        try:
            for row in reader:
                widths.append(len(row) or 1)
                start = reader.line_num
        except csv.Error as error:
            if reader.line_num > start + 1 or "expected after" not in str(error):
                raise InputError(
                    f'{name}, row {len(widths) + 1}: a quotation mark (") is not closed. '
                    "Remove it, or save the file as .xlsx."
                ) from None
            widths.append(len(next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True))))
            start += 1
    return widths
