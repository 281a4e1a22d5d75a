"""Turning a score from 0 to 1 into one of two classes."""

from collections.abc import Sequence

from melgui.models.base import Part
from melgui.results.calls import INDETERMINATE, Call, ScoreScale


class Threshold(Part):
    """A score within `zone` of the `value` has no call."""

    value: float
    zone: float = 0

    def side(self, score: float) -> int | None:
        """1 for the positive class."""
        return None if round(abs(score - self.value), 9) < self.zone else int(score >= self.value)

    def judge(self, score: float, calls: Sequence[str]) -> tuple[str, str]:
        """The call and its reason."""
        side, low, high = self.side(score), self.value - self.zone, self.value + self.zone
        if side is None:
            return INDETERMINATE, f"The score, {score:.3f}, is in the indeterminate zone of {low:.3f} to {high:.3f}."
        return calls[side], f"The score, {score:.3f}, is {f'{high:.3f} or more' if side else f'{low:.3f} or less'}."

    def scale(self, call: Call, calls: Sequence[str]) -> ScoreScale | None:
        if call.score is None:
            return None
        sides = [self.side(step / 10) for step in range(11)]
        # The nearest step that has the case's own call.
        steps = [step for step, side in enumerate(sides) if side == self.side(call.score)]
        score = call.score
        return ScoreScale(
            [f"{step / 10:.1f}" for step in range(11)],
            ["no call" if side is None else calls[side] for side in sides],
            min(steps, key=lambda step: abs(step / 10 - score), default=None),
        )
