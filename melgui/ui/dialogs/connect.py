"""Opening a study on the lab's PostgreSQL server, or starting one there."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from melgui.app.study import Study
from melgui.progress import Progress
from melgui.store.formats import NoStudy
from melgui.store.location import DEFAULT_PORT, Server, save_password
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.preferences import recent_studies, usual_profile
from melgui.ui.widgets.basics import Notice, button, label, row
from melgui.ui.workspace import Workspace

JOB = "connect"
ABOUT = (
    "Several desks can work on one study in your lab's PostgreSQL database. "
    "The connection is encrypted unless the server is on this computer. The manual says how to set one up."
)


class ConnectDialog(Dialog):
    """Asks for a server's address. It starts from the `server` given, or the one last used."""

    connected = Signal()

    def __init__(self, parent: QWidget, workspace: Workspace, server: Server | None = None) -> None:
        super().__init__(parent, "Connect to a server")
        self.workspace = workspace
        last_used = (location for location in recent_studies() if isinstance(location, Server))
        server = server or next(last_used, Server("", "", "melgui"))
        self.host = QLineEdit(server.host)
        self.port = QSpinBox(minimum=1, maximum=65535, value=server.port or DEFAULT_PORT)
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.database = QLineEdit(server.database)
        self.user = QLineEdit(server.user)
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.password.setPlaceholderText("Blank if this computer remembers it")
        self.remember = QCheckBox("Keep the password in this computer's keyring")
        self.remember.setChecked(True)
        self.certificate = QLineEdit(server.certificate)
        self.certificate.setPlaceholderText("Optional: proves that the server is yours")
        self.error = Notice()
        self.empty = Notice(
            "",
            "notice",
            button("Start a study there", self._start_study),
            copy := button("Copy this study there", self._copy_study),
        )
        copy.setVisible(workspace.study.location is not None)
        form = QFormLayout()
        form.addRow("Server", row(self.host, label("Port", wrap=False), self.port))
        form.addRow("Database", self.database)
        form.addRow("User", self.user)
        form.addRow("Password", self.password)
        form.addRow("", self.remember)
        form.addRow("Certificate", row(self.certificate, button("Choose…", self._choose_certificate)))
        heading = label("Connect to a server", "heading")
        self.lay_out(heading, label(ABOUT, "muted"), form, self.error, self.empty, confirm="Connect", action=self._open)
        self.setMinimumWidth(600)
        self.finished.connect(lambda: workspace.jobs.cancel(JOB))

    def _choose_certificate(self) -> None:
        for path in files.choose_files(self, "The server's certificate", "Certificates (*.crt *.pem);;All files (*)"):
            self.certificate.setText(str(path))

    def _server(self) -> Server | None:
        """Return the server that the form names, or say what it lacks."""
        self.error.say("")
        self.empty.say("")
        for field, name in ((self.host, "the server's name"), (self.database, "the database"), (self.user, "the user")):
            if not field.text().strip():
                self.error.say(f"Enter {name}.")
                field.setFocus()
                return None
        server = Server(self.user.text().strip(), self.host.text().strip(), self.database.text().strip())
        return replace(
            server, port=self.port.value(), certificate=self.certificate.text().strip(), password=self.password.text()
        )

    def _open(self) -> None:
        if (server := self._server()) is None:
            return
        is_empty = False

        def opener(_: Study, progress: Progress) -> Study:
            nonlocal is_empty
            try:
                return Study.open(server, progress)
            except NoStudy:
                is_empty = True
                raise

        def refused(message: str) -> None:
            if is_empty:
                self.empty.say("That database holds no study yet.", "notice")
            else:
                self.error.say(message)

        self.workspace.switch("Connecting", opener, lambda: self._finish(server), key=JOB, refused=refused)

    def _start_study(self) -> None:
        if server := self._server():
            profile = usual_profile()
            self.workspace.switch(
                "Starting the study",
                lambda *_: Study.create(server, profile),
                lambda: self._finish(server),
                key=JOB,
                refused=self.error.say,
            )

    def _copy_study(self) -> None:
        if server := self._server():
            self.workspace.save_as(server, first=lambda: self._finish(server), key=JOB, refused=self.error.say)

    def _finish(self, server: Server) -> None:
        def say(is_kept: bool) -> None:
            if not is_kept:
                workspace.announced.emit("This computer has no keyring, so the password was not kept.", None)

        workspace = self.workspace
        if server.password and self.remember.isChecked():
            workspace.run("Keeping the password", lambda *_: save_password(server), say, lasting=True, lane="output")
        self.connected.emit()
        self.accept()
