"""Level 1: face candidates at one coarse orientation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from eyeline.core.estimators.base import Context
from eyeline.core.estimators.eyenet import Eyenet, EyenetParameters
from eyeline.core.estimators.sweep.cascade import Cascade, detected, group
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.scene import Square, paint_masks
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, compose, invert, scaling
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.geometry.warp import turn_image

# OpenCV tries every second position for faces under twice its window, and every position above that.
# The octaves of the smallest faces are nearly all of the work, so only they get the sparse search.
_SPARSE_OCTAVES = 2
_MARGIN = 0.2  # of the smallest face in an octave, for faces that the photo's edge cuts


class Copy(NamedTuple):
    pixels: Pixels
    matrix: Floats  # from the photo to these pixels


class _Band(NamedTuple):
    """A copy to search, and the face sizes to search it for. A `largest` of 0 sets no limit."""

    copy: Copy
    smallest: int
    largest: int


class Level1:
    def __init__(self, grey: Pixels, cascade: Cascade, parameters: SweepParameters) -> None:
        self._cascade, self._parameters = cascade, parameters
        smallest = smallest_face(grey, parameters)
        if parameters.octaves:
            self._bands = _octaves(grey, cascade.window / smallest, cascade.window)
        else:
            scale = max(1.0, cascade.window / smallest)
            self._bands = [_Band(resized(grey, scale), round(smallest * scale), 0)]

    def candidates(self, orientation: float, masks: Sequence[Square]) -> Iterator[Square]:
        """Largest first. `masks` may grow meanwhile, and the octaves still to come see that."""
        for copy, smallest, largest in self._bands:
            turned, matrix = turned_view(copy, orientation, masks)
            raw = self._cascade.detect(turned, self._parameters.level1_scale, smallest, largest)
            back = invert(matrix)
            boxes = sorted(group(raw, self._parameters.level1_neighbours), key=lambda box: -box[2])
            yield from (Square(*box, 0).transformed(back).rounded() for box in boxes)


def eyenet_candidates(grey: Pixels, parameters: SweepParameters, context: Context) -> list[Square]:
    """Candidates at every roll from one look, largest first."""
    settings = EyenetParameters(min_face=round(smallest_face(grey, parameters)), min_face_share=0)
    faces = detected(context, grey, settings, lambda: Eyenet(settings).detect(grey))
    return [Square.of(face).rounded() for face in sorted(faces, key=lambda face: -face.size)]


def turned_view(copy: Copy, orientation: float, masks: Sequence[Square]) -> Copy:
    """A copy with that roll undone and the masks drawn on."""
    turned, turning = turn_image(copy.pixels, -orientation)
    matrix = compose(turning, copy.matrix)
    return Copy(paint_masks(turned, matrix, masks), matrix)


def smallest_face(grey: Pixels, parameters: SweepParameters) -> float:
    return max(parameters.min_face, parameters.min_face_share * int(max(grey.shape)))


def resized(grey: Pixels, scale: float) -> Copy:
    """By the same scale on both axes, so that the transform stays a similarity."""
    scale = max(scale, 1 / min(grey.shape))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    pixels = cast(Pixels, cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method))
    return Copy(pixels, scaling(scale))


def _octaves(grey: Pixels, scale: float, window: int) -> list[_Band]:
    """A band for each doubling of the face size, largest faces first."""
    bands: list[_Band] = []
    if min(grey.shape) * scale < (least := window * (1 - 2 * _MARGIN)):
        return bands
    pyramid = Pyramid(resized(grey, scale).pixels, rounds_size=True)
    while min(grey.shape) * scale / 2 ** (octave := len(bands)) >= least:
        level, smallest = (octave, window) if octave < _SPARSE_OCTAVES else (octave - 1, 2 * window)
        margin = round(_MARGIN * smallest)
        matrix = scaling(scale / 2**level) + np.array([[0, 0, margin], [0, 0, margin]])
        bands.append(
            _Band(Copy(np.pad(pyramid.level(level), margin, "edge"), matrix), smallest, 2 * smallest - 1)
        )
    return bands[::-1]
