"""The strokes that show a face, in image pixels. The window, overlays and the report all draw these."""

from itertools import pairwise
from typing import Literal, NamedTuple

from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.geometry.plane import Point, midpoint, offset
from eyeline.core.geometry.rotations import axes_in_image

Segment = tuple[Point, Point]

_JOINED = [("right", "left")]  # the points that have a line between them
_ROOF = (-0.1, -0.5), (0, -0.6), (0.1, -0.5)  # in face sizes from the centre
_TICK, _AXIS = 0.1, 0.3  # in face sizes


class Strokes(NamedTuple):
    outline: list[Point]  # a polygon
    up: list[Segment]
    points: dict[str, Eye]
    lines: list[Segment]  # between visible points
    hidden_lines: list[Segment]

    @property
    def segments(self) -> list[Segment]:
        """All that is straight and visible, for drawing with one pen."""
        return [*pairwise([*self.outline, self.outline[0]]), *self.lines, *self.up]


def strokes_of(face: Face, up: Literal["roof", "roof and tick", "tick", "top edge"] = "roof") -> Strokes:
    """`up` chooses what marks the top of a face that has a roll. Beside a roof, the tick is on the eyes."""
    points: dict[str, Eye] = {side: eye for side in SIDES if (eye := face.eye(side))}
    strokes = Strokes(face.corners, [], points, [], [])
    for start, end in _JOINED:
        if (a := points.get(start)) and (b := points.get(end)):
            (strokes.lines if a.visible and b.visible else strokes.hidden_lines).append((a.point, b.point))
    if (roll := face.roll) is None:
        return strokes
    top = strokes.outline[0], strokes.outline[1]
    if up == "top edge":
        strokes.up.append(top)
    if "roof" in up:
        strokes.outline[1:1] = [offset(face.centre, roll, x * face.size, y * face.size) for x, y in _ROOF]
    if "tick" in up and (base := top if up == "tick" else face.visible_eyes):
        middle = midpoint(*base)
        strokes.up.append((middle, offset(middle, roll, down=-_TICK * face.size)))
    return strokes


def pose_axes(face: Face) -> list[Segment]:
    """To the head's left, up, and out of the nose. There are none without both yaw and pitch."""
    if face.yaw is None or face.pitch is None:
        return []
    length, axes = _AXIS * face.size, axes_in_image(face.roll or 0.0, face.yaw, face.pitch)
    return [(face.centre, (face.x + length * x, face.y + length * y)) for x, y in axes]
