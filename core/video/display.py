"""From a decoded picture to the one that a player shows: square pixels, upright, and all of one size."""

import math
from typing import NamedTuple, cast

import av
import cv2
import numpy as np

from eyeline.core.geometry.pixels import Pixels
from eyeline.core.pictures.orientation import as_shown, orientation_after


class Display(NamedTuple):
    """The size is that of the first frame with square pixels, before it is turned."""

    width: int
    height: int
    pixel_aspect: float
    orientation: int

    @staticmethod
    def of(stream: av.VideoStream, first: av.VideoFrame) -> "Display":
        aspect = float(stream.sample_aspect_ratio or 1)
        return Display(max(1, round(first.width * aspect)), first.height, aspect, _orientation(first))

    @property
    def shown_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation > 4 else (self.width, self.height)

    def place_of(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, width and height. Another shape gets bars, since stretching would change angles."""
        width = max(1, round(width * self.pixel_aspect))
        scale = min(self.width / width, self.height / height)
        width, height = max(1, round(width * scale)), max(1, round(height * scale))
        return (self.width - width) // 2, (self.height - height) // 2, width, height

    def show(self, pixels: Pixels) -> Pixels:
        left, top, width, height = self.place_of(pixels.shape[1], pixels.shape[0])
        if (height, width) != pixels.shape[:2]:
            method = cv2.INTER_AREA if 2 * width <= pixels.shape[1] else cv2.INTER_LINEAR
            pixels = cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))
        if (width, height) != (self.width, self.height):
            bars = (top, self.height - height - top), (left, self.width - width - left), (0, 0)
            pixels = np.pad(pixels, bars[: pixels.ndim])
        return pixels.copy() if self.orientation == 1 else as_shown(pixels, self.orientation)


def _orientation(frame: av.VideoFrame) -> int:
    """The display matrix, to the nearest quarter turn. It takes (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return orientation_after(round(math.atan2(c, d) / (math.pi / 2)), mirrored=a * d < b * c)
