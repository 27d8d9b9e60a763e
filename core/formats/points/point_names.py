"""What the names of a file's points say about them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from eyeline.core.face import SIDES, Side
from eyeline.core.known_layouts import BY_COUNT
from eyeline.core.scheme import EYES

NUMBERED = re.compile(r"(?:p|pt|point|kp|kpt|keypoint|lm|landmark|part)?[\s_-]*([0-9]{1,4})", re.IGNORECASE)
_CORNER = "inner|outer|inside|outside|medial|lateral|corner|canthus"
_LIDS = "top|upper", "bottom|lower"
_PART = re.compile(rf"{_CORNER}|top|bottom|upper|lower|outline|contour|lid|[0-9]+")


@lru_cache(maxsize=1024)
def side_of(label: str) -> Side | None:
    """The eye that a label names, however it is spelt: `left_eye`, `Eye Left`, `LEye`, `left_pupil`."""
    word = re.sub(r"cent(er|re)|outline|contour|[^a-z]", "", label.lower())
    found = re.fullmatch(r"(l|r|left|right)(?:eye|pupil|iris)|(?:eye|pupil|iris)(l|r|left|right)", word)
    return None if not found else "right" if (found[1] or found[2])[0] == "r" else "left"


@lru_cache(maxsize=1024)
def side_of_part(label: str) -> Side | None:
    """The eye on whose outline a point may lie: `left_eye_outer`, `left_eye_left_corner`, `left_eye_3`."""
    word = re.sub(r"(eye[\W_]*)(?:left|right)(?=[\W_]*corner)", r"\1", label.lower())
    if not side_of(_PART.sub("", word)):
        word = label.lower()
    return side_of(_PART.sub("", word)) if _PART.search(word) else None


def outline_among(names: Sequence[str], side: Side) -> list[int]:
    """The places of the points whose mean is the eye's centre: its two corners, or else its whole outline."""
    parts = [at for at, name in enumerate(names) if side_of_part(name) == side]
    corners = [at for at in parts if re.search(_CORNER, names[at].lower())]
    if corners:
        return corners if len(corners) == 2 else []
    upper, lower = (sum(bool(re.search(lid, names[at].lower())) for at in parts) for lid in _LIDS)
    return parts if len(parts) > 1 and upper == lower else []  # one lid's mean is not the centre


def eye_among(names: Sequence[str], side: Side) -> list[int]:
    """The places of the points that give an eye. Where several name its centre, the plainest does."""
    centres = [at for at, name in enumerate(names) if side_of(name) == side]
    centres.sort(key=lambda at: (names[at] not in EYES.names, bool(side_of_part(names[at]))))
    if centres and not side_of_part(names[centres[0]]):
        return centres[:1]
    return outline_among(names, side) or centres[:1]


def places_by_number(names: Sequence[str]) -> tuple[int, ...] | None:
    """Each one's place, if the names only count the points from 0 or 1."""
    numbers = _numbers(names)
    first = 0 if 0 in numbers else 1
    is_complete = names and sorted(numbers) == list(range(first, first + len(names)))
    return tuple(each - first for each in numbers) if is_complete else None


def places_in_ibug68(names: Sequence[str]) -> list[tuple[int, ...]]:
    """Each way to read numbers as a part of iBUG's 68 that has both eyes: counted from 0, and from 1."""
    numbers = _numbers(names)
    if len(set(numbers)) < len(names) or places_by_number(names):
        return []
    readings = (tuple(each - first for each in numbers) for first in (0, 1))
    return [places for places in readings if set(range(36, 48)) <= set(places) <= set(range(68))]


def tell_eyes(names: Sequence[str]) -> bool:
    """Whether the names alone may say where both eyes are."""
    if set(map(side_of, names)) >= set(SIDES) or all(outline_among(names, side) for side in SIDES):
        return True
    return bool((len(names) in BY_COUNT and places_by_number(names)) or places_in_ibug68(names))


def _numbers(names: Sequence[str]) -> list[int]:
    return [int(found[1]) for name in names if (found := NUMBERED.fullmatch(name.strip()))]
