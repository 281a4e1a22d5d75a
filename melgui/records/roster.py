"""Who is who: every case and specimen, and the specimen that each measured identifier stands for."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from melgui.records.clinical import Clinical
from melgui.records.problems import Kind, Problem, some_of

TCGA_SAMPLE = re.compile(r"(TCGA)[-.](\w\w)[-.](\w{4})[-.](\d\d)(?:[A-Z](?:[-.][\w.-]*)?)?", re.IGNORECASE)
TCGA_TISSUES = {"01": "primary", "02": "primary", "05": "primary", "06": "metastasis", "07": "metastasis"}
# Sample types of a second primary or metastasis, which is a specimen of its own.
TCGA_FURTHER = ("02", "05", "07")


@dataclass(frozen=True, eq=False)
class Roster:
    """`cases` is indexed by case and `specimens` by specimen. `links` leaves out an identifier that is ambiguous."""

    cases: pd.DataFrame
    specimens: pd.DataFrame
    links: dict[str, str]
    problems: list[Problem]


def build_roster(clinical: Clinical, measured: Mapping[Kind, list[str]], aliases: Mapping[str, str]) -> Roster:
    kinds = {name: kind for kind, names in measured.items() for name in names}
    linker = _Linker(clinical, [aliases.get(name, name) for name in kinds])
    positions, problems = {}, []
    for name, kind in kinds.items():
        found = linker.find(aliases.get(name, name))
        if len(found) == 1:
            positions[name] = found[0]
        else:
            text = (
                f"This identifier fits {len(found)} specimens, so its values are not used. Use the accession instead."
            )
            problems.append(Problem(kind, text, case_id=name))
    specimens = clinical.specimens
    if linker.added:
        added = pd.DataFrame(linker.added, columns=["case_id", "tissue", "block"], dtype="str")
        specimens = pd.concat([specimens, added], ignore_index=True)
    if linker.tissues:
        specimens = specimens.assign(tissue=specimens["tissue"].fillna(pd.Series(linker.tissues, dtype="str")))
    specimens = specimens.set_axis(_specimen_ids(specimens))
    cases = clinical.cases
    if linker.added:
        cases = cases.reindex(pd.Index(specimens["case_id"].unique(), name="case_id"))
    links = dict(zip(positions, specimens.index[list(positions.values())], strict=True))
    return Roster(cases, specimens, links, problems + _unmatched(clinical, specimens, links, measured))


def _tcga_sample(name: str) -> tuple[str, str, str] | None:
    """The patient's barcode, the tissue and the sample type."""
    match = TCGA_SAMPLE.fullmatch(name)
    return ("-".join(match.groups()[:3]).upper(), TCGA_TISSUES.get(match[4], "normal"), match[4]) if match else None


class _Linker:
    """Finds specimens by position in the clinical ones, and adds those that no clinical row describes."""

    def __init__(self, clinical: Clinical, names: list[str]) -> None:
        specimens = clinical.specimens
        self.count = len(specimens)
        self.added: list[tuple[str, str | None, str | None]] = []
        self.tissues: dict[int, str] = {}
        self.tissue: dict[int, str | None] = {}
        self.by_case: dict[str, list[int]] = defaultdict(list)
        self.by_accession: dict[str, list[int]] = defaultdict(list)
        self.by_patient: dict[str, list[int]] = defaultdict(list)
        if not names:
            return
        wanted = {*names, *(sample[0] for name in names if (sample := _tcga_sample(name)))}
        patients = specimens["case_id"].map(clinical.cases["patient_id"])
        with_block = [specimens["accession"] + gap + specimens["block"] for gap in ("-", " ", "_", "")]
        keys = [(self.by_case, specimens["case_id"]), (self.by_patient, patients)]
        for index, values in keys + [(self.by_accession, values) for values in (specimens["accession"], *with_block)]:
            for position, value in values[values.isin(wanted)].items():
                index[value].append(position)
                tissue = specimens["tissue"].iat[position]
                self.tissue[position] = tissue if pd.notna(tissue) else None

    def find(self, name: str) -> list[int]:
        if not self.by_case[name] and not self.by_accession[name] and (sample := _tcga_sample(name)):
            return self._of_tissue(*sample)
        if len(self.by_accession[name]) == 1 and self.by_accession[name][0] in self.by_case[name]:
            return self.by_accession[name]
        found = self.by_case[name] or self.by_accession[name] or self.by_patient[name]
        if not found:
            return [self._add(name, None)]
        return [position for position in found if self.tissue[position] != "normal"] or found

    def _of_tissue(self, case_id: str, tissue: str, sample_type: str) -> list[int]:
        if sample_type in TCGA_FURTHER:
            if (case_id, tissue, sample_type) not in self.added:
                self.added.append((case_id, tissue, sample_type))
            return [self.count + self.added.index((case_id, tissue, sample_type))]
        known = self.by_case[case_id]
        if same := [position for position in known if self.tissue[position] == tissue]:
            return same
        unnamed = [position for position in known if self.tissue[position] is None]
        if len(unnamed) == 1 and tissue != "normal":
            self.tissue[unnamed[0]] = self.tissues[unnamed[0]] = tissue
            return unnamed
        return [self._add(case_id, tissue)]

    def _add(self, case_id: str, tissue: str | None) -> int:
        position = self.count + len(self.added)
        self.added.append((case_id, tissue, None))
        self.by_case[case_id].append(position)
        self.tissue[position] = tissue
        return position


def _specimen_ids(specimens: pd.DataFrame) -> pd.Index:
    """A case's only specimen goes by the case's name. Several go by what tells them apart."""
    names = pd.Index(specimens["case_id"], name="specimen")
    if names.is_unique:
        return names
    shared = names.duplicated(keep=False)
    parts = specimens.loc[shared, ["case_id", "accession", "block", "tissue"]]
    names = names.to_numpy(copy=True)
    names[shared] = [" · ".join(part for part in row if isinstance(part, str)) for row in parts.itertuples(index=False)]
    return pd.Index(names, name="specimen", dtype="str")


def _unmatched(
    clinical: Clinical, specimens: pd.DataFrame, links: Mapping[str, str], measured: Mapping[Kind, list[str]]
) -> list[Problem]:
    if not len(clinical.cases):
        return []
    problems = []
    for kind, listed in measured.items():
        names = [name for name in dict.fromkeys(listed) if name in links]
        cases = specimens["case_id"].loc[[links[name] for name in names]]
        for name in pd.Index(names)[~cases.isin(clinical.cases.index).to_numpy()]:
            problems.append(Problem(kind, "No clinical record has this identifier.", case_id=name, level="check"))
        if not names:
            continue
        if lacking := clinical.cases.index.difference(cases, sort=False).tolist():
            text = f"No measurements of this kind for {some_of(lacking)}."
            problems.append(Problem(kind, text, level="note"))
    return problems
