"""A case that was typed in, as the small files that would hold it."""

import csv
import io
from collections.abc import Mapping

from melgui.errors import InputError
from melgui.importers import read
from melgui.importers.questions import Answers
from melgui.importers.text import identifier
from melgui.progress import Progress
from melgui.records.batch import Batch, Source
from melgui.records.fields import FIELDS
from melgui.records.problems import Kind
from melgui.records.snapshot import Records


def typed_batches(typed: Mapping[Kind, Mapping[str, str]], records: Records, progress: Progress) -> list[Batch]:
    """`typed` holds the text of each field, score and target. Unlike a file's, one bad value refuses them all."""
    case_id = identifier(typed["clinical"].get("case_id", ""))
    if case_id is None:
        raise InputError("Give the case an identifier.")
    if case_id in records.clinical.cases.index:
        raise InputError(f"There is already a case “{case_id}”. Give this one another identifier.")
    batches = []
    for kind, values in typed.items():
        if values:
            values = {"case_id": case_id, **values}
            text = io.StringIO()
            csv.writer(text, dialect="excel-tab", quoting=csv.QUOTE_ALL).writerows([values, values.values()])
            mapping = {name: name if kind != "qpcr" or name == "case_id" else "cts" for name in values}
            reading = read(
                kind,
                Source(f"Typed in: {case_id}", text.getvalue().encode()),
                Answers(mapping=mapping, header_row=1),
                progress,
            )
            if reading.open_questions:
                raise InputError("Type dates as YYYY-MM-DD, and numbers with a decimal point.")
            for problem in reading.problems:
                name = problem.place.column.partition("(")[2][:-1]
                fault = problem.message.partition(". It is left")[0].removesuffix(".")
                raise InputError(f"{FIELDS[name].label if name in FIELDS else name}: {fault}.")
            batch = reading.require()
            for well in batch.table.dropna(subset="omitted").itertuples() if kind == "qpcr" else ():
                raise InputError(f"{well.target}: {well.omitted}.")
            batches.append(batch)
    return batches
