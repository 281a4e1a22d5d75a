"""The lab's name, address and logo, as reports show them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QPlainTextEdit, QWidget

from melgui.app.study import Study
from melgui.progress import Progress
from melgui.results.reports import LabProfile
from melgui.study.changes import SetProfile
from melgui.study.scope import Scope
from melgui.ui.dialogs import files
from melgui.ui.preferences import remember_profile
from melgui.ui.widgets.basics import Choice, Notice, button, card, column, label, row
from melgui.ui.workspace import Workspace

LOGO_SIZE = QSize(600, 200)


def _as_form_values(profile: LabProfile) -> dict[str, Any]:
    address = "\n".join(profile.address.strip().splitlines())
    return {"name": profile.name.strip(), "address": address, "logo": profile.logo, "paper": profile.paper}


class ProfileForm(QWidget):
    """Follows the study's profile, except in the fields that the user has edited and not yet saved."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.logo = workspace, b""
        self._saved = _as_form_values(LabProfile())
        # The last revision before someone else changed a field that was being edited here.
        self._before_clash: int | None = None
        self._revision = 0
        self.name = QLineEdit()
        self.address = QPlainTextEdit()
        self.picture = QLabel()
        self.error = Notice()
        self.paper = Choice({"a4": "A4", "us-letter": "US Letter"})
        self.address.setFixedHeight(84)
        self.address.setTabChangesFocus(True)
        self.remove = button("Remove", lambda: self._show_logo(b""), role="flat")
        form = QFormLayout()
        form.setSpacing(12)
        form.addRow("Name", self.name)
        form.addRow("Address", self.address)
        form.addRow("Logo", row(self.picture, button("Choose a picture…", self._choose_logo), self.remove, None))
        form.addRow("Paper", row(self.paper, None))
        about = label("These head every report of this study, and new studies start with them.", "muted")
        body = card(
            about, form, self.error, row(None, button("Save the profile", self._save, role="primary")), spacing=12
        )
        body.setMaximumWidth(680)
        self.setLayout(column(body, None))
        self._show_logo(b"")
        workspace.opened.connect(self._start_again)

    def refresh(self) -> None:
        """Show the study's profile in the fields that have not been edited."""
        saved = _as_form_values(self.workspace.status.profile)
        edited = self._edited()
        clashes = any(saved[name] not in (self._saved[name], value) for name, value in edited.items())
        if clashes and self._before_clash is None:
            self._before_clash = self._revision
        self._fill({name: value for name, value in saved.items() if name not in edited and value != self._saved[name]})
        self._saved = saved
        self._revision = self.workspace.status.revision

    def _start_again(self) -> None:
        self._saved = _as_form_values(self.workspace.status.profile)
        self._before_clash = None
        self._fill(self._saved)
        self.error.say("")

    def _fill(self, values: dict[str, Any]) -> None:
        setters: dict[str, Callable[[Any], None]] = {
            "name": self.name.setText,
            "address": self.address.setPlainText,
            "logo": self._show_logo,
            "paper": self.paper.choose,
        }
        for name, value in values.items():
            setters[name](value)

    def _edited(self) -> dict[str, Any]:
        typed = LabProfile(self.name.text(), self.address.toPlainText(), self.logo, self.paper.value)
        return {name: value for name, value in _as_form_values(typed).items() if value != self._saved[name]}

    def _show_logo(self, logo: bytes) -> None:
        self.logo = logo
        self.picture.setVisible(bool(logo))
        self.remove.setVisible(bool(logo))
        if logo:
            self.picture.setPixmap(
                QPixmap.fromImage(
                    QImage.fromData(logo).scaled(
                        180, 60, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
                    )
                )
            )

    def _choose_logo(self) -> None:
        for path in files.choose_files(self, "Choose a logo", "Pictures (*.png *.jpg *.jpeg *.svg *.bmp *.gif)")[:1]:
            image, buffer = QImage(str(path)), QBuffer()
            self.error.say(
                f"{path.name} is not a picture that can be read. Use a PNG or JPEG." if image.isNull() else ""
            )
            if not image.isNull():
                image = image.scaled(
                    LOGO_SIZE.boundedTo(image.size()),
                    Qt.AspectRatioMode.KeepAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
                image.save(buffer, "PNG")  # type: ignore[call-overload]
                self._show_logo(bytes(buffer.data().data()))

    def _save(self) -> None:
        edited = self._edited()
        since = self._revision if self._before_clash is None else self._before_clash

        def work(study: Study, progress: Progress) -> None:
            profile = replace(study.snapshot(Scope()).profile, **edited)
            study.apply([SetProfile(profile)], progress, since)

        def done(_: None) -> None:
            self._before_clash = None
            self.error.say("")
            remember_profile(self.workspace.status.profile)
            self.workspace.announced.emit("The lab's profile is saved.", None)

        self.workspace.act("Saving the profile", work, done, refused=self.error.say, lasting=True)
