"""A figure as a live widget, and as SVG."""

import html
import os
import re
from collections.abc import Callable

import pyqtgraph as pg
from pyqtgraph.exporters import SVGExporter
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from melgui.plots.chart import chart_height, draw_chart
from melgui.plots.heat_map import draw_heat_map, heat_map_height
from melgui.plots.parts import Drawn
from melgui.plots.style import LIGHT, PlotStyle
from melgui.plots.survival import draw_survival, survival_height
from melgui.results.figures import Chart, Figure, HeatMap, SurvivalFigure

DRAWERS: dict[type, Callable[..., Drawn]] = {Chart: draw_chart, SurvivalFigure: draw_survival, HeatMap: draw_heat_map}


def natural_size(figure: Figure) -> tuple[int, int]:
    if isinstance(figure, Chart):
        return 380 if figure.square else 640, chart_height(figure)
    return 640, heat_map_height(figure) if isinstance(figure, HeatMap) else survival_height(figure)


class FigureView(pg.GraphicsLayoutWidget):
    cases_clicked = Signal(list)
    dragged = Signal(str, float, bool)

    def __init__(self, figure: Figure, style: PlotStyle, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.plot_style = style
        self.setBackground(style.background)
        self.setAccessibleName(figure.title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(4, 4, 20, 4)
        self.ci.setSpacing(0)
        self.figure = figure
        self._drawn: Drawn | None = None

    @property
    def drawn(self) -> Drawn:
        return self._drawn or self.show_figure(self.figure)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Drawn once scrolled to, so that a result with many figures does not stall the window.
        if self._drawn is None:
            QTimer.singleShot(0, self, lambda: self.drawn)
        super().paintEvent(event)

    def show_figure(self, figure: Figure) -> Drawn:
        self.ci.clear()
        self.figure = figure
        self._drawn = DRAWERS[type(figure)](self.ci, figure, self.plot_style)
        self.resizeEvent(None)  # emptying the layout shrank it
        if self._drawn.handle is not None:
            self._drawn.handle.sigDragged.connect(self._moved)
            self._drawn.handle.sigPositionChangeFinished.connect(self._let_go)
        return self._drawn

    def _moved(self, _: object, released: bool = False) -> None:
        assert isinstance(self.figure, Chart) and self.figure.handle and self.drawn.handle
        self.dragged.emit(self.figure.handle.setting, float(f"{self.drawn.handle.value():.4g}"), released)

    def _let_go(self, line: object) -> None:
        self._moved(line, released=True)

    def _point(self, event: QMouseEvent) -> QPointF | None:
        place = self.mapToScene(event.position().toPoint())
        return self.drawn.view.mapSceneToView(place) if self.drawn.view.sceneBoundingRect().contains(place) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self._point(event)
        text = self.drawn.read(point.x(), point.y()) if point is not None else ""
        QToolTip.showText(
            event.globalPosition().toPoint(), text and f"<p style='white-space:pre'>{html.escape(text)}</p>", self
        )
        on_group = point is not None and len(self.drawn.cases(point.x(), point.y()))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if on_group else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging = self.drawn.handle is not None and self.drawn.handle.moving
        super().mouseReleaseEvent(event)
        point = self._point(event)
        if point is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self.drawn.handle is not None and not was_dragging:
            self.drawn.handle.setValue(point.x())
            self._let_go(None)
        elif cases := self.drawn.cases(point.x(), point.y()):
            self.cases_clicked.emit(list(cases))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # so that the page scrolls


def on_paper(figure: Figure) -> FigureView:
    """The figure laid out unseen, at its natural size and in the light style. Only on the GUI thread."""
    if QApplication.instance() is None:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QApplication(["melgui"])  # not the command line, where Qt would read --platform as its own
    view = FigureView(figure, LIGHT)
    view.show_figure(figure)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(*natural_size(figure))
    view.show()
    for _ in range(2):  # a legend learns its height from its width
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        view.grab()
    return view


def figure_svg(figure: Figure) -> str:
    view = on_paper(figure)
    try:
        svg = SVGExporter(view.scene()).export(toBytes=True).decode()
    finally:
        view.close()
        view.deleteLater()
        QApplication.sendPostedEvents(view, QEvent.Type.DeferredDelete)  # there may be no event loop to do it
    width, height = natural_size(figure)
    return re.sub(r"<svg\b", f'<svg width="{width}" height="{height}"', svg, count=1)
