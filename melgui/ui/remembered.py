"""A user's answers for a file, offered again for the next with the same headers."""

import hashlib

from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.ui.preferences import preference, remember

# A plate's map is its own, and each file's dates speak for themselves.
NOT_CARRIED_OVER = ("date-order",)


def layout_key(reading: Reading) -> str:
    headers = [column.header for column in reading.table.columns] if reading.table else []
    return f"mappings/{hashlib.sha256(repr(headers).encode()).hexdigest()[:24]}"


def remember_answers(key: str, reading: Reading) -> None:
    replies = {name: reply for name, reply in reading.answers.replies.items() if name not in NOT_CARRIED_OVER}
    remember(key, f"{reading.kind} {reading.answers.but(maps={}, replies=replies).model_dump_json()}")


def recalled(key: str) -> tuple[str, Answers] | None:
    """The kind of file, and the answers."""
    kind, _, answers = preference(key).partition(" ")
    try:
        return kind, Answers.model_validate_json(answers)
    except ValueError:
        return None
