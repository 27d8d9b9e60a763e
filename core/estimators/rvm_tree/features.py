"""From a face to a feature vector. Training and prediction both come through here."""

import zlib
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.core.estimators.rvm_tree.kernels import Singles
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.face import CENTRE_BELOW_EYES, Face
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import midpoint, offset, wrap
from eyeline.core.geometry.warp import upright_crop

CROP_SIDE = 54
PERTURBATION = 15.0  # degrees either way
DIRECTION_BINS = 12
# That of a 15 x 15 grid at unit variance. Every kind of vector gets it, so that one width suits them all.
_LENGTH = 15.0

BIN_ANGLES = np.linspace(0, 2 * np.pi, DIRECTION_BINS, endpoint=False)
# Applied to (dx, dy, magnitude), each row is positive within 37° of its direction.
_BINS = np.column_stack([np.cos(BIN_ANGLES), np.sin(BIN_ANGLES), [-0.8] * DIRECTION_BINS]).astype("f4")


class CropBox(NamedTuple):
    """The square to crop, with the roll that is undone."""

    x: float
    y: float
    size: float
    roll: float

    @staticmethod
    def at_roll(face: Face, roll: float) -> "CropBox":
        """It is placed by the eyes, if the face has both, so their place in it says nothing of the roll."""
        centre = face.centre
        if face.right_eye and face.left_eye:
            between = midpoint(face.right_eye.point, face.left_eye.point)
            centre = offset(between, roll, down=CENTRE_BELOW_EYES * face.size)
        return CropBox(*centre, face.size, wrap(roll))

    @staticmethod
    def of_estimate(face: Face) -> "CropBox":
        return CropBox.at_roll(face, face.tilt or 0.0)

    @staticmethod
    def of_label(face: Face, seed: int = 0) -> "CropBox":
        """A label's roll would give the answer away, so it is perturbed: always alike for one face."""
        if face.roll is None:
            return CropBox.of_estimate(face)
        key = zlib.crc32(f"{seed} {face.x:.2f} {face.y:.2f} {face.size:.2f}".encode())
        return CropBox.at_roll(face, face.roll + PERTURBATION * (key / 2**31 - 1))


def crop_of(pixels: Pixels, box: CropBox) -> Pixels:
    # Only the face's surroundings turn grey: one channel shrinks three times faster.
    reach = 0.75 * box.size + 2
    left, right = _span(box.x, reach, pixels.shape[1])
    top, bottom = _span(box.y, reach, pixels.shape[0])
    grey = to_grey(pixels[top:bottom, left:right])
    return upright_crop(grey, (box.x - left, box.y - top), box.size, box.roll, CROP_SIDE)[0]


def feature_count(settings: Settings) -> int:
    return settings.grid**2 if settings.features == "grid" else DIRECTION_BINS * settings.cells**2


def feature_cells(crop: Pixels, settings: Settings) -> Singles:
    """Rows x columns of mean intensities, or direction bins x rows x columns of gradient strengths."""
    values = crop.astype(np.float32)
    if settings.features == "grid":
        return np.asarray(cv2.resize(values, (settings.grid, settings.grid), interpolation=cv2.INTER_AREA))
    gradient = np.zeros((3, CROP_SIDE, CROP_SIDE), np.float32)
    np.subtract(values[:, 2:], values[:, :-2], out=gradient[0, :, 1:-1])
    np.subtract(values[2:], values[:-2], out=gradient[1, 1:-1])
    cv2.magnitude(gradient[0], gradient[1], gradient[2])
    votes = _BINS @ gradient.reshape(3, -1)
    cv2.threshold(votes, 0, 0, cv2.THRESH_TOZERO, votes)
    pooling, smoothing = _pooling(settings.cells)
    cells = pooling @ votes.reshape(DIRECTION_BINS, CROP_SIDE, CROP_SIDE) @ pooling.T
    # Dividing by the contrast nearby evens out the lighting; the overall term keeps noise on flat skin small.
    nearby = smoothing @ cells.sum(axis=0) @ smoothing.T
    cells /= nearby + (nearby.sum() / nearby.size + 1e-6)
    return np.asarray(np.sqrt(cells, out=cells))


def features_of(crop: Pixels, settings: Settings) -> Singles:
    """The cells as one vector, with zero mean and a fixed length. A flat crop gives zeros."""
    vector = feature_cells(crop, settings).ravel()
    vector -= vector.sum() / vector.size
    length = float(vector @ vector) ** 0.5
    vector *= _LENGTH / length if length > 0.01 else 0
    return vector


def _span(centre: float, reach: float, length: int) -> tuple[int, int]:
    """At least one pixel of the image, even for a box that lies outside it."""
    start = int(min(max(centre - reach, 0), length - 1))
    return start, int(min(max(centre + reach + 1, start + 1), length))


@cache
def _pooling(cells: int) -> tuple[Singles, Singles]:
    """Matrices that share each pixel between its two nearest cells, and blur over neighbouring cells."""
    centres = np.arange(cells)[:, None]
    pixels = (np.arange(CROP_SIDE) + 0.5) * cells / CROP_SIDE - 0.5
    pooling = (1 - np.abs(pixels - centres)).clip(0)
    smoothing = (2.0 - np.abs(centres - centres.T)).clip(0)
    return pooling.astype(np.float32), (smoothing / smoothing.sum(axis=1, keepdims=True)).astype(np.float32)
