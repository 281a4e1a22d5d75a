"""The prognostic index as one fold learns it, and its rivals on the same fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from melgui.errors import InputError
from melgui.progress import Progress
from melgui.stats.cox import ridge_cox
from melgui.stats.followup import FollowUp
from melgui.stats.normalising import quantile_normalised, quantile_reference, standardised
from melgui.stats.resampling import discrimination, make_folds
from melgui.stats.screens import cox_screen
from melgui.stats.trees import grow_forest

SIGNIFICANT_Z = 1.959964
LEAST_RATIO = 1.2
MOST_FOR_RIVALS = 100
KINDS = {"both": 0, "good": -1, "bad": 1}
ALL = "All genes"
BEST_TWO = "The best two sets"
HUNTED = "After variable hunting"
REGRESSORS: dict[str, Callable[[], Any]] = {
    "Support vector regression": SVR,
    "Decision tree": lambda: DecisionTreeRegressor(min_samples_leaf=10, random_state=0),
    "Nearest neighbours": KNeighborsRegressor,
    "Ridge": lambda: Ridge(100),
    "Lasso": lambda: Lasso(0.05, max_iter=10_000),
    "Elastic net": lambda: ElasticNet(0.1, max_iter=10_000),
}


@dataclass(frozen=True, eq=False)
class IndexPlan:
    """The model that is kept has the `kind` of markers `among` these columns, with or without `hunting`."""

    logs: np.ndarray
    clinical: np.ndarray
    sets: dict[str, np.ndarray]
    among: np.ndarray
    kind: str
    hunting: bool
    progress: Progress


def markers(beta: np.ndarray, z: np.ndarray, kind: str = "both") -> np.ndarray:
    return (np.abs(z) > SIGNIFICANT_Z) & (np.abs(beta) > np.log(LEAST_RATIO)) & (beta * KINDS[kind] >= 0)


class IndexFit:
    def __init__(self, plan: IndexPlan, rows: np.ndarray, outcome: FollowUp, random: np.random.Generator) -> None:
        self.plan = plan
        self.rows = rows
        self.outcome = outcome
        self.random = random
        own = plan.logs[rows]
        self.genes = np.flatnonzero(((own == 0) | np.isnan(own)).mean(axis=0) <= 0.5)
        if len(self.genes) < 2:
            raise InputError("Fewer than two genes are measured in half of the samples.")
        # Rounded as the model file has it.
        self.reference = quantile_reference(own[:, self.genes]).round(6)
        del own
        plan.progress.check()
        self.values = quantile_normalised(plan.logs[:, self.genes], self.reference)
        gaps = np.isnan(self.values)
        for column in np.flatnonzero(gaps.any(axis=0)):
            self.values[gaps[:, column], column] = np.nanmedian(self.values[rows, column])
        plan.progress.check()
        self.beta, self.z = map(np.nan_to_num, cox_screen(self.values[rows], outcome))
        self.chosen = self._choose(self.beta, self.z)
        self.chosen = self.hunted if plan.hunting else self.chosen
        self.scores = self.index(self.chosen)
        self.cut = float(np.median(self.scores[rows]))

    def _choose(self, beta: np.ndarray, z: np.ndarray) -> np.ndarray:
        """With no marker, the one best gene, so that there is a figure to give."""
        allowed = np.isin(self.genes, self.plan.among)
        found = np.flatnonzero(markers(beta, z, self.plan.kind) & allowed)
        strength = np.where(allowed, np.abs(z) * (beta * KINDS[self.plan.kind] >= 0), -1)
        return found if len(found) else np.array([strength.argmax()])

    @cached_property
    def hunted(self) -> np.ndarray:
        """Halves the markers by their importance in a survival forest, and keeps the set that is best out of bag."""
        time = self.outcome.time
        event = self.outcome.event
        times = self.outcome.event_times()
        hazard = np.append(0, np.cumsum(self.outcome.events_at(times) / self.outcome.at_risk(times)))
        log_rank_scores = event - hazard[np.searchsorted(times, time, "right")]
        genes = self.chosen
        tried = []
        while True:
            self.plan.progress.check()
            grown = grow_forest(
                self.values[np.ix_(self.rows, genes)], log_rank_scores, self.rows, self.random, 100, 10, 6
            )
            tried.append((discrimination(self.outcome, grown.out_of_bag), genes))
            if len(genes) <= 10:
                return max(tried, key=lambda each: each[0])[1]
            genes = genes[np.argsort(-grown.importance, kind="stable")[: len(genes) // 2]]

    @property
    def strongest(self) -> np.ndarray:
        """The chosen genes, by falling |z|."""
        return self.chosen[np.argsort(-np.abs(self.z[self.chosen]), kind="stable")]

    def index(self, genes: np.ndarray) -> np.ndarray:
        return np.asarray(self.values[:, genes].astype(float) @ self.beta[genes])

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.scores[rows], (self.scores[rows] > self.cut).astype(float)

    def variants(self) -> dict[tuple[str, str], np.ndarray]:
        """The markers of each kind, in each set of genes."""
        found: dict[tuple[str, str], np.ndarray] = {}
        within = {ALL: np.ones(len(self.genes), dtype=bool)}
        within |= {name: np.isin(self.genes, genes) for name, genes in self.plan.sets.items()}
        if len(self.plan.sets) > 2:
            passed = markers(self.beta, self.z)
            fits = {
                name: discrimination(self.outcome, self.index(np.flatnonzero(passed & within[name]))[self.rows])
                for name in self.plan.sets
            }
            first, second = sorted(fits, key=lambda name: -fits[name])[:2]
            within[BEST_TWO] = within[first] | within[second]
        within[HUNTED] = np.isin(np.arange(len(self.genes)), self.hunted)
        for kind in KINDS:
            passed = markers(self.beta, self.z, kind)
            found |= {(name, kind): np.flatnonzero(passed & genes) for name, genes in within.items()}
        return found

    def rivals(self) -> dict[str, np.ndarray]:
        """Everyone's risk, by the paper's regressors on survival time and by Cox models."""
        strongest = self.strongest[:MOST_FOR_RIVALS]
        genes = standardised(self.values[:, strongest], self.rows)[0]
        time = self.outcome.time
        time = (time - time.mean()) / (time.std() or 1)
        risks = {name: -make().fit(genes[self.rows], time).predict(genes) for name, make in REGRESSORS.items()}
        risks["Random forest"] = -grow_forest(genes[self.rows], time, self.rows, self.random, 200, 5).forest.predict(
            genes
        )
        risks["Penalised Cox"] = genes @ ridge_cox(self.outcome, genes[self.rows], 5.0 * len(strongest))
        risks["Genes"] = self.scores
        if self.plan.clinical.shape[1]:
            clinical = standardised(self.plan.clinical, self.rows)[0]
            for name, values in (
                ("Clinical factors", clinical),
                ("Both", np.column_stack([clinical, self._prevalidated()])),
            ):
                risks[name] = values @ ridge_cox(self.outcome, values[self.rows], 1.0)
        return risks

    def _prevalidated(self) -> np.ndarray:
        """The index, for each training patient from an inner fold.

        Its apparent values would swamp the clinical factors.
        """
        index = standardised(self.scores[:, None], self.rows)[0][:, 0]
        folds = make_folds(self.outcome, self.rows, 3, self.random)
        for held in (folds == fold for fold in range(3)):
            self.plan.progress.check()
            beta, z = map(np.nan_to_num, cox_screen(self.values[self.rows[~held]], self.outcome[~held]))
            genes = self._choose(beta, z)
            index[self.rows[held]] = standardised((self.values[:, genes] @ beta[genes])[:, None], self.rows[~held])[0][
                self.rows[held], 0
            ]
        return index
