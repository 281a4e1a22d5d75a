"""What a file holds, in a few words."""

from melgui.importers.reading import Reading
from melgui.records.batch import Batch
from melgui.records.qpcr import SAMPLE
from melgui.results.formatting import counted


def contents_of(batch: Batch) -> str:
    table = batch.table
    if batch.kind == "clinical":
        return counted(table["case_id"].nunique(), "case")
    if batch.kind == "tma":
        return (
            f"{counted(table['sample'].nunique(), 'case')}, {counted(table['marker'].nunique(), 'marker')}, "
            f"{counted(len(table), 'score')}"
        )
    if batch.kind == "qpcr":
        samples = counted(table["sample"][table["role"] == SAMPLE].nunique(), "sample")
        return f"{samples}, {counted(table['target'].nunique(), 'target')}, {counted(len(table), 'well')}"
    if batch.matrix is None:
        return counted(len(batch.gene_sets), "gene set")
    return f"{counted(len(batch.matrix.genes), 'gene')} by {counted(len(table), 'sample')}"


def summary_of(reading: Reading) -> str:
    if reading.batch is None:
        return f"{counted(len(reading.open_questions), 'question')} to answer" if reading.open_questions else ""
    lost = sum(problem.level == "problem" for problem in reading.problems)
    return (
        contents_of(reading.batch)
        + (f", {counted(lost, 'problem')}" if lost else "")
        + (f" ({reading.layout})" if reading.layout else "")
    )
