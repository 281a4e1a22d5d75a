"""The imports and decisions that a command's options describe."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from melgui.app import decisions
from melgui.app.importing import ImportOptions, read_batches, source_of
from melgui.app.session import Session
from melgui.cli.options import INPUTS
from melgui.errors import InputError
from melgui.export.patient_report import check_logo
from melgui.importers import ROLES
from melgui.importers.files import load_source
from melgui.models.base import Model
from melgui.records.bridging import BridgeRule
from melgui.records.problems import Kind
from melgui.results.reports import LabProfile
from melgui.study.changes import SetProfile, already_imported
from melgui.study.decisions import ConfirmSkinSite, SetBridge

CORRECTION_REASON = "given on the command line"


def input_files(options: Namespace) -> list[tuple[Kind, Path]]:
    """Return each file to import, with its kind. The one that others are bridged to comes last."""
    files = [(kind, path) for kind in ROLES for path in getattr(options, kind) if path.suffix != ".qpmap"]
    return files + ([("tma", options.bridge_to)] if options.bridge_to else [])


def _import_options(options: Namespace) -> ImportOptions:
    given = {field.name: getattr(options, field.name) for field in fields(ImportOptions)}
    given["event"] = {column: values for column, _, values in (reply.rpartition("=") for reply in options.event)}
    given["tma_map"] = next((path for path in options.tma if path.suffix == ".qpmap"), options.tma_map)
    return ImportOptions(**given)


def import_files(session: Session, options: Namespace) -> None:
    """Import the files, and bridge the TMA files if that was asked."""
    files = input_files(options)
    if not files and not options.study:
        raise InputError(f"Give at least one input: {', '.join(f'--{kind} FILE' for kind in (*INPUTS, 'study'))}.")
    batches = read_batches(
        [(kind, source_of(path)) for kind, path in files], _import_options(options), session.progress
    )
    session.import_batches(batches, options.replace)
    if options.bridge_to:
        records = session.snapshot().records
        reference = already_imported(records, batches[-1])
        assert reference is not None
        others = [batch for batch in records.of_kind("tma") if batch is not reference]
        if not others:
            raise InputError("--bridge-to needs another batch to bridge (--tma FILE).")
        rule = BridgeRule(reference.key, options.bridge_pairs, options.bridge_r2)
        session.apply(SetBridge(batch.key, rule) for batch in others)


def decide(session: Session, models: Sequence[Model], options: Namespace) -> None:
    """Record the decisions, each kind as one step to undo. `models` are those whose scale --same-scale speaks of."""
    if options.same_scale:
        session.apply(decisions.declarations(session.snapshot().records, models))
    records = session.snapshot().records
    session.apply(decisions.match(records, name, case_id) for name, case_id in options.same_case)
    records = session.snapshot().records
    corrections = []
    for target, value in options.correct:
        case_id, _, field = target.rpartition(":")
        corrections.append(decisions.correction(records, case_id, field, value, CORRECTION_REASON))
    session.apply(corrections)
    session.apply(map(ConfirmSkinSite, options.skin_site))
    records = session.snapshot().records
    session.apply(change for pair in options.exclude_well for change in decisions.exclusions(records, *pair))
    records = session.snapshot().records
    reviews = [decisions.run_choice(records, sample, run) for sample, run in options.use_run]
    for target, reason in options.accept:
        sample, _, name = target.rpartition(":")
        reviews += decisions.acceptances(records, sample, name, reason)
    session.apply(reviews)


def profile_change(profile: LabProfile, model: Model | None, options: Namespace) -> SetProfile:
    """Return the change to the lab's profile that the options make."""
    given = {"name": options.lab_name, "address": options.lab_address, "paper": options.paper}
    profile = replace(profile, **{name: value for name, value in given.items() if value is not None})
    if options.logo:
        profile = replace(profile, logo=check_logo(load_source(options.logo).data))
    if options.statement is not None:
        if model is None:
            raise InputError("--statement is about one model, so use it with score.")
        profile = replace(profile, statements={**profile.statements, model.sha256: options.statement})
    return SetProfile(profile)
