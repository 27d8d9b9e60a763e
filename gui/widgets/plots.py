"""pyqtgraph, set up once. Import `pg` from here, and only in panels: it is slow to load."""

import pyqtgraph as pg
import PySide6.QtWidgets  # noqa: F401 - pyqtgraph takes the binding that is loaded already
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPen

from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

__all__ = ["Plot", "line_pen", "pg"]

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


def line_pen(colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """pyqtgraph counts widths in device pixels, which would halve a line on a HiDPI screen."""
    pen = QPen(QColor(colour), width * QGuiApplication.primaryScreen().devicePixelRatio(), style)
    pen.setCosmetic(True)
    return pen


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot with labelled axes that follows the light or dark theme. Put units in the labels."""

    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        super().__init__(enableMenu=False)
        described(self, name)
        self.hideButtons()
        for side, label in (("bottom", x_label), ("left", y_label)):
            self.setLabel(side, label)
            self.getAxis(side).enableAutoSIPrefix(False)
        self._follow_theme()
        theme.follow(self, self._follow_theme)

    def _follow_theme(self) -> None:
        self.setBackground(theme.colours().surface)
        for side in ("bottom", "left", "top"):
            self.plotItem.getAxis(side).setPen(theme.colours().outline)
            self.plotItem.getAxis(side).setTextPen(theme.colours().quiet)
