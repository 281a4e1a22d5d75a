"""The study that a command's input options describe."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from melgui.cli.decisions import STEPS
from melgui.cli.options import INPUTS, REPLIES
from melgui.errors import InputError
from melgui.importers import ROLES, read
from melgui.importers.differences import differences
from melgui.importers.files import load_source
from melgui.importers.grids import MAPS, read_grid
from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.importers.text import folded
from melgui.models.base import Model
from melgui.models.rules import RulesModel
from melgui.progress import Progress
from melgui.records.bridging import BridgeRule
from melgui.records.markers import OWN_SCALE
from melgui.records.problems import Kind, some_of
from melgui.records.snapshot import Records
from melgui.results.result import Table
from melgui.study.changes import AddBatch, Change, already_imported
from melgui.study.decisions import DeclareScale, SetBridge
from melgui.study.history import apply_changes
from melgui.study.study import Study


def input_files(options: Namespace) -> list[tuple[Kind, Path]]:
    files = [(kind, path) for kind in ROLES for path in getattr(options, kind) if path.suffix != ".qpmap"]
    return files + ([("tma", options.bridge_to)] if options.bridge_to else [])


def import_files(study: Study, options: Namespace, progress: Progress) -> Study:
    files = input_files(options)
    if not files and not options.study:
        raise InputError(f"Give at least one input: {', '.join(f'--{kind} FILE' for kind in (*INPUTS, 'study'))}.")
    answers = _answers(options)
    readings, before = [], study.records
    for (kind, path), part in progress.parts(files):
        source = load_source(path)
        reading = read(kind, source, answers, part)
        named = [sheet.name for sheet in reading.sheets if folded(sheet.name) in map(folded, options.sheet)]
        for each in [read(kind, source, answers.but(sheet=name), part, reading.sheets) for name in named] or [reading]:
            # Only their names are needed from here on.
            each.sheets = [replace(sheet, cells=sheet.cells[:0].copy()) for sheet in each.sheets]
            readings.append(each)
    _check_used(options, readings)
    for reading in readings:
        batch = reading.require()
        earlier = differences(before, batch) if not already_imported(before, batch) else None
        if earlier and earlier.likely and not options.replace:
            raise InputError(
                f"{batch.name} is a changed version of {earlier.earlier.name} in the study ({earlier.summary}). "
                f"{_first_changes(earlier.table)}"
                "To replace that, give --replace."
            )
        study = apply_changes(study, [AddBatch(batch, earlier.earlier.key if earlier and earlier.likely else None)])
    if options.bridge_to:
        reference = already_imported(study.records, readings[-1].require())
        assert reference is not None
        rule = BridgeRule(reference.key, options.bridge_pairs, options.bridge_r2)
        others = [batch for batch in study.records.of_kind("tma") if batch is not reference]
        if not others:
            raise InputError("--bridge-to needs another batch to bridge (--tma FILE).")
        study = apply_changes(study, [SetBridge(batch.key, rule) for batch in others])
    return study


def _first_changes(changes: Table) -> str:
    lines = [f"{case} {what}: {old or 'nothing'} → {new or 'nothing'}" for case, what, old, new in changes.texts()]
    return f"{some_of(lines, 10)}. " if lines else ""


def decide(study: Study, models: Sequence[Model], options: Namespace) -> Study:
    """`models` are those whose scale --same-scale speaks of."""
    study = apply_changes(study, _declarations(study.records, models) if options.same_scale else ())
    for step in STEPS:
        study = apply_changes(study, step(study.records, options))
    return study


def _declarations(records: Records, models: Sequence[Model]) -> Iterator[Change]:
    scales = [model.marker_scale.name for model in models if isinstance(model, RulesModel) and model.marker_scale]
    unbridged = [batch for batch in records.of_kind("tma") if batch.key not in records.bridges]
    return (DeclareScale(batch.key, scale) for scale in scales or [OWN_SCALE] for batch in unbridged)


def _answers(options: Namespace) -> Answers:
    replies = {topic: (value,) for topic in REPLIES if (value := getattr(options, topic.replace("-", "_")))}
    for reply in options.event:
        column, _, values = reply.rpartition("=")
        replies[f"event:{column}" if column else "event"] = tuple(value.strip() for value in values.split(","))
    if options.tissue_category:
        replies["tissue-category"] = (folded(options.tissue_category),)
    maps = {name: getattr(options, name.replace("-", "_")) for name in MAPS}
    maps["tma-map"] = next((path for path in options.tma if path.suffix == ".qpmap"), maps["tma-map"])
    return Answers(
        mapping={column: field for field, column in options.map},
        replies=replies,
        header_row=options.header_row,
        blank_m0=options.blank_m0,
        platform=options.platform,
        cycle_limit=options.cycle_limit,
        maps={name: read_grid(load_source(path), Progress()) for name, path in maps.items() if path},
    )


def _check_used(options: Namespace, readings: list[Reading]) -> None:
    """An option that fits no file is a typing mistake, and must not pass unseen."""
    if any(reading.table is None for reading in readings):
        return
    sheets = [sheet.name for reading in readings for sheet in reading.sheets if sheet.name]
    if absent := [name for name in options.sheet if folded(name) not in map(folded, sheets)]:
        raise InputError(f"--sheet: no file has a sheet “{absent[0]}”. There are: {', '.join(sheets) or 'none'}.")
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
