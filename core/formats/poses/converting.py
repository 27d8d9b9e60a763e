"""Turning the rotations that a file states into our angles."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from math import isnan, nan

import numpy as np

from eyeline.core.face import Face
from eyeline.core.formats.annotation_files import FormatError, Problem, number
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage, StatedPose
from eyeline.core.formats.poses.pose_details import CONVENTION, KEPT_ROLL, value_names
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.geometry.plane import wrap
from eyeline.core.matching import match_faces
from eyeline.core.wording import count_of

OTHER_ROLLS = "rolls that differ from that of the eyes"
SAME_ROLL_WITHIN = 0.5  # degrees

_parsed = lru_cache(maxsize=64)(Convention.parse)


def stated_convention(context: ImportContext, in_file: str) -> Convention | None:
    """The one that the file gives a face, or else the user's. They must not differ."""
    if not in_file.strip():
        return context.convention
    own = _parsed(in_file)
    if context.convention and own not in (context.convention, OURS):
        reason = f"it says that its angles are in {own}, and --angles says {context.convention}."
        raise FormatError(context.file, f"{reason} Leave that option out.")
    return own


def angles_of(face: Face) -> tuple[float, ...]:
    return tuple(nan if angle is None else angle for angle in (face.yaw, face.pitch, face.roll))


def gather_poses(context: ImportContext, entries: list[ImportedImage]) -> None:
    """For formats other than tables, whose readers take any angles for ours."""
    if context.has_fixed_angles:
        if context.convention:
            context.warnings.append(
                Problem(context.file, "", "its format has a convention of its own, so --angles is not used")
            )
        return
    for entry in entries:
        for at, face in enumerate(entry.faces):
            if face.has_pose or CONVENTION in face.attributes or (face.own_box and face.roll is not None):
                try:
                    entry.faces[at] = _without_pose_details(context, face)
                except ValueError as error:
                    raise FormatError(entry.file, f"{str(error).rstrip('.')}.", entry.place) from error


def _without_pose_details(context: ImportContext, face: Face) -> Face:
    convention = stated_convention(context, str(face.attributes.get(CONVENTION, "")))
    rest, (yaw, pitch, roll) = dict(face.attributes), angles_of(face)
    values: tuple[float, ...] = yaw, pitch, nan if face.visible_eyes else roll
    if convention and rest.pop(CONVENTION, None):
        if convention.form == "angles":
            values = yaw, pitch, number(rest.pop(KEPT_ROLL), "roll") if KEPT_ROLL in rest else nan
        else:
            values = tuple(number(rest.pop(name, ""), name) for name in value_names(convention))
            convention.to_ours(values)  # which refuses what is no rotation
        face = replace(face, attributes=rest)
    elif convention and convention.form != "angles":
        raise ValueError(f"its faces have angles, and {convention} is a {convention.form}")
    elif convention and face.visible_eyes and not convention.keeps_angles_apart:
        raise ValueError(
            f"this format keeps no roll beside two eyes, and {convention} converts only with all three "
            "angles. Import them from a table"
        )
    context.poses[face.id] = StatedPose(values, convention or OURS, convention is None)
    return face


def convert_poses(
    context: ImportContext,
    entries: list[ImportedImage],
    labels: Mapping[int, list[Face]],
    hosts: Mapping[str, Face],
) -> None:
    """`hosts` has the label that each row with no position belongs to, by the row's id."""
    lacking, hosts = ids_lacking_angles(context), dict(hosts)
    for entry in entries if lacking else ():
        if any(face.id in lacking for face in entry.faces):
            pairs = match_faces(labels.get(entry.image.id, []), entry.faces)
            hosts |= {face.id: label for label, face in pairs if label and face}
    groups: dict[tuple[Convention, int], list[str]] = defaultdict(list)
    for face_id, pose in context.poses.items():
        # The reader has taken the angles for ours, which is right unless they count on to 360°.
        if not pose.is_as_read or any(abs(v) > 180 for v in pose.values):
            groups[pose.convention, len(pose.values)].append(face_id)
        elif not isnan(pose.values[2]):
            context.rolls[face_id] = pose.values[2]
    ours: dict[str, list[float]] = {}
    for (convention, _), ids in groups.items():
        ours |= zip(ids, _converted(context, convention, ids, hosts), strict=True)
    context.rolls |= {key: roll for key, (_, _, roll) in ours.items() if not isnan(roll)}
    for entry in entries if ours else ():
        for faces in (entry.faces, entry.placeless):
            faces[:] = [_posed(face, ours[face.id]) if face.id in ours else face for face in faces]


def ids_lacking_angles(context: ImportContext) -> set[str]:
    """Of the faces that lack an angle which the others' conversion depends on."""
    return {
        key
        for key, (values, convention, is_assumed) in context.poses.items()
        if not (is_assumed or convention.keeps_angles_apart) and any(map(isnan, values))
    }


def _converted(
    context: ImportContext, convention: Convention, ids: list[str], hosts: Mapping[str, Face]
) -> list[list[float]]:
    given = np.array([context.poses[each].values for each in ids])
    if convention.form != "angles":
        return [list(convention.to_ours(row)) for row in given]
    ours = convention.named_to_ours(given)
    if not convention.keeps_angles_apart and len(partial := np.flatnonzero(np.isnan(given).any(axis=1))):
        # The label stands in for the angles that a row lacks, so that they add nothing to its error.
        labels = np.array([angles_of(hosts[ids[at]]) if ids[at] in hosts else (nan,) * 3 for at in partial])
        ours[partial] = convention.partial_to_ours(given[partial], labels)
        unknown = np.isnan(given[partial]) & np.isnan(convention.named_from_ours(labels))
        is_guess = unknown.any(axis=1) & ~unknown[:, :2].all(axis=1)
        if count := int(is_guess.sum()):
            reason = f"in {convention} each angle depends on the others. On {count_of(count, 'face')}"
            context.warnings.append(Problem(context.file, "", f"{reason}, a missing one counts as 0°"))
    return list(ours.tolist())


def _posed(face: Face, angles: list[float]) -> Face:
    yaw, pitch, roll = (None if isnan(angle) else angle for angle in angles)
    if (yaw, pitch, face.roll if face.visible_eyes else roll) == (face.yaw, face.pitch, face.roll):
        return face
    return replace(face, yaw=yaw, pitch=pitch, roll=roll)


def settle_rolls(context: ImportContext, entries: list[ImportedImage], is_run: bool) -> None:
    """For faces in their places. Two visible eyes decide the roll, unless a pose is kept whole.

    That is a prediction's pose, and one in a named convention.
    """
    is_turned = (context.options.coordinates or "").startswith(("stored", "mirrored", "turned"))
    for entry in entries if context.rolls else ():
        for at, face in enumerate(entry.faces):
            if (roll := context.rolls.get(face.id)) is None or not face.visible_eyes or is_turned:
                continue
            if face.has_pose and (is_run or not context.poses[face.id].is_as_read):
                entry.faces[at] = face.with_roll(roll)
            elif abs(wrap(roll - (face.roll or 0))) > SAME_ROLL_WITHIN:
                context.pass_over(OTHER_ROLLS)
