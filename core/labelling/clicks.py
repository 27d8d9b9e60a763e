"""How clicks and corrections become faces. Each function returns a new face."""

import math
from collections.abc import Iterable
from dataclasses import replace

from eyeline.core.face import CLICKED, SIZE_PER_IPD, Eye, Face, Side
from eyeline.core.geometry.plane import Point, midpoint, offset, similarity, slope, wrap
from eyeline.core.labelling.mean_shape import with_untouched_refitted

NEAR_VERTICAL = 20.0
_ESTIMATE_AGREES_WITHIN = 45.0
_SAME_SLOPE_WITHIN = 1e-3


def face_from_clicks(a: Point, b: Point, upright_roll: float = 0.0) -> Face:
    """The face with these eyes, in either order, whose roll is nearer to `upright_roll`."""
    if abs(wrap(slope(a, b) - upright_roll)) > 90:
        a, b = b, a
    return Face.from_eyes(a, b, eyes_source=CLICKED)


def is_near_vertical(a: Point, b: Point, upright_roll: float = 0.0) -> bool:
    """Whether the view's up says too little about the face's."""
    return abs(abs(wrap(slope(a, b) - upright_roll)) - 90) < NEAR_VERTICAL


def estimate_at(a: Point, b: Point, estimates: Iterable[Face]) -> Face | None:
    """The nearest estimate of about this size whose eye line runs along these eyes, either way up."""
    middle, size = midpoint(a, b), SIZE_PER_IPD * math.dist(a, b)

    def agrees(estimate: Face) -> bool:
        if estimate.roll is None or not 0.5 < estimate.size / size < 3:
            return False
        apart = abs(wrap(slope(a, b) - estimate.roll))
        close = math.dist(middle, estimate.centre) < estimate.size / 2
        return close and min(apart, 180 - apart) < _ESTIMATE_AGREES_WITHIN

    return min(filter(agrees, estimates), key=lambda face: math.dist(middle, face.centre), default=None)


def oriented_face(a: Point, b: Point, upright_roll: float, estimates: Iterable[Face]) -> tuple[Face, bool]:
    """The clicked face, and whether its up is known: from an estimate there, or else from the view."""
    estimate = estimate_at(a, b, estimates)
    up = estimate.roll if estimate and estimate.roll is not None else upright_roll
    return face_from_clicks(a, b, up), bool(estimate) or not is_near_vertical(a, b, up)


def face_from_box(centre: Point, size: float, eye: Point | None = None, upright_roll: float = 0.0) -> Face:
    """A face with one eye or none, and so no roll. A profile that looks left shows its left eye."""
    face = Face(x=centre[0], y=centre[1], size=size, eyes_source=CLICKED)
    if eye is None:
        return face
    across, _ = offset((0.0, 0.0), -upright_roll, eye[0] - centre[0], eye[1] - centre[1])
    return face.with_eye("left" if across < 0 else "right", Eye(*eye))


def turned_over(face: Face) -> Face:
    """Swap the names of the eyes and of each mirror pair, which makes the other side up."""
    return edited(with_untouched_refitted(face.with_sides_swapped()))


def with_eye_at(face: Face, side: Side, point: Point) -> Face:
    eye = face.eye(side)
    moved = face.with_eye(side, Eye(*point, visible=eye.visible if eye else True))
    return edited(replace(moved, roll=None) if roll_follows_eyes(face) else moved)


def roll_follows_eyes(face: Face) -> bool:
    """With a hidden eye, only if the roll is still their slope or the face has no box of its own."""
    right, left = face.right_eye, face.left_eye
    if not (right and left and face.roll is not None):
        return False
    is_slope = abs(wrap(face.roll - slope(right.point, left.point))) < _SAME_SLOPE_WITHIN
    return bool(face.visible_eyes) or is_slope or not face.own_box


def with_eye_hidden(face: Face, side: Side, hidden: bool) -> Face:
    eye = face.eye(side)
    return edited(face.with_eye(side, eye._replace(visible=not hidden))) if eye else face


def with_box(face: Face, centre: Point, size: float) -> Face:
    return edited(replace(face, x=centre[0], y=centre[1], size=size, own_box=True))


def shifted(face: Face, side: Side | None, step: Point) -> Face:
    """Move one eye, or with no side the whole face."""

    def moved(eye: Eye | None) -> Eye | None:
        return eye and eye._replace(x=eye.x + step[0], y=eye.y + step[1])

    if side and (eye := moved(face.eye(side))):
        return with_eye_at(face, side, eye.point)
    x, y = face.x + step[0], face.y + step[1]
    right, left = moved(face.right_eye), moved(face.left_eye)
    points = face.points and face.points.transformed(similarity((0.0, 0.0), step))
    return edited(replace(face, x=x, y=y, right_eye=right, left_eye=left, points=points))


def roll_per_pixel(face: Face) -> float | None:
    """The degrees of roll that one pixel of error across the eye line would add."""
    return math.degrees(math.atan2(1, face.ipd)) if face.ipd else None


def edited(face: Face) -> Face:
    return replace(face, eyes_source=face.eyes_source.after_edit() if face.eyes_source else CLICKED)
