"""Who is in an analysis, and why each of the others is not."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd

from melgui.analyses.base import Settings, Shown
from melgui.errors import InputError
from melgui.records.endpoints import ENDPOINT_TITLES
from melgui.records.snapshot import Records
from melgui.results.result import Column, Table
from melgui.stats.followup import FollowUp

ONCE_A_PATIENT = (
    "A patient counts once: by a specimen that has the data, then by the earliest diagnosis, "
    "then by the primary before a metastasis."
)
ENTRY_LABELS = {"delayed": "Allow for it, where recorded", "ignore": "Ignore it"}


class SurvivalSettings(Settings):
    endpoint: Annotated[str | None, Shown("Endpoint", "Which event ends survival.", "endpoints")] = None
    entry: Annotated[
        Literal["delayed", "ignore"],
        Shown(
            "Late entry",
            "A patient whose specimen was taken years after diagnosis could not have died before it.",
            advanced=True,
            labels=ENTRY_LABELS,
        ),
    ] = "delayed"


def lacks_follow_up(records: Records) -> str:
    if records.endpoints.tables:
        return ""
    return "This needs follow-up. Import clinical records with a time and a status, or with dates (--clinical FILE)."


@dataclass(frozen=True, eq=False)
class Cohort:
    """`frame` has a row a specimen. `flow` holds each step's name, how many it left out and how many remain."""

    frame: pd.DataFrame
    flow: tuple[tuple[str, int | None, int], ...]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    def of(self, values: pd.Series) -> pd.Series:
        """Values by specimen, for this cohort's rows."""
        return values.reindex(self.frame.index)

    def keep(self, wanted: pd.Series, reason: str) -> Self:
        """`reason` describes those left out."""
        frame = self.frame[self.of(wanted).to_numpy(dtype=bool)]
        if len(frame) == len(self.frame):
            return self
        return replace(self, frame=frame, flow=(*self.flow, (reason, len(self.frame) - len(frame), len(frame))))

    def flow_table(self) -> Table:
        columns = [
            Column("step", "Step"),
            Column("left_out", "Left out", "count", ""),
            Column("remaining", "Remaining", "count"),
        ]
        return Table.of_rows("flow", "Flow of cases", columns, self.flow)


@dataclass(frozen=True, eq=False)
class SurvivalCohort(Cohort):
    """A row a patient, with `months`, `event` and `entry`."""

    endpoint: str = ""
    delayed: bool = False

    @property
    def title(self) -> str:
        return ENDPOINT_TITLES[self.endpoint]

    @property
    def has_entry(self) -> bool:
        return bool((self.frame["entry"] > 0).any())

    @property
    def follow_up(self) -> FollowUp:
        """In years."""
        time, entry = (self.frame[name].to_numpy() / 12 for name in ("months", "entry"))
        return FollowUp(time, self.frame["event"].to_numpy(dtype=bool), entry if self.delayed else None)

    def with_entry(self, entry: str) -> "SurvivalCohort":
        if entry == "ignore" or not self.has_entry:
            return self
        known = self.keep(self.frame["entry"].notna(), "No time of entry")
        if len(known) < 0.9 * len(self):
            note = (
                f"{len(self) - len(known):,} patients have no time of entry and are left out. "
                "If they entered at diagnosis, enter 0 for them, or ignore late entry."
            )
            known = replace(known, notes=(*known.notes, note))
        return replace(
            known.keep(self.frame["entry"] / 12 < self.frame["months"] / 12, "No follow-up after entry"), delayed=True
        )


def every_specimen(records: Records) -> Cohort:
    table = records.by_specimen
    frame = table[["case_id"]].assign(patient=table["patient_id"].fillna(table["case_id"]))
    cohort = Cohort(frame, (("Cases" if len(table) == len(records.cases) else "Specimens", None, len(table)),))
    return cohort.keep(table["tissue"] != "normal", "Normal tissue")


def survival_cohort(records: Records, endpoint: str | None, has_data: pd.Series | None = None) -> SurvivalCohort:
    """Every patient with a time of 0 or more and a status. `has_data` marks the specimens to prefer."""
    tables, table = records.endpoints.tables, records.by_specimen
    endpoint = endpoint or records.endpoints.main
    if endpoint not in tables:
        raise InputError(
            f"These records have no endpoint “{endpoint}”. Choose one of: {', '.join(tables)} (--set endpoint=…)."
        )
    frame = table[["case_id"]].assign(patient=table["patient_id"].fillna(table["case_id"]))
    frame = frame.join(tables[endpoint].assign(entry=records.endpoints.entry), on="case_id")
    followed = frame["months"].notna() & frame["event"].notna()
    start = ("Cases" if len(table) == len(records.cases) else "Specimens", None, len(table))
    cohort = SurvivalCohort(frame, (start,), endpoint=endpoint)
    if not frame["patient"].is_unique:
        rank = pd.DataFrame(
            {
                "unfollowed": ~followed,
                "lacking": False if has_data is None else ~has_data,
                "normal": table["tissue"] == "normal",
                "diagnosed": table["diagnosis_date"],
                "shorter": -frame["months"],
                "secondary": table["tissue"] != "primary",
                "further": table["block"].notna(),
            }
        )
        ordered = frame["patient"].loc[rank.sort_values([*rank, "specimen"]).index]
        cohort = replace(
            cohort.keep(~ordered.duplicated(), "Another specimen of the same patient"), notes=(ONCE_A_PATIENT,)
        )
    if endpoint == "melanoma-specific" and "overall" in tables:
        died = frame["case_id"].map(tables["overall"]["event"]).fillna(False).astype(bool)
        cohort = cohort.keep(~(died & frame["event"].isna()), "Died of an unknown cause")
    return cohort.keep(followed, "No usable follow-up")


def groups_of(cohort: SurvivalCohort, labels: pd.Series, order: list[str]) -> dict[str, np.ndarray]:
    """Each label that occurs, in order, with its rows."""
    values = cohort.of(labels).to_numpy()
    return {name: rows for name in order if (rows := values == name).any()}
