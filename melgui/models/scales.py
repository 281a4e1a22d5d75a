"""Which TMA scores a model may read: those that are on its scale."""

import numpy as np
import pandas as pd

from melgui.models.base import Part, Row
from melgui.records.batch import Batch
from melgui.records.snapshot import Records
from melgui.records.tma import AQUA, RATIO, average_cores

AQUA_RANGE = (0, 255)
UNVERIFIED = "The scores were declared to be on this model's scale. That is unverified: no bridging samples show it."


class Scale(Part):
    name: str
    platform: str


class Distribution(Part):
    """What the model's own cohort showed."""

    lowest: float
    lower_quartile: float
    median: float
    upper_quartile: float
    highest: float
    signed: bool = False

    def admits(self, value: float) -> bool:
        if self.signed:
            width = self.highest - self.lowest
            return round(self.lowest - width, 10) <= value <= round(self.highest + width, 10)
        return self.lowest / 2 <= value <= self.highest * 2


def features_behind(name: str) -> list[str]:
    marker = name.removesuffix(f" {RATIO}")
    return [name] if marker == name else [f"{marker} non-nuclear", f"{marker} nuclear"]


def _cores_behind(records: Records, names: list[str]) -> pd.DataFrame:
    cores = records.tma.cores
    return cores[
        cores["feature"].isin([part for name in names for part in features_behind(name)]) & cores["specimen"].notna()
    ]


def _is_on(records: Records, batch: Batch, scale: Scale) -> bool:
    return batch.platform == scale.platform and records.declared_scales.get(batch.key) == scale.name


def undeclared_batches(records: Records, names: list[str], scale: Scale) -> list[Batch]:
    """Batches that have these inputs and could be declared to be on the scale."""
    batches = map(records.batch, _cores_behind(records, names)["batch"].unique())
    return [batch for batch in batches if batch.platform == scale.platform and not _is_on(records, batch, scale)]


def marker_inputs(records: Records, names: list[str], scale: Scale) -> pd.DataFrame:
    """Each specimen's inputs, with a `fault` where they cannot be used and the cause of each one that is missing."""
    specimens, cores = records.specimens.index, _cores_behind(records, names)
    faults = {batch.key: _scale_fault(records, batch, scale) for batch in records.of_kind("tma")}
    on_scale = cores[cores["batch"].isin([key for key, fault in faults.items() if not fault])]
    usable = on_scale[on_scale["dropped"].isna()]
    means = average_cores(usable).reindex(specimens)
    inputs = means.reindex(columns=names)
    for name in names:
        parts = features_behind(name)
        behind = means.reindex(columns=parts)
        dropped = specimens.isin(on_scale["specimen"][on_scale["dropped"].notna() & on_scale["feature"].isin(parts)])
        inputs[f"{name} fault"] = np.select([behind.notna().all(axis=1), dropped], ["zero", "QC"], "")
    fault = pd.Series("no TMA scores for this model's markers", specimens, dtype="str")
    fault.update(cores.groupby("specimen")["batch"].first().map(faults).astype("str"))
    fault[specimens.isin(on_scale["specimen"])] = ""
    if scale.platform == AQUA:
        for core in usable[~usable["score"].between(*AQUA_RANGE)].itertuples():
            fault[core.specimen] = f"a {core.feature} score of {core.score:g} is outside AQUA's range of 0 to 255"
    return inputs.assign(
        fault=fault, tested=specimens.isin(cores["specimen"]), declared=specimens.isin(on_scale["specimen"])
    )


def _scale_fault(records: Records, batch: Batch, scale: Scale) -> str:
    if _is_on(records, batch, scale):
        return ""
    if batch.platform != scale.platform:
        return f"the scores are from {batch.platform}, and this model's cut-points hold only for {scale.platform}"
    return "the scores have not been declared or bridged to be on this model's scale"


def scale_notes(row: Row) -> list[str]:
    return [UNVERIFIED] if row["declared"] else []
