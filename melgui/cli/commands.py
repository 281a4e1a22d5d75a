"""What each command does."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from melgui.analyses import analyses
from melgui.cli.course import opened, with_data
from melgui.cli.outputs import print_result, say, terminal_progress, write_files
from melgui.demo import demo_files, later_files, read_me, registry_file
from melgui.errors import InputError
from melgui.export.cohort_report import cohort_report
from melgui.export.files import write_whole
from melgui.export.patient_report import issued_name
from melgui.export.templates import write_templates
from melgui.listings.model_card import model_card
from melgui.listings.overview import survey
from melgui.listings.records import list_records
from melgui.listings.scores import scores_result
from melgui.listings.tracing import trace
from melgui.models.base import Model
from melgui.models.library import find_model
from melgui.models.scoring import score
from melgui.models.sharing import shareable_file
from melgui.results.provenance import traced
from melgui.results.reports import LabProfile
from melgui.results.result import Result
from melgui.study.audit import audit_table
from melgui.study.history import Redo, Undo, apply_changes
from melgui.study.library import LockModel
from melgui.study.reports import reports_table
from melgui.study.study import Study


def read(options: Namespace) -> None:
    def compute(study: Study) -> Result:
        # Staging finds the recorded categories that disagree with the measurements.
        return list_records(study.records, survey(study.records, study.models[:1], terminal_progress()).problems)

    with_data(options, lambda _: (None, compute))


def score_cases(options: Namespace) -> None:
    def compute(model: Model, study: Study) -> Result:
        records = study.records
        scores = score(model, study.records, terminal_progress())
        if not options.trace:
            return scores_result(records, scores)
        specimens = records.specimens.index[
            (records.specimens.index == options.trace) | (records.specimens["case_id"] == options.trace)
        ]
        if not len(specimens):
            raise InputError(f"--trace: there is no case “{options.trace}”.")
        call = scores.of(specimens[0])
        return traced(
            Result(
                model.title, f"{specimens[0]}: {call.label}. {call.reason}", tables=[trace(records, specimens[0], call)]
            ),
            records,
            {"Model": model.identity},
        )

    def plan(study: Study) -> tuple[Model, Callable[[Study], Result]]:
        model = find_model(options.model, study.own_models)
        return model, lambda study: compute(model, study)

    with_data(options, plan)


def run(options: Namespace) -> None:
    if options.analysis is None:
        for each in analyses().values():
            say(f"{each.name}: {each.summary}")
            say(
                "".join(
                    f"    {name:<16} {shown.label}. {shown.help}\n" for name, shown in each.settings.shown().items()
                )
            )
        return
    if options.analysis not in analyses():
        raise InputError(f"There is no analysis “{options.analysis}”. Choose one of: {', '.join(analyses())}.")
    analysis = analyses()[options.analysis]

    def plan(study: Study) -> tuple[Model | None, Callable[[Study], Result]]:
        settings = analysis.settings_from(dict(options.set), study.own_models)
        return getattr(settings, "model", None), lambda study: analysis.run(
            study.records, settings, terminal_progress(), study.own_models
        )

    with_data(options, plan)


def show_model(options: Namespace) -> None:
    if options.lock is not None and not options.study:
        raise InputError("--lock is for a model in a study (--study FILE).")
    with opened(options.study, options.lock is not None) as (store, study):
        if store is not None and options.lock is not None:
            store.save(study := apply_changes(study, [LockModel(options.model, options.lock)]))
    model = find_model(options.model, study.own_models)
    if options.save_model:
        write_whole(options.save_model, shareable_file(model, study.records))
    result = model_card(model, study.profile.statements.get(model.sha256, ""))
    # A lab's statement is free text, so a coded card goes without it.
    write_files(result, replace(study, own_models=(model,)), options, for_coding=model_card(model))
    print_result(result, options)


def audit(options: Namespace) -> None:
    with opened(options.study, False) as (store, study):
        overview = survey(study.records, study.models, terminal_progress()) if study.issued or study.drafts else None
        tables = [reports_table(study, overview, terminal_progress()), audit_table(study)]
        for report in study.issued if options.reports else ():
            assert store is not None and report.pdf is not None
            write_whole(options.reports / f"{issued_name(report)}.pdf", store.fetch(report.pdf))
    stale = [
        f"{past.result.title} ({past.made[:16]}) is out of date: its data have changed."
        for past in study.results
        if study.is_stale(past)
    ]
    result = traced(Result("Reports and audit trail", tables=tables, notes=stale), study.records, {})
    on_paper = replace(result, tables=[replace(table, listing=False) for table in tables])
    write_files(on_paper, study, options, for_coding=result)
    print_result(result, options)


def step(options: Namespace) -> None:
    with opened(options.study, True) as (store, study):
        assert store is not None
        store.save(study := apply_changes(study, [Undo() if options.command == "undo" else Redo()]))
    say(study.audit[-1].what)


def demo(options: Namespace) -> None:
    files = [*demo_files(), *later_files(), registry_file()]
    for file in files:
        write_whole(options.folder / file.source.name, file.source.data)
    write_whole(options.folder / "README.txt", read_me(files).encode())
    say(read_me(files))


def templates(options: Namespace) -> None:
    say("\n".join(map(str, write_templates(options.folder))))


def check_installation(options: Namespace) -> None:
    from melgui.analyses.self_check import self_check  # brings in the compiler

    result = self_check(terminal_progress())
    if options.pdf:
        write_whole(options.pdf, cohort_report(result, [], LabProfile()))
    print_result(result, options)
    if result.value("failed").value:
        raise InputError(result.verdict)


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "demo": demo,
    "templates": templates,
    "read": read,
    "score": score_cases,
    "run": run,
    "model": show_model,
    "audit": audit,
    "self-check": check_installation,
    "undo": step,
    "redo": step,
}
