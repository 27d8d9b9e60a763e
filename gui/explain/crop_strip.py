"""A row of square pictures, as both levels show one."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from eyeline.gui.widgets.builders import described, tooltip

Paint = Callable[[QPainter, QRectF, int], None]


class _Cells(QStyledItemDelegate):
    def __init__(self, strip: "Strip", paint: Paint) -> None:
        super().__init__(strip)
        self._strip, self._paint = strip, paint

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._strip.gridSize()

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        cell = QRectF(self._strip.visualRect(index)).adjusted(1, 1, -1, -1)
        painter.save()
        painter.setClipRect(cell.adjusted(-1, -1, 1, 1))
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self._paint(painter, cell, index.row())
        if index.row() == self._strip.currentRow():
            painter.setPen(QPen(self._strip.palette().text().color(), 2))
            painter.drawRect(cell)
        painter.restore()


class Strip(QListWidget):
    """Its cells share the width, and it scrolls once they would get narrower than `narrowest`."""

    def __init__(self, name: str, tip: str, narrowest: int, paint: Paint) -> None:
        super().__init__()
        described(self, name, tip)
        self._narrowest = narrowest
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setUniformItemSizes(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_Cells(self, paint))

    def fill(self, descriptions: Sequence[str]) -> None:
        self.clear()
        for text in descriptions:
            item = QListWidgetItem(text, self)
            item.setToolTip(tooltip(text))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        room = self.maximumViewportSize()
        width = min(max(room.width() // max(1, self.count()), self._narrowest), room.height())
        bar = self.horizontalScrollBar().sizeHint().height() if width * self.count() > room.width() else 0
        self.setGridSize(QSize(width, room.height() - bar))
