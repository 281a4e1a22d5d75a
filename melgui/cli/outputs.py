"""A result, to the terminal and to the files that the options name."""

import sys
from argparse import Namespace

from melgui.errors import InputError
from melgui.export.cohort_report import cohort_report
from melgui.export.excel import write_coded_excel, write_excel
from melgui.export.files import write_whole
from melgui.export.plain import as_json, as_text
from melgui.plots import needing_qt
from melgui.progress import Progress
from melgui.results.result import Result
from melgui.study.study import Study


def terminal_progress() -> Progress:
    def show(fraction: float, text: str) -> None:
        print(f"\r{fraction:4.0%} {text[:70]:70}\r", end="", file=sys.stderr, flush=True)

    return Progress(show) if sys.stderr.isatty() else Progress()


def say(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{'':75}\r", end="", file=sys.stderr)
    # A console that lacks β or ≥ should still get the rest.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


def write_files(result: Result, study: Study, options: Namespace, for_coding: Result | None = None) -> None:
    """Write the files that the options name. A coded workbook is made from `for_coding`, if that is given."""
    if options.coded and not options.xlsx:
        raise InputError("--coded is for a workbook. Give --xlsx FILE too.")
    if options.coded:
        progress = terminal_progress()
        write_coded_excel(for_coding or result, study.records, study.own_models, study.secret, options.xlsx, progress)
    elif options.xlsx:
        write_excel(result, options.xlsx, terminal_progress())
    if options.pdf:
        write_whole(options.pdf, cohort_report(result, _drawn(result), study.profile))


def print_result(result: Result, options: Namespace) -> None:
    say(as_json(result) if options.json else as_text(result))


def _drawn(result: Result) -> list[str]:
    if not result.figures:
        return []
    with needing_qt():
        from melgui.plots.view import figure_svg
    return [figure_svg(figure) for figure in result.figures]
