"""Placing and correcting a face's points. A point is given by its place in the layer's scheme."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, SIDES, Face
from eyeline.core.geometry.plane import Floats, Point
from eyeline.core.labelling.clicks import edited, roll_follows_eyes
from eyeline.core.labelling.mean_shape import starts_from_shape, with_shape
from eyeline.core.points import ABSENT, Landmark, Points
from eyeline.core.scheme import Scheme

_STEPS_ALONG_A_CURVE = 2000


def started(face: Face, scheme: Scheme) -> tuple[Face, int | None]:
    """A face that was just clicked or boxed, and the point to click next."""
    if starts_from_shape(scheme):
        return with_shape(face, scheme) if face.right_eye and face.left_eye else face, None
    absent = absent_points(face, scheme)
    if face.own_box:  # an eye that was not clicked before the box cannot be seen
        absent = [place for place in absent if place not in scheme.right_eye + scheme.left_eye]
    return face, next(iter(absent), None)


def face_from_point(scheme: Scheme, place: int, point: Point) -> Face:
    """How a face starts in a scheme that has no eyes."""
    return Face(points=Points.absent(scheme).with_points({place: Landmark(*point)}), eyes_source=CLICKED)


def absent_points(face: Face, scheme: Scheme, after: int = -1) -> list[int]:
    return [n for n in np.flatnonzero(face.points_in(scheme).states == ABSENT).tolist() if n > after]


def points_resumed(before: Face, after: Face, scheme: Scheme) -> list[int] | None:
    """What comes next once a click is undone or redone: its point, or the one after. None for other steps."""
    absent = set(absent_points(after, scheme))
    match list(absent.symmetric_difference(absent_points(before, scheme))):
        case [place]:
            return [place] if place in absent else absent_points(after, scheme, place)[:1]
    return None


def with_point_at(face: Face, scheme: Scheme, place: int, point: Point, visible: bool = True) -> Face:
    return _changed(face, scheme, {place: Landmark(*point, visible)})


def with_points_moved(face: Face, scheme: Scheme, places: Collection[int], step: Point) -> Face:
    return _each_changed(face, scheme, places, lambda p: p._replace(x=p.x + step[0], y=p.y + step[1]))


def with_points_hidden(face: Face, scheme: Scheme, places: Collection[int], hidden: bool) -> Face:
    return _each_changed(face, scheme, places, lambda point: point._replace(visible=not hidden))


def with_points_kept(face: Face, scheme: Scheme, places: Collection[int]) -> Face:
    """Someone has checked these, so they are no longer untouched."""
    return _each_changed(face, scheme, set(places) & set(face.points_in(scheme).untouched), lambda p: p)


def without_points(face: Face, scheme: Scheme, places: Collection[int]) -> Face:
    return _each_changed(face, scheme, places, lambda _: None)


def spaced_evenly(face: Face, scheme: Scheme, places: Collection[int]) -> Face:
    """Spread the points from the first to the last of these on each line. One point stands for its line.

    They slide along a smooth curve through their old positions, and untouched ones stay untouched.
    """
    points = face.points_in(scheme)
    changes: dict[int, Landmark | None] = {}
    for line in scheme.lines:
        stretch = _stretch_of(line, places)
        if len(stretch) < 3:
            continue
        if absent := [place for place in stretch if not points[place]]:
            raise EyelineError(f"Place {scheme.names[absent[0]]} first: it is on this line, and absent.")
        for place, (x, y) in zip(stretch[1:-1], _even_steps(points.xy[stretch])[1:-1].tolist(), strict=True):
            changes[place] = (old := points[place]) and old._replace(x=x, y=y)
    if not changes:
        raise EyelineError("Select the two ends of a stretch of a line, or one point for the whole line.")
    spaced = _changed(face, scheme, changes)
    if spaced.points and points.untouched:
        return replace(
            spaced, points=spaced.points.with_untouched({*spaced.points.untouched, *points.untouched})
        )
    return spaced


def _stretch_of(line: Sequence[int], places: Collection[int]) -> list[int]:
    """On a closed line, the shortest way round that passes them all."""
    is_closed = len(line) > 1 and line[0] == line[-1]
    own = list(line[:-1] if is_closed else line)
    chosen = [number for number, place in enumerate(own) if place in places]
    if not chosen:
        return []
    if not is_closed:
        return own if len(chosen) == 1 else own[chosen[0] : chosen[-1] + 1]
    if len(chosen) in (1, len(own)):
        return own[chosen[0] :] + own[: chosen[0] + 1]
    ways = zip(chosen, [chosen[-1], *(number + len(own) for number in chosen[:-1])], strict=True)
    first, last = min(ways, key=lambda way: way[1] - way[0])
    return (own + own)[first : last + 1]


def _even_steps(xy: Floats) -> Floats:
    from scipy.interpolate import PchipInterpolator  # slow to load

    def distances_along(path: Floats) -> Floats:
        return np.concatenate([[0.0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])

    along, distinct = np.unique(distances_along(xy), return_index=True)
    if len(distinct) < 2:
        return xy
    curve = PchipInterpolator(along, xy[distinct])(np.linspace(0, along[-1], _STEPS_ALONG_A_CURVE))
    along = distances_along(curve)
    steps = np.linspace(0, along[-1], len(xy))
    return np.column_stack([np.interp(steps, along, values) for values in curve.T])


def _each_changed(
    face: Face, scheme: Scheme, places: Collection[int], change: Callable[[Landmark], Landmark | None]
) -> Face:
    points = face.points_in(scheme)
    return _changed(face, scheme, {place: change(point) for place in places if (point := points[place])})


def _changed(face: Face, scheme: Scheme, changes: Mapping[int, Landmark | None]) -> Face:
    if not changes:
        return face
    changed = face.with_points(scheme, changes)
    if changed.points and _is_boxed_by_its_points(face):
        changed = replace(changed, size=math.nan, own_box=False)
    has_lost_an_eye = any(face.eye(side) and not changed.eye(side) for side in SIDES)
    eyes = [[eye and eye.point for eye in map(each.eye, SIDES)] for each in (face, changed)]
    if has_lost_an_eye or (eyes[0] != eyes[1] and roll_follows_eyes(face)):
        changed = replace(changed, roll=None)
    return edited(changed)


def _is_boxed_by_its_points(face: Face) -> bool:
    if not face.points or (face.right_eye and face.left_eye):
        return False
    boxed = Face(points=face.points)
    return math.dist((*face.centre, face.size), (*boxed.centre, boxed.size)) < 1e-6
