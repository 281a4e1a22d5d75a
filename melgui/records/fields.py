"""The clinical fields, and the names of the columns that go with them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from melgui.assets import load_toml

DAYS_A_MONTH = 365.25 / 12
# Marks a column that matched no field, so that its header can never shadow one.
EXTRA = "extra:"
# How an export heads such a column where its header is a field's, and a status that is in the file's own codes.
AS_RECORDED = " (as recorded)"


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    kind: str
    headers: Sequence[str] = ()
    pattern: str = ""
    unit: str = ""
    limits: Sequence[float] = (-math.inf, math.inf)
    of_specimen: bool = False
    any_of_several: bool = False

    @property
    def title(self) -> str:
        unit = "months" if self.kind == "duration" else self.unit
        return f"{self.label} ({unit})" if unit else self.label

    @property
    def dtype(self) -> str:
        if self.kind in ("number", "count", "duration"):
            return "float64"
        return "boolean" if self.kind in ("yes_no", "event") else "str"


FIELDS = {name: Field(name, **entry) for name, entry in load_toml("clinical_fields").items()}
SPECIMEN_FIELDS = [name for name, field in FIELDS.items() if field.of_specimen]


def bound_of(field: str) -> str:
    """The column that holds >, ≥, < or ≤ where a number is known only as a bound."""
    return f"{field}_bound"


BOUNDED_FIELDS = [name for name, field in FIELDS.items() if field.kind in ("number", "count")]
ORDERED_FIELDS = ("t", "n", "m", "stage")
# Columns that an importer adds beside the fields, with their types.
COMPANIONS = {
    **{bound_of(name): "str" for name in BOUNDED_FIELDS},
    "m_assumed": "boolean",
    "cause_unknown": "boolean",
    # The cell was not empty, so there may have been an event, but it gave no date.
    "death_date_lost": "boolean",
    "recurrence_date_lost": "boolean",
}


def title_of(column: str) -> str:
    return FIELDS[column].title if column in FIELDS else column.removeprefix(EXTRA)


def natural_order(text: str) -> list:
    """A key that sorts T2 before T10, and Tis first."""
    return [
        (0, float(part), "") if part[:1].isdigit() else (1, 0, part)
        for part in re.findall(r"\d+(?:\.\d+)?|\D+", text.casefold().replace("tis", "t0is"))
    ]
