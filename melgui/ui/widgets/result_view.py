"""Any result on screen."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from melgui.export.plain import SIMULATED
from melgui.results.figures import Chart, Figure
from melgui.results.result import Result, Table, Value
from melgui.ui.exporting import Exporter
from melgui.ui.widgets.basics import Item, Notice, Scroller, button, card, column, label, row, rule
from melgui.ui.widgets.figure_card import FigureCard, titled
from melgui.ui.widgets.tables import TableView


class ResultView(Scroller):
    cases_clicked = Signal(list)
    # A handle's setting and value, and whether it has been let go.
    dragged = Signal(str, float, bool)

    def __init__(self, exporter: Exporter) -> None:
        super().__init__()
        self.exporter = exporter
        self.cards: dict[str, FigureCard] = {}
        self.tables: dict[str, TableView] = {}
        self._values: dict[str, tuple[QLabel, QLabel | None]] = {}

    def show_result(self, result: Result, keep_place: bool = False) -> None:
        place = self.verticalScrollBar().value()
        self.cards, self.tables, self._values = {}, {}, {}
        top: list[Item] = [label(result.title, "heading"), *[label(SIMULATED, "caution")] * result.simulated]
        top += [label(result.verdict)] * bool(result.verdict)
        if headlines := [value for value in result.values if value.headline]:
            top += [rule(), self._headlines(headlines)]
        items: list[Item] = [card(*top), *(Notice(note) for note in result.notes[:1])]
        tables = [self._table(table) for table in result.shown_tables if len(table.frame)]
        figures = self._figures(result.figures)
        # The first table belongs with the first figures: it is their numbers, or what was found.
        items += [*figures[:1], *tables[:1], *figures[1:], *tables[1:]]
        if others := [value for value in result.values if not value.headline]:
            items.append(card(*map(self._line, others), spacing=4))
        for title, texts in (("Notes", result.notes[1:]), ("Methods", [result.methods] * bool(result.methods))):
            if texts:
                paragraphs = [label(text) for text in texts]
                for paragraph in paragraphs:
                    paragraph.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                items.append(card(label(title, "strong"), *paragraphs))
        self.show_only(column(*items, None, spacing=12))
        if keep_place:
            self.verticalScrollBar().setValue(place)

    def show_parts(self, parts: Result) -> None:
        """Replaces the values, tables and figures that have these names."""
        for value in (value for value in parts.values if value.name in self._values):
            figure, detail = self._values[value.name]
            figure.setText(value.figure if detail else str(value))
            if detail:
                detail.setText(value.detail)
        for table in parts.tables:
            self.tables[table.name].set_table(table)
        for each in parts.figures:
            self.cards[each.name].show_figure(each)

    def _figures(self, figures: Sequence[Figure]) -> list[Item]:
        """A figure with a handle stands beside the one that it changes, and square ones stand in pairs."""
        rows: list[Item] = []
        waiting = list(figures)
        while waiting:
            squares = [isinstance(each, Chart) and each.square for each in waiting[:2]]
            paired = squares == [True, True] or (getattr(waiting[0], "handle", None) is not None and squares[0])
            cards = [FigureCard(waiting.pop(0), self.exporter, paired) for _ in waiting[: 1 + paired]]
            line = row(spacing=12)
            for each in cards:
                if not rows:  # in view at once, where drawing late would flicker
                    each.show_figure(each.view.figure)
                each.view.cases_clicked.connect(self.cases_clicked)
                each.view.dragged.connect(self.dragged)
                self.cards[each.view.figure.name] = each
                line.addWidget(each, 4 if isinstance(each.view.figure, Chart) else 5)
            rows.append(line)
        return rows

    def _headlines(self, values: list[Value]) -> QGridLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(8)
        across = 4 if len(values) == 4 else 3
        for index, value in enumerate(values):
            figure, detail = self._values[value.name] = label(value.figure, "title"), label(value.detail, "muted")
            grid.addLayout(column(label(value.label, "muted"), figure, detail, None, spacing=0), *divmod(index, across))
            grid.setColumnStretch(index % across, 1)
        return grid

    def _line(self, value: Value) -> Item:
        figure = label(str(value), "strong")
        figure.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._values[value.name] = figure, None
        return row(label(value.label), figure)

    def _table(self, table: Table) -> QFrame:
        view = self.tables[table.name] = TableView(table)
        view.fit_rows(8 if table.listing else 30)
        copy = button(
            "Copy", lambda: view.copy(whole=True), "content-copy", "flat", "Copy the table, to paste into Excel"
        )
        return card(
            titled(table.title, copy),
            view,
            *[label(table.caption, "muted")] * bool(table.caption and not table.listing),
            spacing=4,
        )
