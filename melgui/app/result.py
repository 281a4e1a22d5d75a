"""An analysis's result as a script gets it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from melgui.app.drawing import Drawer
from melgui.errors import InputError
from melgui.export.cohort_report import cohort_report
from melgui.export.excel import write_coded_excel, write_excel
from melgui.export.files import write_whole
from melgui.export.plain import as_text, script_notes, script_tables, script_values
from melgui.models.base import Model
from melgui.models.library import parse_model
from melgui.models.sharing import shareable_file
from melgui.progress import Progress
from melgui.results.figures import Figure
from melgui.results.result import Result
from melgui.study.operations import records_digest
from melgui.study.snapshot import PastResult, Snapshot

Draw = Callable[[Sequence[Figure], Progress], list[str]]


def _draw_in_another_process(figures: Sequence[Figure], progress: Progress) -> list[str]:
    with Drawer() as drawer:
        return drawer.svgs(figures, progress)


class AnalysisResult:
    """A result, with the snapshot that it was made from. Its names are those of the command line's JSON."""

    def __init__(self, result: Result, snapshot: Snapshot, models: Sequence[Model] = ()) -> None:
        """`models` are those that the analysis was given besides the study's own."""
        self.result = result
        self._snapshot = snapshot
        self._models = [*snapshot.own_models, *models]

    @classmethod
    def of_past(cls, past: PastResult, snapshot: Snapshot) -> Self:
        """Pair a kept result with the whole study. Coding needs the very records that the result was made from."""
        if past.records_digest != records_digest(snapshot.records):
            raise InputError("The data behind this result have changed. Run it again, then export it with codes.")
        return cls(past.result, snapshot, [value for value in past.settings.values() if isinstance(value, Model)])

    @property
    def title(self) -> str:
        """What was analysed."""
        return self.result.title

    @property
    def verdict(self) -> str:
        """The finding, in a sentence or two."""
        return self.result.verdict

    @property
    def methods(self) -> str:
        """The paragraph for a paper's methods."""
        return self.result.methods

    @property
    def values(self) -> dict[str, Any]:
        """Each figure by its name, and None for one that is not estimable."""
        return script_values(self.result)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table by its name."""
        return script_tables(self.result)

    @property
    def notes(self) -> list[str]:
        """The verdict, why any figure is not estimable, and what else a reader should know."""
        return script_notes(self.result)

    @property
    def model(self) -> Model | None:
        """The model that was trained, or the one that was validated with that validation added."""
        return parse_model(self.result.model_file, "The model") if self.result.model_file else None

    def __str__(self) -> str:
        return as_text(self.result)

    def to_excel(self, path: str | os.PathLike[str], coded: bool = False, progress: Progress | None = None) -> None:
        """Write a workbook. If it is `coded`, codes stand for identifiers, and their key goes in a second workbook."""
        progress = progress or Progress()
        if coded:
            snapshot = self._snapshot
            write_coded_excel(self.result, snapshot.records, self._models, snapshot.secret, Path(path), progress)
        else:
            write_excel(self.result, Path(path), progress)

    def to_pdf(
        self, path: str | os.PathLike[str], draw: Draw = _draw_in_another_process, progress: Progress | None = None
    ) -> None:
        """Write the cohort report."""
        progress = progress or Progress()
        pdf = cohort_report(self.result, draw(self.result.figures, progress), self._snapshot.profile)
        progress.see_through()
        write_whole(Path(path), pdf)

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Write the model that was trained or validated, locked."""
        if self.model is None:
            raise InputError("This analysis made no model.")
        write_whole(Path(path), shareable_file(self.model, self._snapshot.records, lock=True))
