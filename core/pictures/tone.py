"""Brightness, contrast and gamma for viewing. They never change a file."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from eyeline.core.geometry.pixels import Pixels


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
