"""One face from two people's labels of it: one of the two, or their mean."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from eyeline.core.face import ANGLES, SIDES, Face, Source
from eyeline.core.geometry.plane import mean_angle, midpoint
from eyeline.core.geometry.rotations import angles_of, rotation_of
from eyeline.core.labelling.merging.differences import (
    has_landmarks,
    is_number,
    is_swapped,
    placed_points,
    shared_places,
)
from eyeline.core.points import Landmark
from eyeline.core.scheme import EYES, Scheme

_LANDMARKS = ("right_eye", "left_eye", "points", "eyes_source")


def completed(face: Face, other: Face, flags: Collection[str]) -> Face:
    """With what only the other person has labelled at all. Any of these `flags` that is unset means "no"."""
    further = {name: value for name, value in other.attributes.items() if name not in flags}
    notes = [face.note] if other.note in face.note else [face.note, other.note]
    face = replace(
        face,
        attributes={**further, **face.attributes},
        person=face.person or other.person,
        note="; ".join(filter(None, notes)),
    )
    if is_swapped(face, other):  # the other's points and pose are of a face that is the other way up
        return face
    if has_landmarks(other) and not has_landmarks(face):
        face = replace(face, **{name: getattr(other, name) for name in _LANDMARKS})
    elif other.points and (not face.points or other.count_outside(face.points.scheme)):
        face = _with_further_points(face, other)
    lacking = {name: getattr(other, name) for name in ANGLES if getattr(face, name) is None}
    if any(angle is not None for angle in lacking.values()):
        source = _mixed(face.pose_source, other.pose_source) if face.has_pose else other.pose_source
        face = replace(face, **lacking, pose_source=source)
    return face


def _with_further_points(face: Face, other: Face) -> Face:
    """Those of the other's points that the face's own scheme has no place for. Its eyes stay as they are."""
    for side in SIDES:
        other = other.with_eye(side, face.eye(side)) if face.eye(side) else other
    if own := face.points:
        other = other.with_points(own.scheme, {place: own[place] for place in range(len(own.scheme))})
        other = other.with_untouched(_places_of(own.untouched, own.scheme, other))
    return replace(face, points=other.points, eyes_source=_mixed(face.eyes_source, other.eyes_source))


def _places_of(places: Collection[int], scheme: Scheme, face: Face) -> list[int]:
    """Where these points of the scheme are among the face's own."""
    there = scheme.places_in(face.points.scheme) if face.points else ()
    return [there[place] for place in places if there and there[place] >= 0]


def agreed(mine: Face, theirs: Face, scheme: Scheme, flags: Collection[str]) -> Face:
    """Their mean. What only one of them accepted from an estimator is left out, to keep it independent."""
    face = mean_face(mine, theirs, scheme, flags)
    if mine.is_assisted != theirs.is_assisted:
        own = completed(theirs, mine, flags) if mine.is_assisted else completed(mine, theirs, flags)
        face = replace(
            face, **{name: getattr(own, name) for name in ("x", "y", "size", "own_box", *_LANDMARKS)}
        )
    independent = [each for each in (mine, theirs) if each.has_pose and not _is_assisted(each.pose_source)]
    if len(independent) == 1 and None not in (independent[0].yaw, independent[0].pitch):
        [own] = independent
        face = replace(face, yaw=own.yaw, pitch=own.pitch, pose_source=own.pose_source)
    return face


def mean_face(mine: Face, theirs: Face, scheme: Scheme, flags: Collection[str]) -> Face:
    """Of places, angles and numbers. What has no mean, such as whether an eye is hidden, is as in mine."""
    face = _with_mean_places(completed(mine, theirs, flags), mine, theirs, scheme)
    numbers = {
        name: (float(a) + float(b)) / 2
        for name, a in mine.attributes.items()
        if is_number(a) and is_number(b := theirs.attributes.get(name, ""))
    }
    return _with_mean_pose(replace(face, attributes={**face.attributes, **numbers}), mine, theirs)


def _with_mean_places(start: Face, mine: Face, theirs: Face, scheme: Scheme) -> Face:
    face = start
    if mine.points and theirs.points and mine.points != theirs.points and scheme != EYES:
        ours, others = placed_points(mine, scheme), placed_points(theirs, scheme)
        places = [place for place in shared_places(mine, theirs, scheme) if place in ours and place in others]
        face = face.with_points(scheme, {place: _between(ours[place], others[place]) for place in places})
    for side in SIDES:
        if (a := mine.eye(side)) and (b := theirs.eye(side)) and a != b:
            face = face.with_eye(side, _between(a, b))
    if boxes := [each for each in (mine, theirs) if each.own_box]:
        x, y, size = (sum(getattr(box, name) for box in boxes) / len(boxes) for name in ("x", "y", "size"))
        face = replace(face, x=x, y=y, size=size, own_box=True)
    if face == start or has_landmarks(mine) != has_landmarks(theirs):
        return face
    return replace(face, eyes_source=_mixed(mine.eyes_source, theirs.eyes_source))


def _with_mean_pose(face: Face, mine: Face, theirs: Face) -> Face:
    poses = [(each.roll, each.yaw, each.pitch) for each in (mine, theirs)]
    if poses[0] == poses[1]:
        return face
    means = {name: mean_angle(both) for name, *both in zip(ANGLES, *poses, strict=True) if None not in both}
    is_profile = len(means) == len(ANGLES) and (mine.is_profile or theirs.is_profile)
    if is_profile:  # there, very different rolls and pitches can be nearly one rotation
        means = dict(zip(ANGLES, angles_of(rotation_of(np.array(poses)).mean()).tolist(), strict=True))
    if mine.has_pose and theirs.has_pose:
        source = _mixed(mine.pose_source, theirs.pose_source)
        face = replace(
            face, yaw=means.get("yaw", face.yaw), pitch=means.get("pitch", face.pitch), pose_source=source
        )
    has_own_roll = is_profile or mine.roll_offset or theirs.roll_offset or not face.visible_eyes
    return face.with_roll(means["roll"]) if "roll" in means and has_own_roll else face


def _between(a: Landmark, b: Landmark) -> Landmark:
    return Landmark(*midpoint(a.point, b.point), a.visible)


def _is_assisted(source: Source | None) -> bool:
    return source is not None and not source.is_independent


def _mixed(first: Source | None, second: Source | None) -> Source | None:
    """A label that owes anything to an estimator is assisted."""
    source = second if first is None or (_is_assisted(second) and not _is_assisted(first)) else first
    return source and source.after_edit()
