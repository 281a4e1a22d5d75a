"""What the parts of a model file are built on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

# One case's inputs. A missing one is None.
Row = Mapping[str, Any]
# Judging this few rows costs less than looking for repeats among them.
MAX_ROWS_NOT_COMPARED = 20


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def distinct_rows(inputs: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's place among the distinct ones, and those. A registry repeats the same few thousand."""
    if len(inputs) <= MAX_ROWS_NOT_COMPARED:
        return pd.Series(np.arange(len(inputs)), inputs.index), inputs
    which = inputs.groupby(list(inputs), dropna=False, sort=False).ngroup()
    return which, inputs.iloc[np.unique(which, return_index=True)[1]]


def rows_of(inputs: pd.DataFrame) -> list[Row]:
    """Return each row as plain values, by column."""
    cells = inputs.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = None
    names = inputs.columns.tolist()
    return [dict(zip(names, values, strict=True)) for values in cells.tolist()]
