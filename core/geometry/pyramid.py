"""An image with its halvings, so that a view costs as much as the screen, and shrinks without aliasing."""

import math
from typing import Self, cast

import cv2

from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, compose, scale_of, scaling
from eyeline.core.geometry.warp import resample

_UNSMOOTHED_FROM = 4.0  # screen pixels per image pixel
_SMALLEST_RENDERED = 256


class Pyramid:
    """Each level averages 2 x 2 blocks of the one before, and is made on first use.

    An odd last row or column is dropped. With `rounds_size`, OpenCV rounds the halved size instead.
    `pixels` may be `shrink` times smaller than the image, a power of two. There is then no finer level.
    """

    def __init__(self, pixels: Pixels, rounds_size: bool = False, shrink: int = 1) -> None:
        self.pixels, self._levels, self._rounds_size = pixels, [pixels], rounds_size
        self._first = shrink.bit_length() - 1
        self.height, self.width = pixels.shape[0] * shrink, pixels.shape[1] * shrink
        self.shortest_side: int = min(self.height, self.width)
        self._last_rendered = int(math.log2(max(1, self.shortest_side / _SMALLEST_RENDERED)))

    @property
    def bytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def level(self, index: int) -> Pixels:
        if index < self._first:
            raise IndexError(f"The finest level is {self._first}.")
        while len(self._levels) <= index - self._first:
            last = self._levels[-1]
            if not self._rounds_size:
                last = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            self._levels.append(cast(Pixels, cv2.resize(last, None, None, 0.5, 0.5, cv2.INTER_AREA)))
        return self._levels[index - self._first]

    def octave(self, shrink: float) -> tuple[Pixels, int]:
        """The smallest level that is at most `shrink` times smaller, or the finest, and how much smaller."""
        index = max(self._first, int(math.log2(max(1, min(shrink, self.shortest_side)))))
        return self.level(index), 2**index

    def prepared(self) -> Self:
        """Makes the levels that `render` uses now, so that a loading thread can do it."""
        self.level(self._last_rendered)
        return self

    def reduced(self, shrink: int) -> Self:
        """The same image without its finer levels, which is far smaller to keep."""
        made = type(self)(self.octave(shrink)[0], self._rounds_size, shrink)
        made.height, made.width = self.height, self.width
        return made

    def render(self, matrix: Floats, size: tuple[int, int], smooth: bool = False) -> Pixels:
        """The view through a similarity, `size` pixels wide and high. Edge pixels fill the outside."""
        scale = scale_of(matrix)
        index = max(self._first, min(math.floor(0.25 - math.log2(scale)), self._last_rendered))
        method = cv2.INTER_NEAREST if scale >= _UNSMOOTHED_FROM and not smooth else cv2.INTER_LINEAR
        return resample(self.level(index), compose(matrix, scaling(2**index)), size, method=method)
