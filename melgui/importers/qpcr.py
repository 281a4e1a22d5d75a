"""qPCR tables: a row a well, or samples by targets."""

import re
from typing import Any

import numpy as np
import pandas as pd

from melgui.assets import load_toml
from melgui.errors import InputError
from melgui.importers.clinical.words import yes_or_no
from melgui.importers.finding import find_tables, identified, no_rows
from melgui.importers.names import is_mirna, target_name
from melgui.importers.numbers import is_numeric, parse_numbers
from melgui.importers.questions import IGNORE
from melgui.importers.reading import Reading
from melgui.importers.roles import Synonyms
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, identifier
from melgui.records.batch import Batch
from melgui.records.qpcr import NO_TEMPLATE, OTHER_CONTROL, SAMPLE

ROLES = {
    "sample": "Sample",
    "target": "Target",
    "ct": "Ct",
    "position": "Well",
    "run": "Run",
    "task": "Task",
    "omit": "Omitted",
    "cts": "Ct of this header",
    IGNORE: "Leave out",
}
WORDS = load_toml("qpcr_columns")
SYNONYMS = Synonyms(WORDS["roles"])
NON_DETECT, NO_TEMPLATE_NAME, CONTROL_NAME = (
    re.compile(WORDS["words"][name]) for name in ("non_detect", "no_template", "control")
)
HIGHEST_CT = 60


def read_qpcr(reading: Reading) -> Batch:
    mapped = {folded(header) for header in reading.answers.mapping}
    found = find_tables(reading, lambda row: _likeness(row) + 100 * len(mapped & {*map(folded, row)}))
    headers = [column.header for column in found[0][1].columns]
    tables = [table for _, table in found if [column.header for column in table.columns] == headers]
    parts = [_wells(reading, table, several=len(tables) > 1) for table in tables if len(table)]
    if not sum(map(len, parts)):
        raise no_rows(tables[0])
    wells = pd.concat(parts, ignore_index=True)
    wells["target"] = wells["target"].groupby(wells["target"].str.casefold()).transform("first")
    simulated = any(table.simulated for table in tables) or bool(wells["sample"].str.startswith("SIM-").any())
    return Batch("qpcr", reading.source, wells, platform="qPCR", simulated=simulated)


def _likeness(row: list[str]) -> float:
    roles = {SYNONYMS.role(cell) for cell in row[:400]} - {None, IGNORE}
    if "ct" in roles and len(roles) > 1:
        return 100 + len(roles)
    return 10 + len(roles) + any(map(is_mirna, row[:400])) if roles & {"sample", "target"} else 0


def is_header(row: list[str]) -> bool:
    """Whether a row could head only a qPCR table."""
    roles = {SYNONYMS.role(cell) for cell in row}
    # "cT" is also a clinical category, so it takes a well or a target beside it.
    return ("ct" in roles and bool(roles & {"target", "position"})) or (
        "sample" in roles and any(is_mirna(_unnumbered(cell)) for cell in row)
    )


def _roles(reading: Reading, table: Table) -> dict[str, str]:
    chosen = {
        column.header: {"case_id": "sample"}.get(role, role) for column, role in reading.chosen_roles(table).items()
    }
    roles = SYNONYMS.assign(
        table, {header: role for header, role in chosen.items() if role in ROLES}, several=(IGNORE,)
    )
    if "ct" not in roles.values():
        first = table.columns[0]
        if not first.title and first.header not in roles:
            roles[first.header] = "target" if any(map(is_mirna, first.texts[:50])) else "sample"
        for column in table.columns:
            unclaimed = column.header not in roles and column.title and not SYNONYMS.role(column.title)
            if unclaimed and (is_mirna(_unnumbered(column.title)) or is_numeric(reading, table, column)):
                roles[column.header] = "cts"
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def _unnumbered(title: str) -> str:
    """A wide table's header without its replicate number and the word Ct."""
    return re.sub(
        r"(?i)^c[tq][ _]+|[ _]+\(?c[tq]\)?(?=$|[ _])|[ _]+\(?rep(licate)?[ _]?\d\)?$|(?<=p)[._ ]\d$", "", title
    )


def _wells(reading: Reading, table: Table, several: bool) -> pd.DataFrame:
    roles = _roles(reading, table)
    reading.roles = reading.roles or roles
    present = set(roles.values())
    if not present & {"ct", "cts"}:
        raise InputError(
            f"{table.place()}: no column holds Ct values. "
            "Check that it is a qPCR export, or name the column (--map ct=COLUMN)."
        )
    wide_by = None if "ct" in present else "target" if "sample" in present else "sample"
    if lacking := sorted({"sample", "target"} - present - {wide_by}):
        raise InputError(f"{table.place()}: no column names the {lacking[0]}. Choose one (--map {lacking[0]}=COLUMN).")
    by_role = {role: table.column(header) for header, role in roles.items()}
    if wide_by:
        table = identified(reading, table, by_role["sample" if wide_by == "target" else "target"], "row")
        by_role = {role: table.column(header) for header, role in roles.items()}
    names: dict[str, Any] = {
        role: by_role[role].spread([identifier(text) for text in by_role[role].texts])
        for role in ("sample", "target", "position", "run", "task")
        if role in by_role
    }
    parts = []
    for column in (column for column in table.columns if roles[column.header] == ("cts" if wide_by else "ct")):
        if wide_by:
            names[wide_by] = _unnumbered(column.title)
        wells = pd.DataFrame(
            {"position": None, "run": None, "task": None, **names}, index=range(len(table)), dtype="str"
        )
        wells = wells.assign(**_cts(reading, table, column), sheet=table.sheet, row=table.rows, column=column.label)
        if "omit" in by_role:
            omitted = by_role["omit"].spread([bool(yes_or_no(text)) for text in by_role["omit"].folded], bool)
            wells["omitted"] = wells["omitted"].mask(omitted, "omitted in the instrument's software")
        # In a table of samples by targets, an empty cell is an assay that was not run.
        parts.append(wells[column.spread([bool(text) or not wide_by for text in column.texts], bool)])
    wells = pd.concat(parts, ignore_index=True)
    wells["run"] = wells["run"].fillna(table.sheet if several else table.file)
    return _used_wells(reading, table, wells)


def _cts(reading: Reading, table: Table, column: Column) -> dict:
    numbers = parse_numbers(reading, table, column, limits=(0, HIGHEST_CT))
    values, limits = numbers.values, np.full(len(column.texts), reading.answers.cycle_limit)
    faults = {code: "is not a Ct" for code in numbers.faults if not NON_DETECT.fullmatch(column.folded[code])}
    faults |= dict.fromkeys(
        np.flatnonzero(((values > HIGHEST_CT) & (values != 999)) | ((values < 0) & (values != -1))).tolist(),
        "is not a possible Ct",
    )
    for code, bound in numbers.bounds.items():
        if bound in ">≥":
            limits[code] = min(values[code], limits[code])
        else:
            faults[code] = "is a bound, not a Ct"
    values[(values >= limits) | (values <= 0)] = np.nan
    values[list(faults)] = np.nan
    reasons = [f"“{text}” {faults[code]}" if code in faults else None for code, text in enumerate(column.texts)]
    return {
        "ct": column.spread(values, float),
        "limit": column.spread(limits, float),
        "omitted": column.spread(reasons, "str"),
    }


def role_of(task: str, sample: str) -> str:
    if NO_TEMPLATE_NAME.fullmatch(folded(task)) or NO_TEMPLATE_NAME.fullmatch(folded(sample)):
        return NO_TEMPLATE
    return OTHER_CONTROL if CONTROL_NAME.fullmatch(folded(task)) or CONTROL_NAME.fullmatch(folded(sample)) else SAMPLE


def _used_wells(reading: Reading, table: Table, wells: pd.DataFrame) -> pd.DataFrame:
    wells["role"] = pd.array(list(map(role_of, wells["task"].fillna(""), wells["sample"].fillna(""))), dtype="str")
    wells["sample"] = wells["sample"].fillna(wells["task"].where(wells["role"] != SAMPLE))
    wells["target"] = wells["target"].map(target_name, na_action="ignore").astype("str")
    unnamed = wells["sample"].isna() | wells["target"].isna()
    for well in wells[unnamed & wells["ct"].notna()].head(500).itertuples():
        place = table.place(int(np.searchsorted(table.rows, well.row)))
        reading.note(
            f"This well has a Ct but no {'sample' if pd.isna(well.sample) else 'target'}, so it is left out.",
            place,
            "problem",
        )
    return wells[~unnamed].drop(columns="task")
