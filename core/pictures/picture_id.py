"""What tells one picture from another, whatever its file is called and whatever metadata it carries."""

from typing import NamedTuple

import numpy as np

from eyeline.core.geometry.plane import Floats, centre_of

# How each EXIF orientation turns or mirrors the stored pixels about their centre.
_TURNS = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, -1), (1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, 1), (-1, 0)),
}


class PictureId(NamedTuple):
    """A still or a whole video. The digest is of the stored pixels. The rest says how they are shown."""

    digest: str
    width: int  # as shown: upright, with square pixels
    height: int
    orientation: int = 1  # as EXIF numbers it

    def key(self, frame: int | None = None) -> str:
        """Names a still or one frame, in any project and however it is turned."""
        return self.digest if frame is None else f"{self.digest}#{frame}"

    def transform_to(self, other: "PictureId") -> Floats:
        """From coordinates on this picture to those on another view of the same stored pixels."""
        turn = np.array(_TURNS[other.orientation]) @ np.array(_TURNS[self.orientation]).T
        linear = np.diag([other.width, other.height]) @ turn @ np.diag([1 / self.width, 1 / self.height])
        shift = np.array(centre_of(other.width, other.height)) - linear @ centre_of(self.width, self.height)
        return np.column_stack([linear, shift])
