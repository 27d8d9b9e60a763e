"""A wire head to lay over a face. Its lengths are face sizes, from the point between the eyes."""

from functools import cache
from itertools import pairwise

import numpy as np

from eyeline.core.face import CENTRE_BELOW_EYES, SIZE_PER_IPD, Face
from eyeline.core.geometry.plane import Floats, midpoint
from eyeline.core.geometry.rotations import axes_in_image
from eyeline.core.strokes import Segment

# Points are (to the head's left, up, forward).
_SKULL_CENTRE = np.array([0, 0.02, -0.46])
_SKULL_RADII = np.array([0.44, 0.62, 0.54])
_FAR_SIDE = -0.12  # what lies this far behind the skull's centre is hidden by it
_PROFILE = [(0.30, 0.04), (0.08, 0.08), (0, 0.06), (-0.25, 0.19), (-0.31, 0.09), (-0.44, 0.08), (-0.66, 0.03)]
_NOSTRILS = [(0.10, -0.28, 0.05), (0, -0.25, 0.19), (-0.10, -0.28, 0.05)]
_MOUTH = [(0.15, -0.44, 0), (0.07, -0.44, 0.06), (0, -0.44, 0.08), (-0.07, -0.44, 0.06), (-0.15, -0.44, 0)]
_JAW = [(0.42, -0.25, -0.5), (0.36, -0.48, -0.38), (0.2, -0.63, -0.12), (0.08, -0.67, 0.01), (0, -0.66, 0.03)]


def wire_head(face: Face) -> tuple[list[Segment], list[Segment]]:
    """The visible segments of the skull and of the features, on the image. A missing angle counts as 0."""
    roll, yaw, pitch = face.roll or 0.0, face.yaw or 0.0, face.pitch or 0.0
    axes = np.array(axes_in_image(roll, yaw, pitch))
    towards_camera = -np.cross(axes[:, 0], axes[:, 1])
    box, right, left = face.box, face.right_eye, face.left_eye
    between_eyes = box.at(0, -CENTRE_BELOW_EYES)
    if face.profile_share and right and left:
        between_eyes = midpoint(right.point, left.point)

    def seen(segments: Floats) -> list[Segment]:
        is_near = (segments.mean(axis=1) - _SKULL_CENTRE) @ towards_camera > _FAR_SIDE
        ends = between_eyes + box.size * segments[is_near] @ axes
        return [((a, b), (c, d)) for (a, b), (c, d) in ends.tolist()]

    skull, features = _segments()
    return seen(skull), seen(features)


@cache
def _segments() -> tuple[Floats, Floats]:
    turn = np.linspace(0, 2 * np.pi, 49)
    sin, cos, one = np.sin(turn), np.cos(turn), np.ones_like(turn)
    globe = [
        np.column_stack([sin * np.sin(a), cos, sin * np.cos(a)]) for a in np.radians([30, 60, 90, 120, 150])
    ]
    globe += [
        np.column_stack([sin * np.cos(a), one * np.sin(a), cos * np.cos(a)])
        for a in np.radians([-32, -2, 32])
    ]
    features = [
        np.array([(0, up, forward) for up, forward in _PROFILE]),
        np.array(_NOSTRILS),
        np.array(_MOUTH),
    ]
    for side in (-1, 1):
        features.append(np.array(_JAW) * (side, 1, 1))
        features.append(np.column_stack([side / 2 / SIZE_PER_IPD + 0.08 * cos, 0.035 * sin, 0 * one])[::4])
        features.append(np.column_stack([side * 0.44 * one, 0.13 * sin - 0.12, 0.07 * cos - 0.55])[::4])
    skull = [_SKULL_CENTRE + _SKULL_RADII * line for line in globe]
    return _joined(skull), _joined(features)


def _joined(lines: list[Floats]) -> Floats:
    return np.array([segment for line in lines for segment in pairwise(line)])
