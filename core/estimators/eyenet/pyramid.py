"""An image at every octave, so that large faces are shrunk without aliasing."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from eyeline.core.estimators.eyenet.patches import Frame, cut
from eyeline.core.geometry.pixels import Pixels

# A patch is cut from an octave with between half this and this many pixels to each of its own.
_MOST_SHRINK = 1.9


def halve(grey: Pixels) -> Pixels:
    """Average 2 x 2 blocks. An odd last row or column is dropped, to keep the scale exact."""
    height, width = (side // 2 for side in grey.shape)
    even = grey[: 2 * height, : 2 * width]
    return cast(Pixels, cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))


class Pyramid:
    def __init__(self, grey: Pixels) -> None:
        self._octaves = [grey]

    @property
    def shortest_side(self) -> int:
        return int(min(self._octaves[0].shape))

    @property
    def whole(self) -> Frame:
        """The frame of an upright face that fills the image."""
        height, width = self._octaves[0].shape
        return Frame(complex(width - 1, height - 1) / 2, 0.9 * min(height, width))

    def contains(self, point: complex) -> bool:
        height, width = self._octaves[0].shape
        return bool(-0.5 <= point.real <= width - 0.5 and -0.5 <= point.imag <= height - 0.5)

    def octave(self, shrink: float) -> tuple[Pixels, int]:
        """The smallest octave that is at most `shrink` times smaller, and how much smaller it is."""
        level = int(math.log2(max(1, min(shrink, self.shortest_side))))
        while len(self._octaves) <= level:
            self._octaves.append(halve(self._octaves[-1]))
        return self._octaves[level], 2**level

    def patches(self, frames: Sequence[Frame], pixels: int, span: float) -> Pixels:
        """An upright patch for each frame, as an (n, pixels, pixels) array."""
        patches = np.empty((len(frames), pixels, pixels), np.uint8)
        for index, frame in enumerate(frames):
            grey, shrink = self.octave(frame.size * span / pixels * 2 / _MOST_SHRINK)
            centre, axis = frame.shrunk(shrink)
            # OpenCV warps nothing wider than 32,767 pixels, so it is given only the part in reach.
            reach = int(abs(axis) * span) + 2
            left = min(max(int(centre.real) - reach, 0), grey.shape[1] - 1)
            top = min(max(int(centre.imag) - reach, 0), grey.shape[0] - 1)
            part = grey[top : top + 2 * reach, left : left + 2 * reach]
            patches[index] = cut(part, Frame(centre - complex(left, top), axis), pixels, span)
        return patches
