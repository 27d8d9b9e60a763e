"""Faces as general annotation tools hold them: labelled points and boxes, perhaps in groups."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import dist, inf
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.details import Box
from eyeline.core.formats.export_context import ExportContext
from eyeline.core.formats.import_context import ImportContext, ImportedImage
from eyeline.core.formats.points.landmarks import Layout, Lines, side_of, tell_eyes
from eyeline.core.points import Landmark
from eyeline.core.scheme import EYES

FACE = "face"
_REACH = 2.5  # how far from the middle of two eyes a loose point may be theirs, in eye distances
_MOST_LOOSE_EYES = 1000
_CLEARLY_NEARER = 0.7


class Shape(NamedTuple):
    """A point or a box, in our coordinates."""

    place: int | str
    label: str
    geometry: Eye | Box
    group: Hashable = None
    details: Mapping[str, Any] = {}


class Skeleton(NamedTuple):
    """A list of points that a file declares."""

    names: tuple[str, ...]
    lines: Lines


def is_face(label: str) -> bool:
    return label.strip().lower() in (FACE, "faces", "face_box", "human face", "human_face")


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
    context.shapes.append((context.file, entry, (shapes, skeleton)))


def make_faces(context: ImportContext) -> None:
    found, skeletons, passed_over = [], Counter[Skeleton](), Counter[str]()
    for file, entry, (shapes, skeleton) in context.shapes:
        context.file = file
        with context.at("", entry):
            found += [(file, entry, group) for group in _grouped(context, entry, shapes, passed_over)]
        if skeleton:
            skeletons[skeleton] += 1
    context.shapes.clear()
    if passed_over:
        labels = ", ".join(f'"{label[:30]}"' for label, _ in passed_over.most_common(8))
        context.at()
        context.warn(
            f"points that belong to no face, or repeat one of its points: {passed_over.total():,} ({labels})"
        )
    if not found:
        return
    names, layout = _layout(context, [group for _, _, group in found], skeletons)
    for file, entry, group in found:
        context.file = file
        with context.at(group[0].place, entry):
            points: dict[str, Landmark] = {}
            details: dict[str, Any] = {}
            box = None
            for shape in group:
                details.update(shape.details)
                if isinstance(shape.geometry, Box):
                    box = shape.geometry
                else:
                    points[shape.label] = shape.geometry
            entry.faces.append(layout.face([points.get(name) for name in names], box, details))


def _layout(
    context: ImportContext, groups: list[list[Shape]], skeletons: Counter[Skeleton]
) -> tuple[Sequence[str], Layout]:
    """The labels of the faces' points, in the order of the fullest face, and what they are."""
    fullest = {s.label: s.geometry.point for s in max(groups, key=len) if isinstance(s.geometry, Landmark)}
    labels = (s.label for group in groups for s in group if isinstance(s.geometry, Landmark))
    names: Sequence[str] = list(dict.fromkeys([*fullest, *labels]))
    skeleton = next((each for each, _ in skeletons.most_common() if set(names) <= set(each.names)), None)
    if skeleton:
        names = skeleton.names
    elif not names or (not context.landmarks.described and set(names) <= set(EYES.names)):
        return EYES.names, Layout(EYES)
    sample = np.array([fullest.get(name, (np.nan, np.nan)) for name in names])
    try:
        return names, context.landmarks.named(
            names, sample, skeleton.lines if skeleton else (), (), bool(skeleton)
        )
    except (EyelineError, ValueError) as error:
        raise FormatError(context.file, f"{str(error).rstrip('.')}.") from error


def _grouped(
    context: ImportContext, entry: ImportedImage, shapes: Sequence[Shape], passed_over: Counter[str]
) -> list[list[Shape]]:
    """The shapes of each face."""
    groups: dict[Hashable, list[Shape]] = defaultdict(list)
    stated = context.landmarks.described or context.landmarks.given
    for shape in shapes:
        if isinstance(shape.geometry, Landmark) or is_face(shape.label):
            groups[shape.group].append(shape)
    loose, faces = [], []
    for key, group in groups.items():
        if key is not None and len(group) == 2 and (group[0].label, group[1].label) == EYES.names:
            faces.append(group)  # the usual case
            continue
        if not (stated and all(isinstance(s.geometry, Box) or s.label in stated.names for s in group)):
            group = _with_plain_labels(group)
        labels = [s.label for s in group if isinstance(s.geometry, Landmark)]
        is_one = len(set(labels)) == len(labels) >= len(group) - 1
        is_listed = labels and (stated and (set(labels) <= set(stated.names) or len(labels) == len(stated)))
        if key is None:
            is_listed = is_one and not any(map(side_of, labels)) and (is_listed or tell_eyes(labels))
            if is_listed:
                faces.append(group)
            else:
                loose += group
        elif not is_one:
            faces += _divided(context, entry, group, passed_over)
        elif None in groups and not labels:
            loose += group  # a box may have an id of its own while its eyes have none
        elif is_listed or any(map(_marks_a_face, group)) or tell_eyes(labels):
            faces.append(group)
        else:
            passed_over.update(labels)
    return faces + _divided(context, entry, loose, passed_over) if loose else faces


def _with_plain_labels(group: list[Shape]) -> list[Shape]:
    """Each eye's label becomes ours, unless the group has it in several ways, as an eye and as a pupil."""
    labels = {shape.label for shape in group}
    if labels <= {*EYES.names, FACE}:
        return group
    spellings = Counter(map(side_of, labels))
    sides = [side_of(shape.label) for shape in group]
    return [
        shape._replace(label=f"{side}_eye")
        if side and (spellings[side] == 1 or shape.group is None)
        else shape
        for shape, side in zip(group, sides, strict=True)
    ]


def _marks_a_face(shape: Shape) -> bool:
    return isinstance(shape.geometry, Box) or bool(side_of(shape.label))


def _divided(
    context: ImportContext, entry: ImportedImage, shapes: list[Shape], passed_over: Counter[str]
) -> list[list[Shape]]:
    """Boxes and eyes make the faces. Each other point goes to the one that is clearly nearest."""
    faces = _by_nearness(context, entry, list(filter(_marks_a_face, shapes)))
    others = [shape for shape in shapes if not _marks_a_face(shape)]
    reaches = (
        [_reach_of(face) for face in faces] if 0 < len(others) * len(faces) <= _MOST_LOOSE_EYES**2 else []
    )
    for point in others:
        distances = sorted(
            (dist(_centre(point), centre) / reach, at) for at, (centre, reach) in enumerate(reaches)
        )
        (nearest, at), (second, _) = (*distances, (inf, 0), (inf, 0))[:2]
        if nearest <= min(1, _CLEARLY_NEARER * second) and all(s.label != point.label for s in faces[at]):
            faces[at].append(point)
        else:
            passed_over[point.label] += 1
    return faces


def _reach_of(face: list[Shape]) -> tuple[tuple[float, float], float]:
    """Its middle, and how far from there its points may lie."""
    first, last = face[0].geometry, _centre(face[-1])
    if isinstance(first, Box):
        return first.centre, max(first.width, first.height, 1)
    return ((first.x + last[0]) / 2, (first.y + last[1]) / 2), max(_REACH * dist(first.point, last), 1)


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
