"""Labels that are on the faces, but whose eyes are some other points."""

import cmath
import math
from collections import defaultdict
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import SIZE_PER_IPD, Face
from eyeline.core.formats.checking.evidence import (
    CONVENTION,
    FAR,
    LEAST_FACES,
    LEAST_STEADY,
    MOST,
    OFF_EYES,
    comparable_faces,
    fewest_to_judge,
)
from eyeline.core.formats.checking.sample import Seen, misfit
from eyeline.core.geometry.plane import midpoint
from eyeline.core.scheme import FIVE

_TO_CORNER = 0.06  # of a face's size. An eye's corners are about 0.08 from its centre


def in_face_sizes(xy: object, found: Face) -> NDArray[np.complex128]:
    """Points as complex numbers on the upright face, in face sizes from between its eyes."""
    assert found.right_eye and found.left_eye
    between = complex(*midpoint(found.right_eye.point, found.left_eye.point))
    axis = cmath.rect(found.size, math.radians(found.roll or 0))
    return np.asarray((np.asarray(xy) @ (1, 1j) - between) / axis)


def other_points(pairs: list[tuple[Face, Face]], sample: list[Seen]) -> str | None:
    """Whether the eyes, or of five points the nose and mouth, are other points than they were taken for."""
    shapes = defaultdict(list)  # by the scheme, the places of the eyes, and whether they were taken for eyes
    for label, found in pairs:
        if label.points and found.visible_eyes:
            shape = in_face_sizes(label.points.xy, found)
            away = np.abs(shape - in_face_sizes(found.visible_eyes, found)[:, None])
            right, left = np.nanargmin(away, axis=1).tolist()
            if right != left and max(away[0, right], away[1, left]) < 0.08:
                shapes[label.points.scheme, right, left, misfit(label, found) < 1.5].append(shape)
    if max(map(len, shapes.values()), default=0) < max(
        fewest_to_judge(sample), MOST * comparable_faces(sample)
    ):
        return None
    (scheme, right, left, are_eyes), alike = max(shapes.items(), key=lambda item: len(item[1]))
    names = {right: "right_eye", left: "left_eye"}
    if len(scheme) == len(FIVE):
        mean, typical = np.mean(alike, axis=0), np.array(FIVE.shape[2:]) @ (1, 1j) / SIZE_PER_IPD
        orders = permutations(place for place in range(len(FIVE)) if place not in names)
        errors = {order: np.abs(mean[list(order)] - typical).max() for order in orders}
        if errors[order := min(errors, key=errors.__getitem__)] < FAR:
            names |= dict(zip(order, FIVE.keys[2:], strict=True))
    listed = tuple(names.get(place, "") for place in range(len(scheme)))
    if are_eyes and (set(listed) != set(scheme.keys) or listed == scheme.keys):
        return None
    return (
        f"They seem to be in another order, with the eyes as points {right + 1} and {left + 1}. "
        f"Import them with --points {','.join(listed) if len(listed) <= 20 else 'and their scheme'}."
    )


def _offsets(pairs: list[tuple[Face, Face]]) -> NDArray[np.complex128]:
    """A row for each face: from its right and its left eye to the label's."""
    return np.array(
        [
            in_face_sizes(label.visible_eyes, found) - in_face_sizes(found.visible_eyes, found)
            for label, found in pairs
            if found.visible_eyes and (label.ipd or 0) > 0.1 * found.size
        ]
    )


def is_bias(pairs: list[tuple[Face, Face]], possible: int) -> bool:
    """Whether both eyes are off by one steady step. On aligned faces, a flip would fit that too."""
    offsets = _offsets(pairs)
    if len(offsets) < MOST * possible:
        return False
    step = complex(np.median(offsets.real), np.median(offsets.imag))
    return bool(np.median(np.abs(offsets - step).max(axis=1)) < 0.08)


def other_place(pairs: list[tuple[Face, Face]], sample: list[Seen]) -> str | None:
    """Whether the labels' eyes are at much the same wrong place on face after face."""
    offsets = _offsets(pairs)
    if len(offsets) < max(LEAST_FACES, MOST * len(sample)):
        return None
    usual = np.median(offsets.real, axis=0) + 1j * np.median(offsets.imag, axis=0)
    distance, scatter = np.abs(usual).max(), np.median(np.abs(offsets - usual).max(axis=1))
    if distance < max(OFF_EYES, 2 * scatter):
        return None
    return (
        "Their eyes are on the same other part of each face, so they seem to be other points. "
        "Say which is which with --points or --column, or name the --format."
    )


def eye_corners(pairs: list[tuple[Face, Face]]) -> str | None:
    """Which corners, if on face after face the eyes are that much further apart or closer together."""
    if len(offsets := _offsets(pairs)) < LEAST_STEADY:
        return None
    outward = (offsets[:, 1] - offsets[:, 0]).real / 2
    usual = np.median(outward)
    is_level = np.median(np.abs(offsets.mean(axis=1))) < CONVENTION
    is_steady = np.quantile(np.abs(outward - usual), 0.75) < abs(usual) / 2
    if not (is_level and is_steady and _TO_CORNER < abs(usual) < FAR):
        return None
    return "outer" if usual > 0 else "inner"
