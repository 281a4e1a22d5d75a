"""Format 1's audit trail, replayed to tell which state the records were in at each entry.

Format 1 recorded what an entry did only in its sentence. Those sentences can no longer change, so they are read here as
part of the format, and nowhere else. One that is not known counts as a change to the records.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from melgui.store.format_1.states import State
from melgui.study.entries import Entry

FILE = re.compile(r"(?P<name>.*), SHA-256 (?P<sha256>[0-9a-f]{64})", re.DOTALL)
SEVERAL_CHANGES = re.compile(r"(?P<first>.*) and (?P<more>\d+) more", re.DOTALL)
ISSUE = re.compile(r"Issue the report of (?P<specimen>.*?), under the name (?P<signer>.*)", re.DOTALL)
ISSUED = re.compile(
    r"(?P<number>\S+), SHA-256 (?P<pdf>[0-9a-f]{64})\. (?P<calls>.*)\. Models: (?P<models>.*)", re.DOTALL
)
MODEL_CHANGE = re.compile(r"(Add|Update|Lock|Remove) the model ")
WELL = re.compile(r"(Exclude|Restore) (?P<well>well .*)", re.DOTALL)
SITE = re.compile(r"(Confirm|Withdraw the confirmation) that (?P<site>the site .*)", re.DOTALL)
DRAFTS = "Make draft reports"
LEAVE_THE_RECORDS = ("Run ", "Issue the report of ", "Change the lab's profile", DRAFTS)
# The version of the records before any entry. Any other is known by the place of the entry that first led to it.
EMPTY = -1

# Something that both a state and the trail can tell of the records, such as ("correction", "4.2", "measured again").
Fact = tuple[str, ...]


class Effect(NamedTuple):
    """What an entry did: it `added` or `removed` a source file, or gave a decision's `slot` a `fact` or none."""

    added: str = ""
    removed: str = ""
    slot: str = ""
    fact: Fact = ()


class IssueEntry(NamedTuple):
    """What the entry at a `place` says of an issued report."""

    place: int
    specimen: str
    signer: str
    pdf: str
    calls: str
    models: list[str]


class UndoneStep(NamedTuple):
    """The `version` that a redo leads to, and the `place` of the entry that undid it."""

    version: int
    place: int


@dataclass
class Outline:
    """What the trail says of one version of the records: its source files' hashes, and facts of its decisions."""

    files: Counter[str] = field(default_factory=Counter)
    facts: Counter[Fact] = field(default_factory=Counter)


class Trail:
    """`versions` gives the version of the records after each entry, and `current` that after the last."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.versions: list[int] = []
        self.current = EMPTY
        self.undone: list[UndoneStep] = []
        self.issues: dict[str, IssueEntry] = {}
        self.effects: dict[int, Effect | None] = {}
        self._previous: dict[int, int] = {}
        for place, entry in enumerate(entries):
            self._replay(place, entry)
            self.versions.append(self.current)
            self._note_issue(place, entry)
        self._drafting = [place for place, entry in enumerate(entries) if entry.what == DRAFTS]

    def _replay(self, place: int, entry: Entry) -> None:
        if entry.what.startswith(LEAVE_THE_RECORDS) or _is_model_change(entry):
            return
        if entry.what.startswith("Undo: "):
            before = self.version_before(self.current, entry.what.removeprefix("Undo: "))
            if before is not None:
                self.undone.append(UndoneStep(self.current, place))
                self.current = before
                return
        if entry.what.startswith("Redo: ") and self.undone:
            self.current = self.undone.pop().version
            return
        self.effects[place] = _effect(entry)
        self._previous[place] = self.current
        self.current = place
        self.undone.clear()

    def _note_issue(self, place: int, entry: Entry) -> None:
        issue, issued = ISSUE.fullmatch(entry.what), ISSUED.fullmatch(entry.new)
        if issue and issued:
            self.issues[issued["number"]] = IssueEntry(
                place, issue["specimen"], issue["signer"], issued["pdf"], issued["calls"], issued["models"].split("; ")
            )

    def version_before(self, version: int, step_name: str) -> int | None:
        """Return the version that an undo step leads back to, or None if that step did not lead to this `version`."""
        if version == EMPTY:
            return None
        if self.entries[version].what == step_name:
            return self._previous[version]
        several = SEVERAL_CHANGES.fullmatch(step_name)
        if several is None:
            return None
        for first in range(max(0, version - int(several["more"])), version + 1):
            if self.entries[first].what == several["first"]:
                while version >= first:
                    version = self._previous[version]
                return version
        return None

    def place_of_draft(self, specimen: str) -> int | None:
        """Return the place of the entry that made a specimen's last draft."""
        for place in reversed(self._drafting):
            if f", {specimen}, " in f", {self.entries[place].new}, ":
                return place
        return None

    def imports(self) -> dict[str, Entry]:
        """Return the last entry that imported each source file, by its hash."""
        return {effect.added: self.entries[place] for place, effect in self.effects.items() if effect and effect.added}

    def sources_imported_after(self, version: int) -> set[str]:
        """Return the hashes of the source files that were imported after a version was first reached."""
        return {effect.added for place, effect in self.effects.items() if effect and place > version}

    def model_identities(self) -> list[str]:
        """Return the identities of the study's own models, in the order in which they were added."""
        identities = {}
        for entry in filter(_is_model_change, self.entries):
            identities[model_name(entry.new or entry.old)] = entry.new
        return list(filter(None, identities.values()))

    def outline(self, version: int, sheets: Mapping[str, int]) -> Outline | None:
        """Return what the entries that led to a version say of it, or None if one of them is not understood.

        `sheets` counts the batches that each source file has given. Any further import of it read one of them again.
        """
        effects = []
        while version != EMPTY:
            effects.append(self.effects[version])
            version = self._previous[version]
        files: Counter[str] = Counter()
        slots: dict[str, set[Fact]] = {}
        for effect in reversed(effects):
            if effect is None:
                return None
            if effect.removed:
                files[effect.removed] = max(0, files[effect.removed] - 1)
            if effect.added:
                files[effect.added] = min(files[effect.added] + 1, sheets.get(effect.added, 1))
            if not effect.fact:
                slots.pop(effect.slot, None)
            elif effect.fact[0] == "scale":
                slots.setdefault(effect.slot, set()).add(effect.fact)  # a file can be on several
            else:
                slots[effect.slot] = {effect.fact}
        return Outline(+files, Counter(fact for facts in slots.values() for fact in facts))


def model_name(identity: str) -> str:
    """Return the name in a model's identity, which format 1 wrote as “NAME VERSION, SHA-256 HASH”."""
    return identity.rsplit(" ", 3)[0]


def _is_model_change(entry: Entry) -> bool:
    return MODEL_CHANGE.match(entry.what) is not None and FILE.fullmatch(entry.old) is None


def source_in(value: str) -> str:
    """Return the hash of the source file that an entry's old or new value names, if it names one."""
    file = FILE.fullmatch(value)
    return file["sha256"] if file else ""


def _effect(entry: Entry) -> Effect | None:
    what, new, reason = entry.what, entry.new, entry.reason

    def decision(slot: str, is_made: bool, *fact: str) -> Effect:
        return Effect(slot=slot, fact=fact if is_made else ())

    if what.startswith(("Import ", "Remove ")):
        return Effect(added=source_in(new), removed=source_in(entry.old))
    if what.startswith("Declare the scale of "):
        return decision(what, new != "none", "scale", new)
    if what.startswith("Bridge "):
        return decision(what, new != "none", "bridge", new.rpartition("(")[2])
    if what.startswith("Correct "):
        return decision(what, new != "the file's value", "correction", new, reason)
    if what.startswith("Match the identifier "):
        name = what.removeprefix("Match the identifier ")
        return decision(what, new != name, "alias", name)
    if well := WELL.fullmatch(what):
        return decision(well["well"], new == "excluded", "excluded well", reason)
    if what.startswith("Review "):
        return decision(what, new == "accepted", "accepted target", reason)
    if what.startswith("Choose the run of "):
        return decision(what, True, "chosen run", what.removeprefix("Choose the run of "), new)
    if site := SITE.fullmatch(what):
        return decision(site["site"], new == "skin", "skin site")
    return None


def facts_of(state: State) -> Counter[Fact]:
    """Return what the trail would say of a state's decisions.

    Facts name no file or case where a later import or match could hand the decision on to another.
    """
    decisions = state.decisions
    facts: list[Fact] = [("scale", scale) for scales in decisions["declared_scales"].values() for scale in scales]
    for rule in decisions["bridges"].values():
        facts.append(("bridge", f"{rule['least_pairs']} pairs, R² {rule['least_r2']:g})"))
    for correction in decisions["corrections"].values():
        facts.append(("correction", correction["typed"] or "blank", correction["reason"]))
    facts += [("alias", name) for name in decisions["aliases"]]
    facts += [("excluded well", reason) for reason in decisions["excluded_wells"].values()]
    facts += [("accepted target", reason) for reason in decisions["reviewed_levels"].values()]
    facts += [("chosen run", sample, run) for sample, (_, run) in decisions["chosen_runs"].items()]
    facts += [("skin site",)] * len(decisions["skin_sites"])
    return Counter(facts)
