"""Purging a removed file, after showing exactly what that will do."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from melgui.app.purging import Purge, preview
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.dialogs.findings import Findings, Sections, show_findings
from melgui.ui.widgets.basics import Choice, Notice, column, label
from melgui.ui.workspace import Workspace

PREVIEW_JOB = "purge preview"


def _sections(purge: Purge, erased_heading: str) -> Sections:
    counts = {
        "Decisions about it": purge.decisions,
        "Undo steps": purge.undo_steps,
        "Drafts": purge.drafts,
        "Entries of the audit trail that lose its values": purge.audit_entries,
    }
    erased = [
        "The file, its name and all that was read from it",
        *(f"{name}: {count:,}" for name, count in counts.items() if count),
        *(f"The saved result “{title}”" for title in purge.results),
        *(f"Its patients, from the list of those that “{title}” was trained on" for title in purge.models),
    ]
    return {
        erased_heading: erased if purge.readings else [],
        "Issued reports that rest on it, and are kept": [f"{number}: {case}" for number, case in purge.reports.items()],
        "Backups that hold its data": list(map(str, purge.backups)),
        "Backups that were deleted": list(map(str, purge.deleted_backups)),
        "Notes": purge.notes,
    }


class PurgeDialog(Dialog):
    """Asks which of the removed files with these `names` to purge, and why. `done` is called after the purge."""

    def __init__(self, parent: QWidget, workspace: Workspace, names: Sequence[str], done: Callable[[], None]) -> None:
        super().__init__(parent, "Purge a removed file")
        self.workspace = workspace
        self._window = parent.window()
        self._done = done
        self.file = Choice({name: name for name in names})
        self.file.setAccessibleName("Removed file")
        self.effects = Findings("What the purge will do")
        self.effects.setMinimumHeight(340)
        self.reason = QLineEdit()
        self.reason.setAccessibleName("Reason")
        self.delete_backups = QCheckBox("Also delete the backups that hold its data")
        self.error = Notice()
        self.lay_out(
            label("Purge a removed file", "heading"),
            label("A purge erases a file's data from the study for good. It cannot be undone."),
            column(label("Removed file", "muted"), self.file, spacing=4),
            self.effects,
            column(label("Reason", "muted"), self.reason, spacing=4),
            self.delete_backups,
            self.error,
            confirm="Purge for good",
            action=self._submit,
        ).setDefault(False)
        self.file.currentIndexChanged.connect(self._preview)
        self.finished.connect(lambda: workspace.jobs.cancel(PREVIEW_JOB))
        self._preview()

    def _preview(self) -> None:
        name = self.file.value
        self.confirm.setEnabled(False)
        self.delete_backups.setEnabled(False)
        self.error.say("")
        self.effects.setPlainText("Finding what the study holds of this file…")
        self.workspace.run(
            "Finding the file's data",
            lambda study, progress: preview(study, name, progress),
            self._show_preview,
            PREVIEW_JOB,
            self._refuse_file,
            lane="bulk",
        )

    def _show_preview(self, purge: Purge) -> None:
        self.effects.show_sections(_sections(purge, "To be erased"))
        self.delete_backups.setEnabled(True)
        self.confirm.setEnabled(True)

    def _refuse_file(self, message: str) -> None:
        self.effects.clear()
        self.error.say(message)

    def _submit(self) -> None:
        name = self.file.value
        reason = self.reason.text().strip()
        delete_backups = self.delete_backups.isChecked()
        if not reason:
            self.error.say("Give a reason. It is kept in the audit trail.")
            self.reason.setFocus()
            return
        window, done = self._window, self._done  # the dialog will be gone

        def purged(purge: Purge) -> None:
            done()
            show_findings(
                window, "The file has been purged", "The audit trail records this.", _sections(purge, "Erased")
            )

        # A backup that is being made would hold the data.
        self.workspace.jobs.cancel_lane("upkeep")
        self.workspace.act(
            "Purging", lambda study, progress: study.purge(name, reason, delete_backups, progress), purged
        )
        self.accept()
