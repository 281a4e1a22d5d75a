"""The lock file that gives a study one writer, on this computer or another."""

from pathlib import Path

from filelock import FileLock, Timeout


class WriterLock:
    def __init__(self, study: Path) -> None:
        real = study.resolve()
        self._lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=0, thread_local=False)

    def take(self) -> str:
        """Gives the reason if it cannot be had."""
        try:
            self._lock.acquire()
        except Timeout:
            return "It is open in another MelGUI, here or on another computer."
        except OSError as error:
            return f"Its folder cannot be written to ({error.strerror})."
        return ""

    def release(self) -> None:
        self._lock.release()


def is_in_use(study: Path) -> bool:
    lock = WriterLock(study)
    reason = lock.take()
    lock.release()
    return bool(reason)
