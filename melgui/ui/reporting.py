"""Making, previewing and issuing patient reports from the window."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from melgui.app.study import Study
from melgui.errors import InputError
from melgui.export.files import write_whole
from melgui.export.patient_report import Written, draft_stems, issued_name, patient_report, write_drafts
from melgui.progress import Progress
from melgui.records.problems import some_of
from melgui.results.calls import CaseCard
from melgui.results.formatting import counted
from melgui.results.reports import Report
from melgui.study.reports import draft_of
from melgui.ui.dialogs import files
from melgui.ui.dialogs.issue import IssueDialog
from melgui.ui.dialogs.preview import show_preview
from melgui.ui.workspace import Workspace


@dataclass(frozen=True)
class Selection:
    """`chosen` says, by specimen, which models the user has put on or taken off its report."""

    specimens: list[str]
    chosen: Mapping[str, Mapping[str, bool]]


class Reporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace

    def _card(self, selection: Selection, specimen: str) -> CaseCard:
        overview = self.workspace.overview
        if overview is None or specimen not in overview.records.specimens.index:
            raise InputError(f"{specimen} is no longer in the study.")
        chosen = {**self.workspace.study.kept_tests(specimen), **selection.chosen.get(specimen, {})}
        return overview.card(specimen, overview.report_models(specimen, chosen))

    def _draft(self, selection: Selection, study: Study) -> tuple[bytes, Report]:
        card = self._card(selection, selection.specimens[0])
        return patient_report(card, study.profile, draft_of(card)), draft_of(card)

    def _issued_pdf(self, report: Report) -> bytes:
        assert self.workspace.store is not None and report.pdf is not None
        return self.workspace.store.fetch(report.pdf)

    def preview(self, selection: Selection) -> None:
        show_preview(
            self.window, self.workspace, selection.specimens[0], lambda study: self._draft(selection, study)[0]
        )

    def preview_issued(self, report: Report) -> None:
        show_preview(self.window, self.workspace, issued_name(report), lambda _: self._issued_pdf(report))

    def save_drafts(self, selection: Selection) -> None:
        specimens = selection.specimens

        def one(path: Path, study: Study, _: Progress) -> Written:
            data, draft = self._draft(selection, study)
            write_whole(path, data)
            return Written([draft], [])

        def several(folder: Path, study: Study, progress: Progress) -> Written:
            cards = (self._card(selection, specimen) for specimen in specimens)
            return write_drafts(
                draft_stems(study.records, specimens),
                ((card, draft_of(card)) for card in cards),
                study.profile,
                folder,
                progress,
            )

        if len(specimens) == 1:
            self._write(files.choose_target(self.window, "Save the draft report", specimens[0], files.PDF), one)
        else:
            self._write(
                files.choose_folder(self.window, f"Choose a folder for {counted(len(specimens), 'report')}"), several
            )

    def save_issued(self, reports: list[Report]) -> None:
        def work(folder: Path, _: Study, progress: Progress) -> Written:
            for report in progress.each(reports, "Saving reports"):
                write_whole(folder / f"{issued_name(report)}.pdf", self._issued_pdf(report))
            return Written(reports, [])

        self._write(files.choose_folder(self.window, f"Choose a folder for {counted(len(reports), 'report')}"), work)

    def _write(self, target: Path | None, work: Callable[[Path, Study, Progress], Written]) -> None:
        def done(written: Written) -> None:
            self.workspace.announced.emit(f"Saved {counted(len(written.reports), 'report')}: {target}", target)
            if not self.workspace.read_only:
                self.workspace.change(
                    "Noting the drafts", NoteDrafts([report for report in written.reports if not report.number])
                )
            self._tell(written.failures)

        if target is not None:
            self.workspace.run("Making reports", lambda study, progress: work(target, study, progress), done)

    def _tell(self, failures: list[str]) -> None:
        if failures:
            self.workspace.refused.emit(
                "\n".join(failures[:10]) + (f"\n… and {len(failures) - 10:,} more." if len(failures) > 10 else "")
            )

    def _about(self, selection: Selection) -> str:
        specimens = selection.specimens
        if len(specimens) > 1 or specimens[0] not in self.workspace.study.records.specimens.index:
            return some_of(specimens, 8)
        card = self._card(selection, specimens[0])
        return f"{' · '.join(filter(None, (card.specimen, card.second_identifier)))}\n{draft_of(card).calls}"

    def issue(self, selection: Selection) -> None:
        study = self.workspace.study
        amending = study.current_reports.keys() & set(selection.specimens)
        dialog = IssueDialog(self.window, len(selection.specimens), len(amending), self._about(selection))
        refusals: list[str] = []

        def submit(name: str, reason: str) -> None:
            def work(study: Study, progress: Progress) -> list[Issue]:
                cards = [self._card(selection, specimen) for specimen in selection.specimens]
                issues, refusals[:] = issue_reports(study, cards, name, reason, patient_report, progress)
                if not issues:
                    raise InputError("\n".join(refusals[:6]))
                return issues

            self.workspace.change("Issuing", work, done, key="issue", refused=dialog.error.say)

        def done() -> None:
            dialog.accept()
            issued = self.workspace.study.issued[len(study.issued) :]
            self.workspace.announced.emit(
                f"Issued {counted(len(issued), 'report')}. They are kept under Reports.", None
            )
            if len(issued) == 1 and not refusals:
                self.preview_issued(issued[0])
            self._tell(refusals)

        dialog.submitted.connect(submit)
        dialog.rejected.connect(lambda: self.workspace.jobs.cancel("issue"))
        dialog.open()
