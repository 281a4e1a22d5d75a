"""Simulated follow-up, and survival statistics written out from their definitions, slowly."""

import numpy as np

from melgui.stats.followup import FollowUp


def simulate(seed, size=60, delayed=False):
    """Return follow-up with many tied times, and three predictors of which the first two set the hazard."""
    random = np.random.default_rng(seed)
    predictors = np.column_stack([random.normal(5, 2, size), random.integers(0, 2, size), random.normal(size=size)])
    time = np.ceil(random.exponential(30 * np.exp(-predictors @ [0.25, 0.8, 0])))
    event = random.random(size) < 0.7
    entry = np.floor(0.7 * time * random.random(size)) if delayed else None
    return FollowUp(time, event, entry), predictors


def risk_set(follow_up, time):
    """Return who is at risk at a time."""
    if follow_up.entry is None:
        return follow_up.time >= time
    return (follow_up.time >= time) & (follow_up.entry < time)


def log_rank_moments(follow_up, scores):
    """Return observed less expected for each column of scores, and its hypergeometric covariance."""
    scores = np.asarray(scores, dtype=float).reshape(len(follow_up), -1)
    excess = np.zeros(scores.shape[1])
    covariance = np.zeros((scores.shape[1], scores.shape[1]))
    for time in np.unique(follow_up.time[follow_up.event]):
        at_risk = scores[risk_set(follow_up, time)]
        died = scores[follow_up.event & (follow_up.time == time)]
        excess += (died - at_risk.mean(axis=0)).sum(axis=0)
        if len(at_risk) > 1:
            covariance += np.cov(at_risk.T) * len(died) * (1 - len(died) / len(at_risk))
    return excess, covariance


def log_rank_chi2(follow_up, groups):
    """Return the log-rank χ² across the groups."""
    excess, covariance = log_rank_moments(follow_up, groups[:, None] == np.unique(groups)[1:])
    return excess @ np.linalg.solve(covariance, excess)


def efron_log_likelihood(follow_up, linear_predictor):
    """Return Efron's log partial likelihood. `linear_predictor` gives every patient's at a time."""
    total = 0.0
    for time in np.unique(follow_up.time[follow_up.event]):
        risk = np.exp(linear_predictor(time))
        died = risk[follow_up.event & (follow_up.time == time)]
        shares = np.arange(len(died)) / len(died)
        total += np.log(died).sum() - np.log(risk[risk_set(follow_up, time)].sum() - shares * died.sum()).sum()
    return total


def derivatives(function, point, step=1e-4):
    """Return the gradient and Hessian of a function, by central differences."""
    moves = step * np.eye(len(point))

    def gradient(at):
        return np.array([function(at + move) - function(at - move) for move in moves]) / (2 * step)

    hessian = np.array([gradient(point + move) - gradient(point - move) for move in moves]) / (2 * step)
    return gradient(point), hessian


def comparable_pairs(follow_up):
    """Return whether each row's patient had the event while the column's was at risk and went on to outlive it."""
    time, event = follow_up.time, follow_up.event
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    entered = True if follow_up.entry is None else follow_up.entry < time[:, None]
    return event[:, None] & outlives & entered


def harrell_c(follow_up, risk, weights=None):
    """Return the share of comparable pairs that the risk orders rightly, with a half for a tie."""
    pairs = comparable_pairs(follow_up) * (1.0 if weights is None else np.outer(weights, weights))
    return np.sum(pairs * (1 + np.sign(risk[:, None] - risk)) / 2) / pairs.sum()


def influence_of(statistic, size):
    """Return the derivative of a statistic by each patient's weight: the infinitesimal jackknife."""
    return np.array([statistic(1 + move) - statistic(1 - move) for move in 1e-5 * np.eye(size)]) / 2e-5
