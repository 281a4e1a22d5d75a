"""Ratios of miRNAs from their Ct values."""

from itertools import product
from typing import Literal

import pandas as pd

from melgui.models.base import Model
from melgui.models.part import Row
from melgui.records.mirnas import QPCR, from_qpcr
from melgui.records.snapshot import Records
from melgui.results.calls import NO_RESULT, Call, Evidence
from melgui.results.formatting import in_words, sentence, show, show_beside
from melgui.results.result import Column, Table

RATIOS_ONLY = "ratios only"


class Ratios(Model):
    """A log2 ratio is Ct(depleted) - Ct(enriched). The `reference` miRNA shows that the sample was adequate."""

    enriched: tuple[str, ...]
    depleted: tuple[str, ...]
    reference: str | None = None
    adequacy_ct: float | None = None

    @property
    def scores_specimens(self) -> bool:
        return True

    @property
    def targets(self) -> tuple[str, ...]:
        return self.enriched + self.depleted

    def measures(self) -> list[Column]:
        return [Column(f"{top}/{bottom}", f"log2 {top} / {bottom}", "number") for top, bottom in self.pairs()]

    def evidence_columns(self) -> tuple[str, ...]:
        return ("Ratio", "log2", "Ct or level of each", "")

    def tables(self) -> list[Table]:
        rows = [(target, "enriched" if target in self.enriched else "depleted") for target in self.targets]
        adequacy = f" {self.reference} must be detected by Ct {show(self.adequacy_ct)}." if self.reference else ""
        caption = f"Each log2 ratio is Ct(depleted) − Ct(enriched).{adequacy}"
        return [
            Table.of_rows(
                "mirnas",
                "miRNAs",
                [Column("mirna", "miRNA"), Column("role", f"In {next(iter(self.worse_calls), 'melanoma')}")],
                rows,
                caption,
            )
        ]

    def pairs(self) -> list[tuple[str, str]]:
        return list(product(self.enriched, self.depleted))

    def inputs(self, records: Records) -> pd.DataFrame:
        return from_qpcr(records, self.targets).assign(platform=QPCR)

    def judge(self, row: Row) -> Call:
        if not row["tested"]:
            return Call(NO_RESULT, reason="No qPCR wells for this model's miRNAs.", tested=False)
        fault = self._inadequate(row)
        evidence, measures, bounds = [], {}, 0
        for top, bottom in self.pairs():
            value, bound = (None, "") if fault else _ratio(row, top, bottom)
            bounds += bool(bound)
            text = "unknown" if value is None else f"{bound} {show_beside(value)}".strip()
            evidence.append(
                Evidence(f"{top} / {bottom}", text, f"{_ct(row, top)} / {_ct(row, bottom)}", "", (top, bottom))
            )
            measures[f"{top}/{bottom}"] = text if bound else value
        notes = [f"{target}: {row[f'{target} flag']}." for target in self.targets if row[f"{target} flag"]]
        notes += [
            f"{target} failed QC: {row[f'{target} failure']}." for target in self.targets if row[f"{target} failure"]
        ]
        notes += [
            f"{target}: a well was left out ({row[f'{target} partly']})."
            for target in self.targets
            if row[f"{target} partly"]
        ]
        if fault:
            return Call(NO_RESULT, None, sentence(fault), evidence, notes, measures=measures)
        known = sum(value is not None for value in measures.values())
        reason = (
            f"{known} of {len(measures)} ratios known"
            + (f", {bounds} as bounds from a non-detect" if bounds else "")
            + "."
        )
        if absent := [target for target in self.targets if _ct(row, target) == "not assayed"]:
            reason += f" Not assayed: {in_words(absent)}."
        for target in (target for target in self.targets if row[f"{target} omitted"]):
            reason += f" The wells of {target} were left out: {row[f'{target} omitted']}."
        qc = (
            "No assay failed QC or was flagged."
            if row["platform"] == QPCR and not notes and known == len(measures)
            else ""
        )
        return Call(RATIOS_ONLY if known else NO_RESULT, None, reason, evidence, notes, measures=measures, qc=qc)

    def _inadequate(self, row: Row) -> str:
        if self.reference is None:
            return ""
        reference, ct = self.reference, row[f"{self.reference} ct"]
        if row[f"{reference} failure"]:
            return f"{reference} failed QC: {row[f'{reference} failure']}"
        if row[f"{reference} omitted"]:
            return f"the wells of {reference} were left out ({row[f'{reference} omitted']}), so adequacy is unknown"
        if row[f"{reference} limit"] is None:
            return f"{reference} was not assayed, so the sample's adequacy is unknown"
        if ct is None:
            return f"{reference} was not detected, so the sample is inadequate"
        if self.adequacy_ct is not None and row["platform"] == QPCR and ct > self.adequacy_ct:
            return (
                f"{reference} is at Ct {show_beside(ct, self.adequacy_ct)}, past the adequacy limit of "
                f"{show(self.adequacy_ct)}"
            )
        if all(_ct(row, target) == "not detected" for target in self.depleted):
            return "none of the depleted miRNAs was detected, as in a section without melanocytes"
        return ""


class RatiosModel(Ratios):
    """With no classifier, the ratios make no diagnosis."""

    kind: Literal["ratios"]


def levels_of(row: Row, targets: tuple[str, ...]) -> str:
    levels = ", ".join(f"{target} {_ct(row, target)}" for target in targets)
    return f"{'Mean Ct' if row['platform'] == QPCR else 'Levels'}: {levels}."


def _ct(row: Row, target: str) -> str:
    if row[f"{target} failure"]:
        return "failed QC"
    if row[f"{target} limit"] is None:
        return "left out" if row[f"{target} omitted"] else "not assayed"
    ct = row[f"{target} ct"]
    return "not detected" if ct is None else show_beside(ct) if row["platform"] == QPCR else f"{2**-ct:,.4g}"


def _ratio(row: Row, enriched: str, depleted: str) -> tuple[float | None, str]:
    """The log2 ratio, and ≥ or ≤ where a non-detect makes it a bound."""
    if any(row[f"{target} failure"] or row[f"{target} limit"] is None for target in (enriched, depleted)):
        return None, ""
    top, bottom = row[f"{enriched} ct"], row[f"{depleted} ct"]
    if top is None:
        return (None, "") if bottom is None else (round(bottom - row[f"{enriched} limit"], 10), "≤")
    return (round(row[f"{depleted} limit"] - top, 10), "≥") if bottom is None else (round(bottom - top, 10), "")
