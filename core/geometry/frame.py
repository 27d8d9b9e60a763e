"""A face's own coordinates. Points are complex, x + iy, so that a turn and a scaling are one product."""

import cmath
import math
import warnings
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from eyeline.core.geometry.plane import Floats

Complexes = NDArray[np.complex128]
Places = TypeVar("Places", complex, Complexes)


class Frame(NamedTuple):
    """The origin is the face's centre, and one unit is its size."""

    centre: complex
    axis: complex
    """The face's x axis in pixels: its length is the size and its angle the head's tilt."""

    @classmethod
    def of(cls, centre: complex, size: float, tilt: float) -> "Frame":
        """The frame of a head whose long axis leans `tilt` degrees clockwise."""
        return cls(centre, cmath.rect(size, math.radians(tilt)))

    @classmethod
    def fitted(cls, shape: Complexes, points: Complexes, weights: Floats | None = None) -> "Frame":
        """The frame that puts a shape nearest to these points, by least squares."""
        weights = np.ones(len(shape)) if weights is None else weights
        middle, target = (weights @ each / weights.sum() for each in (shape, points))
        spokes = weights * (shape - middle).conj()
        axis = spokes @ (points - target) / (spokes @ (shape - middle))
        return cls(complex(target - axis * middle), complex(axis))

    @property
    def size(self) -> float:
        return abs(self.axis)

    @property
    def tilt(self) -> float:
        return math.degrees(cmath.phase(self.axis))

    def to_image(self, point: Places) -> Places:
        return self.centre + point * self.axis

    def from_image(self, point: Places) -> Places:
        return (point - self.centre) / self.axis

    def holding(self, inner: "Frame") -> "Frame":
        """A frame that is given in this one's coordinates, in the image's."""
        return Frame(self.to_image(inner.centre), self.axis * inner.axis)

    def seeing(self, other: "Frame") -> "Frame":
        """A frame of the image, in this one's coordinates."""
        return Frame(self.from_image(other.centre), other.axis / self.axis)

    def shrunk(self, factor: float) -> "Frame":
        """The same frame in a copy of the image that is `factor` times smaller."""
        return Frame((self.centre + 0.5 + 0.5j) / factor - 0.5 - 0.5j, self.axis / factor)


def as_complex(xy: Floats) -> Complexes:
    return np.asarray(xy[..., 0] + 1j * xy[..., 1], np.complex128)


def as_xy(points: Complexes) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def box_around(points: Complexes) -> tuple[complex, complex]:
    """Its centre, and its width + i height."""
    low, high = (complex(end(points.real), end(points.imag)) for end in (np.min, np.max))
    return (low + high) / 2, high - low


def median_of(points: Complexes) -> Complexes:
    """Along the first axis, of x and y separately. It passes over NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a column with only NaN
        return as_complex(np.nanmedian(as_xy(points), axis=0))
