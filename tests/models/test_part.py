import math

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from melgui.models.part import distinct_rows, rows_of
from melgui.models.threshold import Threshold


def test_a_part_of_a_model_is_frozen_finite_and_has_no_unknown_field():
    with pytest.raises(ValidationError, match="frozen"):
        Threshold(value=0.5).value = 0.6
    with pytest.raises(ValidationError, match="finite"):
        Threshold(value=math.nan)
    with pytest.raises(ValidationError, match="Extra"):
        Threshold(value=0.5, width=0.1)


def test_equal_rows_are_judged_once_even_with_missing_values():
    inputs = pd.DataFrame({"age": [70, np.nan, 70, np.nan, 50], "sex": ["male", None, "male", None, "male"]})
    which, distinct = distinct_rows(pd.concat([inputs] * 10, ignore_index=True))
    assert which.tolist() == [0, 1, 0, 1, 2] * 10
    assert rows_of(distinct) == [{"age": 70, "sex": "male"}, {"age": None, "sex": None}, {"age": 50, "sex": "male"}]
    assert [len(part) for part in distinct_rows(inputs[:0])] == [0, 0]
