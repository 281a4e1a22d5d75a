"""Files to records. An import ends in the right values, a question, or a message that names the place."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from melgui.errors import InputError
from melgui.importers import clinical, qpcr, tma
from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.importers.sheets import Sheet, read_sheets
from melgui.progress import Progress
from melgui.records.batch import Batch, Source
from melgui.records.problems import Kind

READERS: dict[Kind, Callable[[Reading], Batch]] = {
    "clinical": clinical.read_clinical,
    "tma": tma.read_tma,
    "qpcr": qpcr.read_qpcr,
}
ROLES: dict[Kind, Mapping[str, str]] = {"clinical": clinical.ROLES, "tma": tma.ROLES, "qpcr": qpcr.ROLES}


def read(kind: Kind, source: Source, answers: Answers, progress: Progress, sheets: list[Sheet] | None = None) -> Reading:
    """`sheets` are those of an earlier reading of the same file."""
    reading = Reading(kind, source, answers, progress.part(0.5, 1))
    try:
        reading.sheets = sheets or read_sheets(source, progress.part(0, 0.5))
        batch = READERS[kind](reading)
        if not reading.open_questions:
            reading.batch = replace(batch, problems=tuple(dict.fromkeys(reading.problems)))
    except InputError as error:
        reading.error = str(error)
    return reading
