"""What the tree saw of a face: its crop, and the cells that were made from it."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eyeline.core import Pixels
from eyeline.core.estimators.rvm_tree.features import BIN_ANGLES, crop_of, feature_cells
from eyeline.core.estimators.rvm_tree.kernels import Singles
from eyeline.core.estimators.rvm_tree.trace import Walk
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

_TIP = (
    "The crop that the tree saw, and its features. A grid cell is a mean intensity.\n"
    "A gradient cell has a stroke along each direction of edge, brighter where that is strong."
)


class FeatureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        described(self, "Crop and feature grid", _TIP)
        self.setMinimumSize(70, 70)
        self.cells: Singles | None = None
        self._crop = QImage()

    def show_walk(self, pixels: Pixels | None, walk: Walk) -> None:
        self.cells = None
        if pixels is not None:
            crop = crop_of(pixels, walk.box)
            self._crop, self.cells = theme.to_qimage(crop), feature_cells(crop, walk.settings)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.cells is None:
            return
        width, height = self.width(), self.height()
        stacked, beside = min(width, height // 2 - 1), min(width // 2 - 1, height)
        side = max(stacked, beside)
        first = QRectF(0, 0, side, side)
        second = first.translated(QPointF(0, side + 2) if stacked >= beside else QPointF(side + 2, 0))
        with QPainter(self) as painter:
            if self.cells.ndim == 2:
                painter.drawImage(second, theme.to_qimage(self.cells.round().astype(np.uint8)))
            else:
                _draw_histograms(painter, second, self.cells)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(first, self._crop)


def _draw_histograms(painter: QPainter, area: QRectF, cells: Singles) -> None:
    painter.fillRect(area, QColor("black"))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    half = len(cells) // 2
    strengths = cells[:half] ** 2 + cells[half:] ** 2  # opposite gradients lie along one edge
    strengths /= max(float(np.percentile(strengths, 98)), 1e-6)
    step = area.width() / cells.shape[1]
    for direction, row, column in np.argwhere(strengths > 0.15).tolist():
        centre = area.topLeft() + QPointF(column + 0.5, row + 0.5) * step
        arm = QPointF(-np.sin(BIN_ANGLES[direction]), np.cos(BIN_ANGLES[direction])) * step * 0.48
        brightness = int(255 * min(float(strengths[direction, row, column]), 1) ** 1.5)
        painter.setPen(QPen(QColor(255, 255, 255, brightness), 1.1))
        painter.drawLine(QLineF(centre - arm, centre + arm))
