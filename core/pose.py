"""Head pose as a rotation.

Positive yaw turns the nose to the image's left and positive pitch turns it up. Matrices use x right,
y up and z toward the camera: R = Rz(-roll) Ry(-yaw) Rx(-pitch). In this order the roll is the slope of
the eye line, and turning a photo changes the roll alone.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from eyeline.core.geometry import Floats, wrap


def rotation_of(roll_yaw_pitch: ArrayLike) -> Rotation:
    """One rotation from three angles in degrees, or many from an N x 3 array."""
    return Rotation.from_euler("ZYX", -np.asarray(roll_yaw_pitch, dtype=float), degrees=True)


def angles_of(rotation: Rotation) -> Floats:
    """Roll, yaw and pitch in degrees, along the last axis."""
    return wrap(-rotation.as_euler("ZYX", degrees=True))
