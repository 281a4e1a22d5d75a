"""Expression matrices, either way round."""

import io
import re
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from melgui.assets import load_toml
from melgui.errors import InputError
from melgui.importers.files import as_text, check_size, unpacked
from melgui.importers.finding import NUMBER, cut_table, no_rows
from melgui.importers.gene_sets import read_gene_sets
from melgui.importers.names import is_mirna
from melgui.importers.numbers import is_numeric, parse_numbers
from melgui.importers.questions import IGNORE, Question
from melgui.importers.reading import Reading
from melgui.importers.roles import Synonyms
from melgui.importers.sheets import CELLS_A_CHUNK, Sheet
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, identifier, is_missing
from melgui.records.batch import Batch, Matrix
from melgui.records.expression import UNITS
from melgui.records.problems import Place, column_letters, some_of

ROLES = {"gene": "Gene", "sample": "Sample", "symbol": "Gene symbol", "values": "Values", IGNORE: "Leave out"}
WORDS = load_toml("expression_columns")
SYNONYMS = Synonyms(WORDS["roles"])
NOT_A_GENE, GENE_LIKE, SAMPLE_LIKE, DATE_LIKE = (
    re.compile(WORDS["words"][name]) for name in ("not_a_gene", "gene", "sample", "date")
)
MOST_GENES, MOST_SAMPLES = 65_000, 2_000


def is_matrix(sheet: Sheet) -> bool:
    """Whether it could be only an expression matrix."""
    first = sheet.cells[0, 0].strip()
    row = sheet.row(_header_index(sheet))
    by_gene = SYNONYMS.role(row[0]) == "gene" or any(GENE_LIKE.fullmatch(text) for text in sheet.cells[-5:, 0])
    return by_gene or first.startswith(("#1.", "!Series", "N_unmapped")) or len(row) > 400


def _header_index(sheet: Sheet) -> int:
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


def read_expression(reading: Reading) -> Batch:
    answers = reading.answers
    sheet = next((each for each in reading.sheets if each.name == answers.sheet), None) or max(
        reading.sheets, key=lambda each: each.cells.size
    )
    if (sets := read_gene_sets(reading, sheet)) is not None:
        return sets
    index = min(answers.header_row, len(sheet.cells)) - 1 if answers.header_row else _header_index(sheet)
    reading.table = table = _head(reading, sheet, index)
    roles = reading.roles = _roles(reading, table)
    named = [column for column in table.columns if roles[column.header] in ("gene", "sample", "symbol")]
    valued = [column for column in table.columns if roles[column.header] == "values"]
    if not named or not valued or all(NOT_A_GENE.fullmatch(text) for text in named[0].texts):
        raise no_rows(table)
    named.sort(key=lambda column: roles[column.header] == "symbol")
    labels, values, rows = _body(reading, sheet, table, named, valued)
    titles = [
        reading.source.name.partition(".")[0] if _is_one_sample(table, valued) else column.title for column in valued
    ]
    if _genes_are_rows(reading, roles[named[0].header], labels[0], titles):
        samples = pd.DataFrame(
            {"sample": map(_sample_name, titles), "row": table.header_row, "column": [each.letter for each in valued]}
        )
        genes, values = (
            pd.DataFrame({"id": labels[0], "symbol": labels[1] if len(labels) > 1 else "", "place": rows}),
            values.T,
        )
    else:
        samples = pd.DataFrame({"sample": map(_sample_name, labels[0]), "row": rows, "column": named[0].letter})
        genes = pd.DataFrame({"id": titles, "symbol": "", "place": [each.letter for each in valued]})
    if len(genes) > MOST_GENES or len(samples) > MOST_SAMPLES:
        raise InputError(
            f"{table.file} has {len(genes):,} genes by {len(samples):,} samples; "
            f"the limit is {MOST_GENES:,} by {MOST_SAMPLES:,}."
        )
    samples = samples.astype({"sample": "str", "column": "str"}).assign(sheet=sheet.name)
    if repeated := samples["sample"][samples["sample"].duplicated()].dropna().tolist():
        raise InputError(f"{table.place()}: two samples have the same name ({some_of(repeated)}). Give each its own.")
    if samples["sample"].isna().any():
        reading.note("A sample has no name, so it is left out.", table.place(), "problem")
        values, samples = values[samples["sample"].notna()], samples.dropna(subset="sample").reset_index(drop=True)
    matrix = _matrix(reading, table, genes, values)
    return Batch(
        "expression",
        reading.source,
        samples,
        matrix=matrix,
        simulated=replace(table, identifiers=samples["sample"].to_numpy()).simulated,
    )


def _head(reading: Reading, sheet: Sheet, index: int) -> Table:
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


def _roles(reading: Reading, table: Table) -> dict[str, str]:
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


def _is_one_sample(table: Table, valued: list[Column]) -> bool:
    return len(valued) == 1 and folded(valued[0].title) in WORDS["one_sample"]


def _body(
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
        total, chunks = len(sheet.cells), [pd.DataFrame(sheet.cells[start:], dtype=object)]
    labels, values, done = [], np.empty((total - start, len(numbers))), 0
    try:
        for chunk in chunks:
            rows = np.arange(len(chunk)) + start + done + 1
            labels.append(chunk[names].fillna("").to_numpy(dtype=object))
            block = chunk[numbers]
            for column, (position, dtype) in zip(valued, block.dtypes.items(), strict=True):
                if dtype.kind not in "fiu":
                    block[position] = _typed_numbers(reading, replace(head, rows=rows), column, block[position])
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


def _sample_name(title: str) -> str | None:
    """An aligner names a sample by its file's path."""
    return identifier(
        re.sub(r"(\.?Aligned.*)?\.[bs]am$", "", PureWindowsPath(title).name)
        if title.endswith((".bam", ".sam"))
        else title
    )


def _genes_are_rows(reading: Reading, role: str, labels: np.ndarray, titles: list[str]) -> bool:
    def lean(names: list[str]) -> float:
        return float(
            np.mean(
                [
                    bool(GENE_LIKE.fullmatch(name) or is_mirna(name)) - bool(SAMPLE_LIKE.fullmatch(name))
                    for name in names[:200]
                ]
            )
        )

    assert reading.table is not None
    question = Question(
        "genes-in", "Are the genes in the rows or in the columns?", {"rows": "In the rows", "columns": "In the columns"}
    )
    stated = any(SYNONYMS.role(column.title) in ("gene", "symbol") for column in reading.table.columns[:2])
    by_names = lean(labels.tolist()) - lean(titles)
    if role == "sample" or stated or abs(by_names) > 0.3:
        return (
            reading.assume(question, "rows" if role != "sample" and (stated or by_names > 0) else "columns") == "rows"
        )
    if max(len(labels), len(titles)) > max(3 * min(len(labels), len(titles)), 100):
        return reading.assume(question, "rows" if len(labels) > len(titles) else "columns") == "rows"
    return reading.ask(question) != "columns"


def _matrix(reading: Reading, table: Table, genes: pd.DataFrame, values: np.ndarray) -> Matrix:
    ids = genes["id"].astype("str").str.strip().str.replace(r"^(ENS[A-Z]*\d+)\.\d+", r"\1", regex=True)
    symbols = genes["symbol"].astype("str").str.strip()
    symbols = symbols.mask(symbols == "", ids.str.extract(r"^([^|?]+)\|\d+$")[0]).where(
        lambda each: ~each.str.contains(" ") & ~each.str.lower().isin(["na", "-"])
    )
    names = symbols.where(~symbols.duplicated(keep=False) & ~symbols.isin(ids)).fillna(ids)
    if dates := [name for name in names if name[:1].isdigit() or "-" in name if DATE_LIKE.fullmatch(name)]:
        reading.note(
            f"Excel has turned gene names into dates: {some_of(dates, 30)}. Correct them in the file.",
            table.place(),
            "problem",
        )
    if names.duplicated().any():
        order = np.argsort(-np.nan_to_num(values).sum(axis=0), kind="stable")
        kept = np.sort(order[~names.iloc[order].duplicated().to_numpy()])
        reading.note(
            "These genes occur more than once, and their highest row is used: "
            f"{some_of(names[names.duplicated()].unique().tolist(), 20)}.",
            table.place(),
            "check",
        )
        ids, names, values = ids.iloc[kept], names.iloc[kept], values[:, kept]
    sample = values[:, :: values.shape[1] // 2000 + 1]
    sample = sample[~np.isnan(sample)]
    negative = bool((values < 0).any())
    likeliest = (
        "log" if negative else "counts" if np.all(sample % 1 == 0) else "log" if np.nanmax(values) < 35 else "linear"
    )
    unit = reading.assume(Question("expression-unit", "What are the values?", UNITS), likeliest)
    if negative and unit != "log":
        raise InputError(f"{table.file} has negative values, so they must be log values (--expression-unit log).")
    return Matrix(
        pd.DataFrame(
            {"name": names.array, "id": ids.array, "place": genes["place"].loc[ids.index].astype("str").array}
        ),
        np.ascontiguousarray(values),
        unit,
    )
