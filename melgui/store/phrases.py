"""Finding names and identifiers in text, as whole words, whatever their letter case and punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

WORD = re.compile(r"[^\W_]+")
ERASED = "[erased]"


class Occurrence(NamedTuple):
    """A `phrase`, and where a text has it."""

    phrase: str
    start: int
    end: int


def words_of(text: str) -> tuple[str, ...]:
    """Return a text's words, without their letter case."""
    return tuple(word.casefold() for word in WORD.findall(text))


class Phrases:
    """Finds any of many phrases. One that is among those `passed_over`, or lies inside one of them, is not found."""

    def __init__(self, wanted: Iterable[str], passed_over: Iterable[str] = ()) -> None:
        self._phrases: dict[tuple[str, ...], str | None] = {words_of(phrase): phrase for phrase in wanted}
        self._phrases |= dict.fromkeys(map(words_of, passed_over))
        self._phrases.pop((), None)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for words in self._phrases:
            self._lengths[words[0]].add(len(words))

    def find(self, text: str) -> Iterator[Occurrence]:
        """Yield the occurrences from left to right. Of several that start together, the longest counts."""
        matches = list(WORD.finditer(text))
        words = words_of(text)
        place = 0
        while place < len(words):
            candidates = (words[place : place + length] for length in self._lengths.get(words[place], ()))
            longest = max((candidate for candidate in candidates if candidate in self._phrases), key=len, default=())
            if (phrase := self._phrases.get(longest)) is not None:
                yield Occurrence(phrase, matches[place].start(), matches[place + len(longest) - 1].end())
            place += len(longest) or 1

    def redact(self, text: str) -> str:
        """Return the text with each occurrence erased."""
        for occurrence in reversed(list(self.find(text))):
            text = text[: occurrence.start] + ERASED + text[occurrence.end :]
        return text
