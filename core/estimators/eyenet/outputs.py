"""The meaning of each network's output columns, shared by training and estimation."""

import numpy as np
from numpy.typing import NDArray

POINT_UNIT = 0.2
"""Face sizes per unit of a refiner's point."""
EYE_UNIT = 0.05
"""Face sizes per unit of an eye network's point."""
CHANGE_UNIT = 0.25
"""Log size, and radians, per unit of the refiner's change of frame."""
DIRECTION_UNIT = 0.35
"""The length of a unit vector per unit of the refiner's directions."""

# The detector, for each cell: a face logit, the frame, and a logit for a face that is too small for it.
CELL_FACE, CELL_OFFSET, CELL_LOG_SIZE, CELL_DIRECTION, CELL_HINT = 0, slice(1, 3), 3, slice(4, 6), 6
CELL_COLUMNS = 7

# The refiner. Its points are those of the `five` scheme, five that only help it to learn, and the centre.
FACE_LOGIT = 0
FACE_POINTS = slice(1, 23)
FACE_CHANGE = slice(23, 25)
FACE_DIRECTIONS = slice(25, 31)
"""The head's up and forward (x right, y down, z toward the camera), less those of `LEVEL`."""
FACE_COVERED = slice(31, 36)
"""A logit for each of the five points: whether something lies in front of it."""
FACE_LOG_EYE_ERROR = 36
FACE_COLUMNS = 37
LEVEL = (0.0, -1.0, 0.0, 0.0, 0.0, 1.0)

# The eye network: the eye's centre, its outer and inner corners, the centre's expected error, and the
# distance between its lids over that between its corners.
EYE_POINTS = slice(0, 6)
EYE_LOG_ERROR = 6
EYE_LID_GAP = 7
EYE_COLUMNS = 8
LID_GAP_UNIT = 0.15

# The mouth network, whose patch and units are the eye network's: a corner, and its expected error.
MOUTH_POINT, MOUTH_LOG_ERROR = slice(0, 2), 2
MOUTH_COLUMNS = 3

MIRRORED_POINTS = [1, 0, 2, 4, 3, 6, 5, 8, 7, 9]
"""Which point each of the refiner's first ten becomes in a mirror."""

_MIRRORED_COLUMNS = np.arange(FACE_COLUMNS)
_MIRRORED_COLUMNS[FACE_POINTS] = _MIRRORED_COLUMNS[FACE_POINTS].reshape(-1, 2)[[*MIRRORED_POINTS, -1]].ravel()
_MIRRORED_COLUMNS[FACE_COVERED] = _MIRRORED_COLUMNS[FACE_COVERED][MIRRORED_POINTS[:5]]
_MIRRORED_SIGNS = np.ones(FACE_COLUMNS, np.float32)
_MIRRORED_SIGNS[FACE_POINTS][::2] = -1
_MIRRORED_SIGNS[FACE_CHANGE][1] = _MIRRORED_SIGNS[FACE_DIRECTIONS][::3] = -1


def mirrored_faces(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """The refiner's rows for mirrored patches, as they would read for the patches themselves."""
    return rows[:, _MIRRORED_COLUMNS] * _MIRRORED_SIGNS
