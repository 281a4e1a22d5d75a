"""Variables that may predict survival: any but those derived from the outcome."""

import re

import pandas as pd

from melgui.analyses.common.variables import Variable, variable
from melgui.errors import InputError
from melgui.importers.text import folded
from melgui.records.fields import EXTRA, FIELDS
from melgui.records.snapshot import Records

OF_OUTCOME = ("cause_of_death", "last_contact_date", "death_date", "recurrence_date")
OUTCOME_HEADER = re.compile(
    r"(?<!programmed )(?<!cell )death(?!.(ligand|receptor))|dead(?!.box)|(?<!stu)died|deceased|alive|mortality"
    r"|surviv(?!in(?!g))|follow.?up|recurr|relapse|progress|vital(?!ity)|censor|outcome|tumou?r.status|new.tumou?r"
    r"|(year|yr).status|(^|[\W_])(os(?!-?9$)|dss|mss|[drp]fs|event)($|[\W_\d])"
)


def predictor(records: Records, name: str) -> Variable:
    """A variable that may be used to predict survival."""
    found = variable(records, name)
    copied = found.key.startswith(EXTRA) and any(
        _copies(found, records, outcome) for outcome in records.endpoints.tables.values()
    )
    if names_outcome(found.key) or copied:
        raise InputError(
            f"{found.label} is derived from the outcome, so it cannot be used to predict it. "
            "Leave it out or, if it is no outcome, rename its column."
        )
    return found


def names_outcome(key: str) -> bool:
    if key in FIELDS:
        return FIELDS[key].kind in ("status", "event", "duration") or key in OF_OUTCOME
    return key.startswith(EXTRA) and OUTCOME_HEADER.search(folded(key.removeprefix(EXTRA))) is not None


def _copies(found: Variable, records: Records, outcome: pd.DataFrame) -> bool:
    both = (
        outcome.reindex(records.specimens["case_id"]).set_axis(found.values.index).assign(value=found.values).dropna()
    )
    if len(both) < 30 or both["value"].nunique() < 2:
        return False
    if found.is_number and both["months"].nunique() > 2:
        in_time = both.sort_values(["months", "value"])["value"]
        rounded_time = in_time.nunique() >= 5 and in_time.is_monotonic_increasing
        if rounded_time or abs(both["value"].rank().corr(both["months"].rank())) > 0.995:
            return True
    return (
        both["value"].nunique() <= 4
        and both["event"].nunique() == 2
        and both.groupby("value")["event"].nunique().max() == 1
    )
