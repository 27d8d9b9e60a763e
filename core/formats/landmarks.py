"""Eye centres from points, and from the field's numbered landmark layouts."""

from collections.abc import Sequence
from math import dist

from eyeline.core.face import IMPORTED, Eye, Face
from eyeline.core.geometry.plane import Point

IBUG_RIGHT, IBUG_LEFT = slice(36, 42), slice(42, 48)


def imported_face(right: Point, left: Point, origin: float = 0.0) -> Face:
    """`origin` is the file's coordinate for the centre of the first pixel."""
    right_eye, left_eye = (Eye(x - origin, y - origin) for x, y in (right, left))
    return Face(right_eye=right_eye, left_eye=left_eye, eyes_source=IMPORTED)


def mean_point(points: Sequence[Point]) -> Point:
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)


def ibug_eyes(points: Sequence[Point]) -> tuple[Point, Point]:
    """Right and left. Raises ValueError if the 68 points are in another order."""
    outlines = points[IBUG_RIGHT], points[IBUG_LEFT]
    if any(_extent(outline) > 0.3 * _extent(points) for outline in outlines):
        raise ValueError("its 68 points are in neither the iBUG nor the FG-NET order")
    return mean_point(outlines[0]), mean_point(outlines[1])


def fgnet_eyes(points: Sequence[Point]) -> tuple[Point, Point] | None:
    """Right and left, if points 31 and 36 are pupils, each amid the four points before it."""
    off_centre = sum(dist(points[pupil], mean_point(points[pupil - 4 : pupil])) for pupil in (31, 36))
    return (points[31], points[36]) if off_centre < 0.4 * dist(points[31], points[36]) else None


def _extent(points: Sequence[Point]) -> float:
    xs, ys = zip(*points, strict=True)
    return dist((min(xs), min(ys)), (max(xs), max(ys)))
