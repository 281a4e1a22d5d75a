"""A matrix's first rows: its header, and what each column holds."""

import re
from dataclasses import replace

import numpy as np

from melgui.assets import load_toml
from melgui.importers.finding import NUMBER, cut_table
from melgui.importers.numbers import is_numeric
from melgui.importers.questions import IGNORE
from melgui.importers.reading import Reading
from melgui.importers.roles import Synonyms
from melgui.importers.sheets import Sheet
from melgui.importers.table import Column, Table
from melgui.importers.text import folded

ROLES = {"gene": "Gene", "sample": "Sample", "symbol": "Gene symbol", "values": "Values", IGNORE: "Leave out"}
WORDS = load_toml("expression_columns")
SYNONYMS = Synonyms(WORDS["roles"])
NOT_A_GENE, GENE_LIKE, SAMPLE_LIKE, DATE_LIKE = (
    re.compile(WORDS["words"][name]) for name in ("not_a_gene", "gene", "sample", "date")
)


def is_matrix(sheet: Sheet) -> bool:
    """Whether it could be only an expression matrix."""
    first = sheet.cells[0, 0].strip()
    row = sheet.row(header_row_of(sheet))
    by_gene = SYNONYMS.role(row[0]) == "gene" or any(GENE_LIKE.fullmatch(text) for text in sheet.cells[-5:, 0])
    return by_gene or first.startswith(("#1.", "!Series", "N_unmapped")) or len(row) > 400


def header_row_of(sheet: Sheet) -> int:
    """The first row, past any comments and titles, that is about as wide as the rows below it."""
    rows = [sheet.row(index) for index in range(min(len(sheet.cells), 300))]
    filled = [0 if row[0].startswith(("#", "!")) and not SYNONYMS.role(row[0]) else sum(map(bool, row)) for row in rows]
    least = max(0.6 * np.median([count for count in filled if count][-20:] or [0]), 1)
    start = 2 if rows[0][0].startswith("#1.") else 0
    return next(
        (
            index
            for index in range(start, len(rows))
            if filled[index] >= least and (filled[index] > 1 or not rows[index][0])
        ),
        0,
    )


def head_of(reading: Reading, sheet: Sheet, index: int) -> Table:
    """The first rows, which are enough to tell the columns apart."""
    cells, row = sheet.cells[: index + 60], sheet.row(index)
    if sheet.cells[index, 0].startswith("N_unmapped") or (len(row) == 2 and NUMBER.fullmatch(row[1])):
        titles = [*WORDS["headerless"], *[""] * len(row)][: len(row)]
        table = cut_table(reading, Sheet(sheet.name, np.vstack([titles, cells[index:]]), sheet.separator), 0)
        return replace(table, header_row=index, rows=table.rows + index - 1)
    if (
        row[0]
        and not row[-1]
        and sheet.widths is not None
        and np.all(sheet.widths[index + 1 : index + 9] == sheet.widths[index] + 1)
        and any(cells[index + 1 :, -1])
    ):
        cells = cells.copy()
        cells[index] = ["", *row[:-1]]  # R writes no title over its row names
    return cut_table(reading, Sheet(sheet.name, cells, sheet.separator), index)


def roles_of(reading: Reading, table: Table) -> dict[str, str]:
    chosen = {
        column.header: {"case_id": "sample"}.get(role, role) for column, role in reading.chosen_roles(table).items()
    }
    roles = SYNONYMS.assign(
        table, {header: role for header, role in chosen.items() if role in ROLES}, several=(IGNORE,)
    )
    if table.columns and not {"gene", "sample"} & {*roles.values()}:
        roles.setdefault(table.columns[0].header, "gene")
    for column in table.columns:
        if column.header not in roles and column.title and not SYNONYMS.role(column.title):
            numeric = (
                all(NUMBER.fullmatch(text) for text in column.texts[:5])
                or not column.present.any()
                or is_numeric(reading, table, column)
            )
            roles[column.header] = "values" if numeric else IGNORE
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def is_one_sample(table: Table, valued: list[Column]) -> bool:
    return len(valued) == 1 and folded(valued[0].title) in WORDS["one_sample"]
