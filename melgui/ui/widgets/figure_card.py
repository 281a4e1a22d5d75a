"""A live figure with its title, caption, Copy and Save."""

from dataclasses import replace

from PySide6.QtWidgets import QFrame, QHBoxLayout

from melgui.plots.view import FigureView, natural_size
from melgui.results.figures import Chart, Figure
from melgui.ui import theme
from melgui.ui.exporting import Exporter
from melgui.ui.widgets.basics import Item, button, column, label, row


def titled(title: str, *actions: Item) -> QHBoxLayout:
    layout = row(label(title, "strong"), *actions, spacing=0)
    layout.setStretch(0, 1)
    return layout


class FigureCard(QFrame):
    def __init__(self, figure: Figure, exporter: Exporter, paired: bool = False) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.view = FigureView(figure, replace(theme.current().plots, pixel_ratio=self.devicePixelRatioF()))
        width, height = natural_size(figure)
        self.view.setFixedHeight(height)
        if isinstance(figure, Chart) and figure.square and not paired:
            self.view.setFixedWidth(width)
        copy = button(
            "" if paired else "Copy",
            lambda: exporter.copy_figure(self.view.figure),
            "content-copy",
            "flat",
            "Copy the figure",
        )
        save = button(
            "" if paired else "Save…",
            lambda: exporter.figure(self.view.figure),
            "download-outline",
            "flat",
            "Save as PNG, SVG or PDF",
        )
        self.caption = label(figure.caption, "muted")
        layout = column(titled(figure.title, copy, save), row(self.view), self.caption, None, spacing=4)
        layout.setContentsMargins(16, 8, 16, 12)
        self.setLayout(layout)

    def show_figure(self, figure: Figure) -> None:
        self.view.show_figure(figure)
        self.caption.setText(figure.caption)
