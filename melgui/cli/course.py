"""The course of a command that reads data: open, import, decide, compute, write and save."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from melgui.analyses import analyses
from melgui.analyses.common.variables import knowing
from melgui.cli.inputs import decide, import_files, input_files
from melgui.cli.outputs import print_result, terminal_progress, write_files
from melgui.cli.reports import make_reports, profile_change, write_issued
from melgui.errors import InputError
from melgui.export.files import write_whole
from melgui.models.base import Model
from melgui.models.library import parse_model
from melgui.models.sharing import shareable_file
from melgui.results.result import Result
from melgui.study.changes import AddResult
from melgui.study.history import apply_changes, now
from melgui.study.library import AddModel
from melgui.study.store import Store
from melgui.study.study import PastResult, Study


@contextmanager
def opened(path: Path | None, to_change: bool) -> Iterator[tuple[Store | None, Study]]:
    if path is None:
        yield None, Study()
        return
    store, study = Store.open(path, terminal_progress(), to_change)
    try:
        if to_change and store.read_only:
            raise InputError(f"{path.name} cannot be changed. {store.read_only}")
        yield store, study
    finally:
        store.close()


def _saves_in_place(options: Namespace) -> bool:
    return bool(options.study and options.save_study and options.study.resolve() == options.save_study.resolve())


def _check_outputs(options: Namespace) -> None:
    inputs = {
        path.resolve()
        for path in (*(path for _, path in input_files(options)), options.study, options.save_study)
        if path
    }
    named = [getattr(options, "model", ""), *(value for _, value in getattr(options, "set", ()))]
    read_too = {Path(name).resolve() for name in named if name}
    for path in filter(None, (options.xlsx, options.pdf, options.save_model)):
        if path.resolve() in (inputs if path is options.save_model else inputs | read_too):
            raise InputError(f"{path} is one of the inputs, or the study. Choose another name for the output.")
    if options.save_study and options.save_study.exists() and not _saves_in_place(options):
        raise InputError(
            f"{options.save_study} already exists, and a study is never written over. "
            "To add to it, also give it as --study."
        )
    if options.issue is not None and not (options.save_study and options.reports):
        raise InputError("An issued report must be kept: --issue needs --save-study FILE and --reports FOLDER.")


# Given the study, a command names any model that it needs, and what makes its result once the data are in.
Plan = Callable[[Study], tuple[Model | None, Callable[[Study], Result]]]


def _spoken_of(study: Study, options: Namespace) -> list[Model]:
    """The models whose scale --same-scale can mean, where the command is not about one."""
    if options.command != "run":
        return study.models
    with knowing(study.own_models):
        return analyses()[options.analysis].settings_from(dict(options.set), study.own_models).named_models()


def with_data(options: Namespace, plan: Plan) -> None:
    _check_outputs(options)
    with opened(options.study, _saves_in_place(options)) as (store, study):
        model, compute = plan(study)
        study = import_files(study, options, terminal_progress())
        study = apply_changes(study, [*map(AddModel, filter(None, [model])), profile_change(study, model, options)])
        study = decide(study, [model] if model else _spoken_of(study, options), options)
        result = compute(study)
        made = parse_model(result.model_file, "The model") if result.model_file else None
        if options.save_model:
            if not (saved := made or model):
                raise InputError("--save-model: this command makes no model.")
            write_whole(options.save_model, shareable_file(saved, study.records, lock=True))
        if options.command == "run":
            past = PastResult(
                options.analysis,
                result,
                now(),
                study.records.fingerprint,
                dict(analyses()[options.analysis].settings_from(dict(options.set), study.own_models)),
            )
            study = apply_changes(study, [AddResult(past), *map(AddModel, filter(None, [made]))])
        write_files(result, study, options)
        changes, failures = (
            make_reports(study, made or model, options, terminal_progress()) if options.reports else ([], [])
        )
        study = apply_changes(study, changes)
        if store is not None and _saves_in_place(options):
            store.save(study)
        elif options.save_study:
            Store.create(options.save_study, study, store).close()
        write_issued(changes, options)
    print_result(result, options)
    if failures:
        raise InputError(" ".join(failures[:20]) + (f" And {len(failures) - 20:,} more." if len(failures) > 20 else ""))
