"""The lab's name, address and logo, as reports show them."""

from dataclasses import replace

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QPlainTextEdit, QWidget

from melgui.results.reports import LabProfile
from melgui.study.changes import SetProfile
from melgui.ui.dialogs import files
from melgui.ui.preferences import remember_profile
from melgui.ui.widgets.basics import Choice, Notice, button, card, column, label, row
from melgui.ui.workspace import Workspace

LOGO_SIZE = QSize(600, 200)


class ProfileForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.logo = workspace, b""
        self._shown: LabProfile | None = None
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

    def refresh(self) -> None:
        profile = self.workspace.study.profile
        if profile is not self._shown:
            self._shown = profile
            self.name.setText(profile.name)
            self.address.setPlainText(profile.address)
            self.paper.choose(profile.paper)
            self._show_logo(profile.logo)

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
        profile = replace(
            self.workspace.study.profile,
            name=self.name.text().strip(),
            address=self.address.toPlainText().strip(),
            logo=self.logo,
            paper=self.paper.value,
        )

        def done() -> None:
            remember_profile(profile)
            self.workspace.announced.emit("The lab's profile is saved.", None)

        self.workspace.change("Saving the profile", SetProfile(profile), done, refused=self.error.say)
