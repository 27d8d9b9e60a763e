"""Faces as general annotation tools hold them: labelled points and boxes, perhaps in groups."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import dist
from typing import Any, NamedTuple

from eyeline.core.face import SIDES, Eye, Face, Side
from eyeline.core.formats.details import Box, face_from
from eyeline.core.formats.import_context import ImportContext, ImportedImage
from eyeline.core.points import Landmark

FACE = "face"
EYE_LABELS = ("right_eye", "left_eye")
_MOST_LOOSE_EYES = 1000
_CLEARLY_NEARER = 0.7


class Shape(NamedTuple):
    """A point or a box, in our coordinates."""

    place: int | str
    label: str
    geometry: Eye | Box
    group: Hashable = None
    details: Mapping[str, Any] = {}


@lru_cache(maxsize=1024)
def side_of(label: str) -> Side | None:
    """The eye that a label names, however it is spelt: `left_eye`, `Eye Left`, `LEye`, `left_pupil`."""
    word = re.sub(r"cent(er|re)|[^a-z]", "", label.lower())
    found = re.fullmatch(r"(l|r|left|right)(?:eye|pupil|iris)|(?:eye|pupil|iris)(l|r|left|right)", word)
    return None if not found else "right" if (found[1] or found[2])[0] == "r" else "left"


def is_face(label: str) -> bool:
    return label.strip().lower() in (FACE, "faces", "face_box", "human face", "human_face")


def shapes_of(face: Face, origin: float) -> Iterator[tuple[str, Eye | Box]]:
    """The box, where it says more than the eyes do, and the eyes. `origin` is added to each."""
    if face.own_box:
        yield FACE, Box.of(face).shifted(origin)
    for label, eye in zip(EYE_LABELS, (face.right_eye, face.left_eye), strict=True):
        if eye:
            yield label, Eye(eye.x + origin, eye.y + origin, eye.visible)


def add_faces(context: ImportContext, entry: ImportedImage, shapes: Sequence[Shape]) -> None:
    groups: dict[Hashable, list[Shape]] = defaultdict(list)
    for shape in shapes:
        is_point = isinstance(shape.geometry, Landmark)
        if side_of(shape.label) if is_point else is_face(shape.label):
            groups[shape.group].append(shape)
    loose = groups.pop(None, [])
    faces = []
    for group in groups.values():
        if len({side_of(shape.label) for shape in group}) < len(group):
            faces += _by_nearness(context, entry, group)
        elif loose and len(group) == 1 and isinstance(group[0].geometry, Box):
            loose += group  # a box may have an id of its own while its eyes have none
        else:
            faces.append(group)
    for group in faces + _by_nearness(context, entry, loose) if loose else faces:
        with context.at(group[0].place, entry):
            parts: dict[Side | None, Any] = {side_of(shape.label): shape.geometry for shape in group}
            details = {key: value for shape in group for key, value in shape.details.items()}
            entry.faces.append(face_from(parts.get("right"), parts.get("left"), parts.get(None), details))


def _by_nearness(context: ImportContext, entry: ImportedImage, shapes: list[Shape]) -> list[list[Shape]]:
    """Shapes that no group ties together: eyes go with the box that holds them, or else with each other."""
    rights, lefts = ([shape for shape in shapes if side_of(shape.label) == side] for side in SIDES)
    pairs = []
    if len(rights) + len(lefts) <= _MOST_LOOSE_EYES:
        for right in rights:
            if (left := _clearly_nearest(right, lefts)) and _clearly_nearest(left, rights) is right:
                pairs.append([right, left])
    paired = {id(shape) for pair in pairs for shape in pair}
    singles = [[eye] for eye in rights + lefts if id(eye) not in paired]
    faces = []
    for box in (shape for shape in shapes if isinstance(shape.geometry, Box)):
        inside = [part for part in pairs + singles if all(_holds(box, eye) for eye in part)]
        eyes = [eye for part in inside for eye in part]
        if len({side_of(eye.label) for eye in eyes}) < len(eyes):  # a neighbour's eyes reach into it
            inside = sorted(inside, key=lambda part: (-len(part), dist(_centre(box), _centre(part[0]))))[:1]
        faces.append([box, *(eye for part in inside for eye in part)])
        pairs, singles = ([part for part in kind if part not in inside] for kind in (pairs, singles))
    cause = "it is unclear which eye is its pair. Group each face" if rights and lefts else "it has no pair"
    for [eye] in singles:
        with context.at(eye.place, entry):
            raise ValueError(f"{eye.label} on {entry.image.path} is in no face box, and {cause}")
    return faces + pairs


def _centre(shape: Shape) -> tuple[float, float]:
    return shape.geometry.centre if isinstance(shape.geometry, Box) else shape.geometry.point


def _holds(box: Shape, eye: Shape) -> bool:
    return isinstance(box.geometry, Box) and box.geometry.holds(*_centre(eye))


def _clearly_nearest(eye: Shape, others: list[Shape]) -> Shape | None:
    distances = sorted((dist(_centre(eye), _centre(other)), index) for index, other in enumerate(others))
    if not others or (len(others) > 1 and distances[0][0] >= _CLEARLY_NEARER * distances[1][0]):
        return None
    return others[distances[0][1]]
