"""ROC curves."""

from dataclasses import dataclass

import numpy as np

from melgui.errors import NotEstimable, PastFollowUp
from melgui.stats.estimate import Estimate, probability_estimate, wald_estimate
from melgui.stats.followup import FollowUp


@dataclass(frozen=True, eq=False)
class RocCurve:
    """A score at or above a threshold is positive. The first threshold is infinite."""

    thresholds: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray
    auc: Estimate
    # Each patient's part in the AUC's error, from which two curves on the same patients are compared.
    influence: np.ndarray

    def youden_threshold(self) -> float:
        """Halfway between the two scores where sensitivity and specificity sum highest."""
        best = 1 + int(np.argmax((self.sensitivity + self.specificity)[1:-1].round(12)))
        return float(self.thresholds[best : best + 2].mean())


class _Ranking:
    """Weighted cases against weighted controls."""

    def __init__(self, score: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> None:
        if np.ptp(score) == 0:
            raise NotEstimable("every patient has the same score")
        self.levels, level = np.unique(score, return_inverse=True)
        self.cases = np.bincount(level, cases) / cases.sum()
        self.controls = np.bincount(level, controls) / controls.sum()
        controls_below = (np.cumsum(self.controls) - self.controls / 2)[level]
        cases_above = 1 - (np.cumsum(self.cases) - self.cases / 2)[level]
        self.auc = float(cases @ controls_below / cases.sum())
        self.case_influence = cases * (controls_below - self.auc) / cases.sum()
        self.control_influence = controls * (cases_above - self.auc) / controls.sum()

    def curve(self, influence: np.ndarray) -> RocCurve:
        return RocCurve(
            np.append(np.inf, self.levels[::-1]),
            np.append(0, np.cumsum(self.cases[::-1])).clip(0, 1),
            1 - np.append(0, np.cumsum(self.controls[::-1])).clip(0, 1),
            probability_estimate(self.auc, float(np.linalg.norm(influence))),
            influence,
        )


class Censoring:
    """The chance of still being followed, by Kaplan-Meier. At a tied time, events come before censoring."""

    def __init__(self, follow_up: FollowUp) -> None:
        self.follow_up = follow_up
        self.times, self.counts = np.unique(follow_up.time[~follow_up.event], return_counts=True)
        self.exposed = follow_up.at_risk(self.times) - follow_up.events_at(self.times)

    def before(self, times: np.ndarray) -> np.ndarray:
        return np.append(1, np.cumprod(1 - self.counts / self.exposed))[np.searchsorted(self.times, times, "left")]

    def correction(self, influence: np.ndarray) -> np.ndarray:
        """What estimating these weights adds to the `influence` of the weighted events."""
        time, event = self.follow_up.time, self.follow_up.event
        order = np.argsort(time)
        later = influence.sum() - np.append(0, np.cumsum(influence[order]))
        jump = later[np.searchsorted(time[order], self.times, "right")] / self.exposed
        expected = np.append(0, np.cumsum(jump * self.counts / self.exposed))
        passed = np.searchsorted(self.times, time, "left") + ~event
        return np.append(0, jump)[passed] * ~event - expected[passed]


def horizon_weights(follow_up: FollowUp, horizon: float) -> np.ndarray:
    """How many patients each stands for at the horizon. Those censored by then stand for none."""
    censoring, past = Censoring(follow_up), follow_up.time > horizon
    seen_at = np.where(past, np.nextafter(horizon, np.inf), follow_up.time)
    return (past | follow_up.event) / np.maximum(censoring.before(seen_at), 1e-12)


def roc_at_horizon(follow_up: FollowUp, risk: np.ndarray, horizon: float) -> RocCurve:
    """Events by the horizon against patients followed past it, weighted for censoring. Time counts from entry."""
    follow_up.require_events()
    follow_up = follow_up.since_entry()
    cases = follow_up.event & (follow_up.time <= horizon)
    controls = follow_up.time > horizon
    if not controls.any():
        raise PastFollowUp
    if not cases.any():
        raise NotEstimable("there are no events by the horizon")
    censoring = Censoring(follow_up)
    ranking = _Ranking(risk, cases / censoring.before(follow_up.time), controls.astype(float))
    influence = ranking.case_influence + ranking.control_influence + censoring.correction(ranking.case_influence)
    return ranking.curve(influence)


def roc_of_classes(positive: np.ndarray, score: np.ndarray) -> RocCurve:
    """With DeLong's variance."""
    cases, controls = int(positive.sum()), int((~positive).sum())
    if min(cases, controls) < 2:
        raise NotEstimable("there is only one group" if not min(cases, controls) else "a class has only one case")
    ranking = _Ranking(score, positive.astype(float), (~positive).astype(float))
    return ranking.curve(
        ranking.case_influence * np.sqrt(cases / (cases - 1))
        + ranking.control_influence * np.sqrt(controls / (controls - 1))
    )


def compare_auc(first: RocCurve, second: RocCurve) -> Estimate:
    error = float(np.linalg.norm(first.influence - second.influence))
    if error < 1e-12:
        raise NotEstimable("the two scores rank the cases alike")
    return wald_estimate(first.auc.value - second.auc.value, error)


def quick_auc(positive: np.ndarray, score: np.ndarray) -> float:
    """The AUC alone, for resampling. NaN with only one class."""
    controls, cases = np.sort(score[~positive]), score[positive]
    if not len(controls) or not len(cases):
        return np.nan
    return float(
        np.mean(np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right"))
        / 2
        / len(controls)
    )
