"""The whole of a panel's training, as one trainer, so that validation repeats all of it."""

import time
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import pandas as pd

from melgui.progress import Progress
from melgui.stats.cox import ridge_cox
from melgui.stats.cuts import LogRankTerms
from melgui.stats.followup import FollowUp
from melgui.stats.normalising import standardised
from melgui.stats.panel import Constraints, Panel, PanelSearch, best_split, category_starts
from melgui.stats.resampling import discrimination, make_folds

MOST_MARKERS = 6
# Patients times steps, for one call of the kernel: short enough for Cancel to be prompt.
LONGEST_CALL = 60_000_000


@dataclass(frozen=True)
class Preset:
    """`steps` are for one search of 20 markers within validation, and `run_steps` for each of the five final runs."""

    trend: bool
    steps: int
    restart: int
    run_steps: int
    inner_folds: int
    repeats: int
    shuffles: int


PRESETS = {
    "quick": Preset(True, 6_000, 3_000, 200_000, 3, 2, 99),
    "standard": Preset(True, 18_000, 6_000, 2_000_000, 5, 5, 199),
    "paper": Preset(False, 60_000, 20_000, 17_000_000, 0, 2, 99),
}


@dataclass(frozen=True, eq=False)
class FittedPanel:
    values: np.ndarray
    panel: Panel
    least_low: int

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Only a complete case has a score; any that its known markers settle has a group."""
        if not len(self.panel.markers):
            return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
        met, unknown = self.panel.met(self.values[rows])
        return np.where(unknown, np.nan, -met), np.where(
            met >= self.least_low, 0, np.where(met + unknown < self.least_low, 1, np.nan)
        )


@dataclass(frozen=True, eq=False)
class PanelTrainer:
    values: np.ndarray
    thickness: np.ndarray
    patients: np.ndarray
    preset: Preset
    size: int | None
    constraints: Constraints
    keep_flagged: bool
    progress: Progress
    cpu_seconds: list[float] = field(default_factory=list)

    @property
    def size_choices(self) -> list[tuple[int, int]]:
        if self.size is not None:
            return [(self.size, self.size)]
        return (
            [(size, size) for size in range(1, min(MOST_MARKERS, self.values.shape[1]) + 1)]
            if self.preset.trend
            else [(1, self.values.shape[1])]
        )

    def flagged(self, rows: np.ndarray, outcome: FollowUp) -> np.ndarray:
        """Markers whose being missing goes with the outcome or with thickness, by Bonferroni at 5%."""
        missing = np.isnan(self.values[rows]).astype(float)
        tested = np.flatnonzero(np.minimum(missing.sum(axis=0), (1 - missing).sum(axis=0)) >= 5)
        flags = np.zeros(missing.shape[1], dtype=bool)
        if len(tested) and outcome.events:
            excess, variance = LogRankTerms(outcome).of_scores(missing[:, tested])
            z = np.abs(excess) / np.sqrt(np.maximum(np.diag(variance), 1e-9))
            measured = ~np.isnan(self.thickness[rows])
            if measured.sum() > 10:
                ranks = pd.Series(self.thickness[rows][measured]).rank().to_numpy()
                gaps = missing[measured][:, tested]
                z = np.maximum(
                    z,
                    np.abs((ranks - ranks.mean()) @ gaps)
                    / np.sqrt(np.maximum(ranks.var() * gaps.var(axis=0) * len(ranks), 1e-9)),
                )
            flags[tested] = z > NormalDist().inv_cdf(1 - 0.025 / (2 * len(tested)))
        return flags

    def prepare(self, rows: np.ndarray, outcome: FollowUp) -> PanelSearch:
        return PanelSearch(
            self.values[rows], outcome, self.constraints, self.keep_flagged or ~self.flagged(rows, outcome)
        )

    def calls_for(self, steps: int) -> list[int]:
        """The steps, as calls of the kernel that each end with a restart."""
        most = max(LONGEST_CALL // len(self.values) // self.restart, 1) * self.restart
        return [min(most, steps - done) for done in range(0, steps, most)]

    @property
    def restart(self) -> int:
        return self.preset.restart * self._breadth

    @property
    def _breadth(self) -> int:
        return int(np.clip(self.values.shape[1] // 40, 1, 4))

    def call(self, search: PanelSearch, sizes: tuple[int, int], steps: int, seed: int) -> Panel:
        self.progress.check()
        started = time.thread_time()
        panel = search.run(sizes, self.preset.trend, steps, self.restart, seed)
        self.cpu_seconds.append(time.thread_time() - started)
        return panel

    def best(self, search: PanelSearch, sizes: tuple[int, int], random: np.random.Generator, effort: int = 1) -> Panel:
        calls = self.calls_for(self.preset.steps * self._breadth * effort)
        return max(
            (self.call(search, sizes, steps, int(random.integers(2**62))) for steps in calls),
            key=lambda panel: panel.fitness,
        )

    def fitness_by_size(self, outcome: FollowUp, random: np.random.Generator) -> list[float]:
        search = self.prepare(np.arange(len(outcome)), outcome)
        return [self.best(search, sizes, random).fitness for sizes in self.size_choices]

    def choose_size(
        self, rows: np.ndarray, outcome: FollowUp, random: np.random.Generator, repeats: int = 1
    ) -> tuple[int, int]:
        """By inner cross-validation, since χ² always favours more markers."""
        choices = self.size_choices
        if len(choices) == 1:
            return choices[0]
        totals = np.zeros(len(choices))
        for _ in range(repeats):
            folds = make_folds(outcome, self.patients[rows], self.preset.inner_folds, random)
            for held in (folds == fold for fold in np.unique(folds)):
                search = self.prepare(rows[~held], outcome[~held])
                panels = (FittedPanel(self.values, self.best(search, sizes, random), 0) for sizes in choices)
                totals += np.nan_to_num(
                    [discrimination(outcome[held], panel.predict(rows[held])[0]) for panel in panels]
                )
        return choices[int(np.argmax(totals))]

    def fitted(self, panel: Panel, rows: np.ndarray, outcome: FollowUp) -> FittedPanel:
        met, unknown = panel.met(self.values[rows])
        complete = outcome[unknown == 0]
        starts = category_starts(met[unknown == 0], complete.event, self.constraints.category)
        return FittedPanel(self.values, panel, best_split(complete, met[unknown == 0], starts) if starts else 0)

    def __call__(self, rows: np.ndarray, outcome: FollowUp, random: np.random.Generator) -> FittedPanel:
        sizes = self.choose_size(rows, outcome, random)
        return self.fitted(self.best(self.prepare(rows, outcome), sizes, random, effort=4), rows, outcome)


class RidgeCox:
    """The yardstick: every marker, standardised, with a missing value at the mean."""

    def __init__(self, values: np.ndarray, rows: np.ndarray, outcome: FollowUp, _: np.random.Generator) -> None:
        self.standard = standardised(values, rows)[0]
        self.coefficients = ridge_cox(outcome, self.standard[rows], max(outcome.events, values.shape[1]))

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.standard[rows] @ self.coefficients, np.full(len(rows), np.nan)
