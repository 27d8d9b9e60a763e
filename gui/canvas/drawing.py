"""Painting pictures and faces through a viewport."""

import math
from collections.abc import Collection

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from eyeline.core.face import Face, Side
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.pictures.tone import Tone
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.strokes import Strokes, pose_axes, strokes_of
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

_SMALLEST_WITH_POINTS = 24  # screen pixels, below which a face's points would be one blot
_MANY_POINTS = 12
_NARROWEST_DOT, _WIDEST_DOT = 1.5, 5.0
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


def shows_points(face: Face, zoom: float) -> bool:
    """A small face shows only its eyes, if it has both."""
    return face.size * zoom >= _SMALLEST_WITH_POINTS or not (face.right_eye and face.left_eye)


def draw_points(
    painter: QPainter,
    viewport: Viewport,
    face: Face,
    scheme: Scheme,
    colour: str,
    dashed: bool = False,
    active: Collection[Side | int] = (),
) -> None:
    """Eyes are rings that leave the pupil in sight, and other points are dots. Hidden ones are crosses.

    `active` holds the selected eye, or the places of the selected points.
    """
    side = face.size * viewport.zoom
    strokes = strokes_of(face, scheme=scheme if shows_points(face, viewport.zoom) else EYES)
    if strokes.points:
        _draw_scheme(painter, viewport, strokes, colour, side, active)
    radius = min(max(0.045 * side, 2.5), 7.0)
    if len(strokes.points) > _MANY_POINTS:
        radius = min(max(0.02 * side, 1.5), radius)  # to stay inside the eye's outline
    for name, eye in strokes.eyes.items():
        place = scheme.eye(name)[0] if len(scheme.eye(name)) == 1 else None
        ink = theme.UNTOUCHED if place in strokes.untouched else colour
        ink = theme.SELECTED if name in active or place in active else ink
        draw_eye(painter, viewport.to_widget(eye.point), ink, radius, eye.visible)
    path = QPainterPath()
    line = QLineF(*map(viewport.to_widget, strokes.eye_line or ()))
    if line.length() > 2 * radius and len(strokes.points) <= _MANY_POINTS:
        gap = radius / line.length()
        path.moveTo(line.pointAt(gap))
        path.lineTo(line.pointAt(1 - gap))
    stroke(painter, path, colour, 1.0, dashed)


def _draw_scheme(
    painter: QPainter,
    viewport: Viewport,
    strokes: Strokes,
    colour: str,
    side: float,
    active: Collection[Side | int],
) -> None:
    """`side` is the face's size on the screen. Where dots would run together, the lines stand for them."""
    for segments, style in (
        (strokes.lines, Qt.PenStyle.SolidLine),
        (strokes.hidden_lines, Qt.PenStyle.DotLine),
    ):
        painter.setPen(QPen(QColor(colour), 0, style))
        painter.drawLines([viewport.transform.map(QLineF(*start, *end)) for start, end in segments])
    width = min(0.13 * side / math.sqrt(len(strokes.points)), _WIDEST_DOT)
    is_crowded = width < _NARROWEST_DOT and strokes.lines and not strokes.untouched
    width = max(width, _NARROWEST_DOT)
    dots: dict[str, list[QPointF]] = {colour: [], theme.UNTOUCHED: []}
    for place, point in strokes.points.items():
        at, ink = viewport.to_widget(point.point), theme.UNTOUCHED if place in strokes.untouched else colour
        if place in active:
            draw_eye(painter, at, theme.SELECTED, width + 2, point.visible)
        elif not point.visible and not is_crowded:
            draw_eye(painter, at, ink, width + 1, visible=False)
        elif not is_crowded:
            dots[ink].append(at)
    for ink, points in dots.items():
        cap = Qt.PenCapStyle.RoundCap if ink == colour else Qt.PenCapStyle.SquareCap
        for pen in (QPen(_SHADE, width + 1.5), QPen(QColor(ink), width)):
            pen.setCapStyle(cap)
            painter.setPen(pen)
            painter.drawPoints(QPolygonF(points))


def draw_name(painter: QPainter, at: QPointF, name: str, gap: float = 12) -> None:
    """Below and to the right of a point, clear of the loupe."""
    box = QRectF(painter.fontMetrics().boundingRect(name)).adjusted(-4, -1, 4, 1)
    box.moveTopLeft(at + QPointF(gap, gap))
    _draw_text(painter, box, name, theme.SELECTED)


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
    _draw_text(painter, box, text, colour)


def _draw_text(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.fillRect(box, QColor(0, 0, 0, 170))
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def sketch(face: Face, scheme: Scheme) -> list[QLineF]:
    """Its lines in image coordinates, for drawing a crowd in one call."""
    strokes, arm = strokes_of(face, "roof and tick", scheme), 0.03 * face.size
    lines = [QLineF(*a, *b) for a, b in strokes.segments]
    if len(strokes.points) <= _MANY_POINTS or not strokes.lines:  # otherwise the lines stand for the points
        for x, y, _ in strokes.points.values():
            lines += QLineF(x - arm, y, x + arm, y), QLineF(x, y - arm, x, y + arm)
    return lines


def draw_sketch(
    painter: QPainter, viewport: Viewport, lines: list[QLineF], colour: str, dashed: bool
) -> None:
    painter.save()
    painter.setTransform(viewport.transform, True)
    painter.setPen(QPen(QColor(colour), 0, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawLines(lines)
    painter.restore()


def _outline(viewport: Viewport, face: Face) -> QPolygonF:
    return QPolygonF([viewport.to_widget(point) for point in strokes_of(face, scheme=EYES).outline])
