"""A function's answer as faces. A dict is keyed by the columns of our `csv` format."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.own_estimator import Answer, RawAngles, scheme_for_count
from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.geometry.conventions import OURS, YAW_PITCH_ROLL, Convention
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.known_layouts import known_layout
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES, Scheme

_UNREAD = ("image", "frame", "time", "eyes_source", "pose_source", "done", "flagged", "review", "image_note")
_EDGES = (("left", "top", "right", "bottom"), ("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax"))
_CORNER_AND_SIDES = (("left", "top", "width", "height"), ("x", "y", "width", "height"), ("x", "y", "w", "h"))
_ROTATIONS = {
    "xyzw": ("qx", "qy", "qz", "qw"),
    "matrix": tuple(f"r{row}{column}" for row in "123" for column in "123"),
    "vector": ("rvec_x", "rvec_y", "rvec_z"),
}
_MOST_SHARE = 2.0  # a face that lies within so many pixels of the corner was given in shares of the image
_SAME_ROLL_WITHIN = 0.5  # degrees
_ROLL_OF_EYES = "It has no yaw or pitch, so its eyes give its roll."
_NOWHERE = {"x": 0.0, "y": 0.0, "size": 1.0}

Row = dict[str, Any]


class PartialPose(NamedTuple):
    """Angles as they were given, where those that are missing bear on the others' conversion."""

    angles: RawAngles
    convention: Convention


class Reading(NamedTuple):
    answer: Answer
    has_place: bool
    partial: PartialPose | None = None


def read_answer(value: object, convention: Convention | None, scheme: Scheme | None) -> list[Reading]:
    """Raises EyelineError for what is no answer."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    readings = []
    for item in items:
        if isinstance(item, Face):
            readings.append(_of_face(item, convention))
        elif isinstance(item, dict):
            row = {key.strip(): each for key, each in item.items() if _is_given(each)}
            row = {key: each for key, each in row.items() if key not in _UNREAD}
            if row:
                readings.append(_of_row(row, convention, scheme))
        elif item is not None:
            raise EyelineError(
                f'a {type(item).__name__} is neither a Face nor a dict such as {{"yaw": 10, "pitch": 0}}.'
            )
    for face in (reading.answer.face for reading in readings if reading.has_place):
        if max(abs(face.x), abs(face.y), face.size) < _MOST_SHARE and (face.x % 1 or face.y % 1):
            raise EyelineError(
                "its places seem to be shares of the image. Multiply them by its width and height."
            )
    return readings


def with_stand_ins(face: Face, partial: PartialPose | None, label: Face | None) -> Face:
    """As in a file of predictions, the label stands in for missing angles, so that they add no error."""
    if not (partial and label):
        return face
    stand_ins = np.array([label.yaw, label.pitch, label.roll], float)
    if np.isnan(stand_ins[[angle is None for angle in partial.angles]]).all():
        return face
    ours = partial.convention.partial_to_ours(np.array(partial.angles, float), stand_ins)
    return _posed(face, _named(ours))


def _is_given(value: object) -> bool:
    return value is not None and value != "" and not (isinstance(value, float) and math.isnan(value))


def _of_face(face: Face, convention: Convention | None) -> Reading:
    is_roll_of_eyes = face.visible_eyes and not face.roll_offset
    given = face.yaw, face.pitch, None if is_roll_of_eyes else face.roll
    if convention:
        roll = convention.named_from_ours([0, 0, face.roll or 0])[2] if is_roll_of_eyes else face.roll
        pose = _named(convention.named_to_ours(np.array([face.yaw, face.pitch, roll], float)))
        face = replace(face, **pose) if is_roll_of_eyes else _posed(face, pose)
    return _reading(face, given, convention, has_place=True)


def _named(angles: Floats) -> Row:
    return {
        name: None if math.isnan(a) else a for name, a in zip(YAW_PITCH_ROLL, angles.tolist(), strict=True)
    }


def _of_row(row: Row, convention: Convention | None, scheme: Scheme | None) -> Reading:
    """Each step takes its keys out of the row, and what is left are attributes."""
    given_keys = ", ".join(row)
    for key in [key for key in row if key.lower() in (*YAW_PITCH_ROLL, "confidence", "score")]:
        row.setdefault(key.lower(), row.pop(key))
    raw = [_number(row, name) for name in YAW_PITCH_ROLL]
    has_angles = any(angle is not None for angle in raw)
    pose = (
        _named((convention or OURS).named_to_ours(np.array(raw, float)))
        if has_angles
        else _rotation(row, convention)
    )
    has_size, box = "size" in row, _box(row)
    marks = _eyes(row) | _points(row, scheme)
    if not (pose or box or marks):
        raise EyelineError(f"it has no angle, box or point. Its keys are: {given_keys}.")
    has_own_box = _number(row, "own_box")
    details: Row = {
        "confidence": _number(row, "confidence" if "confidence" in row else "score"),
        "own_box": bool(has_own_box),
        "ignored": bool(_number(row, "ignored")),
        "person": str(row.pop("person", "")),
        "note": str(row.pop("note", "")),
    }
    for key, value in row.items():
        if not isinstance(value, bool | int | float | str):
            raise EyelineError(f'"{key}" is no column, and an attribute cannot be a {type(value).__name__}.')
    has_place = bool(box or marks)
    face = Face(**(box if has_place else _NOWHERE), **marks, **details, attributes=row)
    if has_size and has_own_box is None and math.dist([*box.values()], (*face.centre, face.size)) > 0.05:
        face = replace(face, **box, own_box=True)
    return _reading(_posed(face, pose), raw, convention, has_place)


def _reading(face: Face, angles: RawAngles, convention: Convention | None, has_place: bool) -> Reading:
    if all(angle is None for angle in angles):
        return Reading(Answer(face), has_place)
    if not convention:
        return Reading(Answer(face, angles), has_place)
    is_partial = None in angles and not convention.keeps_angles_apart
    return Reading(Answer(face), has_place, PartialPose(angles, convention) if is_partial else None)


def _posed(face: Face, pose: Row) -> Face:
    """Beside two visible eyes, a roll is kept only as part of a pose. A note tells of one that is not."""
    face, roll = replace(face, **pose) if pose else face, pose.get("roll")
    if roll is None or face.roll is None:
        return face
    if face.has_pose:
        return face.with_roll(roll)
    if abs(wrap(roll - face.roll)) > _SAME_ROLL_WITHIN and _ROLL_OF_EYES not in face.note:
        return replace(face, note=f"{_ROLL_OF_EYES} {face.note}".strip())
    return face


def _number(row: Row, key: str) -> float | None:
    if (value := row.pop(key, None)) is None:
        return None
    try:
        number = float(np.asarray(value, float).item()) if isinstance(value, list) else float(value)
    except (TypeError, ValueError):
        number = math.inf
    if math.isinf(number):
        raise EyelineError(f"{key} must be a finite number, not {str(value)[:40]}.")
    return None if math.isnan(number) else number


def _numbers(row: Row, keys: tuple[str, ...]) -> list[float]:
    numbers = [_number(row, key) for key in keys]
    if lacking := [key for key, number in zip(keys, numbers, strict=True) if number is None]:
        raise EyelineError(f"{', '.join(keys)} go together, and it has no {lacking[0]}.")
    return [number for number in numbers if number is not None]


def _array(row: Row, key: str) -> Any:
    try:
        return np.array(row.pop(key), float)
    except (TypeError, ValueError) as error:
        raise EyelineError(f"{key} must be an array of numbers.") from error


def _rotation(row: Row, convention: Convention | None) -> Row:
    for form, keys in _ROTATIONS.items():
        if row.keys() >= set(keys):
            row["rotation"], convention = _numbers(row, keys), convention and convention.changed(form)
    if "rotation" not in row:
        return {}
    if not convention:
        raise EyelineError("a rotation needs its convention, such as --angles=matrix or --angles=opencv.")
    return dict(zip(YAW_PITCH_ROLL, convention.to_ours(_array(row, "rotation")), strict=True))


def _box(row: Row) -> Row:
    for keys in (*_EDGES, *_CORNER_AND_SIDES):
        if row.keys() >= set(keys) and "size" not in row:
            left, top, *rest = _numbers(row, keys)
            width, height = (rest[0] - left, rest[1] - top) if keys in _EDGES else rest
            return {"x": left + width / 2, "y": top + height / 2, "size": max(width, height)}
    keys_of_ours = tuple(_NOWHERE)
    if row.keys() & set(keys_of_ours):
        return dict(zip(keys_of_ours, _numbers(row, keys_of_ours), strict=True))
    return {}


def _eyes(row: Row) -> Row:
    eyes = {}
    for name in (f"{side}_eye" for side in SIDES):
        is_hidden = bool(_number(row, f"{name}_hidden"))
        if row.keys() & {f"{name}_x", f"{name}_y"}:
            x, y = _numbers(row, (f"{name}_x", f"{name}_y"))
            eyes[name] = Eye(x, y, not is_hidden)
    return eyes


def _points(row: Row, stated: Scheme | None) -> Row:
    if "points" in row:
        xy = _array(row, "points")
        if xy.ndim != 2 or xy.shape[1] not in (2, 3):
            raise EyelineError(f"points needs a row of x and y for each point, and has the shape {xy.shape}.")
        return {"points": Points.of(stated or scheme_for_count(len(xy)), xy[:, :2])}
    names = tuple(dict.fromkeys(key[:-2] for key in row if key.endswith(("_x", "_y"))))
    if not names:
        return {}
    scheme, places = _layout(names, stated)
    xy, states = np.full((len(scheme), 2), np.nan), np.full(len(scheme), VISIBLE)
    xy[list(places)] = [_numbers(row, (f"{name}_x", f"{name}_y")) for name in names]
    for name, place in zip(names, places, strict=True):
        if _number(row, f"{name}_hidden"):
            states[place] = HIDDEN
    return {"points": Points.of(scheme, xy, states)}


@lru_cache(maxsize=16)
def _layout(names: tuple[str, ...], stated: Scheme | None) -> tuple[Scheme, tuple[int, ...]]:
    """The scheme, and each name's place in it."""
    numbers = [int(match[1]) for name in names if (match := re.fullmatch(r"p([0-9]+)", name))]
    five = known_layout("five")
    if stated:
        scheme = stated
    elif len(numbers) == len(names):
        scheme = scheme_for_count(max(numbers) + 1)
    else:
        scheme = five if set(names) <= set(five.names) else Scheme.named("points", (*EYES.names, *names))
    places: Mapping[str, int] = {f"p{place}": place for place in range(len(scheme))} | {
        name: place for place, name in enumerate(scheme.names)
    }
    if unknown := [name for name in names if name not in places]:
        raise EyelineError(f'the scheme "{scheme.name}" has no point "{unknown[0]}".')
    return scheme, tuple(places[name] for name in names)
