"""A function's answer as faces. A dict is keyed by the columns of our `csv` format."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.own_estimator import Answer, scheme_for_count
from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.geometry.conventions import OURS, YAW_PITCH_ROLL, Convention
from eyeline.core.known_layouts import known_layout
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES, Scheme

_UNREAD = ("image", "frame", "time", "eyes_source", "pose_source", "done", "flagged", "review", "image_note")
_EDGES = (("left", "top", "right", "bottom"), ("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax"))
_CORNER_AND_SIDES = (("left", "top", "width", "height"), ("x", "y", "width", "height"), ("x", "y", "w", "h"))
_NOWHERE = {"x": 0.0, "y": 0.0, "size": 1.0}

Row = dict[str, Any]


class Reading(NamedTuple):
    answer: Answer
    has_place: bool


def read_answer(value: object, convention: Convention | None, scheme: Scheme | None) -> list[Reading]:
    """Raises EyelineError for what is no answer."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    readings = []
    for item in items:
        if isinstance(item, Face):
            readings.append(Reading(_of_face(item, convention), has_place=True))
        elif isinstance(item, dict):
            row = {key.strip(): each for key, each in item.items() if _is_given(each)}
            row = {key: each for key, each in row.items() if key not in _UNREAD}
            if row:
                readings.append(_of_row(row, convention, scheme))
        elif item is not None:
            raise EyelineError(
                f'a {type(item).__name__} is neither a Face nor a dict such as {{"yaw": 10, "pitch": 0}}.'
            )
    return readings


def _is_given(value: object) -> bool:
    return value is not None and value != "" and not (isinstance(value, float) and math.isnan(value))


def _of_face(face: Face, convention: Convention | None) -> Answer:
    if not convention:
        raw = face.yaw, face.pitch, None if face.visible_eyes else face.roll
        return Answer(face, raw if any(angle is not None for angle in raw) else None)
    roll = convention.named_from_ours([0, 0, face.roll or 0])[2] if face.visible_eyes else face.roll
    return Answer(replace(face, **_converted([face.yaw, face.pitch, roll], convention)))


def _converted(angles: list[float | None], convention: Convention) -> Row:
    ours = convention.named_to_ours(np.array(angles, float)).tolist()
    return {name: None if math.isnan(a) else a for name, a in zip(YAW_PITCH_ROLL, ours, strict=True)}


def _of_row(row: Row, convention: Convention | None, scheme: Scheme | None) -> Reading:
    """Each step takes its keys out of the row, and what is left are attributes."""
    given_keys = ", ".join(row)
    for key in [key for key in row if key.lower() in (*YAW_PITCH_ROLL, "confidence", "score")]:
        row.setdefault(key.lower(), row.pop(key))
    raw = [_number(row, name) for name in YAW_PITCH_ROLL]
    has_angles = any(angle is not None for angle in raw)
    pose = _converted(raw, convention or OURS) if has_angles else _rotation(row, convention)
    box = _box(row)
    marks = _eyes(row) | _points(row, scheme)
    if not (pose or box or marks):
        raise EyelineError(f"it has no angle, box or point. Its keys are: {given_keys}.")
    details: Row = {
        "confidence": _number(row, "confidence" if "confidence" in row else "score"),
        "own_box": bool(row.pop("own_box", False)),
        "ignored": bool(row.pop("ignored", False)),
        "person": str(row.pop("person", "")),
        "note": str(row.pop("note", "")),
    }
    for key, value in row.items():
        if not isinstance(value, bool | int | float | str):
            raise EyelineError(f'"{key}" is no column, and an attribute cannot be a {type(value).__name__}.')
    has_place = bool(box or marks)
    face = Face(**(box if has_place else _NOWHERE), **marks, **pose, **details, attributes=row)
    return Reading(Answer(face, raw if has_angles and not convention else None), has_place)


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
        is_hidden = bool(row.pop(f"{name}_hidden", False))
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
        if row.pop(f"{name}_hidden", False):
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
