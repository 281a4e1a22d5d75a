"""The drawing process: it reads encoded figures, and writes a line of JSON for each."""

import json
import sys

from melgui.errors import InputError
from melgui.plots import needing_qt
from melgui.study.codec import LENGTH, decode


def _reply(data: bytes) -> dict[str, str]:
    try:
        with needing_qt():
            import PySide6.QtWidgets  # noqa: F401  (makes pyqtgraph choose PySide6)

            from melgui.plots.view import figure_svg
    except InputError as error:
        return {"error": str(error)}
    return {"svg": figure_svg(decode(data))}


if __name__ == "__main__":
    while size := sys.stdin.buffer.read(LENGTH.size):
        print(json.dumps(_reply(sys.stdin.buffer.read(*LENGTH.unpack(size)))), flush=True)
