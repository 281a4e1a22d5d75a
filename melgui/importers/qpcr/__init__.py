"""qPCR tables and instrument exports: a row a well, or samples by targets."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from melgui.errors import InputError
from melgui.importers.clinical.words import yes_or_no
from melgui.importers.finding import identified, no_rows
from melgui.importers.grids import names_at
from melgui.importers.names import is_mirna, target_name
from melgui.importers.numbers import is_numeric, parse_numbers
from melgui.importers.qpcr.blocks import SYNONYMS, WORDS, Block, find_blocks, roles_in
from melgui.importers.questions import IGNORE
from melgui.importers.reading import Reading
from melgui.importers.table import Column, Table
from melgui.importers.text import folded, identifier
from melgui.records.batch import Batch
from melgui.records.qpcr import NO_TEMPLATE, OTHER_CONTROL, SAMPLE, UNNAMED

ROLES = {
    "sample": "Sample",
    "target": "Target",
    "ct": "Ct",
    "position": "Well",
    "run": "Run",
    "task": "Task",
    "dye": "Dye",
    "comment": "Comment on the Ct",
    "omit": "Omitted",
    "include": "Included",
    "cts": "Ct of this header",
    IGNORE: "Leave out",
}
NAMES = ("sample", "target", "position", "run", "task", "dye")
NON_DETECT, NO_TEMPLATE_NAME, CONTROL_NAME = (
    re.compile(WORDS["words"][name]) for name in ("non_detect", "no_template", "control")
)
REPLICATE_CT = re.compile(r"(?:c[tqp]|(?:c[tq][ _])?rep(?:licate)?)[ _.#]?\d")
HIGHEST_CT = 60


def read_qpcr(reading: Reading) -> Batch:
    blocks = find_blocks(reading)
    several = len({block.table.sheet for block in blocks}) > 1
    parts = [
        _wells(reading, block, block.table.sheet if several else block.table.file)
        for block in blocks
        if len(block.table)
    ]
    if not sum(map(len, parts)):
        raise no_rows(blocks[0].table)
    wells = pd.concat(parts, ignore_index=True)
    wells["target"] = wells["target"].groupby(wells["target"].str.casefold()).transform("first")
    simulated = blocks[0].table.simulated or bool(wells["sample"].str.startswith("SIM-").any())
    return Batch("qpcr", reading.source, wells, platform="qPCR", simulated=simulated)


def is_header(row: list[str]) -> bool:
    """Whether a row could head only a qPCR table."""
    roles = roles_in(row)
    # "cT" is also a clinical category, so it takes a well or a target beside it.
    wide = "sample" in roles and len(row) < 100 and any(is_mirna(_unnumbered(cell)) for cell in row)
    return ("ct" in roles and bool(roles & {"target", "position", "task"})) or wide or row[0] == "[Sample Setup]"


def _roles(reading: Reading, table: Table) -> dict[str, str]:
    chosen = {
        column.header: {"case_id": "sample"}.get(role, role) for column, role in reading.chosen_roles(table).items()
    }
    roles = SYNONYMS.assign(
        table,
        {header: role for header, role in chosen.items() if role in ROLES},
        several=(IGNORE,),
        must_have_values=False,
    )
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
            if unclaimed and (is_mirna(_unnumbered(column.title)) or _holds_cts(reading, table, column)):
                roles[column.header] = "cts"
    return {column.header: roles.get(column.header, IGNORE) for column in table.columns}


def _holds_cts(reading: Reading, table: Table, column: Column) -> bool:
    numbers = replace(column, texts=["40" if NON_DETECT.fullmatch(text) else text for text in column.folded])
    return is_numeric(reading, table, numbers)


def _wide_names(titles: list[str]) -> list[str]:
    """Headers that differ only by a last 1, 2, 3 are replicates."""
    names = [_unnumbered(title) for title in titles]
    stems = [re.sub(r"(?i)(?:[ _]+c[tq] ?|[ _.])[1-6]$", "", name) for name in names]
    return [
        stem if stems.count(stem) > 1 and not stem.casefold().endswith(("sample", "case", "patient")) else name
        for name, stem in zip(names, stems, strict=True)
    ]


def _unnumbered(title: str) -> str:
    """A wide table's header without its replicate number and the word Ct."""
    return re.sub(
        r"(?i)^c[tq][ _]+|[ _]+\(?c[tq]\)?(?=$|[ _])|[ _]+\(?rep(licate)?[ _]?\d\)?$|(?<=p)[._ ]\d$", "", title
    )


def _wells(reading: Reading, block: Block, run: str) -> pd.DataFrame:
    table, roles = block.table, _roles(reading, block.table)
    reading.roles = reading.roles or roles
    headers = {role: header for header, role in roles.items()}
    wide_by = None if "ct" in headers else "target" if "sample" in headers else "sample"
    if wide_by and ("cts" not in headers or not headers.keys() & {"sample", "target"}):
        raise InputError(
            f"{table.place()}: no column holds Ct values. "
            "Check that it is a qPCR export, or name the column (--map ct=COLUMN)."
        )
    if wide_by:
        table = identified(reading, table, table.column(headers["sample" if wide_by == "target" else "target"]), "row")
    by_role = {role: table.column(header) for role, header in headers.items()}
    names = _names(reading, table, by_role, block.target, wide_by)
    parts = []
    columns = [column for column in table.columns if roles[column.header] == ("cts" if wide_by else "ct")]
    titles = [column.title for column in columns]
    for column, name in zip(
        columns, _wide_names(titles) if wide_by == "target" else map(_unnumbered, titles), strict=True
    ):
        wells = names.assign(**_cts(reading, table, column), sheet=table.sheet, row=table.rows, column=column.label)
        if wide_by:
            wells[wide_by] = name
        for role, omitted_if in (("omit", True), ("include", False)):
            if role in by_role:
                omitted = by_role[role].spread([yes_or_no(text) is omitted_if for text in by_role[role].folded], bool)
                wells["omitted"] = wells["omitted"].mask(omitted, "omitted in the instrument's software")
        if "comment" in by_role:
            rejected = by_role["comment"].spread(["multi ct" in text for text in by_role["comment"].folded], bool)
            wells["omitted"] = wells["omitted"].mask(rejected, "its curve crossed the threshold more than once")
        written = column.spread([bool(text) for text in column.texts], bool)
        # An empty cell is a non-detect only in a well that is known to have been used.
        parts.append(
            wells[written | ((wells["sample"].notna() | wells["task"].notna()) & (not wide_by and len(columns) == 1))]
        )
    wells = pd.concat(parts, ignore_index=True)
    wells["run"] = wells["run"].fillna(run)
    return _used_wells(reading, table, wells)


def _names(
    reading: Reading, table: Table, by_role: dict[str, Column], target: str | None, wide_by: str | None
) -> pd.DataFrame:
    columns = {
        role: by_role[role].spread([identifier(text) for text in by_role[role].texts]) if role in by_role else None
        for role in NAMES
    }
    names = pd.DataFrame(columns, index=range(len(table)), dtype="str")
    if {"cq", "content"} <= {folded(name) for role in ("sample", "target") for name in names[role].dropna().unique()}:
        raise InputError(f"{table.place()} is a plate view. Export the results as a table, with a row a well.")
    for role in ("sample", "target"):
        grid = reading.answers.maps.get(f"plate-{role}s")
        # A map outranks names such as “Sample 1”, but cannot tell apart the targets of one well.
        if (
            grid
            and names["position"].notna().any()
            and (role == "sample" or names["target"].isna().all() or names["position"].is_unique)
        ):
            names[role] = pd.array(names_at(grid, names["position"].to_numpy()), dtype="str")
    # Two dyes in one well are two assays, whatever the map calls the well.
    multiplexed = names.duplicated(["run", "position", "target"], keep=False) & ~names.duplicated(
        ["run", "position", "dye"], keep=False
    )
    names["target"] = names["target"].mask(
        multiplexed & names["position"].notna(), names["target"] + " " + names["dye"]
    )
    if target:
        names["target"] = names["target"].fillna(target)
    if names["target"].isna().all() and names["dye"].notna().any() and "plate-targets" not in reading.answers.maps:
        reading.note(
            "The wells name no target, so each goes by its dye. A plate map can name them.", table.place(), "check"
        )
        names["target"] = names["dye"]
    for role in ("target", "sample"):
        if role != wide_by and names[role].isna().all():
            remedy = f"Add a plate map of {role}s (--plate-{role}s FILE), or choose the column (--map {role}=COLUMN)."
            raise InputError(f"{table.place()}: the wells name no {role}. {remedy}")
    return names.drop(columns="dye")


def _cts(reading: Reading, table: Table, column: Column) -> dict[str, Any]:
    numbers = parse_numbers(reading, table, column, limits=(0, HIGHEST_CT))
    values, limits = numbers.values, np.full(len(column.texts), float(reading.answers.cycle_limit))
    faults = {code: "is not a Ct" for code in numbers.faults if not NON_DETECT.fullmatch(column.folded[code])}
    # Instruments write -1, 0 or 999 for a well that did not amplify.
    impossible = ((values > HIGHEST_CT) & (values != 999)) | ((values < 0) & (values != -1))
    faults |= dict.fromkeys(np.flatnonzero(impossible).tolist(), "is not a possible Ct")
    for code, bound in numbers.bounds.items():
        if bound in ">≥":
            limits[code] = min(values[code], limits[code])
        else:
            faults[code] = "is a bound, not a Ct"
    zeros = np.flatnonzero(values[column.codes] == 0)
    reading.list_cells(table, column, zeros, lambda _: "A Ct of 0 is read as not detected.", level="check")
    values[(values >= limits) | (values <= 0)] = np.nan
    values[list(faults)] = np.nan
    reasons = [f"“{text}” {faults[code]}" if code in faults else None for code, text in enumerate(column.texts)]
    return {
        "ct": column.spread(values, float),
        "limit": column.spread(limits, float),
        "omitted": column.spread(reasons, "str"),
    }


def _role(task: str, sample: str) -> str:
    if NO_TEMPLATE_NAME.fullmatch(folded(task)) or NO_TEMPLATE_NAME.fullmatch(folded(sample)):
        return NO_TEMPLATE
    if CONTROL_NAME.fullmatch(folded(task)) or CONTROL_NAME.fullmatch(folded(sample)):
        return OTHER_CONTROL
    return SAMPLE if sample else UNNAMED


def _used_wells(reading: Reading, table: Table, wells: pd.DataFrame) -> pd.DataFrame:
    pairs = list(zip(wells["task"].fillna(""), wells["sample"].fillna(""), strict=True))
    roles = {pair: _role(*pair) for pair in set(pairs)}
    wells["role"] = pd.array([roles[pair] for pair in pairs], dtype="str")
    wells["sample"] = wells["sample"].fillna(wells["task"].where(wells["role"] != UNNAMED))
    wells["target"] = (
        wells["target"].map({name: target_name(name) for name in wells["target"].dropna().unique()}).astype("str")
    )
    for well in wells[(wells["sample"].isna() | wells["target"].isna()) & wells["ct"].notna()].head(500).itertuples():
        text = f"This well has a Ct but no {'sample' if pd.isna(well.sample) else 'target'}, so it is not used."
        reading.note(text, table.place(int(np.searchsorted(table.rows, well.row))), "problem")
    # A map's empty places are wells that were not used, whatever the instrument wrote in them.
    unused = wells["sample"].isna() & ("plate-samples" in reading.answers.maps)
    return wells[wells["target"].notna() & ~unused].drop(columns="task")
