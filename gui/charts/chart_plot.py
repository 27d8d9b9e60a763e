"""A plot of one chart. A click or a drag selects, hovering gives values, and the wheel zooms."""

import html
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QApplication, QGraphicsRectItem, QRubberBand, QToolTip

from eyeline.core.reporting.charts.chart import Chart, Series, Span
from eyeline.gui.charts.series_items import items_of
from eyeline.gui.widgets.plots import Plot, pg

_REACH = 8  # pixels from the pointer to a point


class ChartPlot(Plot):
    picked = Signal(object, object)  # spans of x and y, which have no length after a click
    dragged_to = Signal(float)  # in place of a rubber band, if `drags_line` is set

    def __init__(self) -> None:
        super().__init__("Plot", "", "")
        self.plotItem.layout.setContentsMargins(3, 8, 10, 3)
        for side in ("bottom", "left"):
            self.plotItem.getAxis(side).setStyle(maxTickLevel=1, tickLength=4)
        self.setMinimumSize(180, 110)
        self.chart, self._view = Chart(""), self.plotItem.vb
        self.drags_line = False
        self._items: list[Any] = []
        self._pressed: QPoint | None = None
        self._is_zoomed = False
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self.viewport())
        self._mark = QGraphicsRectItem()
        self._mark.setPen(pg.mkPen(None))
        self._mark.setBrush(QColor(128, 128, 128, 45))
        self._mark.setZValue(-1)
        self._view.addItem(self._mark, ignoreBounds=True)
        self._view.disableAutoRange()
        self._view.sigRangeChangedManually.connect(self._note_zoom)
        self._view.sigResized.connect(self._refit_diagram)

    def set_chart(self, chart: Chart) -> None:
        before, self.chart = self.chart, chart
        for item in self._items:
            self._view.removeItem(item)
        self._items = [item for series in chart.back_to_front for item in items_of(chart, series)]
        for depth, item in enumerate(self._items):
            self._view.addItem(item, ignoreBounds=True)
            item.setZValue(depth)
        if (chart.title, chart.x_label, chart.y_label) != (before.title, before.x_label, before.y_label):
            self.setAccessibleName(chart.title)
            for side, label in (("bottom", chart.x_label), ("left", chart.y_label)):
                self.plotItem.setLabel(side, html.escape(label))
                self.plotItem.getAxis(side).resizeEvent()  # which centres the new label
            self._is_zoomed = False
        if chart.is_diagram or before.is_diagram:  # setting a label shows its axis again
            self._view.setAspectLocked(chart.is_diagram)
            for side in ("bottom", "left"):
                self.plotItem.showAxis(side, not chart.is_diagram)
        if chart.x_ticks != before.x_ticks:
            self.plotItem.getAxis("bottom").setTicks([list(chart.x_ticks)] if chart.x_ticks else None)
        if (counts := chart.shown_counts) != before.shown_counts:
            self.plotItem.setLabel("top", "Faces")
            self.plotItem.showAxis("top", bool(counts))
            self.plotItem.getAxis("top").setTicks(
                [[], counts]
            )  # on the second level, crowded ones are dropped
        if not self._is_zoomed:
            self.show_all()

    def show_all(self) -> None:
        self._is_zoomed = False
        if self.chart.series:
            x, y = self.chart.ranges()
            self._view.setRange(xRange=x, yRange=y, padding=0)
            is_few = self.chart.counts_faces and y[1] < 6
            self.plotItem.getAxis("left").setTickSpacing(*((1, 1) if is_few else ()))

    def mark(self, spans: tuple[Span, Span] | None) -> None:
        """Shade what was selected here."""
        self._mark.setVisible(spans is not None and bool(self.chart.series))
        if spans and self.chart.series:
            left, right = spans[0]
            bottom, top = spans[1] if self.chart.has_points else self.chart.ranges()[1]
            if width := self.chart.bar_width:
                left, right = np.floor(left / width) * width, (np.floor(right / width) + 1) * width
            self._mark.setRect(QRectF(left, bottom, right - left, top - bottom))

    def position_of(self, x: float, y: float) -> QPoint:
        return QPoint(self.mapFromScene(self._view.mapViewToScene(QPointF(x, y))))

    def hover_text(self, position: QPoint) -> str:
        near = ((series, self._nearest(series, position)) for series in self.chart.series if series.describe)
        return "\n".join(self.chart.hover_text(series, index) for series, index in near if index is not None)

    def viewportEvent(self, event: QEvent) -> bool:
        # Qt's own tooltip would take the hover values away.
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif self._is_inside(event.position().toPoint()):
            self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._pressed is None:
            super().mouseMoveEvent(event)
            text = self.hover_text(position) if self._is_inside(position) else ""
            unwrapped = f'<p style="white-space: pre">{html.escape(text)}</p>'
            QToolTip.showText(event.globalPosition().toPoint(), unwrapped if text else "", self)
        elif self.drags_line:
            self.dragged_to.emit(self._value_at(position)[0])
        elif self.chart.select:
            band = QRect(self._pressed, position).normalized()
            if not self.chart.has_points:
                area = self._view.sceneBoundingRect().toRect()
                band = QRect(band.left(), area.top(), band.width(), area.height())
            self._band.setGeometry(band)
            self._band.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mouseReleaseEvent(event)
            return
        start, end, self._pressed = self._pressed, event.position().toPoint(), None
        self._band.hide()
        if start is None:
            return
        if self.drags_line or (end - start).manhattanLength() < QApplication.startDragDistance():
            start = end
            if self.chart.has_points:
                start, end = end - QPoint(_REACH, _REACH) / 2, end + QPoint(_REACH, _REACH) / 2
        xs, ys = zip(self._value_at(start), self._value_at(end), strict=True)
        self.picked.emit(tuple(sorted(xs)), tuple(sorted(ys)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def _refit_diagram(self) -> None:
        if self.chart.is_diagram and not self._is_zoomed:
            self.show_all()

    def _note_zoom(self) -> None:
        self._is_zoomed = True

    def _is_inside(self, position: QPoint) -> bool:
        # A little beyond the axes, where the shortest bars stand.
        area = self._view.sceneBoundingRect().adjusted(-4, -4, 4, 4)
        return bool(area.contains(self.mapToScene(position)))

    def _value_at(self, position: QPoint) -> tuple[float, float]:
        point = self._view.mapSceneToView(self.mapToScene(position))
        return point.x(), point.y()

    def _nearest(self, series: Series, position: QPoint) -> int | None:
        if not len(series.x):
            return None
        (x, y), (across, down) = self._value_at(position), self._view.viewPixelSize()
        distances, reach = np.abs(series.x - x) / across, self.chart.bar_width / 2 / across or np.inf
        if series.kind == "points":
            distances, reach = np.hypot(distances, (series.y - y) / down), _REACH
        index = int(distances.argmin())
        return index if distances[index] <= reach and not np.isnan(series.y[index]) else None
