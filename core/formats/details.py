"""What a face or an image has besides its geometry, as named values that any format can carry."""

import math
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from eyeline.core.attributes import Value, Values
from eyeline.core.face import (
    ANGLES,
    CENTRE_BELOW_EYES,
    IMPORTED,
    SIDES,
    SIZE_PER_IPD,
    Eye,
    Face,
    Origin,
    Side,
    Source,
)
from eyeline.core.formats.annotation_files import number
from eyeline.core.geometry.plane import Point, midpoint, offset, slope
from eyeline.core.points import Points
from eyeline.core.store.records import Marks, Training

Details = dict[str, Any]

DECIMALS = 6  # of the numbers in an export
_BOX = ("x", "y", "size")
_NUMBERS = (*_BOX, *ANGLES, "confidence")
FACE_DETAILS = ("own_box", *_NUMBERS, "person", "ignored", "note", "eyes_source", "pose_source")
PLAIN_MARKS = ("done", "flagged", "review", "image_note")
TRAINED_ON = "trained_on"  # whether the picture trained the model that gave its faces
TRAINING_WORDS = {Training.YES: "yes", Training.UNKNOWN: "unknown"}
IMAGE_DETAILS = (*PLAIN_MARKS, TRAINED_ON)
EYE_DETAILS = tuple(f"{side}_eye_{part}" for side in SIDES for part in ("x", "y", "hidden"))
OURS = "eyeline"  # the key under which an export carries what its format has no place for
_OF_FACES = frozenset((*FACE_DETAILS, *EYE_DETAILS))
RESERVED = frozenset((*_OF_FACES, *IMAGE_DETAILS, "image", "frame", "hidden", OURS))
ESCAPE = "attribute:"  # goes before an attribute's name where that would mean something else
ESTIMATED = "estimated"  # the source of a run's faces, which as labels count as accepted from it
SCORED = f"{ESTIMATED}:unknown"  # for a face with a score, from a file that names no estimator

_PROFILE_SHARE = 0.55  # of a box's height, for the size that the eyes give: about 57° of yaw
_YES = {"1", "1.0", "true", "yes", "y", "x", "wahr", "vrai", "ja", "verdadero", "vero", "waar"}
_NO = {"", "0", "0.0", "false", "no", "n", "falsch", "faux", "nein", "falso", "onwaar", "none"}


class Estimated(Source):
    """The source of a face that a file gives as an estimator's own output, which nobody has looked over."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(x: float, y: float, width: float, height: float) -> "Box":
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @staticmethod
    def of(face: Face) -> "Box":
        """The face's square, unturned, so that its centre and size can be read back."""
        return Box.around(face.x, face.y, face.size, face.size)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def shifted(self, step: float) -> "Box":
        return Box(self.left + step, self.top + step, self.right + step, self.bottom + step)

    def within(self, width: float, height: float) -> "Box":
        left, right = (min(max(x, 0), width) for x in (self.left, self.right))
        top, bottom = (min(max(y, 0), height) for y in (self.top, self.bottom))
        return Box(left, top, right, bottom)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


def face_details(face: Face, run: str | None) -> Details:
    """Only what is set. `run` names the estimator if the face is an estimate."""
    source = face.eyes_source if run is None else f"{ESTIMATED}:{run}"
    pose_source = face.pose_source if run is None else face.has_pose and source
    roll = None if face.visible_eyes else face.roll
    numbers = {"roll": roll, "yaw": face.yaw, "pitch": face.pitch, "confidence": face.confidence}
    rest = {
        "own_box": face.own_box,
        "person": face.person,
        "ignored": face.ignored,
        "note": face.note,
        "eyes_source": source and str(source),
        "pose_source": pose_source and str(pose_source),
    }
    return {k: v for k, v in numbers.items() if v is not None} | {k: v for k, v in rest.items() if v}


def escaped(values: Values, also_reserved: Container[str] = ()) -> dict[str, Value]:
    """Attributes under names that can stand among the details."""
    return {
        ESCAPE + name
        if name.casefold() in RESERVED or name in also_reserved or name.startswith(ESCAPE)
        else name: value
        for name, value in values.items()
    }


def eye_details(side: Side, eye: Eye) -> Details:
    """For an eye that the face's points do not give."""
    return {f"{side}_eye_x": eye.x, f"{side}_eye_y": eye.y} | (
        {} if eye.visible else {f"{side}_eye_hidden": True}
    )


def eye_from(side: Side, details: Mapping[str, Any]) -> Eye | None:
    of_x, of_y, hidden = EYE_DETAILS[:3] if side == SIDES[0] else EYE_DETAILS[3:]
    x, y = details.get(of_x), details.get(of_y)
    if x is None and y is None:
        return None
    if x is None or y is None:
        raise ValueError(f"{side}_eye_{'x' if x is None else 'y'} is empty")
    return Eye(number(x, "x"), number(y, "y"), not flag(details.get(hidden), hidden))


def face_from(
    right: Eye | None,
    left: Eye | None,
    box: Box | None,
    details: Mapping[str, Any],
    points: Points | None = None,
) -> Face:
    """The inverse of `face_details`. Beside two eyes, a box counts only with `own_box`, or in a profile.

    Other details, and values that cannot be ours, are attributes, which `settle_attributes` then converts.
    """
    given = {key: value for key, value in details.items() if value is not None and value != ""}
    foreign = (
        {}
        if _OF_FACES.issuperset(given)
        else {k: v for k, v in given.items() if k not in _OF_FACES and k.strip()}
    )
    right, left = right or eye_from("right", given), left or eye_from("left", given)
    values: Details = {}
    for key in given:
        if read := _READERS.get(key):
            try:
                values[key] = read(given[key], key)
            except ValueError:
                foreign[key] = given[key]
    own_box = values.pop("own_box", False) or not (right and left) or _is_profile(right, left, box)
    if own_box and box and "size" not in values:
        values |= {"x": box.centre[0], "y": box.centre[1], "size": box.height}
    elif own_box and right and left and "size" in values and "x" not in values:
        eyes, down = (right.point, left.point), CENTRE_BELOW_EYES * values["size"]
        values["x"], values["y"] = offset(midpoint(*eyes), slope(*eyes), down=down)
    if not values.keys() >= {"x", "y", "size"}:
        if not (right and left) and not (points and _outline_a_face(points)):
            lacks = "only one eye" if right or left else "no eyes"
            raise ValueError(f"the face has {lacks}, and no centre and size")
        own_box, values = False, {key: value for key, value in values.items() if key not in _BOX}
    if "confidence" in values and "eyes_source" not in given:  # only an estimator gives a score
        given["eyes_source"] = SCORED
        if values.keys() & {"yaw", "pitch"}:
            given.setdefault("pose_source", SCORED)
    return Face(
        right_eye=right,
        left_eye=left,
        own_box=own_box,
        person=str(given.get("person", "")),
        note=str(given.get("note", "")),
        points=points,
        attributes=foreign,
        eyes_source=_source(given["eyes_source"]) if "eyes_source" in given else IMPORTED,
        pose_source=_source(given["pose_source"]) if "pose_source" in given else None,
        **values,
    )


def _is_profile(right: Eye, left: Eye, box: Box | None) -> bool:
    """Whether an eye is hidden, and so near the other that they say nothing of the face's size."""
    if not box or (right.visible and left.visible):
        return False
    return SIZE_PER_IPD * math.dist(right.point, left.point) < _PROFILE_SHARE * box.height


def _outline_a_face(points: Points) -> bool:
    """Whether their box can stand for the face's."""
    return points.count > 2 and "left_shoulder" not in points.scheme.keys


def image_details(marks: Marks) -> Details:
    details = {key: value for key, value in zip(PLAIN_MARKS, marks, strict=False) if value}
    return details | {TRAINED_ON: TRAINING_WORDS[marks.training]} if marks.training else details


def training_from(value: object) -> Training:
    if str(value).strip().lower() == TRAINING_WORDS[Training.UNKNOWN]:
        return Training.UNKNOWN
    return Training.YES if flag(value, TRAINED_ON) else Training.NO


def marks_from(details: Mapping[str, Any]) -> tuple[Marks, Details]:
    """An image's marks, and the rest of its details, which are attributes."""
    foreign = {
        key: value for key, value in details.items() if value is not None and value != "" and key.strip()
    }
    done, flagged, review = [key in foreign and _take_flag(foreign, key) for key in IMAGE_DETAILS[:3]]
    training = Training.NO
    if TRAINED_ON in foreign:
        with suppress(ValueError):
            training = training_from(foreign[TRAINED_ON])
            del foreign[TRAINED_ON]
    return Marks(done, flagged, review, str(foreign.pop("image_note", "")), training=training), foreign


def _take_flag(details: Details, key: str) -> bool:
    """A value that is no flag stays among the details."""
    try:
        value = flag(details[key], key)
    except ValueError:
        return False
    del details[key]
    return value


def flag(value: object, name: str) -> bool:
    if not value:
        return False
    if (text := str(value).strip().lower()) not in _YES and text not in _NO:
        raise ValueError(f'{name} is "{str(value)[:40]}", where 1 or 0 should be')
    return text in _YES


_READERS: dict[str, Callable[[Any, str], object]] = {
    **dict.fromkeys(_NUMBERS, number),
    "own_box": flag,
    "ignored": flag,
}


@lru_cache(maxsize=256)
def _source(text: str) -> Source:
    origin, colon, rest = text.strip().partition(":")
    try:
        source = Source.parse(origin.lower().replace(ESTIMATED, Origin.ACCEPTED) + colon + rest)
        return Estimated(*source) if origin.lower() == ESTIMATED else source
    except ValueError:
        raise ValueError(f'the source "{text[:40]}" is none of {", ".join(Origin)}') from None
