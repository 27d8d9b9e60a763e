"""The meaning of each network's output columns, shared by training and estimation."""

import numpy as np
from numpy.typing import NDArray

POINT_UNIT = 0.2
"""Face sizes per unit of a refiner's point."""
EYE_UNIT = 0.05
"""Face sizes per unit of an eye network's point."""
CHANGE_UNIT = 0.25
"""Log size, and radians, per unit of the refiner's change of frame."""
POSE_UNIT = 20.0
"""Degrees per unit of yaw, pitch and roll."""

# The detector, for each cell: a face logit, then the frame.
CELL_OFFSET, CELL_LOG_SIZE, CELL_DIRECTION, CELL_COLUMNS = slice(1, 3), 3, slice(4, 6), 6

# The refiner. Its points are the two eyes, eight that only help it to learn, and the centre.
FACE_LOGIT = 0
FACE_POINTS = slice(1, 23)
FACE_CHANGE = slice(23, 25)
FACE_POSE = slice(25, 28)
FACE_LOG_EYE_ERROR = 28
FACE_COLUMNS = 29

# The eye network: the eye's centre, its outer and inner corners, and the centre's expected error.
EYE_POINTS = slice(0, 6)
EYE_LOG_ERROR = 6
EYE_COLUMNS = 7

MIRRORED_POINTS = [1, 0, 3, 2, 5, 4, 7, 6, 8, 9]
"""Which point each of the refiner's first ten becomes in a mirror."""

_MIRRORED_COLUMNS = np.arange(FACE_COLUMNS)
_MIRRORED_COLUMNS[FACE_POINTS] = _MIRRORED_COLUMNS[FACE_POINTS].reshape(-1, 2)[[*MIRRORED_POINTS, -1]].ravel()
_MIRRORED_SIGNS = np.ones(FACE_COLUMNS, np.float32)
_MIRRORED_SIGNS[FACE_POINTS][::2] = _MIRRORED_SIGNS[FACE_CHANGE][1] = _MIRRORED_SIGNS[FACE_POSE][::2] = -1


def mirrored_faces(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """The refiner's rows for mirrored patches, as they would read for the patches themselves."""
    return rows[:, _MIRRORED_COLUMNS] * _MIRRORED_SIGNS
