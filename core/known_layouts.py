"""The field's usual lists of points, as schemes. One in `BY_COUNT` also needs a test in `layout_shapes`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from eyeline.core.scheme import BUILT_IN, Scheme, built_in_scheme

# What so many points without names are taken for: the first of these whose shape they have.
BY_COUNT = {
    2: ("eyes",),
    5: ("five", "dlib5", "coco5"),
    17: ("coco17",),
    19: ("aflw19",),
    20: ("bioid20",),
    29: ("cofw29",),
    68: ("ibug68", "fgnet68"),
    98: ("wflw98",),
    106: ("lapa106",),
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


def _aflw19() -> Scheme:
    eyes = _both("eye", 7, 10) | _both("eye_outer", 6, 11) | _both("eye_inner", 8, 9)
    return _numbered(
        "aflw19",
        19,
        eyes | _both("mouth", 15, 17) | {13: "nose", 18: "chin"},
        lines=tuple((n, n + 1, n + 2) for n in range(0, 18, 3)),
        mirror_pairs=((0, 5), (1, 4), (2, 3), (6, 11), (7, 10), (8, 9), (12, 14), (15, 17)),
        right_eye=(7,),
        left_eye=(10,),
    )


def _cofw29() -> Scheme:
    eyes = _both("eye", 16, 17) | _both("eye_outer", 8, 9) | _both("eye_inner", 10, 11)
    outlines = (0, 4, 2, 5), (1, 6, 3, 7), (8, 12, 10, 13), (9, 14, 11, 15), (22, 24, 23, 27)
    return _numbered(
        "cofw29",
        29,
        eyes | _both("mouth", 22, 23) | {20: "nose", 28: "chin"},
        lines=((18, 21, 19), *map(_loop, outlines)),
        mirror_pairs=(
            *((n, n + 1) for n in (0, 2, 8, 10, 16, 18, 22)),
            *((n, n + 2) for n in (4, 5, 12, 13)),
        ),
        right_eye=(16,),
        left_eye=(17,),
    )


def _lapa106() -> Scheme:
    eyes = _both("eye", 104, 105) | _both("eye_outer", 66, 79) | _both("eye_inner", 70, 75)
    outlines = range(33, 42), range(42, 51), range(66, 74), range(75, 83), range(84, 96), range(96, 104)
    # Each run of points mirrors one that counts down: its first place, its length, and the other's first.
    runs = (0, 16, 32), (33, 5, 46), (38, 4, 50), (55, 5, 65), (66, 5, 79), (71, 3, 82), (84, 3, 90)
    return _numbered(
        "lapa106",
        106,
        eyes | _both("mouth", 84, 90) | {54: "nose", 16: "chin"},
        lines=(tuple(range(33)), tuple(range(51, 55)), tuple(range(55, 66)), *map(_loop, outlines)),
        mirror_pairs=(
            *((first + n, other - n) for first, length, other in runs for n in range(length)),
            *((74, 83), (91, 95), (92, 94), (96, 100), (97, 99), (101, 103), (104, 105)),
        ),
        right_eye=(104,),
        left_eye=(105,),
    )


def _coco5() -> Scheme:
    return Scheme.named("coco5", _coco17().names[:5], lines=((3, 1, 0, 2, 4),))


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


_OTHERS = {
    "aflw19": _aflw19,
    "cofw29": _cofw29,
    "lapa106": _lapa106,
    "coco5": _coco5,
    "bioid20": _bioid20,
    "fgnet68": _fgnet68,
    "coco17": _coco17,
    "dlib5": _dlib5,
    "cmu6": _cmu6,
}
LAYOUTS = (*BUILT_IN, *_OTHERS)


@cache
def known_layout(name: str) -> Scheme:
    return _OTHERS[name]() if name in _OTHERS else built_in_scheme(name)
