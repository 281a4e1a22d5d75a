"""A table's columns, each held as its distinct texts, so that a text is parsed once however often it occurs."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from melgui.importers.text import folded, is_missing
from melgui.records.problems import Place

SIMULATED = re.compile(r"simulated (data|patients)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Column:
    """`header` is unique in its table: `title`, as typed, with a number added where it is repeated."""

    header: str
    title: str
    letter: str
    codes: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, header: str, title: str, letter: str, cells: np.ndarray) -> "Column":
        codes, distinct = pd.factorize(cells)
        return cls(header, title, letter, codes.astype(np.int32), [text.strip() for text in distinct])

    @property
    def label(self) -> str:
        return f"{self.letter} ({self.title})" if self.title else self.letter

    @cached_property
    def folded(self) -> list[str]:
        return [folded(text) for text in self.texts]

    @cached_property
    def present(self) -> np.ndarray:
        """For each distinct text, whether it is a value rather than a way of writing "missing"."""
        return np.array([not is_missing(text) for text in self.folded], dtype=bool)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @property
    def values(self) -> list[str]:
        return [text for text, present in zip(self.folded, self.present, strict=True) if present]

    def spread(self, by_text: Any, dtype: Any = object) -> Any:
        """One value for each distinct text, as one for each row."""
        if dtype in ("str", "boolean"):
            return pd.array(by_text, dtype=dtype).take(self.codes)
        return np.asarray(by_text, dtype=dtype)[self.codes]

    def share(self, codes: Any) -> float:
        """The share of the column's values that have one of these codes."""
        return float(self.counts[list(codes)].sum() / max(self.counts[self.present].sum(), 1))

    def __getitem__(self, rows: np.ndarray | slice) -> "Column":
        codes, used = pd.factorize(self.codes[rows])
        return replace(self, codes=codes.astype(np.int32), texts=[self.texts[code] for code in used])


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` and `header_row` are numbered as a spreadsheet numbers them. `preamble` is the text above the header."""

    file: str
    sheet: str
    header_row: int
    columns: list[Column]
    rows: np.ndarray
    preamble: str = ""
    separator: str = ""
    identifiers: np.ndarray | None = None
    # For a table made from a grid: the column that each row's cell was in.
    letters: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, header: str) -> Column:
        return next(column for column in self.columns if column.header == header)

    def place(self, index: int | None = None, column: Column | None = None) -> Place:
        row = self.header_row if index is None else int(self.rows[index])
        if self.letters is not None and index is not None:
            return Place(self.file, self.sheet, row, self.letters[index])
        return Place(self.file, self.sheet, row, column.label if column else "")

    def keeping(self, wanted: np.ndarray) -> "Table":
        if wanted.all():
            return self
        identifiers, letters = (None if each is None else each[wanted] for each in (self.identifiers, self.letters))
        return replace(
            self,
            columns=[column[wanted] for column in self.columns],
            rows=self.rows[wanted],
            identifiers=identifiers,
            letters=letters,
        )

    @cached_property
    def has_decimal_commas(self) -> bool:
        texts = (text for column in self.columns for text in column.texts[:200])
        return any(re.fullmatch(r"-?(\d+,(\d{1,2}|\d{4,})|0,\d+)\s*%?", text) for text in texts)

    @cached_property
    def may_group_with_points(self) -> bool:
        """Whether 1.234 could be over a thousand, as in a text saved where semicolons part the cells."""
        texts = (text for column in self.columns for text in column.texts[:200])
        if self.separator and self.has_decimal_commas:
            return True
        return self.separator == ";" and not any(
            re.fullmatch(r"-?(\d+\.(\d\d?|\d{4,})|0?\.\d+)", text) for text in texts
        )

    @property
    def simulated(self) -> bool:
        named = self.identifiers is not None and any(str(name).startswith("SIM-") for name in self.identifiers[:50])
        return named or SIMULATED.search(self.preamble) is not None
