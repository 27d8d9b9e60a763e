"""A small drawing of the layer's scheme. It shows which point comes next, and a click selects one."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eyeline.core import Face, Scheme
from eyeline.core.geometry.plane import Floats
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

_MARGIN = 10


class Diagram(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        tip = "Click a point to select it, or to place it if it is absent. Shift+click selects several."
        described(self, "Diagram of the points", tip)
        self.setMinimumSize(110, 110)
        self._faces, self._selection = session.faces, session.selection
        self._shown: object = None
        self._selection.changed.connect(self._follow)

    def positions(self) -> list[QPointF]:
        xy = _layout(self._faces.scene.scheme, self._selection.editable)
        low, high = xy.min(axis=0), xy.max(axis=0)
        size = np.array([self.width(), self.height()])
        scale = ((size - 2 * _MARGIN) / np.maximum(high - low, 1e-9)).min()
        return [QPointF(x, y) for x, y in ((xy - (low + high) / 2) * scale + size / 2).tolist()]

    def _follow(self) -> None:
        """A drag changes nothing here."""
        shown = self._selection.editable, self._selection.points, self._faces.scene.scheme
        if shown != self._shown:
            self._shown = shown
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self._selection.editable:
            return
        place = int(np.argmin([QLineF(at, event.position()).length() for at in self.positions()]))
        if event.modifiers():
            self._selection.toggle_point(place)
        else:
            self._selection.select_points([place])

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (face := self._selection.editable):
            return
        scheme, at = self._faces.scene.scheme, self.positions()
        points, radius = face.points_in(scheme), min(max(16 / len(scheme) ** 0.5, 1.2), 4.0)
        untouched = points.untouched
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(theme.DARK))
            painter.setPen(QPen(QColor(theme.IGNORED).darker(), 0))
            painter.drawLines([QLineF(at[a], at[b]) for line in scheme.lines for a, b in pairwise(line)])
            for place, centre in enumerate(at):
                point = points[place]
                ink = theme.UNTOUCHED if place in untouched else theme.LABEL if point else theme.IGNORED
                painter.setPen(QPen(QColor(ink), 0))
                painter.setBrush(QColor(ink if point and point.visible else theme.DARK))
                painter.drawEllipse(centre, radius, radius)
            painter.setPen(QPen(QColor(theme.SELECTED), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for place in self._selection.points:
                painter.drawEllipse(at[place], radius + 2.5, radius + 2.5)


def _layout(scheme: Scheme, face: Face | None) -> Floats:
    """Without a shape, the face's own points stand upright. Until it has all, they lie on a circle."""
    if scheme.shape:
        return np.array(scheme.shape)
    if face and (points := face.points_in(scheme)).count == len(scheme):
        upright = (points.xy @ [1, 1j]) * np.exp(-1j * np.radians(face.tilt or 0))
        return np.column_stack([upright.real, upright.imag])
    angles = np.linspace(0, 2 * np.pi, len(scheme), endpoint=False)
    return np.column_stack([np.sin(angles), -np.cos(angles)])
