"""A yes-or-no outcome, and how a threshold on a score sorts it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from melgui.analyses.common.variables import Variable, variable
from melgui.errors import InputError
from melgui.importers.text import folded
from melgui.records.lesion import lesion_of
from melgui.records.problems import some_of
from melgui.records.snapshot import Records
from melgui.results.formatting import in_words
from melgui.results.result import Column, Table, Value
from melgui.stats.estimate import Estimate, proportion

KINDS = {"melanoma": "melanoma", "in situ": "melanoma", "not cutaneous": "melanoma", "nevus": "nevus"}


@dataclass(frozen=True, eq=False)
class Classes:
    variable: Variable
    positive: str

    @classmethod
    def of(cls, records: Records, label: str, positive: str | None) -> "Classes":
        found = variable(records, label)
        if found.is_number and found.values.nunique() > 10:
            raise InputError(f"{found.label} is a number with many values, and not a class label.")
        found = _by_lesion(found.grouped(), positive)
        usual = [
            level
            for level in found.levels
            if level.casefold() in ("yes", "1", "melanoma", "metastasis", "several", "dead")
        ]
        if positive is None and len(usual) != 1:
            raise InputError(
                f"Which value of {found.label} is positive (--set positive=…)? It is: "
                f"{some_of(list(found.levels), 12)}."
            )
        return cls(
            found,
            found.level(positive.replace("naevus", "nevus") if "nevus" in found.levels else positive)
            if positive is not None
            else usual[0],
        )

    def truth(self, specimens: pd.Index) -> np.ndarray:
        return (self.variable.values.reindex(specimens) == self.positive).to_numpy(dtype=bool)

    def names(self, specimens: pd.Index) -> tuple[str, str]:
        """The negative class's, and the positive's."""
        others = sorted(set(self.variable.values.reindex(specimens).dropna()) - {self.positive})
        return in_words(others, "or") if 0 < len(others) < 3 else f"not {self.positive}", self.positive


def _by_lesion(found: Variable, positive: str | None) -> Variable:
    """Asked for melanoma or nevus, every diagnosis of that kind counts. An unclear one counts for neither."""
    wanted = folded(positive or "melanoma").replace("naevus", "nevus")
    kinds = {level: KINDS.get(lesion_of(level)) for level in found.levels}
    named = wanted in map(folded, found.levels)
    if (
        wanted not in kinds.values()
        or (named and len(kinds) <= 2)
        or (positive is None and not named and "nevus" not in kinds.values())
    ):
        return found
    unclear = ("unknown", "borderline") if {"melanoma", "nevus"} <= {*kinds.values()} else ()
    classes = {level: kind or level for level, kind in kinds.items() if lesion_of(level) not in unclear}
    return replace(found, values=found.values.map(classes).astype("str"), levels=tuple(dict.fromkeys(classes.values())))


def confusion_table(truth: np.ndarray, called: np.ndarray, names: tuple[str, str], caption: str = "") -> Table:
    """`called` is 1, 0, or NaN for no call."""
    kinds = {f"Called {names[1]}": called == 1, f"Called {names[0]}": called == 0, "Indeterminate": np.isnan(called)}
    rows = [
        (kind, np.sum(made & truth), np.sum(made & ~truth))
        for kind, made in kinds.items()
        if made.any() or kind != "Indeterminate"
    ]
    columns = [
        Column("call", "Call"),
        Column("positives", f"Truly {names[1]}", "count"),
        Column("negatives", f"Truly {names[0]}", "count"),
    ]
    return Table.of_rows("confusion", "Confusion matrix", columns, rows, caption)


def accuracy_values(
    truth: np.ndarray, called: np.ndarray, prevalence: float | None = None, weights: np.ndarray | None = None
) -> list[Value]:
    """Of the cases with a call. Predictive values are at the `prevalence`, or else at the cohort's own."""
    hit, right = (called == 1) & truth, (called == 0) & ~truth
    made = ~np.isnan(called)
    weight = np.ones(len(truth)) if weights is None else weights

    def share_of(part: np.ndarray, whole: np.ndarray) -> Estimate:
        size = weight[whole].sum() ** 2 / np.sum(weight[whole] ** 2) if whole.any() else 0
        return proportion(size * np.average(part[whole], weights=weight[whole]) if size else 0, size)

    sensitivity = Value.of("sensitivity", "Sensitivity", lambda: share_of(hit, made & truth), "percent", True)
    specificity = Value.of("specificity", "Specificity", lambda: share_of(right, made & ~truth), "percent", True)
    if sensitivity.cause or specificity.cause:
        return [sensitivity, specificity]
    share = float(np.average(truth[made], weights=weight[made])) if prevalence is None else prevalence
    finds = share_of(hit, made & truth).value
    clears = share_of(right, made & ~truth).value
    odds = {
        "Positive": (finds * share, (1 - clears) * (1 - share)),
        "Negative": (clears * (1 - share), (1 - finds) * share),
    }
    predictive = [
        Value(
            f"{kind[0].lower()}pv",
            f"{kind} predictive value at a prevalence of {share:.0%}",
            good / (good + bad) if good + bad else None,
            "percent",
        )
        for kind, (good, bad) in odds.items()
    ]
    return [sensitivity, specificity, *predictive]
