"""Values that a user has corrected. The file's own stay in its batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from melgui.records.fields import EXTRA, FIELDS

# A case, a field, and for a specimen's field which of the case's specimens it is, from 0.
Target = tuple[str, str, int]


@dataclass(frozen=True)
class Correction:
    """`values` are what the `typed` text gives, by column."""

    typed: str
    reason: str
    values: Mapping[str, Any]


def apply_corrections(cases: pd.DataFrame, specimens: pd.DataFrame, corrections: Mapping[Target, Correction]) -> None:
    for (case_id, field, ordinal), correction in corrections.items():
        if field in FIELDS and FIELDS[field].of_specimen:
            frame, rows = specimens, specimens.index[specimens["case_id"] == case_id][ordinal : ordinal + 1]
        else:
            frame, rows = cases, cases.index.intersection([case_id])
        for name, value in correction.values.items():
            if name in frame and (not name.startswith(EXTRA) or _suits(frame[name], value)):
                frame.loc[rows, name] = value


def _suits(column: pd.Series, value: Any) -> bool:
    """A column that was numbers when it was corrected may be text after a later import."""
    return value is None or isinstance(value, str) == (column.dtype != np.float64)
