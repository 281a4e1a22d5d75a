"""A matrix's numbers, read in chunks."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd

from melgui.errors import InputError
from melgui.importers.delimited import CELLS_A_CHUNK
from melgui.importers.expression.head import (
    NOT_A_GENE,
)
from melgui.importers.files import as_text, check_size, unpacked
from melgui.importers.finding import no_rows
from melgui.importers.numbers import parse_numbers
from melgui.importers.reading import Reading
from melgui.importers.sheets import Sheet
from melgui.importers.table import Column, Table
from melgui.importers.text import is_missing
from melgui.records.problems import Place, column_letters


def read_body(
    reading: Reading, sheet: Sheet, head: Table, named: list[Column], valued: list[Column]
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The naming columns, the numbers, and each row's number. A long text is parsed straight to numbers."""
    positions = {column_letters(index): index for index in range(sheet.cells.shape[1])}
    names, numbers = ([positions[column.letter] for column in part] for part in (named, valued))
    start = int(head.rows[0]) - 1
    if sheet.partial:
        text = as_text(unpacked(reading.source), head.file)
        total = text.count("\n") + 1
        check_size(head.file, total, len(positions))
        decimal = "," if head.has_decimal_commas and sheet.separator != "," else "."
        options = {
            "header": None,
            "names": range(len(positions)),
            "skip_blank_lines": False,
            "low_memory": False,
            "index_col": False,
        }
        stream = io.BytesIO(text.split("\n", start)[-1].encode())
        del text
        chunks = pd.read_csv(
            stream,
            sep=sheet.separator,
            decimal=decimal,
            chunksize=CELLS_A_CHUNK // len(positions) + 1,
            converters=dict.fromkeys(names, str),
            **options,
        )
    else:
        total = len(sheet.cells)
        chunks = [pd.DataFrame(sheet.cells[start:], dtype=object)]
    labels = []
    values = np.empty((total - start, len(numbers)))
    done = 0
    try:
        for chunk in chunks:
            # One table for all the columns, since it looks at all of them to tell the decimal mark.
            table = replace(head, rows=np.arange(len(chunk)) + start + done + 1)
            labels.append(chunk[names].fillna("").to_numpy(dtype=object))
            block = chunk[numbers]
            for column, (position, dtype) in zip(valued, block.dtypes.items(), strict=True):
                if dtype.kind not in "fiu":
                    block[position] = _typed_numbers(reading, table, column, block[position])
            values[done : done + len(chunk)] = block.to_numpy(dtype=float)
            done += len(chunk)
            reading.progress.report(done / total, f"Reading {head.file}")
    except (ValueError, pd.errors.ParserWarning):
        raise InputError(
            f"{head.file}: a row after row {start + done} has more cells than the header, or an open quotation mark. "
            "Correct it."
        ) from None
    texts = np.concatenate(labels)
    wanted = np.array(
        [not is_missing(text.strip().casefold()) and not NOT_A_GENE.fullmatch(text) for text in texts[:, 0]], dtype=bool
    )
    values = values[:done]
    values[np.isinf(values)] = np.nan
    wanted &= ~np.isnan(values).all(axis=1)
    if (
        done
        and wanted[-1]
        and np.isnan(values[-1, -1])
        and not np.isnan(values[:-1][wanted[:-1]]).any()
        and not reading.source.data.endswith((b"\n", b"\r"))
        and sheet.separator
    ):
        reading.note(
            "The file ends in the middle of this row, so it is left out.", Place(head.file, "", start + done), "problem"
        )
        wanted[-1] = False
    if not wanted.any():
        raise no_rows(head)
    return list(texts[wanted].T), values if wanted.all() else values[wanted], np.flatnonzero(wanted) + start + 1


def _typed_numbers(reading: Reading, table: Table, head: Column, cells: pd.Series) -> np.ndarray:
    column = Column.of(head.header, head.title, head.letter, cells.astype("str").fillna("").to_numpy(dtype=object))
    numbers = parse_numbers(reading, table, column)
    reading.list_faults(table, column, numbers.faults)
    return column.spread(numbers.values, float)
