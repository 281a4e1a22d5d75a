"""Typesetting. Everything reaches a template as JSON, so a user's text is never markup."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import typst

from melgui import __version__
from melgui.assets import FONT_FILES, RESOURCES
from melgui.errors import InputError

TEMPLATES = RESOURCES / "reports"


@cache
def _fonts(with_system: bool) -> typst.Fonts:
    return typst.Fonts(include_system_fonts=with_system, font_paths=[str(FONT_FILES[0].parent)])


def typeset(template: str, data: Mapping[str, Any], what: str, png_ppi: int | None = None) -> bytes:
    """PDF/A, or one page as PNG. `what` names the document in a message."""
    inputs = {"data": json.dumps({**data, "software": f"MelGUI {__version__}"})}
    options: dict[str, Any] = {"format": "png", "ppi": png_ppi} if png_ppi else {"pdf_standards": ["a-2b"]}
    # The app's own font comes first so that reports look alike everywhere, and finding the system's is slow.
    for with_system in (False, True):
        try:
            return typst.compile(
                str(TEMPLATES / f"{template}.typ"),
                font_paths=_fonts(with_system),
                sys_inputs=inputs,
                **options,
            )
        except typst.TypstError as error:
            lacking = re.search(r'the text `?"(.+?)"`? could not be displayed', str(error))
            if lacking is None:
                raise
    assert lacking is not None
    raise InputError(f"{what} was not made: no font on this computer has “{lacking[1]}”. Install a font that has it.")
