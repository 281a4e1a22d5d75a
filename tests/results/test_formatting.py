import pytest

from melgui.results.formatting import show, show_beside
from melgui.stats.estimate import Estimate


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0.0499, "p", "0.0499"), (0.05004, "p", "0.05004"), (0.0004, "p", "< 0.001"), (0.999, "percent", "99.9%"),
        (0.996, "ratio", "0.996"), (-1234.5, "number", "−1,234"), (float("nan"), "index", "–"), (12.0, "exact", "12"),
        (Estimate(2, 1.5, 3), "ratio", "2.00 (1.50 to 3.00)"),
    ],
)  # fmt: skip
def test_show(value, style, text):
    assert show(value, style) == text


def test_rounding_never_crosses_a_threshold():
    assert [show_beside(value, 12.98) for value in (12.98, 12.9801, 12.9799, 14.123)] == [
        "12.98",
        "12.9801",
        "12.9799",
        "14.12",
    ]
