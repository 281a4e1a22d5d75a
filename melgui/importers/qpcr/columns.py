"""What each column of a qPCR table holds."""

import re
from dataclasses import replace

import pandas as pd

from melgui.importers import specimens
from melgui.importers.names import is_mirna
from melgui.importers.numbers import is_numeric
from melgui.importers.qpcr.blocks import SYNONYMS, WORDS, roles_in
from melgui.importers.questions import IGNORE
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import folded

ROLES = {
    "sample": "Sample",
    "target": "Target",
    "ct": "Ct",
    "position": "Well",
    "run": "Run",
    "task": "Task",
    **specimens.ROLES,
    "dye": "Dye",
    "comment": "Comment on the Ct",
    "omit": "Omitted",
    "include": "Included",
    "cts": "Ct of this header",
    IGNORE: "Leave out",
}
NON_DETECT, NO_TEMPLATE_NAME, CONTROL_NAME = (
    re.compile(WORDS["words"][name]) for name in ("non_detect", "no_template", "control")
)
MAY_NAME_A_RUN = re.compile(WORDS["words"]["may_name_a_run"])
REPLICATE_CT = re.compile(r"(?:c[tqp]|(?:c[tq][ _])?rep(?:licate)?)[ _.#]?\d")


def is_header(row: list[str]) -> bool:
    """Whether a row could head only a qPCR table."""
    roles = roles_in(row)
    # "cT" is also a clinical category, so it takes a well or a target beside it.
    wide = "sample" in roles and len(row) < 100 and any(is_mirna(unnumbered(cell)) for cell in row)
    return ("ct" in roles and bool(roles & {"target", "position", "task"})) or wide or row[0] == "[Sample Setup]"


def roles_of(reading: Reading, table: Table) -> dict[str, str]:
    chosen = {
        column.header: {"case_id": "sample"}.get(role, role) for column, role in reading.chosen_roles(table).items()
    }
    roles = SYNONYMS.assign(
        table,
        {header: role for header, role in chosen.items() if role in ROLES},
        several=(IGNORE,),
        must_have_values=False,
    )
    roles = _with_run(table, specimens.with_specimen_roles(table, roles, "sample", chosen), chosen)
    if {"sample", "target"} <= {*roles.values()} and "ct" not in chosen.values():
        best = [column.title for column in table.columns if roles.get(column.header) == "ct"]
        numbered = [column.header for column in table.columns if REPLICATE_CT.fullmatch(folded(column.title))]
        repeated = [column.header for column in table.columns if column.title in best]
        roles = {header: role for header, role in roles.items() if role != "ct"} | dict.fromkeys(
            numbered or repeated, "ct"
        )
    elif "ct" not in roles.values():
        first = table.columns[0]
        if not first.title and first.header not in roles:
            roles[first.header] = "target" if any(map(is_mirna, first.texts[:50])) else "sample"
        for column in table.columns:
            unclaimed = column.header not in roles and column.title and not SYNONYMS.role(column.title)
            unclaimed = unclaimed and not _summarises(column, table)
            if unclaimed and (is_mirna(unnumbered(column.title)) or _holds_cts(reading, table, column)):
                roles[column.header] = "cts"
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def _with_run(table: Table, roles: dict[str, str], chosen: dict[str, str]) -> dict[str, str]:
    names = [column.codes for column in table.columns if roles.get(column.header) in ("sample", "target")]
    for column in table.columns if names and "run" not in roles.values() else ():
        if column.header not in chosen and MAY_NAME_A_RUN.fullmatch(folded(column.title)):
            runs = pd.Series(column.codes).where(column.present[column.codes])
            if runs.groupby(names).nunique().max() > 1:
                return roles | {column.header: "run"}
    return roles


def _summarises(column: Column, table: Table) -> bool:
    """Whether it is a spread, or the mean of replicates that the table also gives."""
    match = re.fullmatch(r"(.+?)[ _]+(?:c[tq] )?(mean|avg|average|sd)(?: c[tq])?", folded(column.title))
    others = (folded(other.title) for other in table.columns if other is not column)
    return match is not None and (
        match[2] == "sd" or any(re.fullmatch(rf"{re.escape(match[1])}[ _]\D*\d\)?", title) for title in others)
    )


def _holds_cts(reading: Reading, table: Table, column: Column) -> bool:
    numbers = replace(column, texts=["40" if NON_DETECT.fullmatch(text) else text for text in column.folded])
    return is_numeric(reading, table, numbers)


def wide_names(titles: list[str]) -> list[str]:
    """Headers that differ only by a last 1, 2, 3 are replicates."""
    names = [unnumbered(title) for title in titles]
    stems = [re.sub(r"(?i)(?:[ _]+c[tq] ?|[ _.])[1-6]$| ?\([1-6]\)$", "", name) for name in names]
    return [
        stem if stems.count(stem) > 1 and not stem.casefold().endswith(("sample", "case", "patient")) else name
        for name, stem in zip(names, stems, strict=True)
    ]


def unnumbered(title: str) -> str:
    """A wide table's header without its replicate number and the word Ct."""
    return re.sub(
        r"(?i)^c[tq][ _]+|[ _]+\(?c[tq]\)?(?=$|[ _])|[ _]+\(?rep(licate)?[ _]?\d\)?$|(?<=p)[._ ]\d$", "", title
    )
