"""The tree along the yaw axis: a row a level, a bar a node, and on the path each node's prediction."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from eyeline.core.estimators.rvm_tree.trace import Visit, Walk
from eyeline.core.estimators.rvm_tree.tree import levels_of
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, tooltip

_MARGIN = 6
_HOW = (
    "Each bar is a node, over the yaws that it takes. The face passed the coloured ones.\n"
    "A dot is the node's yaw, with one deviation to each side. Point at a node for its numbers."
)


class TreeView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        described(self, "The face's path through the tree", _HOW)
        self.setMinimumSize(200, 110)
        self._walk: Walk | None = None
        self._true_yaw: float | None = None
        self._levels: list[int] = []
        self._visits: dict[int, Visit] = {}
        self._span = (0.0, 1.0)

    def show_walk(self, walk: Walk, true_yaw: float | None) -> None:
        self._walk, self._true_yaw, self._levels = walk, true_yaw, levels_of(walk.places)
        self._visits = {visit.node: visit for visit in walk.visits}
        yaws = [walk.places[0].low, walk.places[0].high, *([] if true_yaw is None else [true_yaw])]
        yaws += [visit.angles[0] + side * visit.deviations[0] for visit in walk.visits for side in (-1, 1)]
        self._span = min(yaws) - 1, max(yaws) + 1
        self.setAccessibleDescription("\n".join(self.describe(visit.node) for visit in walk.visits))
        self.update()

    def describe(self, node: int) -> str:
        assert self._walk
        place, vectors = self._walk.places[node], self._walk.vectors[node]
        yaws = f"Yaw {place.low:.0f}° to {place.high:.0f}°"
        text = f"{yaws}: {place.faces:,} faces, {vectors} relevance vectors"
        visit = self._visits.get(node)
        return text + (f"\nIt said {visit.angles[0]:+.1f}° ± {visit.deviations[0]:.1f}°" if visit else "")

    def bar_of(self, node: int) -> QRectF:
        assert self._walk
        place, line = self._walk.places[node], self.fontMetrics().height()
        row = (self.height() - 2 * line - 4) / (max(self._levels) + 1)
        top = line + 2 + self._levels[node] * row
        bar = QRectF(QPointF(self._x(place.low), top), QPointF(self._x(place.high), top + row))
        return bar.adjusted(0.5, 2, -0.5, -2)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for node in range(len(self._levels)):
                if self.bar_of(node).contains(event.pos()):
                    QToolTip.showText(event.globalPos(), tooltip(self.describe(node)), self)
                    return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (walk := self._walk):
            return
        ink, line = theme.text_colour(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            on_path, off_path = QColor(theme.ESTIMATE), QColor(128, 128, 128, 50)
            on_path.setAlpha(120)
            for node in range(len(walk.places)):
                painter.fillRect(self.bar_of(node), on_path if node in self._visits else off_path)
            painter.setPen(ink)
            self._draw_edges(painter, walk)
            if self._true_yaw is None:
                painter.drawText(QPointF(_MARGIN, line - 3), "Yaw (°)")
            else:
                x = self._x(self._true_yaw)
                self._draw_text(painter, f"label: yaw {self._true_yaw:+.1f}°", x, 0)
                painter.setPen(QPen(QColor(theme.LABEL).darker(100 if theme.is_dark() else 135), 2))
                painter.drawLine(QLineF(x, line, x, self.height() - line - 2))
            before = None
            for visit in walk.visits:
                before = self._draw_visit(painter, visit, before)

    def _draw_edges(self, painter: QPainter, walk: Walk) -> None:
        """The ends of the ranges, those of the higher levels first, as far as there is room."""
        taken: list[float] = []
        room, top = self.fontMetrics().horizontalAdvance("-000"), self.height() - self.fontMetrics().height()
        for _, place in sorted(zip(self._levels, walk.places, strict=True)):
            for yaw in (place.low, place.high):
                if all(abs(self._x(yaw) - x) > room for x in taken):
                    taken.append(self._x(yaw))
                    self._draw_text(painter, f"{round(yaw)}°", taken[-1], top)

    def _draw_visit(self, painter: QPainter, visit: Visit, before: QPointF | None) -> QPointF:
        ink, yaw, deviation = theme.text_colour(), visit.angles[0], visit.deviations[0]
        dot = QPointF(self._x(yaw), self.bar_of(visit.node).center().y())
        if before is not None:
            painter.setPen(QPen(ink, 1, Qt.PenStyle.DotLine))
            painter.drawLine(before, dot)
        painter.setPen(QPen(ink, 1.5))
        left, right = self._x(yaw - deviation), self._x(yaw + deviation)
        painter.drawLine(QLineF(left, dot.y(), right, dot.y()))
        for x in (left, right):
            painter.drawLine(QLineF(x, dot.y() - 4, x, dot.y() + 4))
        painter.setBrush(ink)
        painter.drawEllipse(dot, 2.5, 2.5)
        text, metrics = f"{yaw:+.1f} ± {deviation:.1f}", self.fontMetrics()
        reach = metrics.horizontalAdvance(text) / 2 + 6
        # On the side away from the label's line, if it fits there.
        is_right = self._true_yaw is None or self._true_yaw <= yaw
        is_right = right + 2 * reach < self.width() if is_right else left < 2 * reach
        centre = right + reach if is_right else left - reach
        self._draw_text(painter, text, centre, dot.y() - metrics.height() / 2)
        return dot

    def _draw_text(self, painter: QPainter, text: str, centre: float, top: float) -> None:
        width = self.fontMetrics().horizontalAdvance(text)
        left = min(max(centre - width / 2, 0), self.width() - width)
        painter.drawText(QPointF(left, top + self.fontMetrics().ascent()), text)

    def _x(self, yaw: float) -> float:
        low, high = self._span
        return _MARGIN + (yaw - low) / (high - low) * (self.width() - 2 * _MARGIN)
