"""Drawing faces into a picture's pixels, with the colours and shapes that the window uses."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.core.captions import Area, CaptionRoom
from eyeline.core.colours import ESTIMATE, IGNORED, LABEL, rgb
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.scheme import Scheme
from eyeline.core.strokes import Strokes, strokes_of

_FRACTION_BITS = 4
_FINE = 2**_FRACTION_BITS
_FARTHEST = 1e6  # OpenCV takes 32-bit coordinates
_SCREEN_SIDE = 1000  # marks must still show when the picture is shrunk to this
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_BLACK = 0, 0, 0


class Drawn(NamedTuple):
    face: Face
    scheme: Scheme
    is_estimate: bool
    name: str = ""

    @property
    def colour(self) -> tuple[int, int, int]:
        return rgb(IGNORED if self.face.ignored else ESTIMATE if self.is_estimate else LABEL)


def draw_faces(canvas: Pixels, faces: Sequence[Drawn]) -> int:
    """Returns the number of captions that found no room."""
    stroked = [(each, strokes_of(each.face, "tick", each.scheme)) for each in faces]
    for is_edge in (True, False):  # all the dark edges first, so that none hides another face's line
        for each, strokes in stroked:
            _draw_marks(canvas, each, strokes, is_edge)
    room = CaptionRoom(canvas.shape[1], canvas.shape[0])
    return sum(not _write_caption(canvas, room, each, strokes) for each, strokes in stroked)


def _draw_marks(canvas: Pixels, drawn: Drawn, strokes: Strokes, is_edge: bool) -> None:
    size = min(drawn.face.box.size, max(canvas.shape))
    width = max(1.0, size / 110, min(max(canvas.shape) / _SCREEN_SIDE, size / 25))
    colour, edge = (_BLACK, max(1, round(width / 2))) if is_edge else (drawn.colour, 0)
    pen = 1 / 3 if strokes.points else 1  # finer, so that close points stay apart
    for segments, weight in ((strokes.frame(drawn.is_estimate), width), (strokes.lines, pen * width)):
        ends = (np.clip(segments, -_FARTHEST, _FARTHEST) * _FINE).round().astype(np.int32)
        thickness = max(1, round(weight)) + 2 * edge
        cv2.polylines(canvas, list(ends), False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    eye_radius = max(1.5, pen * size / 50, pen * 1.5 * width)
    for points, radius in ((strokes.eyes, eye_radius), (strokes.points, max(1.0, size / 130))):
        for x, y, visible in points.values():
            centre = round(x * _FINE), round(y * _FINE)
            outer, thickness = (radius + edge, cv2.FILLED) if visible else (radius, 1 + edge)
            cv2.circle(canvas, centre, round(outer * _FINE), colour, thickness, cv2.LINE_AA, _FRACTION_BITS)


def _write_caption(canvas: Pixels, room: CaptionRoom, drawn: Drawn, strokes: Strokes) -> bool:
    """False if there is no room for it."""
    face, side = drawn.face, max(canvas.shape)
    angle, size = face.tilt if face.is_profile else face.roll, min(face.box.size, side)
    if not (text := " ".join(filter(None, (drawn.name, "" if angle is None else f"{angle:+z.1f}")))):
        return True
    scale = max(0.35, size / 260, min(0.35 * side / _SCREEN_SIDE, size / 100))
    weight, margin = max(1, round(2 * scale)), max(2, round(5 * scale))
    (across, high), _ = cv2.getTextSize(text, _FONT, scale, weight)
    xs, ys = zip(*strokes.outline, strict=True)
    beside = Area(min(xs), min(ys) - size / 9, max(xs), max(ys) + size / 25)
    if not (area := room.take(across + 2 * margin, high + 2 * margin, beside, not drawn.is_estimate)):
        return False
    left, top, right, bottom = map(round, area)
    canvas[top:bottom, left:right] //= 6
    cv2.putText(
        canvas, text, (left + margin, bottom - margin), _FONT, scale, drawn.colour, weight, cv2.LINE_AA
    )
    return True
