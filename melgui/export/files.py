"""Writing a file whole or not at all, under a name that stays in its folder."""

import os
import re
import unicodedata
from pathlib import Path
from uuid import uuid4

from melgui.errors import InputError

NOTHING_CHANGED = "Nothing was changed."
RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def write_whole(path: Path, data: bytes) -> None:
    if path.suffix.lower() == ".melgui":
        raise InputError(f"{path.name} is a study's name. Choose another for an export.")
    partial = path.parent / f".melgui-{uuid4().hex[:12]}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Close it if it is open in another program, or choose another folder."
        raise InputError(f"{path} could not be written: {error.strerror}. {remedy} {NOTHING_CHANGED}") from None


def file_stem(text: str) -> str:
    """A user's text as a file name that every system takes."""
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f\x7f]', "_", unicodedata.normalize("NFC", text)).strip(" .")
    stem = stem.encode()[:150].decode(errors="ignore") or "unnamed"
    return f"_{stem}" if RESERVED.fullmatch(stem) else stem


def distinct_stems(texts: list[str]) -> list[str]:
    """Different even where letter case is ignored, as on Windows."""
    taken: set[str] = set()
    stems = []
    for text in texts:
        stem, number = file_stem(text), 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{file_stem(text)} ({number})"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems
