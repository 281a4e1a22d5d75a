"""Values that rest on more than one column."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from melgui.importers.clinical.headers import suggestions
from melgui.importers.clinical.mapping import Use
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import BLANKS, folded, squashed
from melgui.importers.words import yes_or_no
from melgui.records.fields import EXTRA, FIELDS

ABOUT_M = re.compile(
    r"(?!.*(recur|later|follow|work.?up|done|scan|imag))"
    r"(.*(distant|tnm).*|[cp]?m\b.*"
    r"|(sites? of |any )?(metasta\w+|mets?)(\W+(sites?|disease|present|status|at \w+|y\W.*))?)"
)
SPREAD = re.compile(r"^(?!no\b|not\b|neg).*(m ?1|distant|lung|liver|brain|bone|visceral|cns)")
TNM_PARTS = {
    "t": re.compile(r"[pc]?t(is|x|[0-4][ab]?)"),
    "n": re.compile(r"((?<![\d])[pc])?n(x|[0-3][abc]?)"),
    "m": re.compile(r"((?<!\d)[pc])?m(x|0|1[a-d]?)"),
}
FIRST_NAMES = {squashed(EXTRA + name) for name in ("first name", "given name", "forename")}


def born_before_diagnosis(reading: Reading, table: Table, column: Column, values: dict[str, Any]) -> Any:
    born = pd.Series(values["birth_date"])
    late = (born > pd.Series(values["diagnosis_date"])).to_numpy()
    if not late.any():
        return born.array
    short_year = late & column.spread([not re.search(r"\d{4}", text) for text in column.texts], bool)
    text = "is after the date of diagnosis. It is left blank; correct it."
    reading.list_cells(
        table, column, np.flatnonzero(late & ~short_year), lambda typed: f"“{typed}” {text}", "birth_date"
    )
    return born.mask(late).mask(short_year, "19" + born.str[2:]).array


def at_last_visit(values: dict[str, Any]) -> dict[str, Any]:
    """Visits do not disagree by being later: each case takes the follow-up of its last."""
    clock = next((name for name in ("last_contact_date", "last_contact_time", "time") if name in values), None)
    names = [
        name
        for name in ("last_contact_date", "last_contact_time", "time", "status", "recorded_event")
        if name in values
    ]
    if clock is None:
        return {}
    visits = pd.DataFrame({name: values[name] for name in ("case_id", *names)})
    ordered = visits.sort_values(clock, kind="stable")
    return {name: ordered.groupby("case_id")[name].transform("last").sort_index().array for name in names}


def combined(reading: Reading, table: Table, name: str, first: tuple[Column, Any], second: tuple[Column, Any]) -> Any:
    """Two columns of one field, each with its values. The second fills the first's gaps."""
    if name in FIELDS and FIELDS[name].any_of_several:
        return first[1] | second[1]
    one, other = pd.Series(first[1]), pd.Series(second[1])
    filled = one.fillna(other)
    if folded(first[0].title) == folded(second[0].title) and name in FIELDS:
        differing = (one.notna() & other.notna() & (one != other)).to_numpy(dtype=bool, na_value=False)
        fault = f"disagrees with column {first[0].letter}, which has the same header. It is left blank; correct it."
        reading.list_cells(table, second[0], np.flatnonzero(differing), lambda text: f"“{text}” {fault}", name)
        return filled.mask(differing).array
    if name == "m" and not reading.layout:
        # A metastasis that is known only clinically is still one.
        return filled.mask((one == "M0") & other.str.startswith("M1"), other).array
    return filled.array


def blank_m(table: Table, uses: Mapping[str, Use], declared_m0: bool) -> np.ndarray:
    """The rows that say nothing of M. Before a blank is taken for M0, a column that was not read as M counts too."""
    blank = np.ones(len(table), dtype=bool)
    for column in table.columns:
        if column.header in uses and uses[column.header].field == "m":
            blank &= column.spread([text in BLANKS for text in column.folded], bool)
        elif declared_m0 and column.header not in uses and ABOUT_M.fullmatch(folded(column.title)):
            blank &= ~column.spread([bool(yes_or_no(text) or SPREAD.search(text)) for text in column.folded], bool)
    return blank


def join_first_name(values: dict[str, Any]) -> None:
    first_name = next((name for name in values if squashed(name) in FIRST_NAMES), None)
    if first_name and "name" in values and values[first_name].dtype == "str":
        surname = pd.Series(values["name"])
        values["name"] = (pd.Series(values.pop(first_name)) + " " + surname).fillna(surname).array


def _best_part(part: re.Pattern[str], text: str) -> str:
    """Of a clinical and a pathological category, the pathological. A metastasis outranks both."""
    found = [match[0] for match in part.finditer(text)]
    return max(
        found, key=lambda each: ("m1" in each, not each.endswith("x"), each[0] == "p", each[0] != "c"), default=""
    )


def with_tnm_apart(table: Table) -> Table:
    """With a column each for the parts of one that reads “pT2a N0 M0”, where the file has none of its own."""
    whole = next(
        (column for column in table.columns if re.fullmatch(r"p?tnm(stage|classification)?", squashed(column.title))),
        None,
    )
    if whole is None or not any(TNM_PARTS["t"].search(text) for text in whole.folded):
        return table
    held = {suggestion.field for column in table.columns for suggestion in suggestions(column.title)}
    parts = [
        replace(
            whole,
            header=f"{name.upper()} of {whole.header}",
            title=name.upper(),
            texts=[_best_part(part, text) for text in whole.folded],
        )
        for name, part in TNM_PARTS.items()
        if name not in held
    ]
    return replace(table, columns=[*table.columns, *parts])
