"""Expression matrices, joined by specimen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from melgui.caching import cached_property
from melgui.records.batch import Batch
from melgui.records.problems import Problem

UNITS = {"counts": "Counts", "linear": "Normalised, not logged (TPM, FPKM)", "log": "Log values"}


def gene_key(name: str) -> str:
    """Without letter case or an Ensembl version."""
    return re.sub(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", name.strip().upper())


@dataclass(frozen=True, eq=False)
class Assay:
    """Files that measure the same genes in the same unit. `values` has a row a specimen and a column a gene."""

    title: str
    unit: str
    values: pd.DataFrame
    identifiers: pd.Series

    @cached_property
    def _names(self) -> dict[str, str]:
        names = self.values.columns
        return {
            gene_key(key): name
            for keys in (self.identifiers[names], names)
            for key, name in zip(keys, names, strict=True)
        }

    def find(self, gene: str) -> str | None:
        """A gene's column, by its symbol or its identifier."""
        return self._names.get(gene_key(gene))

    def logged(self, values: np.ndarray) -> np.ndarray:
        return values if self.unit == "log" else np.log2(values + 1)


@dataclass(frozen=True, eq=False)
class Expression:
    """The assay with the most genes comes first."""

    assays: list[Assay]
    gene_sets: dict[str, tuple[str, ...]]
    problems: list[Problem]


def join_expression(batches: list[Batch], links: Mapping[str, str]) -> Expression:
    groups: list[list[Batch]] = []
    for batch in (batch for batch in batches if batch.matrix is not None):
        group = next((group for group in groups if _same_assay(group[0], batch)), None)
        if group is None:
            groups.append([batch])
        else:
            group.append(batch)
    problems: list[Problem] = []
    assays = sorted((_assay(group, links, problems) for group in groups), key=lambda assay: -assay.values.shape[1])
    return Expression(assays, {name: genes for batch in batches for name, genes in batch.gene_sets.items()}, problems)


def _same_assay(one: Batch, other: Batch) -> bool:
    assert one.matrix is not None and other.matrix is not None
    return (
        one.matrix.unit == other.matrix.unit and other.matrix.genes["name"].isin(one.matrix.genes["name"]).mean() >= 0.5
    )


def _assay(batches: list[Batch], links: Mapping[str, str], problems: list[Problem]) -> Assay:
    frames = []
    seen = set()
    matrices = [batch.matrix for batch in batches if batch.matrix is not None]
    for batch, matrix in zip(batches, matrices, strict=True):
        wanted = []
        for index, sample in enumerate(batch.table["sample"]):
            wanted.append(sample in links and links[sample] not in seen)
            if sample in links and not wanted[-1]:
                text = "Its specimen already has expression values, so this sample is not used."
                problems.append(Problem("expression", text, batch.place(index), sample))
            seen.add(links.get(sample))
        frame = pd.DataFrame(matrix.values, batch.table["sample"].map(links), matrix.genes["name"], copy=False)
        frames.append(frame if all(wanted) else frame[wanted])
    genes = pd.concat([matrix.genes for matrix in matrices]).drop_duplicates("name").set_index("name")
    title = batches[0].name + (f" and {len(batches) - 1} more" if len(batches) > 1 else "")
    return Assay(title, matrices[0].unit, frames[0] if len(frames) == 1 else pd.concat(frames), genes["id"])
