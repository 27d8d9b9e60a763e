"""Points and faces that cannot be where a file puts them."""

from collections.abc import Iterable
from dataclasses import replace
from math import dist

import numpy as np

from eyeline.core.errors import ImageError
from eyeline.core.face import SIDES, Face
from eyeline.core.formats.annotation_files import Problem, read_head
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.geometry.plane import Point
from eyeline.core.points import Landmark

# Shares of the picture's longer side. Where an edge cuts a face, its points go a little past that edge.
_EYE_PAST_EDGE, _POINT_PAST_EDGE = 0.1, 0.5
_SMALLEST_FACE = 2  # pixels
_MARK_INSIDE = (999, 999)  # a usual mark for an absent point, which a large picture also has as a place

Size = tuple[int, int]


def settle_strays(context: ImportContext, entries: Iterable[ImportedImage]) -> None:
    """A point far outside its picture is absent, and a face that depends on one is a row that is not placed.

    Our own exports, and imports with no check, keep them all and get a warning.
    """
    for entry in entries:
        try:
            size = context.size_of(entry.image)
        except ImageError:
            continue
        if not all(_is_plainly_inside(face, *size) for face in entry.faces):
            is_kept = not context.options.check or context.is_our_export or _has_our_sources(context, entry)
            settled = (_settled(context, entry, face, size, is_kept) for face in entry.faces)
            entry.faces = list(filter(None, settled))


def _is_plainly_inside(face: Face, width: int, height: int) -> bool:
    for at in (face, face.right_eye, face.left_eye):
        if at and (
            not (-1 < (x := at.x) <= width and -1 < (y := at.y) <= height) or x == y == _MARK_INSIDE[0]
        ):
            return False
    if face.points and (((xy := face.points.xy) <= -1) | (xy > (width, height))).any():
        return False
    return face.size >= _SMALLEST_FACE


def _has_our_sources(context: ImportContext, entry: ImportedImage) -> bool:
    if entry.file not in context.our_files:
        context.our_files[entry.file] = "eyes_source" in read_head(entry.file)
    return context.our_files[entry.file]


def _settled(
    context: ImportContext, entry: ImportedImage, face: Face, size: Size, is_kept: bool
) -> Face | None:
    def report(problems: list[Problem], what: str, advice: str = "") -> None:
        reason = f"a face on {entry.image.path}, which is {size[0]} × {size[1]}, {what}{advice}"
        problems.append(Problem(entry.file, entry.place, reason))

    strays = _stray_places(face, size)
    if fault := _fault_of(face, size, strays):
        if is_kept:
            report(context.warnings, fault)
            return face
        report(context.problems, fault, ". To import it as it is, add --no-check")
        entry.damaged = True
        return None
    if strays and face.points and not is_kept:
        context.pass_over("points far outside their picture, taken to be absent", len(strays))
        return replace(face, points=face.points.with_points(dict.fromkeys(strays)))
    if strays:
        report(context.warnings, "has a point far outside it")
    elif any(eye and eye.visible and _past_edge(eye.point, size) > 0 for eye in map(face.eye, SIDES)):
        report(context.warnings, "has a visible eye just outside it")
    return face


def _fault_of(face: Face, size: Size, strays: list[int]) -> str:
    """Why the face as a whole cannot be right."""
    if face.size < _SMALLEST_FACE:
        return f"is under {_SMALLEST_FACE} pixels in size. Values must be in pixels: see --coordinates"
    if _past_edge(face.centre, size) * max(size) > face.size / 2:
        return "lies outside it"
    points = [eye for eye in map(face.eye, SIDES) if eye and _is_stray_eye(eye, size)]
    if face.points:
        outlines = {*face.points.scheme.right_eye, *face.points.scheme.left_eye}
        points += [point for place in strays if place in outlines and (point := face.points[place])]
    if points:
        return (
            f"has an eye at {points[0].x:g}, {points[0].y:g}. If that means an absent point, leave it empty"
        )
    return ""


def _is_stray_eye(eye: Landmark, size: Size) -> bool:
    is_at_corner = eye.visible and max(eye.point) <= 0 and min(eye.point) <= -1
    reach = _EYE_PAST_EDGE if eye.visible else _POINT_PAST_EDGE
    return is_at_corner or eye.point == _MARK_INSIDE or _is_stray(eye.point, size, reach)


def _stray_places(face: Face, size: Size) -> list[int]:
    xy = face.points.xy if face.points else np.empty((0, 2))
    outside = np.flatnonzero(((xy <= -1) | (xy > size)).any(axis=1)).tolist()
    points = ((place, tuple(xy[place].tolist())) for place in outside)
    far = [(place, point) for place, point in points if _is_stray(point, size, _POINT_PAST_EDGE)]
    eyes = {*face.points.scheme.right_eye, *face.points.scheme.left_eye} if face.points and far else set()
    return [place for place, point in far if place in eyes or not _is_on(face, point)]


def _is_on(face: Face, point: Point) -> bool:
    """A close crop can leave the jaw far outside. A negative x that equals y is still a mark."""
    is_mark = point[0] == point[1] < 0 or point == _MARK_INSIDE
    has_size = bool(face.right_eye and face.left_eye)  # or else it may come from this very point
    return has_size and not is_mark and dist(point, face.centre) < face.size


def _is_stray(point: Point, size: Size, reach: float) -> bool:
    """Marks for an absent point have one value as both x and y."""
    return _past_edge(point, size) > (0 if point[0] == point[1] else reach)


def _past_edge(point: Point, size: Size) -> float:
    """In longer sides of the picture. Files differ by a pixel in where they count from."""
    return max(-1 - point[0], -1 - point[1], point[0] - size[0], point[1] - size[1]) / max(size)
