"""Fitting imported faces in among those that a layer has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import dist, isclose
from typing import NamedTuple

import numpy as np

from eyeline.core.face import SIDES, Eye, Face, new_face_id
from eyeline.core.points import ABSENT
from eyeline.core.scheme import Scheme

SAME_FACE_WITHIN = 0.3  # of the size, between centres
_DOUBLED_WITHIN = 0.1  # likewise
_CROWD, _NEIGHBOURS = 30, 4
_SAME_NUMBER_WITHIN = 1e-3


class Merge(NamedTuple):
    new: list[Face]
    differing: list[tuple[Face, Face]]  # the layer's, and the file's
    others: list[Face]  # in the layer only
    extended: list[tuple[Face, Face]]  # the layer's, and that with the points and attributes that it lacks


def merge(present: Sequence[Face], incoming: Sequence[Face], is_whole: bool = False) -> Merge:
    """Pair faces one to one: by id, and then by nearness.

    If the file `is_whole`, what one of its faces lacks has been taken away, which is a difference too.
    """
    if not present:
        return Merge(list(incoming), [], [], [])
    candidates = []
    for p, i in _near_pairs(present, incoming):
        old, new = present[p], incoming[i]
        distance = dist((old.x, old.y), (new.x, new.y))
        if old.id == new.id or _is_same_face(old, new, distance):
            differs = old != new and (not _agrees(old, new) or (is_whole and not _is_covered(old, new)))
            candidates.append((old.id != new.id, differs, distance, p, i))
    unpaired, waiting = dict(enumerate(present)), dict(enumerate(incoming))
    differing, extended = [], []
    for _, differs, _, p, i in sorted(candidates):
        if p in unpaired and i in waiting:
            old, new = unpaired.pop(p), waiting.pop(i)
            if differs:
                differing.append((old, new))
            elif (fuller := _extended(old, new)) is not old:
                extended.append((old, fuller))
    taken = {face.id for face in present}
    added = [replace(face, id=new_face_id()) if face.id in taken else face for face in waiting.values()]
    return Merge(added, differing, list(unpaired.values()), extended)


def replaced(old: Face, new: Face, scheme: Scheme) -> Face:
    """The file's face, with what the layer's has and the file, which has this scheme, does not speak of."""
    face = replace(new, id=old.id, attributes={**old.attributes, **new.attributes})
    if new.id != old.id:  # our own files carry ids, and in them an empty value is meant
        ignored = new.ignored or old.ignored
        face = replace(face, person=new.person or old.person, note=new.note or old.note, ignored=ignored)
        if not (new.points or new.right_eye or new.left_eye) and (
            old.points or old.right_eye or old.left_eye
        ):
            kept = ("right_eye", "left_eye", "points", "eyes_source")
            face = new = replace(face, **{name: getattr(old, name) for name in kept})
        if old.has_pose and not new.has_pose:
            face = replace(face, yaw=old.yaw, pitch=old.pitch, pose_source=old.pose_source)
    scheme = new.points.scheme if new.points else scheme
    # Estimated points must not become part of an independent label.
    if not ((ours := old.points) and old.count_outside(scheme)) or (old.is_assisted and not new.is_assisted):
        return face
    if _is_crossed(old, new):
        old = old.with_sides_swapped()
    theirs = new.points_in(scheme)
    both = old.with_points(scheme, {place: theirs[place] for place in range(len(scheme))})
    return replace(face, points=both.with_untouched(theirs.untouched).with_points(ours.scheme, {}).points)


def without_repeats(faces: list[Face]) -> list[Face]:
    """A row that a file holds twice is one face."""
    if len({face.x for face in faces}) == len(faces):
        return faces
    unique: dict[object, Face] = {}
    for face in faces:
        key = face.x, face.y, face.size, face.right_eye, face.left_eye, face.roll, face.yaw, face.pitch
        unique.setdefault((key, face.person, face.note, face.ignored, face.confidence, face.points), face)
    return list(unique.values())


def count_doubled(faces: Sequence[Face]) -> int:
    """How many lie on an earlier one, as when a file has two people's labels of a face."""
    if len(faces) < 2:
        return 0
    centres, reaches = [face.centre for face in faces], [_DOUBLED_WITHIN * face.size for face in faces]
    pairs = _near_pairs(faces, faces) if len(faces) > _CROWD else combinations(range(len(faces)), 2)
    return len({b for a, b in pairs if dist(centres[a], centres[b]) < reaches[a] and a < b})


def _near_pairs(present: Sequence[Face], incoming: Sequence[Face]) -> Iterable[tuple[int, int]]:
    """Indices into both. In a crowd, only those of near neighbours and of faces that share an id."""
    if len(present) <= _CROWD:
        return product(range(len(present)), range(len(incoming)))
    from scipy.spatial import KDTree  # slow to load

    by_id = {face.id: p for p, face in enumerate(present)}
    tree = KDTree([(face.x, face.y, face.size) for face in present])
    sought = np.reshape([(face.x, face.y, face.size) for face in incoming], (-1, 3))
    _, nearest = tree.query(sought, _NEIGHBOURS)
    pairs = {(p, i) for i, row in enumerate(np.asarray(nearest).tolist()) for p in row}
    return pairs | {(by_id[face.id], i) for i, face in enumerate(incoming) if face.id in by_id}


def _is_same_face(old: Face, new: Face, distance: float) -> bool:
    reach = SAME_FACE_WITHIN * max(old.size, new.size)
    if distance > 2 * reach or not 0.4 < old.size / new.size < 2.5:
        return False
    # With its eyes named the other way round, a face's centre jumps to the other side of them.
    return distance <= reach or _is_crossed(old, new)


def _is_crossed(old: Face, new: Face) -> bool:
    reach = SAME_FACE_WITHIN * max(old.size, new.size) / 2
    crossed = (old.right_eye, new.left_eye), (old.left_eye, new.right_eye)
    return all(a and b and dist(a.point, b.point) < reach for a, b in crossed)


def _agrees(old: Face, new: Face) -> bool:
    """Whether the file says nothing that the layer does not, but for further points and attributes."""
    box = ("x", "y", "size") if new.own_box else ()
    roll = ("roll",) if new.roll_offset or not new.visible_eyes else ()
    given = {name: getattr(new, name) for name in ("yaw", "pitch", "confidence", *box, *roll)}
    return (
        all(_same_eye(old.eye(side), new.eye(side)) for side in SIDES)
        and all(value is None or _same_number(getattr(old, name), value) for name, value in given.items())
        and new.person in ("", old.person)
        and new.note in ("", old.note)
        and new.ignored <= old.ignored
        and all(old.attributes.get(name, value) == value for name, value in new.attributes.items())
        and _points_agree(old, new)
    )


def _is_covered(old: Face, new: Face) -> bool:
    """Whether the file's face has all that the layer's has."""
    is_made_alike = (old.eyes_source, old.pose_source) == (new.eyes_source, new.pose_source)
    return is_made_alike and _agrees(new, old) and _extended(new, old) is new


def _points_agree(old: Face, new: Face) -> bool:
    if not new.points or new.points == old.points:
        return True
    ours, theirs = old.points_in(new.points.scheme), new.points
    if new.is_assisted and not old.is_assisted and old.completed_by(theirs) is not old:
        return False  # estimated points would become part of an independent label
    shared = (ours.states != ABSENT) & (theirs.states != ABSENT)
    is_near = np.abs(ours.xy[shared] - theirs.xy[shared]) <= _SAME_NUMBER_WITHIN
    return bool(is_near.all() and (ours.states[shared] == theirs.states[shared]).all())


def _extended(old: Face, new: Face) -> Face:
    if new.attributes.keys() - old.attributes.keys():
        old = replace(old, attributes={**new.attributes, **old.attributes})
    return old.completed_by(new.points) if new.points and new.points != old.points else old


def _same_eye(old: Eye | None, new: Eye | None) -> bool:
    return new is None or (old is not None and all(map(_same_number, old, new)))


def _same_number(old: float | None, new: float) -> bool:
    return old is not None and isclose(old, new, abs_tol=_SAME_NUMBER_WITHIN)
