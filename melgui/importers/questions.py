"""What an import asks where a file is ambiguous, and what the user has answered."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from melgui.errors import InputError

IGNORE = "(leave out)"
KEEP = "(keep as it is)"


@dataclass(frozen=True)
class Question:
    """`topic` is also the command line's option. `choices` are value and label. `column` is the header asked about."""

    topic: str
    text: str
    choices: Mapping[str, str]
    column: str = ""
    several: bool = False

    @property
    def key(self) -> str:
        return f"{self.topic}:{self.column}" if self.column else self.topic

    def __str__(self) -> str:
        values = ", ".join(self.choices)
        if self.topic == "map":
            return f"{self.text} Give --map {self.column}=COLUMN with one of: {values}."
        if self.topic == "event" and self.column:
            return (
                f"{self.text} Give --event with one or more of: "
                f"{values} (or, for this column alone, --event “{self.column}=V”)."
            )
        return f"{self.text} Give --{self.topic} with {'one or more' if self.several else 'one'} of: {values}."


class Answers(BaseModel):
    """`mapping` gives a column's role by its header. `replies` are by a question's key, or by its topic alone."""

    model_config = ConfigDict(frozen=True)

    sheet: str | None = None
    header_row: int | None = None
    mapping: dict[str, str] = {}
    replies: dict[str, tuple[str, ...]] = {}
    blank_m0: bool = False
    platform: str | None = None
    cycle_limit: float = 40
    # Plate and array maps, by the option that gives them.
    maps: dict[str, list[list[str]]] = {}

    def replies_to(self, topic: str, column: str = "") -> tuple[str, ...]:
        return self.replies.get(f"{topic}:{column}") or self.replies.get(topic, ())

    def but(self, **changes: object) -> "Answers":
        return self.model_copy(update=changes)


class OpenQuestions(InputError):
    def __init__(self, file: str, questions: list[Question]) -> None:
        first_of_each = {question.topic: question for question in reversed(questions)}
        super().__init__(f"{file}: " + " ".join(map(str, reversed(first_of_each.values()))))
