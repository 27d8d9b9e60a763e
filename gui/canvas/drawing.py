"""Painting pictures and faces through a viewport."""

import cmath
import math
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from eyeline.core.captions import Area, CaptionRoom
from eyeline.core.colours import FURTHER_LAYERS
from eyeline.core.face import Face, Side
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.pictures.tone import Tone
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.strokes import Segment, Strokes, pose_axes, strokes_of
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

_SMALLEST_WITH_POINTS = 24  # screen pixels, below which a face's points would be one blot
_MANY_POINTS = 12
_NARROWEST_DOT, _WIDEST_DOT = 1.5, 5.0
_SHADE = QColor(0, 0, 0, 200)
_EDGE = 1.8  # how much wider a mark's dark edge is than the mark
_MOST_BOLD_LINES = 600  # in a crowd's sketch
_SOLID, _DASHED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine
# Marks differ in more than colour. A label is solid, and an estimate has corners and diamonds.
_STYLES = {
    theme.PROPOSAL: _DASHED,
    theme.IGNORED: Qt.PenStyle.DotLine,
    **dict.fromkeys(FURTHER_LAYERS, Qt.PenStyle.DashDotLine),
}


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
    painter: QPainter, path: QPainterPath, colour: str, width: float = 1.5, dashed: bool = False
) -> None:
    """A line with a dark edge, which shows on any photo."""
    painter.strokePath(path, QPen(_SHADE, width + _EDGE))
    painter.strokePath(path, QPen(QColor(colour), width, _DASHED if dashed else _SOLID))


def stroke_lines(
    painter: QPainter, lines: list[QLineF], colour: str, width: float, style: Qt.PenStyle = _SOLID
) -> None:
    """As `stroke`, and ten times as quick."""
    painter.setPen(QPen(_SHADE, width + _EDGE))
    painter.drawLines(lines)
    painter.setPen(QPen(QColor(colour), width, style))
    painter.drawLines(lines)


def draw_box(painter: QPainter, viewport: Viewport, face: Face, colour: str, width: float = 1.5) -> None:
    sides = strokes_of(face, scheme=EYES).sides(colour == theme.ESTIMATE)
    stroke_lines(painter, _on_screen(viewport, sides), colour, width, _STYLES.get(colour, _SOLID))


def shows_points(face: Face, zoom: float) -> bool:
    """A small face shows only its eyes, if it has both."""
    return face.size * zoom >= _SMALLEST_WITH_POINTS or not (face.right_eye and face.left_eye)


def draw_points(
    painter: QPainter,
    viewport: Viewport,
    face: Face,
    scheme: Scheme,
    colour: str,
    active: Collection[Side | int] = (),
) -> None:
    """Eyes are rings or diamonds round the pupil, and other points are dots. Hidden ones are crosses.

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
        draw_eye(painter, viewport.to_widget(eye.point), ink, radius, eye.visible, colour == theme.ESTIMATE)
    line = QLineF(*map(viewport.to_widget, strokes.eye_line or ()))
    if line.length() > 2 * radius and len(strokes.points) <= _MANY_POINTS:
        gap = radius / line.length()
        between = QLineF(line.pointAt(gap), line.pointAt(1 - gap))
        stroke_lines(painter, [between], colour, 1.2, _STYLES.get(colour, _SOLID))


def _draw_scheme(
    painter: QPainter,
    viewport: Viewport,
    strokes: Strokes,
    colour: str,
    side: float,
    active: Collection[Side | int],
) -> None:
    """`side` is the face's size on the screen. Where dots would run together, the lines stand for them."""
    hair = 1 / painter.device().devicePixelRatioF()
    painter.save()
    painter.setTransform(viewport.transform, True)
    for segments, style in ((strokes.lines, _SOLID), (strokes.hidden_lines, Qt.PenStyle.DotLine)):
        lines = [QLineF(*start, *end) for start, end in segments]
        for pen in (QPen(_SHADE, (hair + _EDGE) / viewport.zoom), QPen(QColor(colour), 0, style)):
            painter.setPen(pen)
            painter.drawLines(lines)
    painter.restore()
    width = min(0.13 * side / math.sqrt(len(strokes.points)), _WIDEST_DOT)
    is_crowded = width < _NARROWEST_DOT and strokes.lines and not strokes.untouched
    width = max(width, _NARROWEST_DOT)
    dots: dict[str, list[QPointF]] = {colour: [], theme.UNTOUCHED: []}
    for place, (x, y, visible) in strokes.points.items():
        ink = theme.UNTOUCHED if place in strokes.untouched else colour
        if place in active:
            draw_eye(painter, viewport.to_widget((x, y)), theme.SELECTED, width + 2, visible)
        elif not visible and not is_crowded:
            draw_eye(painter, viewport.to_widget((x, y)), ink, width + 1, visible=False)
        elif not is_crowded:
            dots[ink].append(QPointF(x, y))
    for ink, points in dots.items():
        cap = Qt.PenCapStyle.RoundCap if ink == colour else Qt.PenCapStyle.SquareCap
        on_screen = viewport.transform.map(QPolygonF(points))
        for pen in (QPen(_SHADE, width + _EDGE), QPen(QColor(ink), width)) if points else ():
            pen.setCapStyle(cap)
            painter.setPen(pen)
            painter.drawPoints(on_screen)


def draw_name(
    painter: QPainter, at: QPointF, name: str, gap: float = 12, room: CaptionRoom | None = None
) -> None:
    """Below and to the right of a point, clear of the loupe. With `room`, it makes way for captions."""
    (width, height), x, y = _caption_size(painter, name), at.x() + gap, at.y()
    area = room and room.take(width, height, Area(x, y - gap, x + width, y + gap), above=False)
    draw_caption(painter, area or Area(x, y + gap, x + width, y + gap + height), name, theme.SELECTED)


def draw_eye(
    painter: QPainter,
    at: QPointF,
    colour: str,
    radius: float = 7.0,
    visible: bool = True,
    is_estimate: bool = False,
) -> None:
    painter.translate(at)
    stroke_lines(painter, _eye_lines(round(radius, 1), visible, is_estimate), colour, 1.3)
    painter.translate(-at)


@lru_cache(256)
def _eye_lines(radius: float, visible: bool, is_estimate: bool) -> list[QLineF]:
    """About the origin. A ring is a polygon, since Qt strokes a curve slowly."""
    if not visible:
        return [QLineF(-0.7 * radius, y, 0.7 * radius, -y) for y in (0.7 * radius, -0.7 * radius)]
    count, reach = (4, 1.2 * radius) if is_estimate else (16, radius)
    corners = [cmath.rect(reach, math.tau * step / count) for step in range(count + 1)]
    lines = [QLineF(a.real, a.imag, b.real, b.imag) for a, b in pairwise(corners)]
    return [*lines, QLineF(-0.1, 0, 0.1, 0)] if radius > 4 else lines


def draw_pose(painter: QPainter, viewport: Viewport, face: Face, colour: str) -> None:
    """Thin axes to the head's left and up, and a thick one out of its nose. An estimate's are dashed."""
    if axes := _on_screen(viewport, pose_axes(face)):
        *others, nose = axes
        is_estimate = colour == theme.ESTIMATE
        style = _DASHED if is_estimate else _STYLES.get(colour, _SOLID)
        stroke_lines(painter, others, colour, 1.2, style)
        stroke_lines(painter, [nose], colour, 2.4, style)
        draw_eye(painter, nose.p2(), colour, 2.5, is_estimate=is_estimate)


def place_caption(
    painter: QPainter, viewport: Viewport, room: CaptionRoom, face: Face, text: str, above: bool
) -> Area | None:
    """None if the face is out of sight, or there is no room near it."""
    outline = QPolygonF([QPointF(*point) for point in strokes_of(face, scheme=EYES).outline])
    bounds = viewport.transform.map(outline).boundingRect()
    beside = Area(bounds.left(), bounds.top(), bounds.right(), bounds.bottom())
    is_seen = beside.overlaps(Area(0, 0, *viewport.size))
    return room.take(*_caption_size(painter, text), beside, above) if is_seen else None


def draw_caption(painter: QPainter, area: Area, text: str, colour: str) -> None:
    box = QRectF(QPointF(area.left, area.top), QPointF(area.right, area.bottom))
    painter.fillRect(box, QColor(0, 0, 0, 220))
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _caption_size(painter: QPainter, text: str) -> tuple[int, int]:
    metrics = painter.fontMetrics()
    return metrics.horizontalAdvance(text) + 8, metrics.height() + 2


class Sketch(NamedTuple):
    """Lines in image coordinates, for drawing a crowd in a few calls."""

    frames: list[QLineF]
    details: list[QLineF]


def sketch(face: Face, scheme: Scheme, colour: str) -> Sketch:
    strokes, arm = strokes_of(face, "roof and tick", scheme), 0.03 * face.size
    details = [QLineF(*a, *b) for a, b in strokes.lines]
    if len(strokes.points) <= _MANY_POINTS or not strokes.lines:  # otherwise the lines stand for the points
        for x, y, _ in strokes.points.values():
            details += QLineF(x - arm, y, x + arm, y), QLineF(x, y - arm, x, y + arm)
    return Sketch([QLineF(*a, *b) for a, b in strokes.frame(colour == theme.ESTIMATE)], details)


def draw_sketch(painter: QPainter, viewport: Viewport, lines: Sketch, colour: str) -> None:
    """In a large crowd the lines are thinner and their edges are not smoothed, which is much quicker."""
    is_bold, style = len(lines.frames) <= _MOST_BOLD_LINES, _STYLES.get(colour, _SOLID)
    pixel = 1 / viewport.zoom
    painter.save()
    painter.setTransform(viewport.transform, True)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_bold)
    painter.setPen(
        QPen(_SHADE, (1.5 + _EDGE) * pixel) if is_bold else QPen(Qt.GlobalColor.black, 2.6 * pixel)
    )
    painter.drawLines(lines.frames)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 1.5 * pixel if is_bold else 0, style))
    painter.drawLines(lines.frames)
    painter.setPen(QPen(QColor(colour), 0, style))
    painter.drawLines(lines.details)
    painter.restore()


def _on_screen(viewport: Viewport, segments: list[Segment]) -> list[QLineF]:
    return [viewport.transform.map(QLineF(*start, *end)) for start, end in segments]
