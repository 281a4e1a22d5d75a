"""Values that rest on more than one column."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from melgui.importers.clinical.headers import prefix_in, suggestions
from melgui.importers.clinical.mapping import Use
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import BLANKS, folded, squashed
from melgui.importers.words import joined_prefixes, with_prefix, yes_or_no
from melgui.records.fields import EXTRA, FIELDS
from melgui.records.prefixes import PREFIX, is_restaged

ABOUT_M = re.compile(
    r"(?!.*(recur|later|follow|work.?up|done|scan|imag))"
    r"(.*(distant|tnm).*|[cp]?m\b.*"
    r"|(sites? of |any )?(metasta\w+|mets?)(\W+(sites?|disease|present|status|at \w+|y\W.*))?)"
)
SPREAD = re.compile(r"^(?!no\b|not\b|neg).*(m ?1|distant|lung|liver|brain|bone|visceral|cns)")
TNM_PART = re.compile(rf"({PREFIX})(t(?:is|x|0|[1-4][ab]?)|n(?:x|0|[1-3][abc]?)|m(?:x|0|1[a-d]?))")
TNM_HEADER = re.compile(rf"{PREFIX}tnm(stage|classification)?")
# A remark in a TNM cell that stands for the prefix y.
AFTER_TREATMENT = re.compile(r"\(y\)|\b(post|after)[ -]?(neo-?adjuvant|treatment|therapy)")
# The CAP's protocols and cancer registries record a prefix in a field of its own, as in "y (post-treatment)".
DESCRIPTOR_HEADER = re.compile(
    r"(p?tnm|ajcc|stage|staging)(path|clin)?(descriptors?|prefix(es)?)|modifiedclassification"
)
DESCRIPTORS = {
    "y": re.compile(r"(^|[,;] ?)(y[pc]?\b|post[ -]?(neo-?adjuvant|treatment|therapy))"),
    "r": re.compile(r"(^|[,;] ?)(r[pc]?\b|recurren)"),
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
        return filled.mask((one == "M0") & other.str.contains("M1"), other).array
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


def apply_descriptors(table: Table, values: dict[str, Any], origins: dict[str, Column]) -> None:
    """Give T and N the y or r that a column of TNM descriptors records. A case with neither gets it on NX."""
    for column in table.columns:
        if not DESCRIPTOR_HEADER.fullmatch(squashed(column.title)):
            continue
        for prefix, pattern in DESCRIPTORS.items():
            marked = column.spread([bool(pattern.search(text)) for text in column.folded], bool)
            if not marked.any():
                continue
            t, n = (pd.Series(values.get(field), range(len(table)), dtype="str") for field in "tn")
            n = n.mask(marked & t.isna() & n.isna(), "NX")
            for field, categories in (("t", t), ("n", n)):
                prefixed = categories.map(partial(with_prefix, prefix=prefix), na_action="ignore")
                if prefixed[marked].notna().any():
                    values[field] = categories.mask(marked, prefixed).array
                    origins.setdefault(field, column)


def _tnm_parts(text: str, header_prefix: str) -> list[tuple[str, str]]:
    """Split a TNM cell into prefixes and categories. The prefix of a T holds for the N and M after it."""
    parts = []
    text = joined_prefixes(text)
    if AFTER_TREATMENT.search(text):
        header_prefix = with_prefix("y", header_prefix)
    carried = header_prefix
    for prefix, category in TNM_PART.findall(text):
        if category.startswith("t"):
            carried = with_prefix(prefix, header_prefix)
        parts.append((with_prefix(prefix, carried), category))
    return parts


def _best_part(letter: str, parts: list[tuple[str, str]]) -> str:
    """Choose among a cell's categories of one letter: a restaged one, a metastasis, then the pathological one."""

    def rank(part: tuple[str, str]) -> tuple[bool, ...]:
        prefix, category = part
        return is_restaged(prefix), "m1" in category, not category.endswith("x"), "p" in prefix, "c" not in prefix

    return "".join(max((part for part in parts if part[1].startswith(letter)), key=rank, default=("", "")))


def _holds_t(column: Column) -> bool:
    return any(category.startswith("t") for text in column.folded for _, category in TNM_PART.findall(text))


def with_tnm_apart(table: Table) -> Table:
    """With a column each for the parts of one that reads “pT2a N0 M0”, where the file has none of its own.

    Of several such columns, the first diagnosis's pathological one comes first, and the others fill its gaps.
    """
    wholes = [column for column in table.columns if TNM_HEADER.fullmatch(squashed(column.title)) and _holds_t(column)]
    if not wholes:
        return table
    wholes.sort(key=lambda column: (prefix_in(column.title) == "c", is_restaged(prefix_in(column.title))))
    parts_by_row = np.full(len(table), -1)
    parts: list[list[tuple[str, str]]] = []
    for whole in wholes:
        of_texts = [_tnm_parts(text, prefix_in(whole.title)) for text in whole.folded]
        fills_gap = (parts_by_row < 0) & whole.spread([bool(cell) for cell in of_texts], bool)
        parts_by_row[fills_gap] = whole.codes[fills_gap] + len(parts)
        parts += of_texts
    codes, used = pd.factorize(parts_by_row)
    held = {
        suggestion.field
        for column in table.columns
        for suggestion in suggestions(column.title)
        if suggestion.field == "m" or prefix_in(column.title) in ("", "p")
    }
    columns = [
        replace(
            wholes[0],
            header=f"{letter.upper()} of {wholes[0].header}",
            title=letter.upper(),
            codes=codes.astype(np.int32),
            texts=[_best_part(letter, parts[place]) if place >= 0 else "" for place in used],
        )
        for letter in "tnm"
        if letter not in held
    ]
    return replace(table, columns=[*table.columns, *columns])
