"""Cox regression with Efron ties and delayed entry."""

from dataclasses import dataclass

import numpy as np

from melgui.errors import NotEstimable
from melgui.stats.estimate import Z95, Estimate, two_sided_p
from melgui.stats.followup import FollowUp

SEPARATION = "the predictors separate the events completely, so the hazard ratio is 0 or infinite"
MOST_STEPS = 60


@dataclass(frozen=True, eq=False)
class CoxFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    likelihood_ratio_chi2: float

    def hazard_ratio(self, term: int = 0) -> Estimate:
        coefficient, error = float(self.coefficients[term]), float(np.sqrt(self.covariance[term, term]))
        with np.errstate(over="ignore"):
            ratio, lower, upper = np.exp(coefficient + Z95 * error * np.array([0, -1, 1])).tolist()
        return Estimate(ratio, lower, upper, two_sided_p(coefficient / error), error)


class PartialLikelihood:
    """Efron's partial likelihood, in time linear in the number of patients."""

    def __init__(self, follow_up: FollowUp, predictors: np.ndarray) -> None:
        times = follow_up.event_times()
        self.predictors = predictors
        self.steps = len(times)
        # A patient is at risk at the event times numbered first up to, but not including, last.
        self.last = np.searchsorted(times, follow_up.time, "right")
        self.first = np.zeros_like(self.last)
        if follow_up.entry is not None:
            self.first = np.searchsorted(times, follow_up.entry, "right")
        died = np.flatnonzero(follow_up.event)
        self.died = died[np.argsort(self.last[died], kind="stable")]
        self.step = self.last[self.died] - 1
        place_among_ties = np.arange(len(died)) - np.searchsorted(self.step, self.step)
        self.fraction = place_among_ties / np.bincount(self.step)[self.step]

    def _risk_set_sums(self, weights: np.ndarray) -> np.ndarray:
        """For each event, the sum over its risk set less Efron's share of the tied events."""
        change = np.bincount(self.last, weights, self.steps + 1) - np.bincount(self.first, weights, self.steps + 1)
        at_risk = np.cumsum(change[::-1])[::-1][1:]
        return at_risk[self.step] - self.fraction * np.bincount(self.step, weights[self.died])[self.step]

    def __call__(self, coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient and the information."""
        linear = self.predictors @ coefficients
        linear -= linear.max()
        risk = np.exp(linear)
        total = self._risk_set_sums(risk)
        means = np.column_stack([self._risk_set_sums(risk * column) / total for column in self.predictors.T])
        hazard = np.append(0, np.cumsum(np.bincount(self.step, 1 / total)))
        exposure = hazard[self.last] - hazard[self.first]
        exposure[self.died] -= np.bincount(self.step, self.fraction / total)[self.step]
        information = (self.predictors.T * (risk * exposure)) @ self.predictors - means.T @ means
        gradient = (self.predictors[self.died] - means).sum(axis=0)
        return float(linear[self.died].sum() - np.log(total).sum()), gradient, information


def cox(follow_up: FollowUp, predictors: np.ndarray) -> CoxFit:
    """`predictors` is one value a patient, or one row a patient."""
    follow_up.require_events()
    predictors = np.asarray(predictors, dtype=float).reshape(len(follow_up), -1)
    if np.any(np.ptp(predictors, axis=0) == 0):
        raise NotEstimable("a predictor is the same for every patient")
    scale = predictors.std(axis=0)
    likelihood = PartialLikelihood(follow_up, (predictors - predictors.mean(axis=0)) / scale)
    coefficients = np.zeros(len(scale))
    null, gradient, information = likelihood(coefficients)
    if np.linalg.eigvalsh(information)[0] < 1e-9 * follow_up.events:
        raise NotEstimable("the predictors repeat one another, or do not vary among the patients at risk")
    best = null
    with np.errstate(all="ignore"):
        for _ in range(MOST_STEPS):
            # Under separation the likelihood levels off while the steps stay long, and the information vanishes.
            if not np.all(np.isfinite(information)) or np.linalg.eigvalsh(information)[0] < 1e-7:
                break
            step = np.linalg.solve(information, gradient)
            if np.abs(step).max() < 1e-8:
                covariance = np.linalg.inv(information) / np.outer(scale, scale)
                return CoxFit(coefficients / scale, covariance, 2 * (best - null))
            for _ in range(MOST_STEPS):
                reached, gradient, information = likelihood(coefficients + step)
                if np.isfinite(reached) and reached >= best - 1e-10 * abs(best):
                    break
                step /= 2
            coefficients, best = coefficients + step, reached
    raise NotEstimable(SEPARATION)
