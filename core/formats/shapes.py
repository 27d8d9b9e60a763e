"""Faces as general annotation tools hold them: labelled points and boxes, perhaps in groups."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.face import Eye, Face, Side
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.details import Box
from eyeline.core.formats.export_context import ExportContext
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import Lines, is_sentinel
from eyeline.core.formats.points.layout_shapes import share_with_shape
from eyeline.core.formats.points.point_names import side_of
from eyeline.core.formats.shape_details import (
    take_hidden,
)
from eyeline.core.geometry.plane import Point
from eyeline.core.known_layouts import BY_COUNT
from eyeline.core.points import Landmark

FACE = "face"
_LANDMARKS = re.compile(
    r"(?:fac(?:e|ial)[\W_]*(?:points|landmarks?|key_?points?)|landmarks?)[\W_]*\d*", re.IGNORECASE
)
_PART_OF_FACE = re.compile("mouth|lip|nose|brow|ear|jaw|chin|lid|hair|hand", re.IGNORECASE)


class Shape(NamedTuple):
    """A point or a box, in our coordinates."""

    place: int | str
    label: str
    geometry: Eye | Box
    group: Hashable = None
    details: Mapping[str, Any] = {}
    turn: float = 0  # of a box about its centre, in degrees clockwise
    is_part: bool = False  # of an eye's outline, whose centre is another shape

    @property
    def side(self) -> Side | None:
        return None if self.is_part else side_of(self.label)


class _Joined(Box):
    """The box of a face's points, which were drawn as one polygon or line."""

    points: Sequence[Point]


class Skeleton(NamedTuple):
    """A list of points that a file declares."""

    names: tuple[str, ...]
    lines: Lines


def is_face(label: str) -> bool:
    return label.strip().lower() in (FACE, "faces", "face_box", "human face", "human_face")


def is_person(label: str) -> bool:
    return label.strip().lower() in ("person", "people", "human", "pedestrian")


def outlined(label: str, corners: Sequence[Point]) -> Eye | Box | None:
    """What a polygon or line stands for: an eye's centre, a face's box, or nothing of ours."""
    xy = np.array(list(dict.fromkeys(corners)))
    box = _Joined(*xy.min(axis=0).tolist(), *xy.max(axis=0).tolist())
    if (is_face(label) or _LANDMARKS.fullmatch(label)) and _has_known_layout(corners):
        box.points = corners
        return box
    if is_face(label):
        return Box(*box)
    if not side_of(label):
        return None
    centre = xy.mean(axis=0)
    here, following = xy - centre, np.roll(xy - centre, -1, axis=0)
    areas = here[:, 0] * following[:, 1] - here[:, 1] * following[:, 0]
    if abs(areas.sum()) > 0.5 * np.ptp(xy, axis=0).prod():  # the area's centre, since corners may be uneven
        centre += areas @ (here + following) / (3 * areas.sum())
    x, y = centre.tolist()
    return Eye(x, y)


def _has_known_layout(points: Sequence[Point]) -> bool:
    xy = np.array(points)
    if len(xy) == 5:
        return bool(share_with_shape("five", [xy]))
    # A line through many landmarks doubles back, while an outline is no longer than the way around its box.
    doubles_back = np.hypot(*np.diff(xy, axis=0).T).sum() > 1.2 * 2 * np.ptp(xy, axis=0).sum()
    return doubles_back and any(share_with_shape(name, [xy]) for name in BY_COUNT.get(len(xy), ()))


def is_whole_face(context: ImportContext, label: str, count: int) -> bool:
    """Whether one shape with so many points lists a face's, in the order of a layout."""
    given = context.landmarks.given
    if count < 2 or side_of(label):
        return False
    if count == 2 and label.strip().lower() == "eyes" and not given:
        reason = f'its 2 points labelled "{label}" do not say which eye is which'
        advice = "Give their scheme with --points, as right_eye,left_eye or left_eye,right_eye"
        raise FormatError(context.file, f"{reason}. {advice}.")
    is_given = given and len(given) == count and not _PART_OF_FACE.search(label)
    return bool(is_given or is_face(label) or _LANDMARKS.fullmatch(label) or count in (68, 98, 106))


def pass_over(context: ImportContext, kind: object, label: str) -> None:
    context.pass_over(f'{kind} shapes labelled "{label[:30]}"' if label else f"{kind} shapes")


def shapes_of(export: ExportContext, face: Face, origin: float) -> Iterator[tuple[str, Eye | Box]]:
    """The box, where it says more than the points do, and the points. `origin` is added to each."""
    points = export.landmarks(face)
    if face.own_box or not any(points):
        yield FACE, Box.of(face).shifted(origin)
    for label, point in zip(export.layer.scheme.names, points, strict=True):
        if point:
            yield label, Landmark(point.x + origin, point.y + origin, point.visible)


def add_shapes(
    context: ImportContext, entry: ImportedImage, shapes: Sequence[Shape], skeleton: Skeleton | None = None
) -> None:
    """They become faces in `make_faces`, since the scheme depends on the points of every image."""
    shapes = [each for shape in shapes for each in _apart(shape)]
    if not any("eyes_source" in shape.details for shape in shapes):  # our exports have no sentinels
        shapes = [shape for shape in shapes if not _is_absent(shape)]
    is_stated = bool(skeleton or context.landmarks.described or context.landmarks.given)
    context.shapes.append((context.file, entry, (list(map(_as_eye, shapes)), skeleton, is_stated)))


def _apart(shape: Shape) -> Sequence[Shape]:
    if not isinstance(joined := shape.geometry, _Joined):
        return (shape,)
    group = id(joined) if shape.group is None else shape.group
    return [
        Shape(shape.place, f"p{at}", Eye(*xy), group, shape.details) for at, xy in enumerate(joined.points)
    ]


def _is_absent(shape: Shape) -> bool:
    """All of these tools measure from the image's corner, which is half a pixel from our origin."""
    point = shape.geometry
    return isinstance(point, Landmark) and is_sentinel(point.x + 0.5, point.y + 0.5)


def _as_eye(shape: Shape) -> Shape:
    """A box around an eye gives its centre."""
    if not (isinstance(shape.geometry, Box) and shape.side):
        return shape
    details = dict(shape.details)
    return shape._replace(
        geometry=Eye(*shape.geometry.centre, not take_hidden(details)), details=details, turn=0
    )
