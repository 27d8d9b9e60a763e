"""What the refiner says of one patch, in the image's pixels and degrees."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from eyeline.core.estimators.eyenet import outputs
from eyeline.core.estimators.eyenet.detector import chance
from eyeline.core.geometry.frame import Frame

# Nearer to full profile than this, a slight lean reads as a very large roll and pitch.
_LEAST_FACING = 0.1
# The network reads a head that is turned by 45° or more about 3° too far. This brings it back.
_OVERTURN = 0.06
_COVERED_LOGIT = 0.0


class Head(NamedTuple):
    frame: Frame
    score: float
    points: list[complex]
    """Those of the `five` scheme, the eyes first."""
    is_covered: list[bool]
    """Whether something lies in front of each."""
    eye_error: float
    """The expected distance of an eye from its true place."""
    directions: list[float]
    """The output columns for up and forward, in the axes of `seen_at`."""
    seen_at: Frame
    lid_gaps: Sequence[float] = ()
    """From the eye network."""

    @property
    def pose(self) -> tuple[float, float, float]:
        """Roll, yaw and pitch."""
        up_x, up_y, up_z, x, y, z = (
            level + each * outputs.DIRECTION_UNIT
            for level, each in zip(outputs.LEVEL, self.directions, strict=True)
        )
        z = max(z + _OVERTURN * min(max((abs(x) - 0.5) / 0.2, 0), 1), _LEAST_FACING)
        lean = (up_x * x + up_y * y + up_z * z) / (x * x + y * y + z * z)
        up_x, up_y, up_z = up_x - lean * x, up_y - lean * y, up_z - lean * z
        left = complex(y * up_z - z * up_y, z * up_x - x * up_z)
        yaw = math.atan2(x * up_y - y * up_x, abs(left))
        pitch = math.atan2(-up_z / math.hypot(up_x, up_y, up_z), z / math.hypot(x, y, z))
        return math.degrees(cmath.phase(left * self.seen_at.axis)), math.degrees(yaw), math.degrees(pitch)


def head_of(frame: Frame, row: list[float]) -> Head:
    """Read a row of the network's output for the patch that was cut at `frame`."""
    xy, unit = row[outputs.FACE_POINTS], frame.axis * outputs.POINT_UNIT
    *points, centre = (frame.centre + complex(xy[at], xy[at + 1]) * unit for at in (0, 2, 4, 6, 8, -2))
    axis = frame.axis * cmath.exp(complex(*row[outputs.FACE_CHANGE]) * outputs.CHANGE_UNIT)
    error = math.exp(row[outputs.FACE_LOG_EYE_ERROR]) * abs(unit)
    score = chance(row[outputs.FACE_LOGIT])
    covered = [logit > _COVERED_LOGIT for logit in row[outputs.FACE_COVERED]]
    return Head(Frame(centre, axis), score, points, covered, error, row[outputs.FACE_DIRECTIONS], frame)
