"""Pick an analysis, fill in its form, and see the result beside it."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QListWidget, QStackedWidget

from melgui.analyses import analyses
from melgui.analyses.base import Analysis
from melgui.analyses.offers import Offers, offers_for
from melgui.app.study import Study
from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.library import model_file, parse_model
from melgui.progress import Progress
from melgui.results.result import Result
from melgui.study.changes import Change
from melgui.study.entries import now
from melgui.study.library import AddModel
from melgui.study.snapshot import PastResult
from melgui.ui import theme
from melgui.ui.exporting import ExcelMenu
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import Choice, Notice, Scroller, button, column, empty_state, framed, label, row
from melgui.ui.widgets.result_view import ResultView
from melgui.ui.widgets.settings_form import SettingsForm

STALE = "The data have changed since this result was made. Run it again to bring it up to date."
JOB = "analysis"


class AnalysePage(StudyPage):
    title = "Analyse"
    cases_clicked = Signal(list)
    model_kept = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.shown: PastResult | None = None
        self.form: SettingsForm | None = None
        self._offers: Offers | None = None
        self._offered_for: tuple[object, ...] = ()
        self._form_of = "validate"
        self._drawn_in = theme.current()
        self._dragged = False
        self._earlier: dict[str, Mapping[str, Any]] = {}
        self._interim: object = None
        self.picker = Choice()
        self.form_area = Scroller()
        self.trouble = Notice()
        self.stale = Notice()
        self.picker.setAccessibleName("Analysis")
        self.picker.currentIndexChanged.connect(lambda: self._show_form(self.picker.value))
        self.run = button("Run", self._run_form, "play", "primary")
        self.run.setEnabled(False)
        self.past = QListWidget()
        self.past.setAccessibleName("Past results")
        self.past.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.past.currentRowChanged.connect(self._show_past)
        self._past = framed(column(label("Past results", "muted"), self.past, spacing=4))
        self._past.setFixedHeight(120)
        left = framed(
            column(framed(column(self.picker, self.form_area, self.run, margin=16), "card"), self._past, spacing=8)
        )
        left.setFixedWidth(300)
        self.view = ResultView(self.exporter)
        self.live = ResultView(self.exporter)
        self.stack = QStackedWidget()
        self.view.cases_clicked.connect(self.cases_clicked)
        self.view.dragged.connect(self._drag)
        for widget in (
            empty_state(self.icon, "No result yet", "Choose an analysis on the left and press Run."),
            self.view,
            self.live,
        ):
            self.stack.addWidget(widget)
        right = column(self.trouble, self.stale, self.stack)
        right.setStretch(2, 1)
        self.keep = button("Keep the model", self._keep, "cube-outline", "primary")
        self.excel = ExcelMenu(self._export).button
        self.pdf = button("PDF report", lambda: self.exporter.cohort_pdf(self._result()), "file-pdf-box")
        self.lay_out(row(left, right, spacing=12), actions=(self.keep, self.excel, self.pdf))
        self._watching = QTimer(self, interval=300)
        self._watching.timeout.connect(self._watch)

    def refresh(self) -> None:
        study = self.workspace.study
        if self._offered_for != (study.records, study.own_models):
            self.run.setEnabled(False)
            self.workspace.run("Listing the variables", _prepare, self._offer, "offers")
        self.past.blockSignals(True)
        self.past.clear()
        for past in reversed(study.results):
            when = past.made[11:16] if past.made[:10] == now()[:10] else past.made[:10]
            self.past.addItem(f"{'▲ Out of date · ' if study.is_stale(past) else ''}{when} · {past.result.title}")
        shown = self.shown if self.shown in study.results else next(reversed(study.results), None)
        self.past.setCurrentRow(study.results[::-1].index(shown) if shown else -1)
        self.past.blockSignals(False)
        self._past.setVisible(bool(study.results))
        self._show(shown)

    def offer_validation(self, model: Model) -> None:
        self._show_form("validate", {"model": model})
        self.go.emit(self.title)

    def _offer(self, offers: Offers) -> None:
        study = self.workspace.study
        self._offers = offers
        self._offered_for = (study.records, study.own_models)
        self._show_form(self._form_of)

    def _show_form(self, name: str, values: Mapping[str, Any] | None = None) -> None:
        if self.form is not None:
            self._earlier[self._form_of] = {
                **{key: each for key, each in self._earlier.get(self._form_of, {}).items() if key == "model"},
                **self.form.values(),
            }
        self._form_of, self.form = name, None
        self._earlier[name] = self._earlier.get(name, {}) if values is None else values
        study = self.workspace.study
        if self._offers is None or self._offered_for != (study.records, study.own_models):
            return
        analysis = analyses()[name]
        self.picker.offer({each.name: each.title for each in analyses().values()}, name)
        self.form = SettingsForm(analysis.settings, self._offers, self._earlier[name])
        self.form.submitted.connect(self.run.click)
        self.form_area.show_only(column(label(analysis.summary, "muted"), self.form, None, spacing=10))
        lacking = analysis.lacks(study.records)
        self.trouble.say(lacking, "warning")
        self.run.setText(analysis.verb)
        self.run.setEnabled(not lacking)

    def _show(self, past: PastResult | None) -> None:
        if past is not None and (past is not self.shown or self._drawn_in != theme.current()):
            self.view.show_result(past.result, keep_place=self._dragged)
        self.shown, self._drawn_in = past, theme.current()
        self.stack.setCurrentIndex(past is not None)
        self.stale.say(STALE if past and self.workspace.study.is_stale(past) else "", "warning")
        file = past.result.model_file if past else b""
        self.keep.setVisible(bool(file) and file not in map(model_file, self.workspace.study.own_models))
        self.keep.setText("Add to the model's card" if past and past.analysis == "validate" else "Keep the model")
        for action in (self.excel, self.pdf):
            action.setEnabled(past is not None)

    def _show_past(self, index: int) -> None:
        if index >= 0:
            past = self.workspace.study.results[-1 - index]
            self._show(past)
            self._show_form(past.analysis, past.settings)

    def _run_form(self) -> None:
        if self.form is not None:
            self.start(analyses()[self._form_of], self.form.values())

    def start(self, analysis: Analysis, values: Mapping[str, Any], replaces: PastResult | None = None) -> None:
        try:
            settings = analysis.settings_from(values, self.workspace.study.own_models)
        except InputError as error:
            self.trouble.say(str(error))
            return

        def work(study: Study, progress: Progress) -> list[Change]:
            result = analysis.run(study.records, settings, progress, study.own_models)
            return [
                AddResult(PastResult(analysis.name, result, now(), study.records.fingerprint, dict(settings)), replaces)
            ]

        self.trouble.say("")
        self._dragged = replaces is not None
        self.workspace.change(analysis.title, work, self._show_latest, key=JOB, refused=self.trouble.say)
        self._watching.start()

    def _watch(self) -> None:
        """Shows what a long job has found so far."""
        job = self.workspace.jobs.running
        if not self.workspace.jobs.busy:
            self._watching.stop()
            self.stack.setCurrentIndex(self.shown is not None)
        elif job is not None and isinstance(interim := job.progress.interim, Result) and interim is not self._interim:
            self._interim = interim
            if self.stack.currentWidget() is self.live:
                self.live.show_parts(interim)
            else:
                self.live.show_result(interim)
                self.stack.setCurrentWidget(self.live)

    def _drag(self, setting: str, value: float, released: bool) -> None:
        assert self.shown is not None
        analysis = analyses()[self.shown.analysis]
        if analysis.preview is not None:
            self.view.show_parts(analysis.preview(self.shown.result, value))
        if released:
            self.start(analysis, {**self.shown.settings, setting: value}, self.shown)

    def _show_latest(self) -> None:
        self._show(self.workspace.study.results[-1])
        self._dragged = False
        self.past.blockSignals(True)
        self.past.setCurrentRow(0)
        self.past.blockSignals(False)

    def _result(self) -> Result:
        assert self.shown is not None
        return self.shown.result

    def _export(self, coded: bool) -> None:
        result = self._result()
        self.exporter.excel(result.title, lambda: result, coded, self.shown)

    def _keep(self) -> None:
        model = parse_model(self._result().model_file, "The model")
        self.workspace.change("Keeping the model", AddModel(model), lambda: self.model_kept.emit(model.name))


def _prepare(study: Study, _: Progress) -> Offers:
    analyses()  # slow the first time, so done here on the worker
    return offers_for(study.records, study.models)
