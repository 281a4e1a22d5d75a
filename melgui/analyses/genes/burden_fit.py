"""The node paper's selection and ridge logistic model, as one fold learns them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from melgui.progress import Progress
from melgui.stats.normalising import standardised
from melgui.stats.resampling import make_folds
from melgui.stats.screens import forward_selection, logistic_screen, ridge_logistic

SCREENED = 200
LEAST_WITH_LABEL = 0.2
MOST_BETWEEN = 0.65
MOST_MISSING = 0.15
PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0)
GENES_AT_A_TIME = 5000


@dataclass(frozen=True, eq=False)
class Features:
    """`values` has a row a feature and a column a case."""

    values: np.ndarray
    patients: np.ndarray
    count: int
    progress: Progress


def _screened(features: Features, rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Those that pass the screen, most correlated with the label first."""
    parts = []
    for start in range(0, len(features.values), GENES_AT_A_TIME):
        features.progress.check()
        own = features.values[start : start + GENES_AT_A_TIME].take(rows, axis=1)
        gaps = np.isnan(own)
        for feature in np.flatnonzero(gaps.any(axis=1)):
            own[feature] = (
                np.nan_to_num(own[feature], nan=np.nanmean(own[feature])) if gaps[feature].mean() < MOST_MISSING else 0
            )
        parts.append(logistic_screen(own, truth.astype(float)))
    f1, correlation = np.abs(np.concatenate(parts).T)
    best = np.lexsort((-correlation, -f1.round(12)))[:SCREENED]
    best = best[np.argsort(-correlation[best], kind="stable")]
    return best[: max(np.sum(correlation[best] >= LEAST_WITH_LABEL), 1)]


def _unlike(values: np.ndarray) -> list[int]:
    correlations = np.abs(values.T @ values / len(values))
    kept: list[int] = []
    for column in range(len(correlations)):
        if not (correlations[column, kept] > MOST_BETWEEN).any():
            kept.append(column)
    return kept


class Logistic:
    """`columns` are the features that it reads, and `values` everyone's standardised values of them."""

    columns: np.ndarray
    values: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    coefficients: np.ndarray

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = expit(self.coefficients[0] + self.values[rows] @ self.coefficients[1:])
        return scores, (scores > 0.5).astype(float)


class BurdenFit(Logistic):
    def __init__(self, features: Features, rows: np.ndarray, truth: np.ndarray, random: np.random.Generator) -> None:
        self.rows, screened = rows, _screened(features, rows, truth)
        values = standardised(features.values[screened].T, rows)[0][rows]
        kept = _unlike(values)
        folds = make_folds(truth, features.patients[rows], 10, random)
        self.columns = screened[kept][
            forward_selection(values[:, kept], truth, folds, features.count, features.progress)
        ]
        self.values, self.centre, self.spread = standardised(features.values[self.columns].T, rows)
        own = self.values[rows]

        def deviance(penalty: float) -> float:
            total = 0.0
            for held in (folds == fold for fold in np.unique(folds)):
                fitted = ridge_logistic(own[~held], truth[~held], penalty)
                total += np.logaddexp(0, (fitted[0] + own[held] @ fitted[1:]) * np.where(truth[held], -1, 1)).sum()
            return total

        self.coefficients = ridge_logistic(own, truth, min(PENALTIES, key=deviance))


class Recalibration(Logistic):
    """Keeps the published weights, and learns only each feature's scale, an intercept and one slope."""

    def __init__(self, features: Features, weights: np.ndarray, rows: np.ndarray, truth: np.ndarray, _: object) -> None:
        self.rows, self.columns = rows, np.arange(len(weights))
        self.values, self.centre, self.spread = standardised(features.values.T, rows)
        intercept, slope = ridge_logistic((self.values[rows] @ weights)[:, None], truth, 0.1)
        self.coefficients = np.append(intercept, slope * weights)
