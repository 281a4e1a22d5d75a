"""What the parts of a model file are built on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

# One case's inputs. A missing one is None.
Row = Mapping[str, Any]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def distinct_rows(inputs: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's place among the distinct ones, and those. A registry repeats the same few thousand."""
    which = inputs.groupby(list(inputs), dropna=False, sort=False).ngroup() if len(inputs) else pd.Series(dtype=int)
    return which, inputs.iloc[np.unique(which, return_index=True)[1]]


def rows_of(inputs: pd.DataFrame) -> list[Row]:
    cells = inputs.astype(object)
    return list(cells.where(cells.notna(), None).to_dict("records"))
