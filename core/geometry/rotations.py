"""Head pose as a rotation.

Positive yaw turns the nose to the image's left and positive pitch turns it up. Matrices use x right,
y up and z toward the camera: R = Rz(-roll) Ry(-yaw) Rx(-pitch). In this order the roll is the slope of
the eye line, and turning a photo changes the roll alone.
"""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from eyeline.core.geometry.plane import Floats, Point, offset, wrap

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation


def rotation_of(roll_yaw_pitch: ArrayLike) -> "Rotation":
    """One rotation from three angles in degrees, or many from an N x 3 array."""
    from scipy.spatial.transform import Rotation  # a third of a second, which start-up cannot spare

    return Rotation.from_euler("ZYX", -np.asarray(roll_yaw_pitch, dtype=float), degrees=True)


def angles_of(rotation: "Rotation") -> Floats:
    """Roll, yaw and pitch in degrees, along the last axis."""
    return wrap(-rotation.as_euler("ZYX", degrees=True))


def geodesic(a: Floats, b: Floats) -> Floats:
    """The angle of the one turn between poses, given as roll, yaw and pitch along the last axis."""
    one, other = _quaternion(a), _quaternion(b)
    apart, together = (np.linalg.norm(one + sign * other, axis=0) for sign in (-1, 1))
    return np.asarray(np.degrees(4 * np.arctan2(np.minimum(apart, together), np.maximum(apart, together))))


def _quaternion(roll_yaw_pitch: Floats) -> Floats:
    halves = np.moveaxis(np.radians(roll_yaw_pitch) / -2, -1, 0)
    (cz, cy, cx), (sz, sy, sx) = np.cos(halves), np.sin(halves)
    w, x = cz * cy * cx + sz * sy * sx, cz * cy * sx - sz * sy * cx
    return np.array([w, x, cz * sy * cx + sz * cy * sx, sz * cy * cx - cz * sy * sx])


def axes_in_image(roll: float, yaw: float, pitch: float) -> list[Point]:
    """The head's unit axes (its left, up, forward) as seen in the image, with y down."""
    sin_yaw, cos_yaw = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
    sin_pitch, cos_pitch = math.sin(math.radians(pitch)), math.cos(math.radians(pitch))
    level = (cos_yaw, 0.0), (sin_yaw * sin_pitch, -cos_pitch), (-sin_yaw * cos_pitch, -sin_pitch)
    return [offset((0.0, 0.0), roll, across, down) for across, down in level]
