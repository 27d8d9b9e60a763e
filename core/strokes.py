"""The strokes that show a face, in image pixels. The window, overlays and the report all draw these."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from eyeline.core.face import SIDES, Eye, Face, Side
from eyeline.core.geometry.plane import Point, midpoint, offset
from eyeline.core.geometry.rotations import axes_in_image
from eyeline.core.points import ABSENT, VISIBLE, Landmark, Points
from eyeline.core.scheme import EYES, Scheme

Segment = tuple[Point, Point]
Up = Literal["roof", "roof and tick", "tick", "top edge"]

_ROOF = (-0.1, -0.5), (0, -0.6), (0.1, -0.5)  # in face sizes from the centre
_TICK, _AXIS, _ARM = 0.1, 0.3, 0.25  # in face sizes


@dataclass
class Strokes:
    outline: list[Point]  # a polygon
    eyes: dict[Side, Eye]
    eye_line: Segment | None
    up: list[Segment] = field(default_factory=list)
    points: dict[int, Landmark] = field(default_factory=dict)  # by place, without those that are eyes
    untouched: tuple[int, ...] = ()
    lines: list[Segment] = field(default_factory=list)  # the scheme's, between visible points
    hidden_lines: list[Segment] = field(default_factory=list)

    def sides(self, is_estimate: bool = False) -> list[Segment]:
        """The outline. An estimate has only its corners and roof, so that it differs in more than colour."""
        if not is_estimate:
            return list(pairwise([*self.outline, self.outline[0]]))
        first, *roof, second, third, fourth = self.outline
        ends = [way for a, b in pairwise([first, second, third, fourth, first]) for way in ((a, b), (b, a))]
        arms = [((x, y), (x + _ARM * (to_x - x), y + _ARM * (to_y - y))) for (x, y), (to_x, to_y) in ends]
        return [*arms, *pairwise(roof)]

    def frame(self, is_estimate: bool = False) -> list[Segment]:
        """All that is straight and visible, but for the scheme's lines."""
        is_seen = all(eye.visible for eye in self.eyes.values())
        eye_line = [self.eye_line] if self.eye_line and is_seen else []
        return [*self.sides(is_estimate), *eye_line, *self.up]


def strokes_of(face: Face, up: Up = "roof", scheme: Scheme | None = None) -> Strokes:
    """`up` chooses what marks the top of a face that has a roll. Beside a roof, the tick is on the eyes.

    `scheme` is the layer's. Without it, the face shows every point that it has.
    """
    eyes = {side: eye for side in SIDES if (eye := face.eye(side))}
    eye_line = (eyes["right"].point, eyes["left"].point) if len(eyes) == 2 else None
    box = face.box
    strokes = Strokes(box.corners, eyes, eye_line)
    if face.points and scheme != EYES:
        _add_points(strokes, face.points_in(scheme or face.points.scheme))
    if face.roll is None:
        return strokes
    top = strokes.outline[0], strokes.outline[1]
    if up == "top edge":
        strokes.up.append(top)
    if "roof" in up:
        strokes.outline[1:1] = [box.at(x, y) for x, y in _ROOF]
    if "tick" in up and (base := top if up == "tick" else face.visible_eyes):
        middle = midpoint(*base)
        strokes.up.append((middle, offset(middle, box.tilt, down=-_TICK * box.size)))
    return strokes


def _add_points(strokes: Strokes, points: Points) -> None:
    scheme, rows = points.scheme, zip(points.xy.tolist(), points.states.tolist(), strict=True)
    present = {
        n: Landmark(x, y, state == VISIBLE) for n, ((x, y), state) in enumerate(rows) if state != ABSENT
    }
    for start, end in (pair for line in scheme.lines for pair in pairwise(line)):
        if (a := present.get(start)) and (b := present.get(end)):
            (strokes.lines if a.visible and b.visible else strokes.hidden_lines).append((a[:2], b[:2]))
    eyes = [places[0] for places in map(scheme.eye, SIDES) if len(places) == 1]
    strokes.points = {place: point for place, point in present.items() if place not in eyes}
    strokes.untouched = points.untouched


def pose_axes(face: Face) -> list[Segment]:
    """To the head's left, up, and out of the nose. There are none without both yaw and pitch."""
    if face.yaw is None or face.pitch is None:
        return []
    ((x, y), size, _), axes = face.box, axes_in_image(face.roll or 0.0, face.yaw, face.pitch)
    return [((x, y), (x + _AXIS * size * across, y + _AXIS * size * down)) for across, down in axes]
