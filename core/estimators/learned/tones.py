"""Showing `eyenet` a false-colour picture or a negative as the grey photo that it knows."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.geometry.pixels import Pixels, to_grey

# Other palettes grow brighter from end to end, so their grey is right already.
_RAINBOWS = cv2.COLORMAP_JET, cv2.COLORMAP_TURBO, cv2.COLORMAP_RAINBOW
_SAMPLES, _MOST_DISTANCE, _LEAST_SHARE = 24, 28, 0.8
_SHIFT = 3  # colours are looked up by their highest five bits


def plain_grey(pixels: Pixels, is_negative: bool) -> Pixels:
    grey = to_grey(pixels)
    if pixels.ndim == 3:
        sample = pixels[:: -(-len(pixels) // _SAMPLES), :: -(-pixels.shape[1] // _SAMPLES)].reshape(-1, 3)
        sample = sample[np.ptp(sample, axis=1) > _MOST_DISTANCE]  # borders and captions are grey
        if len(sample) > _SAMPLES**2 / 5:
            distances = {palette: _nearest(sample, palette)[1] for palette in _RAINBOWS}
            palette = min(distances, key=lambda each: distances[each].mean())
            if np.mean(distances[palette] < _MOST_DISTANCE) > _LEAST_SHARE:
                grey = _levels(palette)[tuple(np.moveaxis(pixels >> _SHIFT, 2, 0))]
    return 255 - grey if is_negative else grey


def _nearest(colours: Pixels, palette: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The level of the palette that is nearest to each colour, and its distance."""
    shades = cv2.applyColorMap(np.arange(256, dtype=np.uint8), palette).reshape(256, 3)[:, ::-1].astype("f")
    squares = (shades**2).sum(axis=1) - 2 * colours.astype("f") @ shades.T
    levels = squares.argmin(axis=1)
    return levels, np.linalg.norm(colours - shades[levels], axis=1)


@cache
def _levels(palette: int) -> Pixels:
    steps = np.arange(1 << _SHIFT >> 1, 256, 1 << _SHIFT, dtype=np.uint8)
    colours = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    return _nearest(colours.reshape(-1, 3), palette)[0].astype(np.uint8).reshape(colours.shape[:3])
