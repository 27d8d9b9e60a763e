"""What annotation tools say about a single point, and how a face's shapes share their details."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from eyeline.core.formats.annotation_files import number
from eyeline.core.formats.details import Details, escaped, flag

_HIDDEN = ("hidden", "occluded", "difficult", "invisible")  # what tools and users call an obscured point
POINT_MARKS = (*_HIDDEN, "visible", "score")
ONES_ARE_VISIBLE = "none of its points has the visibility 2, so 1 is taken to mean visible and not hidden"
POINT_SCORE = " score"  # the detail that holds it until the scale of all is known
_COMBINED = ("confidence", "note", "eyes_source")

Labelled = tuple[str | None, Mapping[str, Any]]  # a point's label, or None for a box, with its details


def mark_named(key: str) -> str:
    """The same for `Occluded` and `is_occluded`."""
    return key.strip().casefold().removeprefix("is").lstrip("_ ")


def take_hidden(details: Details, is_one_point: bool = True) -> bool:
    """Whether a point's details mark it as obscured. Marks are taken out, and a score is its confidence."""
    is_hidden = False
    for key, value in list(details.items()):
        mark = mark_named(key)
        with suppress(ValueError):  # a value such as "partly" stays an attribute
            if mark in _HIDDEN:
                is_hidden |= flag(details[key], key)
                del details[key]
            elif mark == "visible" and value not in (None, ""):
                is_hidden |= not flag(value, key)
                del details[key]
            # Beside a source, a confidence is the whole face's.
            elif mark == "score" or (mark == "confidence" and "eyes_source" not in details):
                score = number(value, key)
                del details[key]
                details["confidence"] = score
                if is_one_point:
                    details[POINT_SCORE] = score
    return is_hidden


def keys_of_points(faces: Iterable[Sequence[Labelled]]) -> set[str]:
    """The details on which the shapes of some face differ, so that they cannot be the face's."""
    keys = set()
    for shapes in faces:
        first: Details = {}
        for _, details in shapes:
            if details != first:
                keys |= {key for key, value in details.items() if first.setdefault(key, value) != value}
    return keys.difference(_COMBINED)


def details_of_face(shapes: Sequence[Labelled], of_points: Collection[str]) -> Details:
    """Those in `of_points` are named after their point, as in `left_eye_closed`."""
    face: Details = {}
    for label, details in shapes:
        if label is None or not of_points:
            face.update(details)
        else:
            face |= {key: value for key, value in details.items() if key not in of_points}
            face |= escaped({f"{label}_{key}": details[key] for key in details if key in of_points})
    for key in _COMBINED if len(shapes) > 1 else ():
        if key in face and any(details.get(key, face[key]) != face[key] for _, details in shapes):
            with suppress(ValueError):
                face[key] = _combined(key, [(label, each[key]) for label, each in shapes if key in each])
    return face


def _combined(key: str, values: list[tuple[str | None, Any]]) -> object:
    if key == "confidence":
        of_box = [value for label, value in values if label is None]
        return of_box[0] if of_box else fmean(number(value, key) for _, value in values)
    texts = list(dict.fromkeys(str(value) for _, value in values if value))
    if key == "note":
        return "; ".join(texts)
    return next((text for text in texts if text.endswith("+edited")), values[-1][1])
