"""Typing in a single case. What is typed goes through the importers, as a file would."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QTabWidget, QWidget
from shiboken6 import isValid

from melgui.app.study import Study
from melgui.importers.text import identifier
from melgui.importers.typed import typed_batches
from melgui.models.library import published_models
from melgui.models.ratios import RatiosModel
from melgui.models.rules import RulesModel
from melgui.models.scales import features_behind
from melgui.progress import Progress
from melgui.records.fields import FIELDS
from melgui.records.problems import Kind
from melgui.study.changes import AddBatch, Change
from melgui.study.decisions import DeclareScale
from melgui.study.scope import Scope
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import Choice, Notice, column, framed, label
from melgui.ui.workspace import Workspace

WHO = ("case_id", "name", "patient_id", "birth_date", "accession", "sex", "site", "diagnosis")
WHAT = (
    "breslow_mm",
    "ulceration",
    "deep_margin_involved",
    "t",
    "positive_nodes",
    "nodes_clinically_detected",
    "matted_nodes",
    "satellites",
    "n",
    "m",
)
CHOICES = {"yes_no": ("yes", "no"), "sex": ("female", "male"), "m": ("M0", "M1")}
HINTS = {
    "case_id": "Required",
    "birth_date": "YYYY-MM-DD",
    "breslow_mm": "1.2, or >4",
    "t": "If not measured",
    "n": "If not counted: N0, cN0, N1a",
}


class NewCaseDialog(Dialog):
    added = Signal(str)

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "New case")
        self.workspace = workspace
        panel = published_models()["five-marker"]
        ratios = published_models()["mirna-ratios"]
        assert isinstance(panel, RulesModel) and panel.marker_scale and isinstance(ratios, RatiosModel)
        self.scale = panel.marker_scale.name
        features = [part for condition in panel.conditions for part in features_behind(condition.input)]
        self.editors: dict[Kind, dict[str, QWidget]] = {
            "clinical": {name: _editor(name) for name in WHO + WHAT},
            "tma": {name: QLineEdit(placeholderText="Mean of the cores") for name in features},
            "qpcr": {name: QLineEdit(placeholderText="Mean Ct, or Undetermined") for name in ratios.targets},
        }
        self.same_scale = QCheckBox(
            "These scores are on the five-marker panel's scale (the report will call that unverified)"
        )
        clinical, tabs = self.editors["clinical"], QTabWidget()
        tabs.addTab(
            framed(column(_grid({FIELDS[name].title: clinical[name] for name in WHAT}), None)), "Tumour and nodes"
        )
        tabs.addTab(framed(column(_grid(self.editors["tma"]), self.same_scale, None)), "AQUA scores")
        tabs.addTab(framed(column(_grid(self.editors["qpcr"]), None)), "miRNA Ct values")
        self.error = Notice()
        text = "Leave blank what you do not know. A call is made only where the rest settles it."
        intro = label(
            text
            + (
                " In the demonstration lab, the case will be marked as simulated." if workspace.status.simulated else ""
            ),
            "muted",
        )
        who = _grid({FIELDS[name].title: clinical[name] for name in WHO})
        self.lay_out(
            label("New case", "heading"), intro, who, tabs, self.error, confirm="Add the case", action=self._add
        )
        self.setMinimumWidth(820)
        self.finished.connect(lambda: workspace.jobs.cancel("new case"))

    def _add(self) -> None:
        typed = {
            kind: {name: text for name, editor in editors.items() if (text := _text(editor))}
            for kind, editors in self.editors.items()
        }
        if self.workspace.status.simulated and (name := typed["clinical"].get("case_id")):
            typed["clinical"]["case_id"] = "SIM-" + name.removeprefix("SIM-")
        work = partial(_add_case, typed, self.scale if self.same_scale.isChecked() else None)
        self.confirm.setEnabled(False)
        self.workspace.act(
            "Adding the case",
            work,
            self._added,
            key="new case",
            refused=self._refused,
            cancelled=lambda: self._refused(""),
        )

    def _added(self, case_id: str) -> None:
        if isValid(self):  # it may have been closed too late to stop the job
            self.added.emit(case_id)
            self.accept()

    def _refused(self, message: str) -> None:
        if isValid(self):
            self.error.say(message)
            self.confirm.setEnabled(True)


def _add_case(typed: dict[Kind, dict[str, str]], scale: str | None, study: Study, progress: Progress) -> str:
    """Add the case and return its identifier, which nobody else can take between the check and the change."""
    case_id = identifier(typed["clinical"].get("case_id", "")) or ""
    with study.transaction(progress):
        batches = typed_batches(typed, study.snapshot(Scope(names=(case_id,))).records, progress)
        changes: list[Change] = [AddBatch(batch) for batch in batches]
        changes += [DeclareScale(batch.key, scale) for batch in batches if batch.kind == "tma" and scale]
        study.apply(changes, progress)
    return case_id


def _editor(name: str) -> QWidget:
    choices = CHOICES.get(name) or CHOICES.get(FIELDS[name].kind)
    return (
        Choice({"": "not known", **{each: each for each in choices}})
        if choices
        else QLineEdit(placeholderText=HINTS.get(name, ""))
    )


def _text(editor: QWidget) -> str:
    return editor.text().strip() if isinstance(editor, QLineEdit) else editor.value  # type: ignore[attr-defined]


def _grid(editors: dict[str, QWidget]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(12)
    for index, (title, editor) in enumerate(editors.items()):
        editor.setAccessibleName(title)
        grid.addLayout(column(label(title, "muted", wrap=False), editor, spacing=4), *divmod(index, 4))
        grid.setColumnStretch(index % 4, 1)
    return grid
