"""Who is who: every case and specimen, and the specimen that each measured identifier stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from melgui.records.clinical import Clinical
from melgui.records.linking import Linker, parts_of, turn_of
from melgui.records.prefixes import with_clinical_t_apart
from melgui.records.problems import Kind, Problem, some_of


@dataclass(frozen=True, eq=False)
class Roster:
    """`cases` is indexed by case and `specimens` by specimen. `links` are by `link_keys`, but for ambiguous ones."""

    cases: pd.DataFrame
    specimens: pd.DataFrame
    links: dict[str, str]
    problems: list[Problem]


def build_roster(clinical: Clinical, measured: Mapping[Kind, list[str]], aliases: Mapping[str, str]) -> Roster:
    """`measured` are the `link_keys` of each kind of file."""
    kinds = {key: kind for kind, keys in measured.items() for key in keys}
    parts = {key: parts_of(key) for key in kinds}
    linker = Linker(clinical, [aliases.get(name, name) for name, _, _ in parts.values()])
    positions, problems = {}, []
    for key in sorted(kinds, key=lambda key: turn_of(*parts[key])):
        name, tissue, block = parts[key]
        found = linker.find(aliases.get(name, name), tissue, block)
        if len(found) == 1:
            positions[key] = found[0]
        else:
            text = (
                f"This identifier fits {len(found)} specimens, so its values are not used. "
                "Use the accession instead, or add a column for the tissue or the donor block."
            )
            problems.append(Problem(kinds[key], text, case_id=name))
    specimens = clinical.specimens
    if linker.added:
        added = pd.DataFrame(linker.added, columns=["case_id", "tissue", "block"], dtype="str")
        specimens = pd.concat([specimens, added], ignore_index=True)
    for field, named in (("tissue", linker.tissue), ("block", linker.block)):
        if any(named.values()):
            specimens = specimens.assign(**{field: specimens[field].fillna(pd.Series(named, dtype="str"))})
    specimens = specimens.set_axis(_specimen_ids(specimens))
    cases = clinical.cases
    if linker.added:
        cases = cases.reindex(pd.Index(specimens["case_id"].unique(), name="case_id"))
    links = dict(zip(positions, specimens.index[list(positions.values())], strict=True))
    problems += _unmatched(clinical, specimens, links, measured)
    return Roster(with_clinical_t_apart(cases), specimens, links, problems)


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
            problems.append(
                Problem(kind, "No clinical record has this identifier.", case_id=parts_of(name)[0], level="check")
            )
        if not names:
            continue
        if lacking := clinical.cases.index.difference(cases, sort=False).tolist():
            text = f"No measurements of this kind for {some_of(lacking)}."
            problems.append(Problem(kind, text, level="note"))
    return problems
