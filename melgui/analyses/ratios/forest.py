"""A forest on ratios, as it is trained in a fold and as it is saved."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from melgui.analyses.base import Shown
from melgui.analyses.common.classifiers import ClassLabel, Labelled, LabelSettings, Prevalence, youden
from melgui.models.population import Population
from melgui.models.ratio_classifier import Trees, log_ratios
from melgui.models.threshold import Threshold
from melgui.records.snapshot import Records
from melgui.stats.trees import grow_forest

TREES = 500
MELANOCYTIC = Population(text="melanocytic lesions like those of its training cohort", not_lesions=("not melanoma",))
UNAMBIGUOUS = "The paper tested unambiguous lesions only."


class ForestSettings(LabelSettings):
    label: ClassLabel = "diagnosis"
    zone: Annotated[
        float,
        Field(ge=0, le=0.3),
        Shown("Indeterminate zone", "No call is made this near the threshold.", advanced=True),
    ] = 0.1
    prevalence: Prevalence = None


@dataclass(frozen=True, eq=False)
class Levels:
    """A row of `cycles` a case, the enriched miRNAs first. One that was not `detected` stands at its limit."""

    enriched: tuple[str, ...]
    depleted: tuple[str, ...]
    cycles: np.ndarray
    detected: np.ndarray

    @property
    def names(self) -> list[str]:
        return [f"{top}/{bottom}" for top, bottom in product(self.enriched, self.depleted)]

    @property
    def ratios(self) -> np.ndarray:
        """NaN for a ratio of two non-detects."""
        count = len(self.enriched)
        known = (self.detected[:, :count, None] | self.detected[:, None, count:]).reshape(len(self.cycles), -1)
        return np.where(known, log_ratios(self.cycles, count), np.nan)


def filled(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """With the median of these rows for what is unknown."""
    if not np.isnan(values).any():
        return values
    return np.where(np.isnan(values), np.ma.median(np.ma.masked_invalid(values[rows]), axis=0).filled(0), values)


class FoldForest:
    """Its threshold is Youden's on out-of-bag scores, which are its inner loop."""

    def __init__(
        self,
        values: np.ndarray,
        patients: np.ndarray,
        zone: float,
        rows: np.ndarray,
        truth: np.ndarray,
        random: np.random.Generator,
        trees: int = TREES,
    ) -> None:
        self.values = filled(values, rows)
        grown = grow_forest(self.values[rows], truth, patients[rows], random, trees)
        # Both calls must stay within reach.
        value = float(np.clip(youden(truth, grown.out_of_bag), zone + 0.05, 0.95 - zone))
        self.forest = grown.forest
        self.threshold = Threshold(value=round(value, 3), zone=zone)

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.forest.predict(self.values[rows])
        return scores, np.array([self.threshold.side(score) for score in scores], dtype=float)


def threshold_method(zone: float) -> str:
    """Describe how a `FoldForest` turns its score into a result."""
    indeterminate = f", with no call within {zone:g} of it" if zone else ""
    return f"The threshold was Youden's on out-of-bag scores{indeterminate}."


def forest_fields(records: Records, labelled: Labelled, levels: Levels, fitted: FoldForest) -> dict[str, Any]:
    """Return the fields of the model that is saved: the learner that was cross-validated, fitted on everyone."""
    ratios, truth = fitted.values, labelled.truth
    ranges = np.vstack([np.quantile(ratios[side], [0.1, 0.9], axis=0) for side in (~truth, truth)]).T.round(2)
    tissues = set(labelled.cohort.of(records.tissues).dropna())
    return {
        "population": MELANOCYTIC.model_copy(update={"not_tissues": ("normal", *({"metastasis"} - tissues))}),
        "enriched": levels.enriched,
        "depleted": levels.depleted,
        "trees": Trees.of(fitted.forest),
        "threshold": fitted.threshold,
        "ranges": ranges.tolist(),
        "limits": (UNAMBIGUOUS,),
    }
