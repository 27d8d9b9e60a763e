"""A chart's series as pyqtgraph items."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from eyeline.core.reporting.charts.chart import BAR_FILL, Chart, Series
from eyeline.gui.widgets.plots import line_pen, pg

_MOST_ROUND_DOTS = 1000
_SHORTEST_BAR = 0.015  # of the tallest, so that one face among thousands can be seen


def items_of(chart: Chart, series: Series) -> list[Any]:
    colour = QColor(series.colour)
    colour.setAlphaF(series.opacity)
    if series.kind == "bars":
        filled = series.y > 0
        heights = np.maximum(series.y[filled], _SHORTEST_BAR * chart.ranges()[1][1])
        bars = {"x": series.x[filled], "height": heights, "width": BAR_FILL * chart.bar_width}
        return [pg.BarGraphItem(**bars, brush=colour, pen=pg.mkPen(None))] if filled.any() else []
    items = []
    if series.interval:
        x, low, high = series.whiskers
        ends = np.column_stack([low, high]).ravel()
        items.append(pg.PlotCurveItem(np.repeat(x, 2), ends, pen=line_pen(colour), connect="pairs"))
    if series.has_line:
        style = Qt.PenStyle.DashLine if series.kind == "guide" else Qt.PenStyle.SolidLine
        pen = line_pen(colour, width=1 if series.kind == "guide" else 2, style=style)
        items.append(pg.PlotCurveItem(*chart.outline(series), pen=pen, connect="finite"))
    if len(dots := series.dots):
        items.append(_Dots(series.x[dots], series.y[dots], colour, 9 if chart.is_diagram else 6))
    return items


class _Dots(pg.GraphicsObject):  # type: ignore[misc]
    """Drawn in one call, where ScatterPlotItem keeps a record for each point."""

    def __init__(self, x: Any, y: Any, colour: QColor, width: int) -> None:
        super().__init__()
        self._x, self._y, self._colour, self._width = x, y, colour, width

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()
        super().viewTransformChanged()

    def paint(self, painter: QPainter, *_: object) -> None:
        is_few = len(self._x) <= _MOST_ROUND_DOTS
        to_device = painter.transform()
        points = pg.functions.create_qpolygonf(len(self._x))
        coordinates = pg.functions.ndarray_from_qpolygonf(points)
        coordinates[:, 0] = self._x * to_device.m11() + to_device.dx()
        coordinates[:, 1] = self._y * to_device.m22() + to_device.dy()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_few)
        width, cap = (self._width, Qt.PenCapStyle.RoundCap) if is_few else (3, Qt.PenCapStyle.SquareCap)
        painter.setPen(QPen(self._colour, width, c=cap))
        painter.drawPoints(points)
