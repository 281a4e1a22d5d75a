"""What every frozen model has, whatever its kind."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from melgui.models.history import Training, Validation
from melgui.models.outcomes import ClassOutcome, Outcome
from melgui.models.part import Part, Row
from melgui.models.population import Population
from melgui.records.snapshot import Records
from melgui.results.calls import NOT_APPLICABLE, Call, ScoreScale
from melgui.results.result import Column, Table

TRAINED_ON = "The model was trained on this patient, so the call is no independent test."


class Model(Part):
    """`calls` run from best outlook to worst. `worse_calls` are set against the rest for a hazard ratio.

    A model with a `label` predicts that column's class, and its worse call is the positive one.
    """

    format: int
    name: str
    version: str
    title: str
    source: str
    population: Population
    calls: tuple[str, ...] = ()
    worse_calls: tuple[str, ...] = ()
    headline: str = "{call}"
    endpoint: str | None = None
    label: str | None = None
    outcomes: dict[str, Outcome | ClassOutcome] = Field(default={})
    performance: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    on_reports: bool = True
    stands_beside: str | None = None
    stands_in_for: str | None = None
    locked: bool = True
    training: Training | None = None
    validations: tuple[Validation, ...] = ()
    sha256: str
    _file: bytes = b""
    ends_in_result: ClassVar[bool] = True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.sha256 == other.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)

    @property
    def identity(self) -> str:
        return f"{self.name} {self.version}, SHA-256 {self.sha256[:16]}"

    @property
    def simulated(self) -> bool:
        return self.training is not None and self.training.simulated

    @property
    def predicts(self) -> bool:
        return bool(self.worse_calls)

    @property
    def status(self) -> str:
        if self.training is None:
            return "Published"
        return " · ".join(
            [
                "Locked" if self.locked else "Not locked",
                self._validation_status,
                *(["simulated"] if self.simulated else []),
            ]
        )

    @property
    def _validation_status(self) -> str:
        if not self.validations:
            return "not validated"
        return "validated" if any(each.beats_chance for each in self.validations) else "not shown in validation"

    @property
    def evidence(self) -> tuple[str, ...]:
        return (*self.performance, *(validation.text for validation in self.validations))

    @property
    def withheld(self) -> str:
        """Why it stays off patient reports, if it does."""
        if self.training is None or self.training.beats_chance or any(each.beats_chance for each in self.validations):
            return ""
        return (
            "It has not been shown to beat chance, so it stays off patient reports until a validation cohort shows "
            "that it does."
        )

    def parameters(self) -> dict[str, Any]:
        """All that its calls depend on."""
        return self.model_dump(exclude={"title", "version", "locked", "validations", "outcomes", "sha256"})

    def tables(self) -> list[Table]:
        """What it computes, for its card."""
        return []

    @property
    def scores_specimens(self) -> bool:
        return False

    def inputs(self, records: Records) -> pd.DataFrame:
        """A row a specimen, holding all that `judge` reads."""
        raise NotImplementedError

    def judge(self, row: Row) -> Call:
        raise NotImplementedError

    def on_trial(self) -> "Model":
        """As it is validated, when it may read a platform that it has not yet been shown to work on."""
        return self

    def platform_of(self, records: Records, specimens: pd.Index) -> str:
        """For a model that reads several."""
        return ""

    def risk(self, scores: np.ndarray) -> np.ndarray:
        """The scores, turned so that higher is worse."""
        return scores

    def curve_of(self, call: str) -> str:
        """The survival curve that a call is drawn in."""
        return call

    def scale(self, call: Call) -> ScoreScale | None:
        return None

    def evidence_columns(self) -> tuple[str, ...]:
        return ("Input", "Value", "Threshold", "Result")

    def measures(self) -> list[Column]:
        """The numbers that a call carries besides its score."""
        return []

    def remarks(self, records: Records) -> list[str]:
        """What a reader of the whole batch's scores should know."""
        return []

    def call(self, row: Row) -> Call:
        if self.simulated and not row["simulated"]:
            return Call(
                NOT_APPLICABLE,
                reason="This model was trained on simulated data, so it refuses real cases.",
                tested=row.get("tested", True),
            )
        if outside := self.population.excludes(row):
            reason = f"This model is for {self.population.text}, and {outside}."
            return Call(NOT_APPLICABLE, reason=reason, tested=row.get("tested", True))
        call = self.judge(row)
        return replace(call, notes=[*call.notes, TRAINED_ON]) if row["trained_on"] and call.made else call
