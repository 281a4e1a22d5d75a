"""How a model reads expression values, and what its training samples were like."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from melgui.models.part import Part
from melgui.records.expression import Assay
from melgui.stats.normalising import per_million


class Quantiles(Part):
    """The genes that a sample is ranked among, and the value that each rank is given."""

    genes: tuple[str, ...]
    reference: tuple[float, ...]


class Library(Part):
    """The genes whose counts make a sample's total, and each one's share of it in training."""

    genes: tuple[str, ...]
    shares: tuple[float, ...]

    @classmethod
    def of(cls, counts: pd.DataFrame) -> "Library":
        totals = counts.sum().astype(float).loc[lambda each: each > 0]
        return cls(genes=totals.index.tolist(), shares=[float(f"{share:.3g}") for share in totals / totals.sum()])


class Profile(Part):
    """What training samples were like.

    `median` spans their median log level of the model's genes. `detected` is the least share of genes above zero.
    """

    unit: str
    median: tuple[float, float]
    detected: float
    library: Library | None = None


def log_levels(assay: Assay) -> np.ndarray:
    """Counts are first made counts per million."""
    values = assay.values.to_numpy(dtype=np.float32)
    return assay.logged(per_million(values) if assay.unit == "counts" else values)


def columns_of(assay: Assay, names: Sequence[tuple[str, ...]], values: np.ndarray) -> np.ndarray:
    """For each gene, by the first of its names that the assay has. NaN where it has none."""
    found = [next(filter(None, map(assay.find, filter(None, each))), None) for each in names]
    places = assay.values.columns.get_indexer(found)
    return np.where(places >= 0, values[:, places], np.nan)


def typical_level(logs: np.ndarray) -> np.ndarray:
    """Each sample's median over a model's genes."""
    return np.asarray(np.ma.median(np.ma.masked_invalid(logs), axis=1).filled(np.nan))


def detected_share(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.sum(values > 0, axis=1) / np.maximum(np.sum(~np.isnan(values), axis=1), 1))
