"""Painting pictures and faces through a viewport."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from eyeline.core.face import Face, Side
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.pictures.tone import Tone
from eyeline.core.strokes import pose_axes, strokes_of
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

_SHADE = QColor(0, 0, 0, 140)
_AXIS_COLOURS = ("#ff6e54", "#7ddc5b", "#5b9dff")


def render_picture(
    picture: Pyramid, viewport: Viewport, tone: Tone, ratio: float, smooth: bool = False
) -> QImage:
    """The picture as the viewport shows it, in device pixels."""
    width, height = (max(1, math.ceil(side * ratio)) for side in viewport.size)
    image = theme.to_qimage(
        tone.apply(picture.render(viewport.device_matrix(ratio), (width, height), smooth))
    )
    image.setDevicePixelRatio(ratio)
    outside = QPainterPath()
    outside.addRect(QRectF(-1, -1, viewport.size[0] + 2, viewport.size[1] + 2))
    outside.addPolygon(viewport.transform.map(QPolygonF(QRectF(-0.5, -0.5, picture.width, picture.height))))
    with QPainter(image) as painter:
        painter.fillPath(outside, theme.backdrop())
    return image


def stroke(
    painter: QPainter, path: QPainterPath, colour: str, width: float = 1.3, dashed: bool = False
) -> None:
    """A line with a dark edge, which shows on any photo."""
    pen = QPen(QColor(colour), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    painter.strokePath(path, QPen(_SHADE, width + 1.5))
    painter.strokePath(path, pen)


def draw_box(
    painter: QPainter, viewport: Viewport, face: Face, colour: str, width: float = 1.3, dashed: bool = False
) -> None:
    path = QPainterPath()
    path.addPolygon(_outline(viewport, face))
    path.closeSubpath()
    stroke(painter, path, colour, width, dashed)


def draw_eyes(
    painter: QPainter,
    viewport: Viewport,
    face: Face,
    colour: str,
    dashed: bool = False,
    active: Side | None = None,
) -> None:
    """Rings that leave the pupil in sight, joined by the eye line. A hidden eye is a cross."""
    radius = min(max(0.045 * face.size * viewport.zoom, 2.5), 7.0)
    strokes = strokes_of(face)
    for name, point in strokes.points.items():
        ink = "#ffffff" if name == active else colour
        draw_eye(painter, viewport.to_widget(point.point), ink, radius, point.visible)
    path = QPainterPath()
    for ends in strokes.lines + strokes.hidden_lines:
        if (line := QLineF(*map(viewport.to_widget, ends))).length() > 2 * radius:
            gap = radius / line.length()
            path.moveTo(line.pointAt(gap))
            path.lineTo(line.pointAt(1 - gap))
    stroke(painter, path, colour, 1.0, dashed)


def draw_eye(painter: QPainter, at: QPointF, colour: str, radius: float = 7.0, visible: bool = True) -> None:
    path = QPainterPath()
    if visible:
        path.addEllipse(at, radius, radius)
        if radius > 4:
            path.addEllipse(at, 0.3, 0.3)
    else:
        for arm in (QPointF(radius, radius) * 0.7, QPointF(radius, -radius) * 0.7):
            path.moveTo(at - arm)
            path.lineTo(at + arm)
    stroke(painter, path, colour)


def draw_pose(painter: QPainter, viewport: Viewport, face: Face) -> None:
    """The head's axes: red to its left, green up, blue out of the nose."""
    for (start, end), colour in zip(pose_axes(face), _AXIS_COLOURS, strict=False):
        path = QPainterPath(viewport.to_widget(start))
        path.lineTo(viewport.to_widget(end))
        stroke(painter, path, colour, 1.6)


def draw_caption(
    painter: QPainter, viewport: Viewport, face: Face, text: str, colour: str, above: bool
) -> None:
    bounds = _outline(viewport, face).boundingRect()
    if not bounds.intersects(QRectF(0, 0, *viewport.size)):
        return
    box = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-4, -1, 4, 1)
    edge = bounds.top() - box.height() / 2 - 2 if above else bounds.bottom() + box.height() / 2 + 2
    box.moveCenter(QPointF(bounds.center().x(), min(max(edge, 10), viewport.size[1] - 10)))
    painter.fillRect(box, QColor(0, 0, 0, 170))
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def sketch(faces: Sequence[Face]) -> list[QLineF]:
    """Outlines and eye lines in image coordinates, for drawing a crowd in one call."""
    return [QLineF(*a, *b) for face in faces for a, b in strokes_of(face, "roof and tick").segments]


def draw_sketch(
    painter: QPainter, viewport: Viewport, lines: list[QLineF], colour: str, dashed: bool
) -> None:
    painter.save()
    painter.setTransform(viewport.transform, True)
    painter.setPen(QPen(QColor(colour), 0, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawLines(lines)
    painter.restore()


def _outline(viewport: Viewport, face: Face) -> QPolygonF:
    return QPolygonF([viewport.to_widget(point) for point in strokes_of(face).outline])
