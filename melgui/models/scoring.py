"""Applying a model to every case."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from melgui.models.base import Model
from melgui.models.seen import unseen
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.calls import Call


@dataclass(frozen=True, eq=False)
class Scores:
    """`calls` are the distinct ones, and `which` gives each specimen's place among them."""

    model: Model
    calls: list[Call]
    which: pd.Series

    def of(self, specimen: str) -> Call:
        return self.calls[self.which[specimen]]

    def spread(self, values: list, dtype: str | type | None = None) -> pd.Series:
        """One value for each distinct call, as one for each specimen."""
        return pd.Series(values, dtype=dtype).take(self.which).set_axis(self.which.index)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "score": self.spread([call.score for call in self.calls], float),
                "call": self.spread([call.call for call in self.calls], "str"),
                "reason": self.spread([call.reason for call in self.calls], "str"),
                "made": self.spread([call.made for call in self.calls], bool),
                "tested": self.spread([call.tested for call in self.calls], bool),
            }
        )


def score(model: Model, records: Records, progress: Progress) -> Scores:
    """Each case is judged by its own row alone, so it scores the same in any batch."""
    inputs = model.inputs(records)
    inputs = inputs.assign(**_population_inputs(model, records))
    # A registry repeats the same few thousand combinations.
    which = inputs.groupby(list(inputs), dropna=False, sort=False).ngroup() if len(inputs) else pd.Series(dtype=int)
    distinct = inputs.iloc[np.unique(which, return_index=True)[1]]
    calls = []
    for start in progress.each(range(0, len(distinct), 500), f"Scoring {model.title}"):
        chunk = distinct.iloc[start : start + 500].astype(object)
        calls += [model.call(row) for row in chunk.where(chunk.notna(), None).to_dict("records")]
    return Scores(model, calls, which)


def _population_inputs(model: Model, records: Records) -> dict[str, pd.Series]:
    table = records.by_specimen
    tissue = table["tissue"]
    if not model.scores_specimens and len(table) > len(records.cases):
        # A case is outside only if none of its specimens is inside.
        inside = ~tissue.isin([*model.population.not_tissues, "normal"])
        is_nevus = (tissue == "nevus").groupby(table["case_id"]).transform("any")
        tissue = pd.Series("nevus", table.index).where(is_nevus & ~inside.groupby(table["case_id"]).transform("any"))
    invasive = table["breslow_mm"].notna() | ~table["t"].fillna("T0").isin(["Tis", "T0"])
    return {
        "diagnosis": table["diagnosis"],
        "subtype": table["subtype"],
        "tissue": tissue,
        "t": table["t"],
        "invasive": invasive,
        "trained on": ~unseen(records, model),
        "simulated": table["case_id"].isin(records.simulated_cases if model.simulated else ()),
    }
