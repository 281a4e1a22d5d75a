"""A study: an unchanging snapshot."""

from dataclasses import dataclass, field

from melgui.models.base import Model
from melgui.models.library import published_models
from melgui.records.snapshot import Records
from melgui.results.result import Result


@dataclass(frozen=True, eq=False)
class PastResult:
    """`fingerprint` is that of the records that it was made from."""

    analysis: str
    result: Result
    made: str
    fingerprint: str


@dataclass(frozen=True, eq=False)
class Study:
    records: Records = field(default_factory=Records)
    results: tuple[PastResult, ...] = ()

    @property
    def models(self) -> list[Model]:
        return list(published_models().values())

    def is_stale(self, past: PastResult) -> bool:
        return past.fingerprint != self.records.fingerprint
