"""A slider over a clip that shows which frames are labelled, and where the followed track is."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QAbstractSlider

from eyeline.gui.widgets import theme

CARRIED, KEY = 1, 2
COLOURS = {CARRIED: "#7fb8e6", KEY: "#009e73"}


class Scrubber(QAbstractSlider):
    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumSize(120, 24)
        self.set_marks(np.zeros(0, np.uint8), np.zeros(0, bool))

    def set_marks(self, kinds: NDArray[np.uint8], followed: NDArray[np.bool_]) -> None:
        """For each frame: 0, CARRIED or KEY, and whether the followed track has a face there."""
        self.kinds, self.followed = kinds, followed
        self._marks: QPixmap | None = None  # kept, since the cursor moves over them at every step
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setValue(int(event.position().x() / self.width() * (self.maximum() + 1)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height, count = self.width(), self.height(), self.maximum() + 1
        if self._marks is None or self._marks.size() != self.size() * self.devicePixelRatio():
            self._marks = self._drawn_marks()
        with QPainter(self) as painter:
            painter.fillRect(QRectF(0, 4, width, height - 8), theme.backdrop())
            painter.drawPixmap(0, 0, self._marks)
            cursor = QRectF((self.value() + 0.5) * width / count - 1, 0, 2, height)
            painter.fillRect(cursor, theme.text_colour())

    def _drawn_marks(self) -> QPixmap:
        width, height, count = self.width(), self.height(), max(1, len(self.kinds))
        marks = QPixmap(self.size() * self.devicePixelRatio())
        marks.setDevicePixelRatio(self.devicePixelRatio())
        marks.fill(Qt.GlobalColor.transparent)
        with QPainter(marks) as painter:
            for frames, colour, top, bottom in (
                (self.kinds == CARRIED, COLOURS[CARRIED], 8, height - 8),
                (self.kinds == KEY, COLOURS[KEY], 4, height - 4),
                (self.followed, theme.ESTIMATE, height - 3, height),
            ):
                for left in np.unique(np.flatnonzero(frames) * width // count).tolist():
                    painter.fillRect(
                        QRectF(left, top, max(2, width / count + 1), bottom - top), QColor(colour)
                    )
        return marks
