"""Drafting, issuing and amending patient reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from melgui.errors import InputError
from melgui.listings.overview import Overview
from melgui.progress import Progress
from melgui.results.calls import CaseCard
from melgui.results.reports import LabProfile, Report, Stored, digest_of
from melgui.results.result import Column, Table
from melgui.study.history import now
from melgui.study.study import Entry, Study, specimen_of

Typesetter = Callable[[CaseCard, LabProfile, Report], bytes]


@dataclass(frozen=True)
class SetProfile:
    profile: LabProfile

    def apply(self, study: Study) -> Study:
        return study if study.profile == self.profile else replace(study, profile=self.profile)

    def describe(self, study: Study) -> Entry:
        return Entry("Change the lab's profile", str(study.profile), str(self.profile))


@dataclass(frozen=True)
class NoteDrafts:
    drafts: Sequence[Report]

    def apply(self, study: Study) -> Study:
        return (
            replace(study, drafts={**study.drafts, **{draft.specimen: draft for draft in self.drafts}})
            if self.drafts
            else study
        )

    def describe(self, study: Study) -> Entry:
        return Entry("Make draft reports", new=", ".join(draft.specimen for draft in self.drafts))


@dataclass(frozen=True)
class Issue:
    report: Report

    def apply(self, study: Study) -> Study:
        drafts = {specimen: draft for specimen, draft in study.drafts.items() if specimen != self.report.specimen}
        return replace(study, issued=(*study.issued, self.report), drafts=drafts)

    def describe(self, study: Study) -> Entry:
        report = self.report
        assert report.pdf is not None
        new = (
            f"{report.number}, SHA-256 {report.pdf.sha256}. {report.calls}. Models: {'; '.join(report.models.values())}"
        )
        return Entry(
            f"Issue the report of {report.specimen}, under the name {report.issued_by}",
            report.amends,
            new,
            report.reason,
        )


def draft_of(card: CaseCard) -> Report:
    calls = "; ".join(f"{finding.title}: {finding.call.label}" for finding in card.findings)
    return Report(
        card.specimen,
        now(),
        digest_of(card),
        {finding.model: finding.identity for finding in card.findings},
        calls,
        card.anchor,
    )


def issue_reports(
    study: Study, cards: Sequence[CaseCard], name: str, reason: str, typeset: Typesetter, progress: Progress
) -> tuple[list[Issue], list[str]]:
    """The reports that can be issued, and why each of the others cannot. A case's second report amends its first."""
    if not name.strip():
        raise InputError("Give the name that the reports are issued under.")
    if not study.profile.is_complete:
        raise InputError(
            "An issued report needs the lab's name and address (--lab-name, --lab-address). Enter them under Reports."
        )
    unlocked = {model.name: model.title for model in study.own_models if not model.locked}
    issues: list[Issue] = []
    refusals = []
    for card in progress.each(cards, "Issuing reports"):
        report = draft_of(card)
        earlier = study.current_reports.get(card.specimen)
        try:
            _check(card, report, earlier, reason, unlocked)
            # The random part keeps apart the reports of two copies of one study.
            number = f"{report.made[:4]}-{len(study.issued) + len(issues) + 1:04}-{uuid4().hex[:6].upper()}"
            report = replace(report, number=number, issued_by=name.strip())
            if earlier is not None:
                report = replace(report, amends=earlier.number, amends_made=earlier.made, reason=reason.strip())
            issues.append(Issue(replace(report, pdf=Stored.of(typeset(card, study.profile, report)))))
        except InputError as error:
            refusals.append(str(error))
    return issues, refusals


def _check(card: CaseCard, report: Report, earlier: Report | None, reason: str, unlocked: Mapping[str, str]) -> None:
    if not card.findings:
        raise InputError(f"{card.specimen} has no test to report.")
    if not card.second_identifier:
        raise InputError(f"{card.specimen} lacks a second identifier: a name, date of birth or patient ID.")
    if titles := [unlocked[name] for name in report.models if name in unlocked]:
        raise InputError(f"{card.specimen}: lock the model {titles[0]} before issuing its calls.")
    if earlier is not None and not reason.strip():
        changed = "has changed since" if earlier.fingerprint != report.fingerprint else "is already issued as"
        changed = "has other tests on" if earlier.models.keys() != report.models.keys() else changed
        raise InputError(
            f"{card.specimen} {changed} report {earlier.number}. To amend that, give a reason (--amend REASON)."
        )


def has_changed(report: Report, overview: Overview | None) -> bool:
    """Whether the case's data or models would now give a different report."""
    if overview is None or report.models.keys() - overview.scores.keys():
        return True
    specimen = specimen_of(report, overview.records)
    if specimen not in overview.records.specimens.index:
        return True
    return digest_of(overview.card(specimen, report.models)) != report.fingerprint


def reports_table(study: Study, overview: Overview | None, progress: Progress) -> Table:
    amended = {report.amends: report.number for report in study.issued}
    rows = []
    for report in progress.each(
        [*reversed(study.issued), *reversed(list(study.drafts.values()))], "Checking the reports"
    ):
        if report.number and report.number in amended:
            standing = f"Replaced by {amended[report.number]}"
        elif has_changed(report, overview):
            standing = "Data have changed: " + ("amend it" if report.number else "make it again")
        else:
            standing = "Up to date"
        rows.append(
            (report.number, report.specimen, report.status, standing, report.made[:16], report.issued_by, report.calls)
        )
    names = {
        "number": "Report",
        "specimen": "Case",
        "status": "Status",
        "standing": "Standing",
        "made": "Made",
        "issued_by": "Issued by",
        "calls": "Calls",
    }
    return Table.of_rows("reports", "Reports", [Column(*pair) for pair in names.items()], rows)
