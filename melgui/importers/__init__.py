"""Files to records. An import ends in the right values, a question, or a message that names the place."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from melgui.errors import InputError
from melgui.importers import clinical, qpcr, tma
from melgui.importers.names import known_marker
from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.importers.sheets import Sheet, read_sheets
from melgui.progress import Progress
from melgui.records.batch import Batch, Source
from melgui.records.problems import Kind
from melgui.records.qpcr import SAMPLE
from melgui.results.formatting import counted

READERS: dict[Kind, Callable[[Reading], Batch]] = {
    "clinical": clinical.read_clinical,
    "tma": tma.read_tma,
    "qpcr": qpcr.read_qpcr,
}
ROLES: dict[Kind, Mapping[str, str]] = {"clinical": clinical.ROLES, "tma": tma.ROLES, "qpcr": qpcr.ROLES}


def read(
    kind: Kind, source: Source, answers: Answers, progress: Progress, sheets: list[Sheet] | None = None
) -> Reading:
    """`sheets` are those of an earlier reading of the same file."""
    reading = Reading(kind, source, answers, progress.part(0.5, 1))
    try:
        reading.sheets = sheets or read_sheets(source, progress.part(0, 0.5))
        batch = READERS[kind](reading)
        if not reading.open_questions:
            reading.batch = replace(
                batch, problems=tuple(dict.fromkeys(reading.problems)), answers=answers.model_dump_json()
            )
    except InputError as error:
        reading.error = str(error)
    return reading


def read_any(source: Source, progress: Progress) -> Reading:
    """As the kind of file that its headers suggest."""
    sheets = read_sheets(source, progress.part(0, 0.5))
    return read(guess_kind(sheets), source, Answers(), progress, sheets)


def guess_kind(sheets: list[Sheet]) -> Kind:
    rows = [sheet.row(index)[:400] for sheet in sheets for index in range(min(len(sheet.cells), 120))]
    if any(qpcr.is_header(row) for row in rows):
        return "qpcr"
    return (
        "tma"
        if any(tma.is_header(row) for row in rows) or any(known_marker(sheet.name) for sheet in sheets)
        else "clinical"
    )


def summary_of(reading: Reading) -> str:
    if reading.batch is None:
        return f"{counted(len(reading.open_questions), 'question')} to answer" if reading.open_questions else ""
    table = reading.batch.table
    if reading.kind == "clinical":
        parts = [counted(table["case_id"].nunique(), "case")]
    elif reading.kind == "tma":
        parts = [
            counted(table["sample"].nunique(), "case"),
            counted(table["marker"].nunique(), "marker"),
            counted(len(table), "score"),
        ]
    else:
        parts = [
            counted(table["sample"][table["role"] == SAMPLE].nunique(), "sample"),
            counted(table["target"].nunique(), "target"),
            counted(len(table), "well"),
        ]
    lost = sum(problem.level == "problem" for problem in reading.problems)
    return ", ".join([*parts, *[counted(lost, "problem")] * bool(lost)]) + f" ({reading.layout})" * bool(reading.layout)
