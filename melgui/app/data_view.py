"""One kind of a study's data, as much of it as is worth showing: all of it, some files, or the cases of a search.

A view's records may hold more than it shows, and only parts of the files that it does not show. Everything that a view
lists is therefore limited to its own files and cases, for which the records are complete.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from melgui.app.study import Study
from melgui.caching import cached_property
from melgui.listings.overview import survey
from melgui.models.base import Model
from melgui.progress import Progress
from melgui.records.batch import Batch, place_of
from melgui.records.identifiers import token_of
from melgui.records.linking import parts_of
from melgui.records.problems import Kind, Problem
from melgui.records.qpcr import SAMPLE
from melgui.records.snapshot import Records
from melgui.store.listings import Query
from melgui.store.store import Status
from melgui.study.scope import EVERYTHING, Scope

# A kind with more identifiers than this is shown a file at a time.
MAX_IDENTIFIERS_SHOWN = 1000
# Reading costs more by the file than by the case, so a research cohort in so few files may have twice as many.
FEW_FILES = 10
MAX_CASES_FOUND = 20
MAX_SCOPES_KEPT = 6
# The whole study, all the files of one kind, some of those files, or the cases that match a search.
Extent = Literal["study", "kind", "files", "search"]


@dataclass(frozen=True)
class DataFilter:
    """What is asked for: a `search` for cases, some `files` by key, or `all_files`. With none, the size decides."""

    files: tuple[str, ...] = ()
    search: str = ""
    all_files: bool = False


def is_large(status: Status, kind: str | None = None) -> bool:
    """Say whether a kind of data, or any kind, is too much to show at once."""
    if kind is None:
        return any(is_large(status, present) for present in status.identifiers)
    limit = MAX_IDENTIFIERS_SHOWN * (2 if status.files[kind] <= FEW_FILES else 1)
    return status.identifiers[kind] > limit


def is_slow_to_read(status: Status, kind: Kind, wanted: DataFilter) -> bool:
    """Say whether a view is likely to hold thousands of cases."""
    if wanted.search or not is_large(status, kind):
        return False
    return wanted.all_files or status.identifiers[kind] > MAX_IDENTIFIERS_SHOWN * status.files[kind]


@dataclass(frozen=True, eq=False)
class DataView:
    """The `batches` and `cases` of one kind that are shown. With the whole study, `cases` is None.

    `has_latest_file` is whether the file imported last is among them. `has_more_matches` is whether a search was cut
    short. `problems` are those of this kind that concern what is shown. `scope` is what the `records` were read for.
    """

    kind: Kind
    extent: Extent
    scope: Scope
    records: Records
    status: Status
    batches: Sequence[Batch]
    cases: pd.Index | None = None
    search: str = ""
    has_latest_file: bool = True
    has_more_matches: bool = False
    problems: Sequence[Problem] = field(default_factory=list)

    @property
    def file_keys(self) -> tuple[str, ...]:
        """The keys of the files that are shown."""
        return tuple(batch.key for batch in self.batches)

    @property
    def has_all_files(self) -> bool:
        """Whether nothing of this kind is left out."""
        return self.extent in ("study", "kind")

    @property
    def case_count(self) -> int:
        """How many cases are shown."""
        return len(self.records.cases_with(self.kind) if self.cases is None else self.cases)

    @cached_property
    def specimens(self) -> pd.Index:
        """The specimens of the cases that are shown."""
        return self.of_cases(self.records.specimens).index

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """Every name by which a file may call the cases that are shown."""
        records = self.records
        specimens = self.of_cases(records.specimens)
        patients = records.cases["patient_id"].loc[specimens["case_id"]]
        names = {*specimens["case_id"].tolist(), *specimens["accession"].dropna().tolist(), *patients.dropna().tolist()}
        shown = set(specimens.index.tolist())
        names |= {parts_of(key)[0] for key, specimen in records.roster.links.items() if specimen in shown}
        names |= {name for name, case_id in records.aliases.items() if case_id in names}
        if self.extent != "search":
            # These include any that fit several specimens, and so stand for no case.
            names.update(name for batch in self.batches for name in _names_in(batch))
        return frozenset(names)

    def of_cases(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the rows whose `case_id` is among the cases that are shown."""
        return frame if self.cases is None else frame[frame["case_id"].isin(self.cases)]

    def measurements(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the wells, scores or samples that are shown: those of the files or, in a search, of the cases."""
        if self.has_all_files:
            return frame
        if self.extent == "files":
            return frame[frame["batch"].isin(self.file_keys)]
        named = frame["sample"].isin(self.identifiers)
        if "specimen" not in frame:
            return frame[named]
        return frame[frame["specimen"].isin(self.specimens) | (frame["specimen"].isna() & named)]

    @cached_property
    def near_misses(self) -> dict[str, str]:
        """The identifiers that look alike, where either of a pair is shown."""
        return self._pairs_shown(self.records.near_misses)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The identifiers that have been matched to a case that is shown."""
        return self._pairs_shown(dict(self.records.aliases))

    def _pairs_shown(self, pairs: dict[str, str]) -> dict[str, str]:
        if self.cases is None or not pairs:
            return pairs
        return {name: other for name, other in pairs.items() if not self.identifiers.isdisjoint((name, other))}

    @cached_property
    def unconfirmed_sites(self) -> dict[str, list[str]]:
        """The cases that are shown of each site that has to be confirmed as skin."""
        if self.cases is None:
            return self.records.unconfirmed_sites
        sites = {}
        for site, case_ids in self.records.unconfirmed_sites.items():
            if shown := [case_id for case_id in case_ids if case_id in self.cases]:
                sites[site] = shown
        return sites


class DataReader:
    """Reads views of a study as it was at one `status`, and shares the work between views of the same records."""

    def __init__(self, status: Status) -> None:
        self.status = status
        self._records: dict[Scope, Records] = {}
        self._problems: dict[Scope, list[Problem]] = {}

    def is_up_to_date(self, status: Status) -> bool:
        """Say whether the files, decisions and models are still as they were."""
        return _state_of(status) == _state_of(self.status)

    def view(self, study: Study, kind: Kind, wanted: DataFilter, recent: Sequence[str], progress: Progress) -> DataView:
        """Return a view, as yet without its problems.

        Unless more is asked for, a large kind's is of the `recent` files, or else of the latest.
        """
        if wanted.search:
            return self._search(study, kind, wanted.search, progress)
        if wanted.files:
            return self._some_files(study, kind, wanted.files, progress)
        if is_large(self.status, kind) and self.status.files[kind] > 1 and not wanted.all_files:
            return self._some_files(study, kind, tuple(recent), progress)
        return self._all_files(study, kind, progress)

    def checked(self, view: DataView, progress: Progress) -> DataView:
        """Return the view with its problems, which take longer to find than it took to read."""
        of_records = self._problems.get(view.scope)
        if of_records is None:
            of_records = self._problems[view.scope] = survey(view.records, _staging(self.status), progress).problems
        problems = [problem for problem in of_records if problem.kind == view.kind]
        if view.cases is not None:
            problems = _problems_shown(view, problems + _without_clinical_records(view))
        return replace(view, problems=problems)

    def specimens_to_report(self, study: Study, file_keys: Sequence[str], progress: Progress) -> list[str]:
        """Return the specimens that these files measure, but for any whose identifier may be mistyped."""
        if not file_keys:
            return []
        scope = Scope(files=tuple(file_keys)) if is_large(self.status) else EVERYTHING
        records = self._read(study, scope, progress)
        specimens = []
        for batch in _batches_among(records, file_keys):
            measured = records.cases_in(batch)
            specimens += measured.index[~measured.isin(records.near_misses)].tolist()
        return list(dict.fromkeys(specimens))

    def _read(self, study: Study, scope: Scope, progress: Progress) -> Records:
        records = self._records.get(scope)
        if records is None:
            records = study.snapshot(scope, progress).records
            if len(self._records) >= MAX_SCOPES_KEPT:
                self._records, self._problems = {}, {}
            self._records[scope] = records
        return records

    def _all_files(self, study: Study, kind: Kind, progress: Progress) -> DataView:
        status = self.status
        # Where the kind's cases are much of the study, that is quicker to read whole.
        if not is_large(status) or 2 * status.identifiers[kind] >= max(status.identifiers.values()):
            records = self._read(study, EVERYTHING, progress)
            return DataView(kind, "study", EVERYTHING, records, status, records.of_kind(kind))
        scope = Scope(files=tuple(file.key for file in study.file_list([kind])))
        records = self._read(study, scope, progress)
        batches = records.of_kind(kind)
        return DataView(kind, "kind", scope, records, status, batches, _cases_in(records, batches))

    def _some_files(self, study: Study, kind: Kind, keys: tuple[str, ...], progress: Progress) -> DataView:
        """Read these files or, if none of them is in the study, the latest."""
        latest = tuple(file.key for file in study.file_list([kind], count=1))
        for candidates in filter(None, (keys, latest)):
            scope = Scope(files=candidates)
            records = self._read(study, scope, progress)
            if batches := _batches_among(records, candidates):
                has_latest = any(batch.key in latest for batch in batches)
                cases = _cases_in(records, batches)
                return DataView(kind, "files", scope, records, self.status, batches, cases, has_latest_file=has_latest)
        return self._all_files(study, kind, progress)

    def _search(self, study: Study, kind: Kind, search: str, progress: Progress) -> DataView:
        page = study.case_page(Query(search), 0, MAX_CASES_FOUND)
        listed = page.table.frame["case_id"].tolist()
        scope = Scope(names=(search, *listed))
        records = self._read(study, scope, progress)
        found = pd.Index([*_cases_called(records, search), *listed], dtype="str").unique()
        cases = found[found.isin(records.cases.index)]
        view = DataView(
            kind, "search", scope, records, self.status, (), cases, search, False, page.matching > len(listed)
        )
        keys = tuple(batch.key for batch in records.of_kind(kind) if not view.identifiers.isdisjoint(_names_in(batch)))
        if keys and kind != "clinical":
            # A plate or an array is drawn and checked as a whole.
            scope |= Scope(files=keys)
            records = self._read(study, scope, progress)
        return replace(view, scope=scope, records=records, batches=_batches_among(records, keys))


def files_to_open_at(study: Study, kind: Kind, just_imported: Collection[str]) -> list[str]:
    """Return the keys of the files of a kind that were just imported, unless they are too much to show together."""
    if not just_imported:
        return []
    files = [file for file in study.file_list([kind], count=len(just_imported)) if file.key in just_imported]
    if sum(file.identifiers for file in files) > MAX_IDENTIFIERS_SHOWN:
        return []
    return [file.key for file in reversed(files)]


def _state_of(status: Status) -> tuple:
    return status.secret, status.records_digest, status.own_models


def _staging(status: Status) -> list[Model]:
    """Return the model that finds the recorded categories which disagree with the measurements."""
    return status.models[:1]


def _batches_among(records: Records, keys: Collection[str]) -> list[Batch]:
    wanted = set(keys)
    return [batch for batch in records.batches if batch.key in wanted]


def _cases_in(records: Records, batches: Sequence[Batch]) -> pd.Index:
    return pd.Index(
        [case_id for batch in batches for case_id in records.cases_in(batch).tolist()], dtype="str"
    ).unique()


def _names_in(batch: Batch) -> list[str]:
    """Return the identifiers that a file's rows give, but for those of its controls."""
    table = batch.table
    if not len(table):
        return []
    if batch.kind == "qpcr":
        table = table[table["role"] == SAMPLE]
    return table["case_id" if batch.kind == "clinical" else "sample"].dropna().unique().tolist()


def _cases_called(records: Records, name: str) -> list[str]:
    """Return the cases that have this identifier, accession or patient, whatever its punctuation and letter case."""
    token = token_of(name)
    table = records.by_specimen
    cases = [case_id for alias, case_id in records.aliases.items() if token_of(alias) == token]
    for column in ("case_id", "accession", "patient_id"):
        cases += table["case_id"][table[column].map(token_of, na_action="ignore") == token].tolist()
    for key, specimen in records.roster.links.items():
        if token_of(parts_of(key)[0]) == token:
            cases.append(table.at[specimen, "case_id"])
    return cases


def _without_clinical_records(view: DataView) -> list[Problem]:
    """List the samples with no clinical record, where the records hold none at all and so do not say this."""
    records = view.records
    if view.kind == "clinical" or len(records.clinical.cases) or not view.status.identifiers["clinical"]:
        return []
    measured = {name for batch in view.batches for name in _names_in(batch)}
    linked = [parts_of(key)[0] for key in records.roster.links]
    return [
        Problem(view.kind, "No clinical record has this identifier.", case_id=name, level="check")
        for name in linked
        if name in measured and name not in records.near_misses
    ]


def _problems_shown(view: DataView, problems: Sequence[Problem]) -> list[Problem]:
    """Return the problems of the view's cases, and those of its files as a whole, the gravest first."""
    whole = [batch for batch in view.batches if not batch.part_of]
    file_names = {batch.name for batch in whole}
    read_here = {problem for batch in view.batches for problem in batch.problems}
    read_anywhere = {problem for batch in view.records.of_kind(view.kind) for problem in batch.problems}
    of_controls = _problems_of_controls(view, problems)
    sites = _site_problems(view, problems)
    shown = []
    for problem in problems:
        if problem in sites:
            shown.append(sites[problem])
        elif problem.case_id in view.identifiers or problem in of_controls:
            shown.append(problem)
        elif problem in read_anywhere:
            if problem in read_here and (view.extent != "search" or not problem.case_id):
                shown.append(problem)
        elif not problem.case_id and view.kind != "qpcr":
            # Rows that disagree are summed up by field under any one of their files, and a long list ends in a count.
            is_summary = bool(problem.field) or (problem.level == "problem" and not problem.place.file)
            if problem.place.file in file_names or is_summary:
                shown.append(problem)
    shown.sort(key=lambda problem: ("problem", "check", "note").index(problem.level))
    return list(dict.fromkeys(shown))


def _problems_of_controls(view: DataView, problems: Sequence[Problem]) -> set[Problem]:
    """Return the problems of the shown plates' wells that are nobody's."""
    if view.kind != "qpcr":
        return set()
    wells = view.records.qpcr.wells
    wells = wells[wells["batch"].isin(view.file_keys) & (wells["role"] != SAMPLE) & wells["omitted"].notna()]
    places = {place_of(well) for well in wells.itertuples()}
    return {problem for problem in problems if problem.place in places}


def _site_problems(view: DataView, problems: Sequence[Problem]) -> dict[Problem, Problem]:
    """Move each unconfirmed site's problem to a case that is shown, since it is listed under only its first case."""
    if view.kind != "clinical":
        return {}
    every_site = view.records.unconfirmed_sites
    moves = {
        every_site[site][0]: cases[0]
        for site, cases in view.unconfirmed_sites.items()
        if cases[0] != every_site[site][0]
    }
    return {
        problem: view.records.placed([replace(problem, case_id=moves[problem.case_id])])[0]
        for problem in problems
        if problem.field == "site" and problem.level == "check" and problem.case_id in moves
    }
