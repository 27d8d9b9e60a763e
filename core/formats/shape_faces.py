"""Putting the shapes of each image together as faces."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import dist, inf

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Eye, Side
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.details import Box
from eyeline.core.formats.face_boxes import CLEARLY_NEARER, Found, with_boxes_joined
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import Layout, thinned
from eyeline.core.formats.points.point_names import outline_among, side_of, side_of_part, tell_eyes
from eyeline.core.formats.points.scores import full_score, state_of_score
from eyeline.core.formats.shape_details import (
    POINT_SCORE,
    Labelled,
    details_of_face,
    keys_of_points,
)
from eyeline.core.formats.shapes import FACE, Shape, Skeleton, is_face, pass_over
from eyeline.core.geometry.plane import offset
from eyeline.core.points import VISIBLE, Landmark
from eyeline.core.scheme import EYES

_PUPIL = re.compile("pupil", re.IGNORECASE)
_REACH = 2.5  # how far from the middle of two eyes a loose point may be theirs, in eye distances
_MOST_LOOSE_EYES = 1000


def _with_eye_centres(shapes: Sequence[Shape]) -> Sequence[Shape]:
    """With a centre for each eye that has only corners or an outline."""
    if not any(side_of_part(shape.label) for shape in shapes):
        return shapes
    groups = defaultdict(list)
    for shape in shapes:
        groups[shape.group].append(shape)
    result = []
    for group in groups.values():
        rights, lefts = (_outlines(group, side) for side in SIDES)
        # Numbered eyes may be those of several faces, which lie further apart than an eye from its pair.
        if not (all(_is_small(o, lefts) for o in rights) and all(_is_small(o, rights) for o in lefts)):
            rights, lefts = [], []
        parts = {id(shape) for outline in rights + lefts for shape in outline}
        for side, outlines in zip(SIDES, (rights, lefts), strict=True):
            result += [o[0]._replace(label=f"{side}_eye", geometry=_mean_of(o)) for o in outlines]
        result += [shape._replace(is_part=id(shape) in parts) for shape in group]
    return result


def _outlines(group: list[Shape], side: Side) -> list[list[Shape]]:
    """The points around each eye of this side, unless the group gives their centres."""
    by_label = defaultdict(list)
    for shape in group:
        if isinstance(shape.geometry, Landmark):
            by_label[shape.label].append(shape)
    labels = list(by_label)
    has_centres = any(side_of(label) == side and not side_of_part(label) for label in labels)
    if has_centres or len(group) > _MOST_LOOSE_EYES or not (places := outline_among(labels, side)):
        return []
    firsts, *others = (by_label[labels[at]] for at in places)
    outlines = []
    for first in firsts:
        nearest = (_clearly_nearest(first, shapes) for shapes in others)
        rest = [shape for shape in nearest if shape and _clearly_nearest(shape, firsts) is first]
        if len(rest) == len(others):
            outlines.append([first, *rest])
    return outlines


def _mean_of(outline: list[Shape]) -> Eye:
    x, y, visible = np.mean([shape.geometry for shape in outline], axis=0).tolist()
    return Eye(x, y, visible >= 0.5)


def _is_small(outline: list[Shape], others: list[list[Shape]]) -> bool:
    centre = _mean_of(outline).point
    width = 2 * max(dist(centre, _centre(shape)) for shape in outline)
    if not others:
        return outline[0].group is not None or not side_of(outline[0].label)
    return all(width < dist(centre, _mean_of(other).point) for other in others)


def make_faces(context: ImportContext) -> None:
    found, skeletons, passed_over = [], Counter[Skeleton](), Counter[str]()
    full = _full_score(context)
    for file, entry, (shapes, skeleton, is_stated) in context.shapes:
        context.file = file
        with context.at("", entry):
            shapes = [_with_score_applied(shape, full) for shape in shapes] if full else shapes
            shapes = shapes if is_stated else _with_eye_centres(shapes)
            found += [(file, entry, group) for group in _grouped(context, entry, shapes, passed_over)]
        if skeleton:
            skeletons[skeleton] += 1
    context.shapes.clear()
    for label, count in passed_over.items():
        context.pass_over(
            f'points labelled "{label[:30]}" that belong to no face or repeat one of its points', count
        )
    if not found:
        return
    names, layout = _layout(context, [group for _, _, group in found], skeletons)
    of_points = keys_of_points(_labelled(group) for _, _, group in found if not _share_details(group))
    faces: dict[ImportedImage, list[Found]] = defaultdict(list)
    ours = set()  # our exports list each face once, and give `own_box` to those with no eyes
    for file, entry, group in found:
        context.file = file
        with context.at(group[0].place, entry):
            points: dict[str, Landmark] = {}
            is_plain = not of_points and _share_details(group)
            details = dict(group[0].details) if is_plain else details_of_face(_labelled(group), of_points)
            box = None
            for shape in group:
                if isinstance(shape.geometry, Box):
                    box = shape.geometry
                    if shape.turn and not all(any(s.side == side for s in group) for side in SIDES):
                        details.setdefault("roll", shape.turn)
                else:
                    points[shape.label] = shape.geometry
            if "own_box" in details:
                ours.add(entry)
            faces[entry].append((layout.face([points.get(name) for name in names], box, details), box))
    for entry, made in faces.items():
        entry.faces += [face for face, _ in made] if entry in ours else with_boxes_joined(made)


def _full_score(context: ImportContext) -> float | None:
    """None if no point has a score."""
    shapes = (shape for _, _, (shapes, _, _) in context.shapes for shape in shapes)
    scores = [shape.details[POINT_SCORE] for shape in shapes if POINT_SCORE in shape.details]
    try:
        return full_score(scores) if scores else None
    except ValueError as error:
        raise FormatError(context.file, f"{error}.") from error


def _with_score_applied(shape: Shape, full: float) -> Shape:
    details, point = dict(shape.details), shape.geometry
    if (score := details.pop(POINT_SCORE, None)) is None or not isinstance(point, Landmark):
        return shape
    if full != 1:
        details["confidence"] = score / full
    is_visible = point.visible and state_of_score(score, full) == VISIBLE
    return shape._replace(geometry=point._replace(visible=is_visible), details=details)


def _share_details(group: list[Shape]) -> bool:
    """As the points of a skeleton do, where none has its own."""
    return len({id(shape.details) for shape in group}) == 1


def _labelled(group: list[Shape]) -> list[Labelled]:
    return [(None if isinstance(s.geometry, Box) else s.label, s.details) for s in group if s.details]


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
    faces = (
        {s.label: _centre(s) for s in group if isinstance(s.geometry, Landmark)} for group in thinned(groups)
    )
    sample = np.array([[face.get(name, (np.nan, np.nan)) for name in names] for face in (fullest, *faces)])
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
        else:
            pass_over(context, "box", shape.label)
    loose, faces = [], []
    for key, group in groups.items():
        if key is not None and len(group) <= 3 and _is_plain(group):
            faces.append(group)  # the usual case
            continue
        if not (stated and all(isinstance(s.geometry, Box) or s.label in stated.names for s in group)):
            group = _with_plain_labels(_with_each_eye_once(context, group))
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


def _is_plain(group: list[Shape]) -> bool:
    """Two eyes with our labels, perhaps after their box."""
    if len(group) == 3 and not isinstance(group[0].geometry, Box):
        return False
    return len(group) > 1 and (group[-2].label, group[-1].label) == EYES.names


def _with_each_eye_once(context: ImportContext, group: list[Shape]) -> list[Shape]:
    """Points with one eye's label are that eye if they are nearer to each other than to any other side's."""
    rights, lefts = ([shape for shape in group if shape.side == side] for side in SIDES)
    if not (rights and lefts and 2 < len(rights) + len(lefts) <= _MOST_LOOSE_EYES):
        return group
    boxes = [shape for shape in group if isinstance(shape.geometry, Box)]
    standing_for: dict[int, Shape | None] = {}
    for cluster in (*_clusters(rights, lefts), *_clusters(lefts, rights)):
        if any(len({_holds(box, shape) for shape in cluster}) > 1 for box in boxes):
            continue  # they are the only eyes of several profiles
        pupils = [shape for shape in cluster if _PUPIL.search(shape.label)] if group[0].group is None else []
        if len({shape.label for shape in pupils or cluster}) == 1:
            first = (pupils or cluster)[0]
            standing_for |= dict.fromkeys(map(id, cluster))
            standing_for[id(first)] = first._replace(geometry=_mean_of(pupils or cluster))
            context.pass_over("further marks of an eye, which is at their pupil or middle", len(cluster) - 1)
    return [kept for shape in group if (kept := standing_for.get(id(shape), shape))]


def _clusters(eyes: list[Shape], others: list[Shape]) -> list[list[Shape]]:
    """Those of several points, to which the other side's nearest point is nearest too."""
    xy, other_xy = (np.array([complex(*_centre(shape)) for shape in each]) for each in (eyes, others))
    across = np.abs(xy[:, None] - other_xy)
    to_other_side = across.min(axis=1)
    are_near = np.abs(xy[:, None] - xy) < np.minimum.outer(to_other_side, to_other_side)
    names = np.arange(len(eyes))
    for first, second in np.argwhere(np.triu(are_near, 1)):
        names[names == names[second]] = names[first]
    paired = np.unique(names[names[across.argmin(axis=0)[across.argmin(axis=1)]] == names])
    clusters = (np.flatnonzero(names == name).tolist() for name in paired)
    return [[eyes[at] for at in cluster] for cluster in clusters if len(cluster) > 1]


def _with_plain_labels(group: list[Shape]) -> list[Shape]:
    """Each eye's label becomes ours, unless the group has it in several ways, as an eye and as a pupil."""
    labels = {shape.label for shape in group}
    if labels <= {*EYES.names, FACE}:
        return group
    spellings = Counter({shape.label: shape.side for shape in group}.values())
    sides = [shape.side for shape in group]
    return [
        shape._replace(label=f"{side}_eye")
        if side and (spellings[side] == 1 or shape.group is None)
        else shape
        for shape, side in zip(group, sides, strict=True)
    ]


def _marks_a_face(shape: Shape) -> bool:
    return isinstance(shape.geometry, Box) or bool(shape.side)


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
        if nearest <= min(1, CLEARLY_NEARER * second) and all(s.label != point.label for s in faces[at]):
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
    rights, lefts = ([shape for shape in shapes if shape.side == side] for side in SIDES)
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
    point, (x, y) = _centre(eye), _centre(box)
    if box.turn:
        point = offset((x, y), -box.turn, point[0] - x, point[1] - y)
    return isinstance(box.geometry, Box) and box.geometry.holds(*point)


def _clearly_nearest(eye: Shape, others: list[Shape]) -> Shape | None:
    distances = sorted((dist(_centre(eye), _centre(other)), index) for index, other in enumerate(others))
    if not others or (len(others) > 1 and distances[0][0] >= CLEARLY_NEARER * distances[1][0]):
        return None
    return others[distances[0][1]]
