"""Figures as SVG, from a process of its own.

Qt draws only on a GUI thread, and a report's figures would stall the window's for seconds.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from melgui.progress import Progress
from melgui.results.figures import Figure
from melgui.study.codec import LENGTH, decode, encode


class Drawer:
    """Starts on first use, and then waits for the next figure. Only one job uses it at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def svgs(self, figures: Sequence[Figure], progress: Progress) -> list[str]:
        return [self._svg(figure) for figure in progress.each(figures, "Drawing the figures")]

    def _svg(self, figure: Figure) -> str:
        if self._process is None or self._process.poll() is not None:
            self.close()
            # An installed copy must ignore the settings of any other Python on the computer.
            command = [sys.executable, "-I" if sys.flags.isolated else "-P", "-B", "-m", __name__]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin is not None and self._process.stdout is not None
        data = encode(figure, str)
        self._process.stdin.write(LENGTH.pack(len(data)) + data)
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())

    def close(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process as process:
                process.kill()
            self._process = None


def _serve() -> None:
    import PySide6.QtWidgets  # noqa: F401  (makes pyqtgraph choose PySide6)

    from melgui.plots.view import figure_svg

    while size := sys.stdin.buffer.read(LENGTH.size):
        figure = decode(sys.stdin.buffer.read(*LENGTH.unpack(size)), str)
        print(json.dumps(figure_svg(figure)), flush=True)


if __name__ == "__main__":
    _serve()
