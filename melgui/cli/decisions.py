"""The options that record a decision about the data, as changes to the study."""

from argparse import Namespace
from collections.abc import Iterator

from melgui.errors import InputError
from melgui.importers.names import target_name
from melgui.importers.typed import typed_correction
from melgui.records.fields import EXTRA, FIELDS
from melgui.records.places import grid_place
from melgui.records.qpcr import level_keys, well_keys
from melgui.records.snapshot import Records
from melgui.study.changes import Change
from melgui.study.decisions import ChooseRun, ConfirmSkinSite, Correct, ExcludeWell, ReviewLevel, SameCase


def matches(records: Records, options: Namespace) -> Iterator[Change]:
    for name, case_id in options.same_case:
        if name not in records.cases.index:
            raise InputError(f"--same-case: no file has the identifier “{name}”.")
        yield SameCase(name, case_id)


def corrections(records: Records, options: Namespace) -> Iterator[Change]:
    for target, value in options.correct:
        case_id, _, field = target.rpartition(":")
        field = field if field in FIELDS else EXTRA + field
        if (
            case_id not in records.clinical.cases.index
            or field == "case_id"
            or field not in (*FIELDS, *records.clinical.cases)
        ):
            raise InputError(f"--correct: “{target}” is not a case and one of its fields, as in S24-001:breslow_mm.")
        yield Correct((case_id, field, 0), typed_correction(records, field, value, "given on the command line"))


def skin_sites(records: Records, options: Namespace) -> Iterator[Change]:
    """Confirm each site given with --skin-site."""
    return (ConfirmSkinSite(site) for site in options.skin_site)


def exclusions(records: Records, options: Namespace) -> Iterator[Change]:
    for target, reason in options.exclude_well:
        run, _, position = target.rpartition(":")
        place = grid_place(position) or position
        wells = [
            well
            for well in well_keys(records.qpcr.wells)
            if run in ("", well[1]) and (grid_place(well[4]) or well[4]) == place
        ]
        if len({well[:2] for well in wells}) != 1 or not reason:
            runs = ", ".join(records.qpcr.wells["run"].unique())
            raise InputError(
                f"--exclude-well: “{target}” must name one well and have a reason, as in RUN:A1=bubble. "
                f"The runs are: {runs}."
            )
        yield from (ExcludeWell(well, reason) for well in wells)


def reviews(records: Records, options: Namespace) -> Iterator[Change]:
    levels = level_keys(records.qpcr.runs) if options.use_run or options.accept else []
    for sample, run in options.use_run:
        if (level := next((level for level in levels if level[1:3] == (run, sample)), None)) is None:
            raise InputError(
                f"--use-run: “{sample}” is not in a run “{run}”. It is in: "
                f"{', '.join({level[1] for level in levels if level[2] == sample}) or 'none'}."
            )
        yield ChooseRun(level)
    for target, reason in options.accept:
        sample, _, name = target.rpartition(":")
        found = [level for level in levels if level[2:] == (sample, target_name(name))]
        if not found or not reason:
            raise InputError(
                f"--accept: “{target}” must name a sample and target and have a reason, as in S24-001:miR-21=checked."
            )
        yield from (ReviewLevel(level, reason) for level in found)


# Each step sees the records as the one before left them.
STEPS = (matches, corrections, skin_sites, exclusions, reviews)
