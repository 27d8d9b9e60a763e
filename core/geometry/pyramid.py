"""Showing a large picture quickly at any zoom and tone. None of this changes files or coordinates."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, scale_of
from eyeline.core.geometry.warp import resample

UNSMOOTHED_FROM = 4.0  # screen pixels per image pixel
_SMALLEST_LEVEL = 256


class Tone(NamedTuple):
    brightness: float = 0.0  # -1 to 1
    contrast: float = 1.0
    gamma: float = 1.0

    def apply(self, pixels: Pixels) -> Pixels:
        if self == Tone():
            return pixels
        levels = np.linspace(0, 1, 256) ** (1 / self.gamma)
        levels = (levels - 0.5) * self.contrast + 0.5 + self.brightness
        return cast(Pixels, cv2.LUT(pixels, np.rint(levels.clip(0, 1) * 255).astype(np.uint8)))


class Picture:
    """Pixels with their halvings, so that a view costs as much as the screen and not the photo."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self._levels = [pixels]
        while min(pixels.shape[:2]) >= 2 * _SMALLEST_LEVEL:
            rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
            even = pixels[: 2 * rows, : 2 * columns]
            pixels = cast(Pixels, cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
            self._levels.append(pixels)

    @property
    def bytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def render(self, matrix: Floats, size: tuple[int, int], smooth: bool = False) -> Pixels:
        """The view through a similarity, `size` pixels wide and high. Edge pixels fill the outside."""
        scale = scale_of(matrix)
        level = int(np.clip(np.floor(0.25 - np.log2(scale)), 0, len(self._levels) - 1))
        step = 2**level
        matrix = matrix @ [[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]]
        method = cv2.INTER_NEAREST if scale >= UNSMOOTHED_FROM and not smooth else cv2.INTER_LINEAR
        return resample(self._levels[level], matrix, size, method=method)
