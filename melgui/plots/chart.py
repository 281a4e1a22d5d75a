"""Lines and points on two axes."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from melgui.plots.parts import Drawn, Legend, add_plot, line_pen
from melgui.plots.style import SYMBOLS, PlotStyle
from melgui.results.figures import Axis, Chart
from melgui.results.formatting import show


def _limited(axis: Axis, values: list[np.ndarray]) -> Axis:
    if axis.limits is not None:
        return axis
    known = np.concatenate(values)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    margin = (high - low) * 0.04 or 0.5
    return replace(axis, limits=(low - margin, high + margin))


def draw_chart(layout: pg.GraphicsLayout, chart: Chart, style: PlotStyle) -> Drawn:
    x, y = _limited(chart.x, [each.x for each in chart.series]), _limited(chart.y, [each.y for each in chart.series])
    data = [each for each in chart.series if each.kind != "guide"]
    layout.addItem(
        Legend([(each.name, line_pen(style, index)) for index, each in enumerate(data)], style, 58), row=0, col=0
    )
    plot = add_plot(layout, style, x, y)
    for each in chart.series:
        index = data.index(each) if each in data else 0
        if each.kind == "points":
            plot.addItem(
                pg.ScatterPlotItem(
                    each.x,
                    each.y,
                    size=7,
                    symbol=SYMBOLS[index % len(SYMBOLS)],
                    pen=None,
                    brush=style.colour(index, 170),
                )
            )
        else:
            pen = line_pen(style, index) if each.kind == "line" else pg.mkPen(style.muted, style=Qt.PenStyle.DotLine)
            plot.addItem(pg.PlotCurveItem(each.x, each.y, pen=pen, antialias=True, connect="finite"))

    def read(at_x: float, at_y: float) -> str:
        width, height = plot.vb.viewPixelSize()
        gaps = [np.nan_to_num(np.hypot((each.x - at_x) / width, (each.y - at_y) / height), nan=np.inf) for each in data]
        gap, index = min(((each.min(), index) for index, each in enumerate(gaps) if len(each)), default=(np.inf, 0))
        if gap > 40:
            return ""
        series, point = data[index], gaps[index].argmin()
        lines = [
            f"{axis.label}: {show(values[point], 'percent' if axis.percent else 'number')}"
            for axis, values in ((x, series.x), (y, series.y))
        ]
        return "\n".join(
            [series.name, *lines, *(f"{name}: {show(values[point])}" for name, values in series.details.items())]
        )

    return Drawn(plot.vb, read)
