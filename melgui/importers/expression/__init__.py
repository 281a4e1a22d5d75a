"""Expression matrices, either way round."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from melgui.errors import InputError
from melgui.importers.expression.body import read_body
from melgui.importers.expression.gene_sets import read_gene_sets
from melgui.importers.expression.genes import matrix_of
from melgui.importers.expression.head import (
    GENE_LIKE,
    NOT_A_GENE,
    ROLES,
    SAMPLE_LIKE,
    SYNONYMS,
    head_of,
    header_row_of,
    is_matrix,
    is_one_sample,
    roles_of,
)
from melgui.importers.finding import no_rows
from melgui.importers.names import is_mirna
from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.text import identifier
from melgui.records.batch import Batch
from melgui.records.problems import some_of

__all__ = ["ROLES", "is_matrix", "read_expression"]

MOST_GENES = 65_000
MOST_SAMPLES = 2_000


def read_expression(reading: Reading) -> Batch:
    answers = reading.answers
    sheet = next((each for each in reading.sheets if each.name == answers.sheet), None) or max(
        reading.sheets, key=lambda each: each.cells.size
    )
    if (sets := read_gene_sets(reading, sheet)) is not None:
        return sets
    index = min(answers.header_row, len(sheet.cells)) - 1 if answers.header_row else header_row_of(sheet)
    reading.table = table = head_of(reading, sheet, index)
    roles = reading.roles = roles_of(reading, table)
    named = [column for column in table.columns if roles[column.header] in ("gene", "sample", "symbol")]
    valued = [column for column in table.columns if roles[column.header] == "values"]
    if not named or not valued or all(NOT_A_GENE.fullmatch(text) for text in named[0].texts):
        raise no_rows(table)
    named.sort(key=lambda column: roles[column.header] == "symbol")
    labels, values, rows = read_body(reading, sheet, table, named, valued)
    titles = [
        reading.source.name.partition(".")[0] if is_one_sample(table, valued) else column.title for column in valued
    ]
    if _genes_are_rows(reading, roles[named[0].header], labels[0], titles):
        samples = pd.DataFrame(
            {"sample": map(_sample_name, titles), "row": table.header_row, "column": [each.letter for each in valued]}
        )
        genes = pd.DataFrame({"id": labels[0], "symbol": labels[1] if len(labels) > 1 else "", "place": rows})
        values = values.T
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
        values = values[samples["sample"].notna()]
        samples = samples.dropna(subset="sample").reset_index(drop=True)
    matrix = matrix_of(reading, table, genes, values)
    return Batch(
        "expression",
        reading.source,
        samples,
        matrix=matrix,
        simulated=replace(table, identifiers=samples["sample"].to_numpy()).simulated,
    )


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
