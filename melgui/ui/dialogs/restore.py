"""Choosing a backup to restore."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from melgui.store.backups import Backup
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import button, label, tip

STUDY_FILES = "MelGUI studies (*.melgui);;All files (*)"


class RestoreDialog(Dialog):
    """Lists the known backups. `restore` is given the chosen file and the name of its study."""

    def __init__(self, parent: QWidget, backups: Sequence[Backup], restore: Callable[[Path, str], None]) -> None:
        super().__init__(parent, "Restore a backup")
        self._backups = backups
        self._restore = restore
        self.list = QListWidget()
        self.list.setAccessibleName("Backups")
        for backup in backups:
            text = f"{backup.study_name}  ·  {backup.made:%A %d %B %Y, %H:%M}  ·  {backup.size / 1e6:,.1f} MB"
            QListWidgetItem(text, self.list).setToolTip(tip(str(backup.path)))
        self.list.setCurrentRow(0)
        self.list.itemDoubleClicked.connect(self._restore_selected)
        about = "The backup is checked, and saved as a new study under a name that you choose. Nothing is written over."
        none = "No backup of a recent study was found. Daily backups are in a folder beside their study."
        self.lay_out(
            label("Restore a backup", "heading"),
            label(about),
            self.list if backups else label(none, "muted"),
            confirm="Restore…",
            action=self._restore_selected,
            beside=(button("Choose a backup's file…", self._restore_other),),
        ).setEnabled(bool(backups))
        self.setMinimumWidth(600)

    def _restore_selected(self) -> None:
        backup = self._backups[self.list.currentRow()]
        self.accept()
        self._restore(backup.path, backup.study_name)

    def _restore_other(self) -> None:
        for path in files.choose_files(self, "Choose a backup", STUDY_FILES)[:1]:
            self.accept()
            self._restore(path, path.stem)
