"""The outcome of the patients who had one of a model's results."""

from melgui.models.part import Part
from melgui.results.formatting import show


class Outcome(Part):
    """How the patients with one call fared. `survival` is a share from 0 to 1.

    An outcome `without_spread` is that of patients with no nodal or distant disease.
    """

    measure: str
    survival: float
    years: float = 10
    more_than: bool = False
    lower: float | None = None
    upper: float | None = None
    n: int | None = None
    cohort: str
    without_spread: bool = False

    def __str__(self) -> str:
        share = f"{'over ' if self.more_than else ''}{show(self.survival, 'percent')}"
        interval = "interval not published"
        if self.lower is not None:
            interval = f"95% CI {show(self.lower, 'percent')} to {show(self.upper, 'percent')}"
        size = "n not published" if self.n is None else f"n = {self.n:,}"
        return f"{self.measure} was {share} ({size}; {interval}) in {self.cohort}."


class ClassOutcome(Part):
    """How many of the cases with one call were truly of the `positive` class."""

    positive: str
    count: int
    n: int
    lower: float
    upper: float
    cohort: str
    without_spread: bool = False

    def __str__(self) -> str:
        interval = f"95% CI {show(self.lower, 'percent')} to {show(self.upper, 'percent')}"
        return f"{self.count:,} of {self.n:,} with this call were {self.positive} ({interval}) in {self.cohort}."
