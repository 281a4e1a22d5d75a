"""Any result on screen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from melgui.export.plain import SIMULATED
from melgui.plots.view import FigureView
from melgui.results.figures import Figure
from melgui.results.result import Result, Table, Value
from melgui.ui.exporting import Exporter
from melgui.ui.widgets.basics import Item, Notice, Scroller, button, card, column, label, row, rule
from melgui.ui.widgets.figure_card import FigureCard, titled
from melgui.ui.widgets.tables import TableView


class ResultView(Scroller):
    cases_clicked = Signal(list)

    def __init__(self, exporter: Exporter) -> None:
        super().__init__()
        self.exporter = exporter
        self.figures: list[FigureView] = []

    def show_result(self, result: Result) -> None:
        self.figures = []
        top: list[Item] = [label(result.title, "heading"), *[label(SIMULATED, "caution")] * result.simulated]
        top += [label(result.verdict)] * bool(result.verdict)
        if headlines := [value for value in result.values if value.headline]:
            top += [rule(), _headlines(headlines)]
        items: list[Item] = [card(*top), *(Notice(note) for note in result.notes[:1])]
        items += [self._figure(figure) for figure in result.figures]
        items += [_table(table) for table in result.shown_tables if len(table.frame)]
        if others := [value for value in result.values if not value.headline]:
            items.append(
                card(
                    *(
                        row(label(value.label, wrap=False), None, label(str(value), "strong", wrap=False))
                        for value in others
                    ),
                    spacing=4,
                )
            )
        for title, texts in (("Notes", result.notes[1:]), ("Methods", [result.methods] * bool(result.methods))):
            if texts:
                paragraphs = [label(text) for text in texts]
                for paragraph in paragraphs:
                    paragraph.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                items.append(card(label(title, "strong"), *paragraphs))
        self.show_only(column(*items, None, spacing=12))

    def _figure(self, figure: Figure) -> QFrame:
        card = FigureCard(figure, self.exporter)
        card.view.cases_clicked.connect(self.cases_clicked)
        self.figures.append(card.view)
        return card


def _headlines(values: list[Value]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setVerticalSpacing(12)
    across = 2 if len(values) == 4 else 3
    for index, value in enumerate(values):
        grid.addLayout(
            column(
                label(value.label, "muted"), label(value.figure, "title"), label(value.detail, "muted"), None, spacing=0
            ),
            *divmod(index, across),
        )
        grid.setColumnStretch(index % across, 1)
    return grid


def _table(table: Table) -> QFrame:
    view = TableView(table)
    view.fit_rows()
    copy = button("Copy", lambda: view.copy(whole=True), "content-copy", "flat", "Copy the table, to paste into Excel")
    return card(titled(table.title, copy), view, *[label(table.caption, "muted")] * bool(table.caption), spacing=4)
