"""A slider over a clip that shows which frames are labelled."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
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
        self.kinds: NDArray[np.uint8] = np.zeros(0, np.uint8)  # of each frame: 0, CARRIED or KEY

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setValue(int(event.position().x() / self.width() * (self.maximum() + 1)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height, count = self.width(), self.height(), self.maximum() + 1
        with QPainter(self) as painter:
            painter.fillRect(QRectF(0, 4, width, height - 8), theme.backdrop())
            for kind, colour in COLOURS.items():
                inset = 4 if kind == KEY else 8
                for left in np.unique(np.flatnonzero(self.kinds == kind) * width // count).tolist():
                    mark = QRectF(left, inset, max(2, width / count + 1), height - 2 * inset)
                    painter.fillRect(mark, QColor(colour))
            cursor = QRectF((self.value() + 0.5) * width / count - 1, 0, 2, height)
            painter.fillRect(cursor, theme.text_colour())
