"""Compiling the kernels once for a user, in a process of its own, where it cannot stall the window."""

import subprocess
import sys
from contextlib import suppress

from platformdirs import user_cache_path

from melgui import __version__


def compile_kernels() -> None:
    """The self-check runs every kernel, and numba keeps what it compiles."""
    started = user_cache_path("MelGUI", appauthor=False) / f"compiled-{__version__}"
    # Without this, the first analysis compiles what it needs.
    with suppress(OSError):
        started.parent.mkdir(parents=True, exist_ok=True)
        started.touch(exist_ok=False)
        quiet = subprocess.DEVNULL
        flags = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) | getattr(subprocess, "CREATE_NO_WINDOW", 0)
        command = [sys.executable, "-I", "-m", "melgui", "self-check"]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=flags)
