"""Pick an analysis, fill in its form, and see the result beside it."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QStackedWidget

from melgui.analyses import ANALYSES
from melgui.analyses.base import Analysis
from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.library import model_file, parse_model
from melgui.progress import Progress
from melgui.results.result import Result
from melgui.study.changes import AddResult, Change
from melgui.study.history import now
from melgui.study.library import AddModel
from melgui.study.study import PastResult, Study
from melgui.ui import theme
from melgui.ui.pages.page import Page, Services
from melgui.ui.widgets.basics import Choice, Notice, Scroller, button, column, empty_state, framed, label, row
from melgui.ui.widgets.result_view import ResultView
from melgui.ui.widgets.settings_form import SettingsForm

STALE = "The data have changed since this result was made. Run it again to bring it up to date."


class AnalysePage(Page):
    title, icon = "Analyse", "chart-timeline-variant"
    cases_clicked = Signal(list)
    model_kept = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.shown: PastResult | None = None
        self.form: SettingsForm | None = None
        self._form_of: tuple[object, ...] = ()
        self._earlier: dict[str, dict[str, Any]] = {}
        self._drawn_in = theme.current()
        self.picker = Choice({name: analysis.title for name, analysis in ANALYSES.items()})
        self.picker.setAccessibleName("Analysis")
        self.picker.currentIndexChanged.connect(self._show_form)
        self.form_area, self.trouble, self.stale = Scroller(), Notice(), Notice()
        self.run = button("Run", self._run, "play", "primary")
        self.past = QListWidget()
        self.past.setAccessibleName("Past results")
        self.past.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.past.currentRowChanged.connect(self._show_past)
        self._past = framed(column(label("Past results", "muted"), self.past, spacing=4))
        left = framed(
            column(framed(column(self.picker, self.form_area, self.run, margin=16), "card"), self._past, spacing=12)
        )
        left.setFixedWidth(300)
        self._past.setFixedHeight(140)
        self.view = ResultView(self.exporter)
        self.view.cases_clicked.connect(self.cases_clicked)
        self.stack = QStackedWidget()
        self.stack.addWidget(empty_state(self.icon, "No result yet", "Choose an analysis on the left and press Run."))
        self.stack.addWidget(self.view)
        right = column(self.trouble, self.stale, self.stack)
        right.setStretch(2, 1)
        self.keep = button("Keep the model", self._keep, "cube-outline", "primary")
        self.excel = self.exporter.excel_button(
            lambda: self._result().title, lambda: partial(lambda result: result, self._result())
        )
        self.pdf = button("PDF report", lambda: self.exporter.cohort_pdf(self._result()), "file-pdf-box")
        self.lay_out(row(left, right, spacing=12), actions=(self.keep, self.excel, self.pdf))

    @property
    def analysis(self) -> Analysis:
        return ANALYSES[self.picker.value]

    def refresh(self) -> None:
        study = self.workspace.study
        self._show_form()
        self.past.blockSignals(True)
        self.past.clear()
        for past in reversed(study.results):
            when = past.made[11:16] if past.made[:10] == now()[:10] else past.made[:10]
            self.past.addItem(f"{'▲ Out of date · ' * study.is_stale(past)}{when} · {past.result.title}")
        shown = self.shown if self.shown in study.results else next(reversed(study.results), None)
        self.past.setCurrentRow(study.results[::-1].index(shown) if shown else -1)
        self.past.blockSignals(False)
        self._past.setVisible(bool(study.results))
        self._show(shown)

    def _show_form(self) -> None:
        study, analysis = self.workspace.study, self.analysis
        if self._form_of == (analysis.name, study.records, study.models):
            return
        if self.form is not None:
            self._earlier[str(self._form_of[0])] = self.form.values()
        self._form_of = (analysis.name, study.records, study.models)
        self.form = SettingsForm(analysis.settings, study, self._earlier.get(analysis.name, {}))
        self.form.submitted.connect(self.run.click)
        self.form_area.show_only(column(label(analysis.summary, "muted"), self.form, None, spacing=12))
        lacking = analysis.lacks(study.records)
        self.trouble.say(lacking, "warning")
        self.run.setEnabled(not lacking)

    def _show(self, past: PastResult | None) -> None:
        if past is not None and (past is not self.shown or self._drawn_in != theme.current()):
            self.view.show_result(past.result)
        self.shown, self._drawn_in = past, theme.current()
        self.stack.setCurrentIndex(past is not None)
        self.stale.say(STALE if past and self.workspace.study.is_stale(past) else "", "warning")
        file = past.result.model_file if past else b""
        self.keep.setVisible(bool(file) and file not in map(model_file, self.workspace.study.own_models))
        self.keep.setText("Add to the model's card" if past and past.analysis == "validate" else "Keep the model")
        for action in (self.excel, self.pdf):
            action.setEnabled(past is not None)

    def _run(self) -> None:
        assert self.form is not None
        analysis = self.analysis
        try:
            settings = analysis.settings_from(self.form.values())
        except InputError as error:
            self.trouble.say(str(error))
            return

        def work(study: Study, progress: Progress) -> list[Change]:
            result = analysis.run(study.records, settings, progress)
            return [AddResult(PastResult(analysis.name, result, now(), study.records.fingerprint))]

        self.trouble.say("")
        self.workspace.change(analysis.title, work, self._show_latest, key="analysis", refused=self.trouble.say)

    def _show_past(self, index: int) -> None:
        if index >= 0:
            self._show(self.workspace.study.results[-1 - index])

    def _show_latest(self) -> None:
        self._show(self.workspace.study.results[-1])
        self.past.setCurrentRow(0)

    def _result(self) -> Result:
        assert self.shown is not None
        return self.shown.result

    def _keep(self) -> None:
        model = parse_model(self._result().model_file, "The model")
        self.workspace.change("Keeping the model", AddModel(model), lambda: self.model_kept.emit(model.name))

    def offer_validation(self, model: Model) -> None:
        self.form, self._form_of, self._earlier["validate"] = None, (), {"model": model}
        self.picker.choose("validate")
        self._show_form()
        self.go.emit(self.title)
