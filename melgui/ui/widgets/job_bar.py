"""The status bar: the running job with its progress, time left and Cancel, and what the last one made."""

from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from melgui.ui.jobs import JobRunner
from melgui.ui.widgets.basics import button, label

# A page that loads within this time does not disturb the status bar.
QUIET_SECONDS = 0.3


class JobBar(QStatusBar):
    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self.jobs, self._said = jobs, ""
        self._path: Path | None = None
        self.text = label(wrap=False)
        self.time_left = label(role="muted", wrap=False)
        self.bar = QProgressBar()
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text.setIndent(12)
        self.bar.setTextVisible(False)
        self.bar.setFixedWidth(180)
        self.cancel = button("Cancel", self._cancel, role="flat")
        self.open = button("Open", self._open, "open-in-new", "flat")
        self.setSizeGripEnabled(False)
        self.setFixedHeight(36)
        self.addWidget(self.text, 1)
        for widget in (self.time_left, self.bar, self.cancel, self.open):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._advance)
        jobs.changed.connect(self._refresh)
        self._refresh()

    def announce(self, text: str, path: Path | None = None) -> None:
        self._said, self._path = text, path
        self._refresh()

    def _cancel(self) -> None:
        if job := self.jobs.running:
            self.jobs.cancel_lane(job.lane)
        self.announce("Cancelled.")

    def _open(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._path)))

    def _refresh(self) -> None:
        job = self.jobs.running
        if job is None:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()
        if job is not None and job.lane == "reading" and job.seconds_spent < QUIET_SECONDS:
            job = None
        for widget in (self.time_left, self.bar, self.cancel):
            widget.setVisible(job is not None)
        self.open.setVisible(job is None and self._path is not None)
        if job is None:
            self.bar.reset()
            self.text.setText(self._said)
            return
        left = job.seconds_left
        self.text.setText("Cancelling…" if job.progress.cancelled else f"{job.step or job.title}…")
        self.time_left.setText("" if left is None else f"about {_roughly(left)} left")

    def _advance(self) -> None:
        """Only on the timer: moving the bar paints at once whatever the last job changed."""
        self._refresh()
        if self.jobs.running is not None:
            self.bar.setValue(round(100 * self.jobs.running.fraction))


def _roughly(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(seconds, 1):.0f} s"
