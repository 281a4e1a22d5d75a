"""Patient reports from the command line."""

from argparse import Namespace
from dataclasses import replace

from melgui.errors import InputError
from melgui.export.files import NOTHING_CHANGED, write_whole
from melgui.export.patient_report import check_logo, draft_stems, issued_name, patient_report, write_drafts
from melgui.importers.files import load_source
from melgui.listings.overview import survey
from melgui.models.base import Model
from melgui.progress import Progress
from melgui.results.calls import CaseCard
from melgui.study.changes import Change
from melgui.study.reports import Issue, NoteDrafts, SetProfile, draft_of, issue_reports
from melgui.study.study import Study


def profile_change(study: Study, model: Model | None, options: Namespace) -> SetProfile:
    given = {"name": options.lab_name, "address": options.lab_address, "paper": options.paper}
    profile = replace(study.profile, **{name: value for name, value in given.items() if value is not None})
    if options.logo:
        profile = replace(profile, logo=check_logo(load_source(options.logo).data))
    if options.statement is not None:
        if model is None:
            raise InputError("--statement is about one model, so use it with score.")
        profile = replace(profile, statements={**profile.statements, model.sha256: options.statement})
    return SetProfile(profile)


def make_reports(
    study: Study, model: Model | None, options: Namespace, progress: Progress
) -> tuple[list[Change], list[str]]:
    """What to record, and why each report that was not made was not. Drafts are written at once."""
    if model is not None and model.withheld:
        raise InputError(f"{model.title}: {model.withheld}")
    overview = survey(study.records, study.models, progress.part(0, 0.1))
    table = study.records.specimens
    if unknown := [name for name in options.case if name not in table.index and name not in study.records.cases.index]:
        raise InputError(f"--case: there is no case “{unknown[0]}”.")
    table = table[table.index.isin(options.case) | table["case_id"].isin(options.case)] if options.case else table
    specimens = (table if model is None or model.scores_specimens else table.drop_duplicates("case_id")).index.tolist()

    def card(specimen: str) -> CaseCard:
        kept = study.kept_tests(specimen) if options.issue is not None else {}
        tests = [model.name, *(name for name in kept if name in overview.scores)] if model else None
        return overview.card(specimen, tests or overview.report_models(specimen, kept))

    if options.issue is not None:
        issues, refusals = issue_reports(
            study, list(map(card, specimens)), options.issue, options.amend, patient_report, progress
        )
        return list(issues), refusals
    written = write_drafts(
        draft_stems(study.records, specimens),
        ((each, draft_of(each)) for each in map(card, specimens)),
        study.profile,
        options.reports,
        progress,
    )
    return [NoteDrafts(written.reports)], written.failures


def write_issued(changes: list[Change], options: Namespace) -> None:
    """Only once the study holds them."""
    for change in changes:
        if isinstance(change, Issue) and change.report.pdf and change.report.pdf.data:
            try:
                write_whole(options.reports / f"{issued_name(change.report)}.pdf", change.report.pdf.data)
            except InputError as error:
                raise InputError(
                    f"{str(error).removesuffix(NOTHING_CHANGED)}The reports were issued, and the study holds them. "
                    "`melgui audit STUDY --reports FOLDER` writes them again."
                ) from None
