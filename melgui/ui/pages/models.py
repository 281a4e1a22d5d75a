"""Published and home-trained models, each with its card."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget

from melgui.listings.model_card import model_card
from melgui.models.base import Model
from melgui.models.library import load_model
from melgui.study.changes import SetProfile
from melgui.study.library import AddModel, LockModel, RemoveModel
from melgui.ui import theme
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import confirm
from melgui.ui.dialogs.text import TextDialog
from melgui.ui.preferences import remember_profile
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import button, column, row
from melgui.ui.widgets.dropping import FileDrops
from melgui.ui.widgets.result_view import ResultView


class ModelsPage(StudyPage):
    """All that it shows is in the workspace's status, so it reads no records."""

    title = "Models"
    validation_wanted = Signal(object)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.wanted = ""
        self._models: list[Model] = []
        self._drawn: tuple[Model, str, object] | None = None
        self.list, self.card = QListWidget(), ResultView(self.exporter)
        self.list.setAccessibleName("Models")
        self.list.setFixedWidth(280)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show)
        self.validate = button(
            "Validate", lambda: self.validation_wanted.emit(self.model), "check-decagram-outline", "primary"
        )
        self.lock = button("Lock…", self._lock, "lock-outline")
        self.remove = button("Remove…", self._remove, "delete-outline")
        statement = button("Validation statement…", self._statement, "text-box-check-outline")
        export = button("Export…", lambda: self.exporter.model(self.model), "export")
        right = column(row(self.validate, self.lock, statement, export, self.remove, None), self.card)
        self.lay_out(row(self.list, right, spacing=12), actions=(button("Import a model…", self._choose, "import"),))
        FileDrops(self, self.take)

    @property
    def model(self) -> Model:
        """The model whose card is shown."""
        return self._models[max(self.list.currentRow(), 0)]

    def show_model(self, name: str) -> None:
        """Turn to this page, at a model's card."""
        self.wanted = name
        self.invalidate()
        self.go.emit(self.title)

    def refresh(self) -> None:
        models = self.workspace.status.models
        with QSignalBlocker(self.list):
            if models != self._models:
                position = self.list.verticalScrollBar().value()
                self.list.clear()
                self.list.addItems([f"{model.title}\n{model.status}" for model in models])
                self.list.doItemsLayout()
                self.list.verticalScrollBar().setValue(position)
            self._models = models
            self.list.setCurrentRow(next((index for index, model in enumerate(models) if model.name == self.wanted), 0))
        self._show()

    def _show(self) -> None:
        model, status = self.model, self.workspace.status
        self.wanted = model.name
        statement = status.profile.statements.get(model.sha256, "")
        if self._drawn != (model, statement, theme.current()):
            is_same_card = self._drawn is not None and self._drawn[0].name == model.name
            self._drawn = (model, statement, theme.current())
            card = model_card(model, statement)
            self.card.show_result(replace(card, notes=[*card.notes, f"SHA-256: {model.sha256}"]), is_same_card)
        self.validate.setEnabled(model.predicts)
        self.lock.setVisible(not model.locked)
        self.remove.setVisible(model in status.own_models)

    def _choose(self) -> None:
        self.take(files.choose_files(self, "Import a model", "MelGUI models (*.json);;All files (*)"))

    def take(self, paths: list[Path]) -> None:
        """Add these model files to the study."""
        imported: list[Model] = []

        def load(*_: object) -> list[AddModel]:
            imported.extend(map(load_model, paths))
            return [AddModel(model) for model in imported]

        if paths:
            self.workspace.change("Importing the model", load, lambda: self.show_model(imported[-1].name))

    def _lock(self) -> None:
        model = self.model

        def lock(title: str) -> None:
            self.workspace.change("Locking", lambda *_: [LockModel.of(model, title or model.title)], lasting=True)

        about = (
            "A locked model keeps its name and parameters for good, and only a locked model's calls can be issued. "
            "Give it the name that reports should show."
        )
        TextDialog(self, "Lock this model", about, model.title, "Lock", lock).open()

    def _remove(self) -> None:
        model = self.model
        text = f"{model.title} will leave this study. Export it first if you may want it again."
        confirm(
            self,
            "Remove this model?",
            text,
            "Remove",
            lambda: self.workspace.change("Removing", RemoveModel(model.name)),
        )

    def _statement(self) -> None:
        model = self.model

        def save(text: str) -> None:
            profile = self.workspace.status.profile
            changed = replace(
                profile,
                statements={key: each for key, each in {**profile.statements, model.sha256: text}.items() if each},
            )
            self.workspace.change("Saving the statement", SetProfile(changed), lambda: remember_profile(changed))

        about = (
            "If your lab has validated this model for its own use, reports print your statement in place of “For "
            "research use only”. Leave it blank otherwise."
        )
        TextDialog(
            self,
            f"Validation statement for {model.title}",
            about,
            self.workspace.status.profile.statements.get(model.sha256, ""),
            "Save",
            save,
        ).open()
