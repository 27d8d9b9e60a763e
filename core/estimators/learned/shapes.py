"""How a face's points vary together. It tidies a reading, and fills in the points that a label lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.geometry.frame import Complexes, Frame, as_complex, as_xy
from eyeline.core.geometry.plane import Floats

_MOST_MODES = 40
_BEND, _BEND_REACH = 0.0125, 0.19  # in face sizes: a smooth bend that the labels may not have shown


class ShapeModel(NamedTuple):
    """In the face's frame. Each mode has the x and y of every point, scaled to its standard deviation."""

    mean: Complexes
    modes: Floats

    @staticmethod
    def of(shapes: Sequence[Complexes]) -> "ShapeModel":
        mean = np.mean(shapes, axis=0)
        deviations = as_xy(np.array(shapes) - mean).reshape(len(shapes), -1)
        variances, directions = np.linalg.eigh(deviations.T @ deviations / len(shapes))
        modes = directions[:, -_MOST_MODES:] * np.sqrt(variances[-_MOST_MODES:].clip(0))
        return ShapeModel(mean, modes.T)

    @staticmethod
    def rigid(shape: Complexes) -> "ShapeModel":
        return ShapeModel(shape, np.zeros((0, 2 * len(shape))))

    def likeliest(self, points: Complexes, errors: Floats) -> Complexes:
        """Given points on a picture, each with its standard error in face sizes. NaN is an unknown point."""
        known = ~np.isnan(points)
        frame = Frame.fitted(self.mean[known], points[known], errors[known] ** -2)
        taken, covariance = np.repeat(known, 2), self._covariance()
        system = covariance[np.ix_(taken, taken)] + np.diag(np.repeat(errors[known] ** 2, 2))
        seen = as_xy(frame.from_image(points[known]) - self.mean[known]).ravel()
        change = covariance[:, taken] @ np.linalg.solve(system, seen)
        return frame.to_image(self.mean + as_complex(change.reshape(-1, 2)))

    def _covariance(self) -> Floats:
        mean, ones = self.mean, np.ones(len(self.mean))
        similarities = as_xy(np.array([mean, 1j * mean, ones, 1j * ones])).reshape(4, -1)
        bends = _BEND**2 * np.exp(-0.5 * (np.abs(mean[:, None] - mean) / _BEND_REACH) ** 2)
        modes = np.vstack([self.modes, similarities])
        return np.asarray(modes.T @ modes + np.kron(bends, np.eye(2)))
