"""Whom a model is for."""

import numpy as np
import pandas as pd

from melgui.models.part import Part, Row, distinct_rows, rows_of
from melgui.records.lesion import Lesion, is_skin, lesion_of
from melgui.records.snapshot import Records

LESION_WORDS = {
    "nevus": "the lesion is a nevus",
    "not melanoma": "the diagnosis is not melanoma",
    "not cutaneous": "the melanoma is not cutaneous",
    "in situ": "the melanoma is in situ",
}


class Population(Part):
    """Whom the model is for, and what shows a case to lie outside."""

    text: str
    not_lesions: tuple[Lesion, ...] = ()
    not_tissues: tuple[str, ...] = ()
    not_t: tuple[str, ...] = ()

    def excludes(self, row: Row) -> str:
        lesion = lesion_of(row["diagnosis"], row["subtype"])
        if lesion == "in situ" and row["invasive"]:
            lesion = "melanoma"
        if lesion == "borderline" and "nevus" in self.not_lesions:
            return LESION_WORDS["not melanoma"]
        if not row["skin"] and "not cutaneous" in self.not_lesions:
            return "the site is not skin"
        if lesion in self.not_lesions:
            return LESION_WORDS[lesion]
        if row["tissue"] in self.not_tissues:
            return f"the specimen is {'normal tissue' if row['tissue'] == 'normal' else 'a ' + row['tissue']}"
        if row["t"] in self.not_t and not row["invasive"]:
            return f"the tumour is {row['t']}"
        return ""

    def admits(self, records: Records, of_specimens: bool) -> pd.Series:
        """By specimen."""
        inputs = population_inputs(records, of_specimens)
        which, distinct = distinct_rows(inputs)
        return pd.Series(np.array([not self.excludes(row) for row in rows_of(distinct)])[which], inputs.index)


def population_inputs(records: Records, of_specimens: bool) -> pd.DataFrame:
    """What `Population.excludes` reads, for a model of specimens or of whole cases."""
    table = records.by_specimen
    tissue = records.tissues if of_specimens else table["tissue"]
    if not of_specimens and len(table) > len(records.cases):
        # A case is a nevus only if it has no specimen of tumour.
        is_tumour = ~tissue.isin(["nevus", "normal"])
        is_nevus = (tissue == "nevus").groupby(table["case_id"]).transform("any")
        tissue = pd.Series("nevus", table.index).where(is_nevus & ~is_tumour.groupby(table["case_id"]).transform("any"))
    return table[["diagnosis", "subtype", "t"]].assign(
        tissue=tissue,
        skin=~table["site"].isin([site for site in table["site"].dropna().unique() if not is_skin(site)]),
        invasive=table["breslow_mm"].notna() | ~table["t"].fillna("T0").isin(["Tis", "T0"]),
    )


MELANOMA = Population(
    text="cutaneous melanoma like that of its training cohort",
    not_lesions=("nevus", "not melanoma", "not cutaneous"),
    not_tissues=("nevus", "normal"),
)
