"""One worker thread, which takes jobs in turn."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from melgui.progress import Cancelled, Progress

Work = Callable[[Progress], Any]


@dataclass(eq=False)
class Job:
    """`work` runs on the worker. Exactly one of `done`, `failed` and `cancelled` is then called on the GUI thread.

    A later job with the same `key` cancels it. A `lasting` one holds what a user has typed, so closing waits for it.
    """

    title: str
    work: Work
    done: Callable[[Any], None]
    failed: Callable[[BaseException], None]
    cancelled: Callable[[], None] = lambda: None
    key: str | None = None
    lasting: bool = False
    fraction: float = 0.0
    step: str = ""
    started: float = 0.0
    progress: Progress = field(init=False)

    def __post_init__(self) -> None:
        self.progress = Progress(self._note)

    def _note(self, fraction: float, step: str) -> None:
        self.fraction, self.step = fraction, step or self.step

    @property
    def seconds_left(self) -> float | None:
        spent = time.monotonic() - self.started
        return spent * (1 - self.fraction) / self.fraction if spent > 1 and self.fraction > 0.03 else None


class _Worker(QThread):
    work: Callable[[], Any] | None = None
    value: Any = None
    error: BaseException | None = None

    def run(self) -> None:
        assert self.work is not None
        try:
            self.value = self.work()
        except BaseException as error:
            self.error = error


class JobRunner(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: Job | None = None
        self._waiting: deque[Job] = deque()
        self._worker = _Worker(self)
        self._worker.setStackSize(16 * 2**20)  # macOS gives a thread too little for the typesetter
        self._worker.finished.connect(self._finish)

    @property
    def busy(self) -> bool:
        return self.running is not None or bool(self._waiting)

    def submit(self, job: Job) -> None:
        if job.key is not None:
            self.cancel(job.key)
        self._waiting.append(job)
        self._start_next()

    def cancel(self, key: str | None = None) -> None:
        """The jobs with this key, or all but the lasting."""

        def meant(job: Job) -> bool:
            return not job.lasting if key is None else job.key == key

        if self.running is not None and meant(self.running):
            self.running.progress.cancel()
        for job in [job for job in self._waiting if meant(job)]:
            self._waiting.remove(job)
            job.cancelled()

    def shut_down(self) -> None:
        self.cancel()
        # A job that was past cancelling is finished here, and whatever it starts is cancelled in its turn.
        while self.running is not None:
            self._finish()
            self.cancel()

    def _start_next(self) -> None:
        if self.running is None and self._waiting:
            job = self._waiting.popleft()
            self.running, job.started = job, time.monotonic()
            self._worker.work = partial(job.work, job.progress)
            self._worker.start()
        self.changed.emit()

    def _finish(self) -> None:
        worker, job = self._worker, self.running
        if job is None:
            return
        worker.wait()
        value, error = worker.value, worker.error
        worker.work = worker.value = worker.error = None
        try:
            if job.progress.cancelled or isinstance(error, Cancelled):
                job.cancelled()
            elif error is not None:
                job.failed(error)
            else:
                job.done(value)
        finally:
            # Only now, so that the next job's snapshot holds this one's changes.
            self.running = None
            self._start_next()
