"""Core QC and core averaging."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from melgui.records.batch import Batch, place_of, stack
from melgui.records.problems import Problem

LEAST_MASK_PERCENT = 5.0
COMPARTMENTS = ("total", "nuclear", "non-nuclear")
RATIO = "ratio"
AQUA = "AQUA"
COLUMNS = {
    "sample": "str",
    "core": "str",
    "marker": "str",
    "compartment": "str",
    "score": "float64",
    "mask": "float64",
    "dropped": "str",
    "column": "str",
}


@dataclass(frozen=True, eq=False)
class Tma:
    """`cores` has a row a score. `dropped` is the reason where QC left it out."""

    cores: pd.DataFrame
    problems: list[Problem]

    @property
    def usable(self) -> pd.DataFrame:
        return self.cores[self.cores["dropped"].isna() & self.cores["specimen"].notna()]


def check_cores(batches: list[Batch], links: Mapping[str, str]) -> Tma:
    cores = stack(batches, COLUMNS)
    cores["specimen"] = cores["sample"].map(links).astype("str")
    cores["feature"] = cores["marker"] + " " + cores["compartment"]
    too_small = cores["mask"] < LEAST_MASK_PERCENT
    cores["dropped"] = cores["dropped"].mask(too_small, f"tumour mask under {LEAST_MASK_PERCENT:g}%")
    problems = [
        Problem("tma", f"Core dropped: {core.dropped}.", place_of(core), core.sample, level="check")
        for core in cores[cores["dropped"].notna()].drop_duplicates(["batch", "sheet", "row", "sample"]).itertuples()
    ]
    return Tma(cores, problems)


def average_cores(cores: pd.DataFrame) -> pd.DataFrame:
    """A row a specimen and a column a feature. Ratios are taken after averaging."""
    # Rounded so that the mean of equal scores stays on the same side of a cut-point as each of them.
    means = cores.groupby(["specimen", "feature"], sort=False)["score"].mean().round(10).unstack()
    ratios = {}
    for marker in cores["marker"].unique():
        if f"{marker} nuclear" in means and f"{marker} non-nuclear" in means:
            outer, inner = means[f"{marker} non-nuclear"], means[f"{marker} nuclear"]
            ratios[f"{marker} {RATIO}"] = np.log(outer.where(outer > 0) / inner.where(inner > 0))
    return pd.concat([means, pd.DataFrame(ratios, index=means.index)], axis=1)
