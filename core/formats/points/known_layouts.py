"""The field's usual lists of points, as schemes. To add one, add it to `_OTHERS` and perhaps `BY_COUNT`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from eyeline.core.geometry.plane import Floats
from eyeline.core.scheme import BUILT_IN, Scheme, built_in_scheme

# What so many points without names are taken for: the first of these whose shape they have.
BY_COUNT = {
    2: ("eyes",),
    5: ("five",),
    17: ("coco17",),
    20: ("bioid20",),
    68: ("fgnet68", "ibug68"),
    98: ("wflw98",),
}
_PAIRED_BODY_PARTS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")


def _numbered(name: str, count: int, meanings: dict[int, str], **details: Any) -> Scheme:
    """The points that have a meaning are shared with other schemes."""
    scheme = Scheme.numbered(name, count, **details)
    return replace(scheme, keys=tuple(meanings.get(place, key) for place, key in enumerate(scheme.keys)))


def _both(part: str, right: int, left: int) -> dict[int, str]:
    return {right: f"right_{part}", left: f"left_{part}"}


def _loop(places: Iterable[int]) -> tuple[int, ...]:
    first, *rest = places
    return first, *rest, first


def _bioid20() -> Scheme:
    eyes = _both("eye", 0, 1) | _both("eye_outer", 9, 12) | _both("eye_inner", 10, 11)
    return _numbered(
        "bioid20",
        20,
        eyes | _both("mouth", 2, 3) | {14: "nose", 19: "chin"},
        lines=((4, 5), (6, 7), (9, 10), (11, 12), (15, 14, 16), _loop((2, 17, 3, 18))),
        mirror_pairs=((0, 1), (2, 3), (4, 7), (5, 6), (8, 13), (9, 12), (10, 11), (15, 16)),
        right_eye=(0,),
        left_eye=(1,),
    )


def _fgnet68() -> Scheme:
    eyes = _both("eye", 31, 36) | _both("eye_outer", 27, 32) | _both("eye_inner", 29, 34)
    outlines = range(15, 21), range(21, 27), range(27, 31), range(32, 36), range(48, 60), range(60, 66)
    return _numbered(
        "fgnet68",
        68,
        eyes | _both("mouth", 48, 54) | {67: "nose", 7: "chin"},
        lines=(tuple(range(15)), tuple(range(37, 46)), *map(_loop, outlines)),
        mirror_pairs=(
            *((n, 14 - n) for n in range(7)),
            *((n, n + 6) for n in range(15, 21)),
            *((n, n + 5) for n in range(27, 32)),
            *((n, 82 - n) for n in range(37, 41)),
            *((46, 47), (48, 54), (49, 53), (50, 52), (55, 59), (56, 58), (60, 62), (63, 65)),
        ),
        right_eye=(31,),
        left_eye=(36,),
    )


def _coco17() -> Scheme:
    names = ["nose", *(f"{side}_{part}" for part in _PAIRED_BODY_PARTS for side in ("left", "right"))]
    lines = (5, 3, 1, 0, 2, 4, 6), (1, 2), (9, 7, 5, 6, 8, 10), (15, 13, 11, 12, 14, 16), (5, 11), (6, 12)
    return Scheme.named("coco17", names, lines=lines)


def _dlib5() -> Scheme:
    names = "left_eye_outer", "left_eye_inner", "right_eye_outer", "right_eye_inner", "nose_base"
    return Scheme.named("dlib5", names, lines=((0, 1), (2, 3)), right_eye=(2, 3), left_eye=(0, 1))


def _cmu6() -> Scheme:
    names = "right_eye", "left_eye", "nose", "right_mouth", "mouth", "left_mouth"
    return Scheme.named("cmu6", names, lines=((3, 4, 5),))


_OTHERS = {"bioid20": _bioid20, "fgnet68": _fgnet68, "coco17": _coco17, "dlib5": _dlib5, "cmu6": _cmu6}
LAYOUTS = (*BUILT_IN, *_OTHERS)


@cache
def known_layout(name: str) -> Scheme:
    return _OTHERS[name]() if name in _OTHERS else built_in_scheme(name)


def has_shape_of(name: str, xy: Floats) -> bool:
    """Whether one face's points may be in this layout. Absent ones are NaN."""
    if name == "fgnet68":  # each pupil is amid the four points before it
        off_centre = sum(np.hypot(*(xy[pupil] - xy[pupil - 4 : pupil].mean(axis=0))) for pupil in (31, 36))
        return bool(off_centre < 0.4 * np.hypot(*(xy[31] - xy[36])))
    if name == "ibug68":  # each eye's outline is small
        return not any(_extent(outline) > 0.3 * _extent(xy) for outline in (xy[36:42], xy[42:48]))
    return True


def _extent(xy: Floats) -> float:
    return float(np.hypot(*np.ptp(xy, axis=0)))
