"""Level 1: face candidates at one coarse orientation."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

import cv2
import numpy as np

from eyeline.core.estimators.sweep.cascade import Cascade, group
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.scene import Square, paint_masks
from eyeline.core.geometry import Floats, invert
from eyeline.core.images import Pixels
from eyeline.core.warp import turn_image


class Level1:
    def __init__(self, grey: Pixels, cascade: Cascade, parameters: SweepParameters) -> None:
        self._cascade, self._parameters = cascade, parameters
        smallest = smallest_face(grey, parameters)
        if parameters.octaves:
            self._sizes = cascade.window, 2 * cascade.window - 1
            self._copies = _octaves(grey, cascade.window / smallest, cascade.window)
        else:
            scale = max(1.0, cascade.window / smallest)
            self._sizes = round(smallest * scale), 0
            self._copies = [_resized(grey, scale)]

    def candidates(self, orientation: float, masks: Sequence[Square]) -> Iterator[Square]:
        """Largest first. `masks` may grow meanwhile, and the octaves still to come see that."""
        for pixels, shrinking in self._copies:
            turned, turning = turn_image(pixels, -orientation)
            matrix = turning @ np.vstack([shrinking, (0, 0, 1)])
            paint_masks(turned, matrix, masks)
            raw = self._cascade.detect(turned, self._parameters.level1_scale, *self._sizes)
            back = invert(matrix)
            found = [
                Square(*box, 0).transformed(back) for box in group(raw, self._parameters.level1_neighbours)
            ]
            yield from sorted((square.rounded() for square in found), key=lambda square: -square.side)


def smallest_face(grey: Pixels, parameters: SweepParameters) -> float:
    return max(parameters.min_face, parameters.min_face_share * int(max(grey.shape)))


def _octaves(grey: Pixels, scale: float, window: int) -> list[tuple[Pixels, Floats]]:
    """Ever smaller copies that still hold a window, smallest first, each with its transform."""
    copies: list[tuple[Pixels, Floats]] = []
    pixels = grey
    while min(grey.shape) * scale >= window:
        pixels = _resized(pixels, scale * grey.shape[1] / pixels.shape[1])[0]
        copies.insert(0, (pixels, _stretch(grey, pixels)))
        scale /= 2
    return copies


def _resized(pixels: Pixels, scale: float) -> tuple[Pixels, Floats]:
    size = [math.ceil(length * scale - 1e-6) for length in pixels.shape[::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cast(Pixels, cv2.resize(pixels, size, interpolation=method))
    return resized, _stretch(pixels, resized)


def _stretch(before: Pixels, after: Pixels) -> Floats:
    down, across = np.divide(after.shape, before.shape)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
