"""Where the picture lies in a widget.

Widget coordinates are logical pixels from the widget's corner, so a screen pixel's centre is at half a
device pixel. Image coordinates are those of `core.geometry`.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from PySide6.QtCore import QPointF
from PySide6.QtGui import QTransform

from eyeline.core.geometry.plane import Floats, Point, centre_of, offset, similarity

MOST_ZOOM = 128.0
LEAST_ZOOM = 0.01


@dataclass(frozen=True)
class Viewport:
    """The image point `centre` is in the middle of a widget of `size`, turned clockwise by `turn`."""

    size: tuple[float, float] = (1.0, 1.0)
    centre: Point = (0.0, 0.0)
    zoom: float = 1.0
    turn: float = 0.0

    @cached_property
    def transform(self) -> QTransform:
        (a, b, x), (c, d, y) = similarity(self.centre, self._middle, self.turn, self.zoom)
        return QTransform(a, c, b, d, x, y)

    def to_widget(self, point: Point) -> QPointF:
        return self.transform.map(QPointF(*point))

    def to_image(self, position: QPointF) -> Point:
        across, down = position.x() - self._middle[0], position.y() - self._middle[1]
        return offset(self.centre, -self.turn, across / self.zoom, down / self.zoom)

    def device_matrix(self, ratio: float) -> Floats:
        """From the image to the centres of device pixels."""
        middle = self._middle[0] * ratio - 0.5, self._middle[1] * ratio - 0.5
        return similarity(self.centre, middle, self.turn, self.zoom * ratio)

    def pinned(self, point: Point, position: QPointF) -> "Viewport":
        """Panned so that an image point lies at a widget position."""
        x, y = self.to_image(position)
        return replace(self, centre=(self.centre[0] + point[0] - x, self.centre[1] + point[1] - y))

    def zoomed(self, factor: float, about: QPointF) -> "Viewport":
        zoom = min(max(self.zoom * factor, LEAST_ZOOM), MOST_ZOOM)
        return replace(self, zoom=zoom).pinned(self.to_image(about), about)

    def fitted(self, width: int, height: int) -> "Viewport":
        cos, sin = abs(math.cos(math.radians(self.turn))), abs(math.sin(math.radians(self.turn)))
        zoom = min(self.size[0] / (width * cos + height * sin), self.size[1] / (width * sin + height * cos))
        return replace(self, centre=centre_of(width, height), zoom=min(0.98 * zoom, MOST_ZOOM))

    def framing(self, centre: Point, side: float) -> "Viewport":
        return replace(self, centre=centre, zoom=min(min(self.size) / side, MOST_ZOOM))

    @property
    def _middle(self) -> Point:
        return self.size[0] / 2, self.size[1] / 2
