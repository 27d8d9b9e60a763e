"""The crosshair and the magnifier that follow the pointer."""

from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from eyeline.core import Point
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.pictures.tone import Tone
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

SIDE = 132
MAGNIFICATION = 4
_USELESS_FROM_ZOOM = 16
_GAP = 36


def draw_crosshair(painter: QPainter, viewport: Viewport, at: QPointF) -> None:
    (width, height), x, y = viewport.size, at.x(), at.y()
    across = [QLineF(0, y, x - 12, y), QLineF(x + 12, y, width, y)]
    down = [QLineF(x, 0, x, y - 12), QLineF(x, y + 12, x, height)]
    dark, light = QColor(0, 0, 0, 90), QColor(255, 255, 255, 150)
    for colour, style in ((dark, Qt.PenStyle.SolidLine), (light, Qt.PenStyle.DashLine)):
        painter.setPen(QPen(colour, 0, style))
        painter.drawLines(across + down)


def loupe_rect(viewport: Viewport, at: QPointF) -> QRectF:
    """Above the pointer, which keeps it off the other eye, unless the widget ends there."""
    left = at.x() + _GAP if at.x() + _GAP + SIDE < viewport.size[0] else at.x() - _GAP - SIDE
    top = at.y() - _GAP - SIDE if at.y() > _GAP + SIDE else at.y() + _GAP
    return QRectF(round(left), round(top), SIDE, SIDE)


def draw_loupe(painter: QPainter, picture: Pyramid, viewport: Viewport, tone: Tone, point: Point) -> None:
    if viewport.zoom >= _USELESS_FROM_ZOOM:
        return
    rect = loupe_rect(viewport, viewport.to_widget(point))
    magnified = Viewport((SIDE, SIDE), point, max(MAGNIFICATION * viewport.zoom, 1.0), viewport.turn)
    ratio = painter.device().devicePixelRatioF()
    painter.drawImage(rect.topLeft(), drawing.render_picture(picture, magnified, tone, ratio))
    corners = rect.topLeft(), rect.topRight(), rect.bottomRight(), rect.bottomLeft(), rect.topLeft()
    lines = [QLineF(*ends) for ends in pairwise(corners)]
    for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
        lines.append(QLineF(rect.center() + arm * 4, rect.center() + arm * 16))
    drawing.stroke_lines(painter, lines, theme.SELECTED, 1.0)
