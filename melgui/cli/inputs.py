"""The study that a command's input options describe."""

from argparse import Namespace
from collections.abc import Sequence

from melgui.cli.options import INPUTS, REPLIES
from melgui.errors import InputError
from melgui.importers import ROLES, read
from melgui.importers.files import load_source
from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.importers.text import folded
from melgui.models.base import Model
from melgui.models.rules import RulesModel
from melgui.progress import Progress
from melgui.study.changes import AddBatch, DeclareScale
from melgui.study.study import Study


def load_study(options: Namespace, models: Sequence[Model], progress: Progress) -> Study:
    """`models` are those whose scale --same-scale speaks of."""
    files = [(kind, path) for kind in ROLES for path in getattr(options, kind)]
    if not files:
        raise InputError(f"Give at least one input: {', '.join(f'--{kind} FILE' for kind in INPUTS)}.")
    answers = _answers(options)
    readings = []
    for (kind, path), part in progress.parts(files):
        source = load_source(path)
        reading = read(kind, source, answers, part)
        if options.sheet and any(folded(sheet.name) == folded(options.sheet) for sheet in reading.sheets):
            reading = read(kind, source, answers.but(sheet=options.sheet), part, reading.sheets)
        readings.append(reading)
    _check_used(options, readings)
    study = Study()
    for reading in readings:
        study = AddBatch(reading.require()).apply(study)
    if options.same_scale:
        for model in models:
            if isinstance(model, RulesModel) and model.marker_scale:
                for batch in study.records.of_kind("tma"):
                    study = DeclareScale(batch.key, model.marker_scale.name).apply(study)
    return study


def _answers(options: Namespace) -> Answers:
    replies = {topic: (value,) for topic in REPLIES if (value := getattr(options, topic.replace("-", "_")))}
    if options.event:
        replies["event"] = tuple(value.strip() for value in options.event.split(","))
    mapping = {column: field for field, column in options.map}
    return Answers(
        mapping=mapping,
        replies=replies,
        header_row=options.header_row,
        blank_m0=options.blank_m0,
        platform=options.platform,
        cycle_limit=options.cycle_limit,
    )


def _check_used(options: Namespace, readings: list[Reading]) -> None:
    """An option that fits no file is a typing mistake, and must not pass unseen."""
    if any(reading.table is None for reading in readings):
        return
    sheets = [sheet.name for reading in readings for sheet in reading.sheets if sheet.name]
    if options.sheet and folded(options.sheet) not in map(folded, sheets):
        raise InputError(f"--sheet: no file has a sheet “{options.sheet}”. There are: {', '.join(sheets) or 'none'}.")
    for field, column in options.map:
        having = [
            reading
            for reading in readings
            if reading.table and any(folded(each.header) == folded(column) for each in reading.table.columns)
        ]
        if not having and column != "(row numbers)":
            raise InputError(f"--map {field}={column}: no file has a column “{column}”.")
        if having and not any(
            reading.kind == "tma" or field in (*ROLES[reading.kind], "case_id") for reading in having
        ):
            fields = ", ".join(name for name in ROLES[having[0].kind] if name[0] != "(")
            raise InputError(f"--map {field}={column}: there is no field “{field}”. Choose one of: {fields}.")
