"""Searching a marker for the cut, or pair of cuts, that best separates survival."""

import math
from copy import copy
from dataclasses import dataclass

import numpy as np

from melgui.errors import NotEstimable
from melgui.stats.estimate import two_sided_p
from melgui.stats.followup import FollowUp
from melgui.stats.pairs import chi2_as_patients_join, permute_within_risk_sets

MOST_IN_TRIANGLE = 36


class LogRankTerms:
    """What the log-rank test needs of the follow-up, whatever the grouping."""

    def __init__(self, follow_up: FollowUp) -> None:
        follow_up.require_events()
        times = follow_up.event_times()
        self.delayed = follow_up.entry is not None
        self.at_risk = follow_up.at_risk(times).astype(float)
        events = follow_up.events_at(times)
        self.weight = events * (self.at_risk - events) / np.maximum(self.at_risk - 1, 1)
        self.first, self.last = follow_up.steps_at_risk(times)
        self.event = follow_up.event
        self.hazard = np.append(0, np.cumsum(events / self.at_risk))
        self.linear, self.square = (np.append(0, np.cumsum(self.weight / self.at_risk**power)) for power in (1, 2))

    @property
    def excess(self) -> np.ndarray:
        """Each patient's observed less expected events."""
        return self.event - (self.hazard[self.last] - self.hazard[self.first])

    def resampled(self, random: np.random.Generator) -> "LogRankTerms":
        """Return the terms with patients exchanged at random within the risk sets.

        Unlike permuting the marker, this keeps any association between the marker and the time of entry.
        """
        died = np.flatnonzero(self.event)
        died = died[np.argsort(self.last[died], kind="stable")]
        uniforms = random.random(len(self.last) + len(died))
        exits = np.argsort(permute_within_risk_sets(self.first, self.last, died, uniforms))
        terms = copy(self)
        terms.last = self.last[exits]
        terms.event = self.event[exits]
        return terms

    def as_patients_join(self, order: np.ndarray) -> np.ndarray:
        return chi2_as_patients_join(self.first[order], self.last[order], self.excess[order], self.linear, self.square)

    def of_scores(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a column a score: observed less expected, and its covariance."""
        steps = len(self.linear)
        changes = [np.bincount(self.first, score, steps) - np.bincount(self.last, score, steps) for score in scores.T]
        means = np.cumsum(changes, axis=1)[:, :-1] / self.at_risk
        exposure = self.linear[self.last] - self.linear[self.first]
        return self.excess @ scores, (scores.T * exposure) @ scores - (means * self.weight) @ means.T


@dataclass(frozen=True, eq=False)
class Cuts:
    """`order` sorts the patients. A cut is the highest value of the low group, and `sizes` are those groups' sizes."""

    order: np.ndarray
    values: np.ndarray
    sizes: np.ndarray
    least: int

    @classmethod
    def of(cls, marker: np.ndarray, least_share: float) -> "Cuts":
        order = np.argsort(marker, kind="stable")
        values, counts = np.unique(marker, return_counts=True)
        sizes = np.cumsum(counts)
        least = max(math.ceil(least_share * len(marker) - 1e-9), 1)
        allowed = (sizes >= least) & (len(marker) - sizes >= least)
        if not allowed.any():
            raise NotEstimable(
                "the marker is the same for every patient"
                if len(values) < 2
                else "no cut leaves enough patients on each side"
            )
        return cls(order, values[allowed], sizes[allowed], least)

    def strip(self, terms: LogRankTerms, order: np.ndarray | None = None) -> np.ndarray:
        """χ² at each cut. Another `order` permutes the marker."""
        return terms.as_patients_join(self.order if order is None else order)[self.sizes - 1]

    def thinned(self) -> "Cuts":
        kept = np.unique(
            np.linspace(0, len(self.sizes) - 1, min(len(self.sizes), MOST_IN_TRIANGLE)).round().astype(int)
        )
        return Cuts(self.order, self.values[kept], self.sizes[kept], self.least)

    def triangle(self, terms: LogRankTerms, order: np.ndarray | None = None) -> np.ndarray:
        """χ² on two degrees for each lower and upper cut, and NaN where the middle group would be too small."""
        place = np.argsort(self.order if order is None else order)
        excess, variance = terms.of_scores((place[:, None] < self.sizes).astype(float))
        lower = np.diag(variance)[:, None]
        upper = np.diag(variance)[None, :]
        form = excess[:, None] ** 2 * upper - 2 * np.outer(excess, excess) * variance + excess[None, :] ** 2 * lower
        determinant = lower * upper - variance**2
        allowed = (self.sizes[None, :] - self.sizes[:, None] >= self.least) & (determinant > 1e-9)
        return np.where(allowed, form / np.where(allowed, determinant, 1), np.nan)


def bonferroni_p(chi2: float, cuts: Cuts) -> float:
    """Return Bonferroni's bound on the tail of the highest χ² in a strip."""
    return min(len(cuts.sizes) * two_sided_p(math.sqrt(chi2)), 1.0)


def searched_p(chi2: float, cuts: Cuts) -> float:
    """The tail of the highest χ² in a strip: Lausen and Schumacher's, or Bonferroni's where that is lower."""
    z = math.sqrt(max(chi2, 1.0))
    low, high = (cuts.sizes[[0, -1]] / len(cuts.order)).tolist()
    density = math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    continuous = density * (z - 1 / z) * math.log(high * (1 - low) / (low * (1 - high))) + 4 * density / z
    return min(continuous, bonferroni_p(chi2, cuts))
