"""What each command does."""

import sys
from argparse import Namespace
from collections.abc import Callable

from melgui.analyses import ANALYSES
from melgui.analyses.listing import list_records
from melgui.analyses.overview import survey
from melgui.analyses.scores import scores_result
from melgui.cli.inputs import input_files, load_study
from melgui.demo import demo_files, later_files, read_me, registry_file
from melgui.errors import InputError
from melgui.export.cohort_report import cohort_report
from melgui.export.excel import write_excel
from melgui.export.files import write_whole
from melgui.export.patient_report import write_reports
from melgui.export.plain import as_json, as_text
from melgui.export.templates import write_templates
from melgui.models.base import Model
from melgui.models.library import find_model, published_models
from melgui.models.scoring import score
from melgui.plots import needing_qt
from melgui.progress import Progress
from melgui.results.calls import CaseCard
from melgui.results.result import Result
from melgui.study.study import Study


def _progress() -> Progress:
    def show(fraction: float, text: str) -> None:
        print(f"\r\x1b[K{fraction:4.0%} {text}\r", end="", file=sys.stderr, flush=True)

    return Progress(show) if sys.stderr.isatty() else Progress()


def demo(options: Namespace) -> None:
    files = [*demo_files(), *later_files(), registry_file()]
    for file in files:
        write_whole(options.folder / file.source.name, file.source.data)
    write_whole(options.folder / "README.txt", read_me(files).encode())
    print(read_me(files), end="")


def templates(options: Namespace) -> None:
    print(*write_templates(options.folder), sep="\n")


def read(options: Namespace) -> None:
    study = load_study(options, list(published_models().values()), _progress())
    stage = [published_models()["ajcc8"]]  # it finds the recorded categories that disagree with the measurements
    _give(list_records(study.records, survey(study.records, stage, _progress()).problems), study, None, options)


def score_cases(options: Namespace) -> None:
    model = find_model(options.model)
    study = load_study(options, [model], _progress())
    _give(scores_result(study.records, score(model, study.records, _progress())), study, model, options)


def run(options: Namespace) -> None:
    if options.analysis is None:
        for each in ANALYSES.values():
            print(f"{each.name}: {each.summary}")
            print(
                "".join(
                    f"    {name:<16} {shown.label}. {shown.help}\n" for name, shown in each.settings.shown().items()
                )
            )
        return
    if options.analysis not in ANALYSES:
        raise InputError(f"There is no analysis “{options.analysis}”. Choose one of: {', '.join(ANALYSES)}.")
    analysis = ANALYSES[options.analysis]
    settings = analysis.settings_from(dict(options.set))
    model = getattr(settings, "model", None)
    study = load_study(options, [model] if model else list(published_models().values()), _progress())
    _give(analysis.run(study.records, settings, _progress()), study, model, options)


def _give(result: Result, study: Study, model: Model | None, options: Namespace) -> None:
    inputs = {path.resolve() for _, path in input_files(options)}
    for path in filter(None, (options.xlsx, options.pdf)):
        if path.resolve() in inputs:
            raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    if options.xlsx:
        write_excel(result, options.xlsx, _progress())
    if options.pdf:
        write_whole(options.pdf, cohort_report(result, _drawn(result)))
    failures = _write_reports(study, model, options) if options.reports else []
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr)
    text = as_json(result) if options.json else as_text(result)
    # A console that lacks β or ≥ should still get the rest.
    print(text.encode(sys.stdout.encoding or "utf-8", "replace").decode(sys.stdout.encoding or "utf-8"))
    if failures:
        raise InputError(" ".join(failures))


def _drawn(result: Result) -> list[str]:
    if not result.figures:
        return []
    with needing_qt():
        from melgui.plots.view import figure_svg
    return [figure_svg(figure) for figure in result.figures]


def _write_reports(study: Study, model: Model | None, options: Namespace) -> list[str]:
    models = {each.name: each for each in (*study.models, *filter(None, [model]))}
    overview = survey(study.records, list(models.values()), _progress())
    specimens = study.records.specimens.index
    if model is not None:
        specimens = specimens if model.scores_specimens else specimens[~study.records.specimens["case_id"].duplicated()]

    def card(specimen: str) -> CaseCard:
        return overview.card(specimen, [model.name] if model else overview.report_models(specimen, {}))

    return write_reports(specimens.tolist(), card, options.reports, _progress()).failures


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "demo": demo,
    "templates": templates,
    "read": read,
    "score": score_cases,
    "run": run,
}
