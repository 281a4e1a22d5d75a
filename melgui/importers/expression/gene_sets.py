"""Gene sets: a GMT file, or a plain list."""

import pandas as pd

from melgui.errors import InputError
from melgui.importers.files import as_text, unpacked
from melgui.importers.finding import NUMBER
from melgui.importers.reading import Reading
from melgui.importers.sheets import Sheet
from melgui.importers.text import folded
from melgui.records.batch import Batch

LIST_HEADERS = ("gene", "genes", "symbol", "gene symbol", "gene_symbol")


def holds_gene_sets(sheet: Sheet) -> bool:
    """Words throughout, where a matrix would have numbers."""
    cells = sheet.cells[:200, :50]
    if cells.shape[1] == 1 or len(cells) == 1:
        return (
            not any(NUMBER.fullmatch(cell.strip()) or " " in cell.strip() for cell in cells[1:].flat)
            and "http" not in cells[0, 0]
        )
    if cells[0, 0].startswith(("#", "!")) or cells.shape[1] < 3:
        return False
    body = [text for cell in cells[:, 2:].flat if (text := cell.strip())]
    described = all(folded(cell) in ("", "na") or cell.startswith("http") for cell in cells[:, 1])
    return bool(body) and (described or not any(NUMBER.fullmatch(text) for text in body))


def read_gene_sets(reading: Reading, sheet: Sheet) -> Batch | None:
    """None if the sheet is something else."""
    if not holds_gene_sets(sheet):
        return None
    source = reading.source
    rows = (
        [line.split(sheet.separator) for line in as_text(unpacked(source), source.name).split("\n")]
        if sheet.partial
        else sheet.cells.tolist()
    )
    rows = [[cell.strip() for cell in row] for row in rows if any(row) and not row[0].startswith(("#", ">"))]
    if sheet.cells.shape[1] > 1 and (len(rows) > 1 or sheet.separator == "\t"):
        sets = {row[0]: tuple(dict.fromkeys(filter(None, row[2:]))) for row in rows}
    else:
        genes = [cell for row in rows for cell in row if cell and folded(cell) not in LIST_HEADERS]
        sets = {source.name.partition(".")[0]: tuple(dict.fromkeys(genes))}
    sets = {name: genes for name, genes in sets.items() if genes}
    if not sets:
        raise InputError(f"{source.name} holds neither an expression matrix nor any genes.")
    table = pd.DataFrame(
        {name: pd.Series(dtype="int64" if name == "row" else "str") for name in ("sample", "sheet", "row", "column")}
    )
    return Batch("expression", source, table, gene_sets=sets)
