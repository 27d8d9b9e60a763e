"""Cutting a window of tokens out of a picture, and computing their features."""

import threading
from functools import cache, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.learned.backbone.install import (
    TAPS,
    Depth,
    install,
    installed_file,
    is_installed,
)
from eyeline.core.estimators.onnx_session import onnx_session
from eyeline.core.geometry.frame import Complexes, Frame
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import centre_of, similarity
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.geometry.warp import warp

TOKEN_PIXELS, FEATURES = 14, 768
STEPS_PER_UNIT = 12  # features are kept as bytes

Tokens = NDArray[np.int8]

_OUTSIDE = 115
_loading = threading.Lock()


class Backbone(NamedTuple):
    networks: dict[Depth, Any]
    positions: NDArray[np.float32]


class Window(NamedTuple):
    """A grid of tokens on a picture. Its frame's origin is the middle, and one unit is a token."""

    frame: Frame
    columns: int
    rows: int
    is_mirrored: bool = False

    @property
    def grid(self) -> Complexes:
        """The middle of each token in the window's own coordinates, row by row."""
        across, down = (np.arange(count) - (count - 1) / 2 for count in (self.columns, self.rows))
        return np.asarray(across + 1j * down[:, None], np.complex128).ravel()

    def from_image(self, points: Complexes) -> Complexes:
        own = self.frame.from_image(points)
        return -own.conj() if self.is_mirrored else own

    def to_image(self, points: Complexes) -> Complexes:
        return self.frame.to_image(-points.conj() if self.is_mirrored else points)

    def seeing(self, face: Frame) -> Frame:
        """A face of the picture, as the window shows it."""
        own = self.frame.seeing(face)
        return Frame(-own.centre.conjugate(), own.axis.conjugate()) if self.is_mirrored else own

    def cut(self, picture: Pyramid) -> Pixels:
        pixels, shrink = picture.octave(self.frame.size / TOKEN_PIXELS / 1.5)
        frame, size = self.frame.shrunk(shrink), (self.columns * TOKEN_PIXELS, self.rows * TOKEN_PIXELS)
        centre = frame.centre.real, frame.centre.imag
        matrix = similarity(centre, centre_of(*size), -frame.tilt, TOKEN_PIXELS / frame.size)
        cut = warp(pixels, matrix, size, _OUTSIDE)
        return cut[:, ::-1] if self.is_mirrored else cut


def tokens_of(pixels: Pixels, depth: Depth = "deep") -> Tokens:
    """A row of features for each token of a grey or RGB cut, row by row."""
    rows, columns = (side // TOKEN_PIXELS for side in pixels.shape[:2])
    colour = np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3))
    patches = colour.reshape(rows, TOKEN_PIXELS, columns, TOKEN_PIXELS, 3).swapaxes(1, 2)
    inputs = {
        "patches": patches.reshape(1, rows * columns, -1).astype(np.float32),
        "positions": _positions(columns, rows),
    }
    features = load_backbone().networks[depth].run(None, inputs)[0][0, 1:]
    return np.asarray(np.rint(features * STEPS_PER_UNIT).clip(-127, 127), np.int8)


def load_backbone() -> Backbone:
    """It is fetched if this machine lacks it."""
    with _loading:
        return _load()


@cache
def _load() -> Backbone:
    if not is_installed():
        install()
    try:
        with np.load(installed_file(), allow_pickle=False) as arrays:
            networks = {depth: onnx_session(arrays[depth].tobytes(), threads=1) for depth in TAPS}
            return Backbone(networks, arrays["positions"])
    except Exception as error:  # zipfile and ONNX Runtime raise many types for a damaged file
        raise EyelineError(f"{installed_file()} is damaged. `eyeline fetch` makes it again.") from error


@lru_cache(maxsize=32)
def _positions(columns: int, rows: int) -> NDArray[Any]:
    planes = np.split(load_backbone().positions, 3, axis=2)  # OpenCV limits the number of channels
    resized = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.concatenate(resized, axis=2).reshape(rows * columns, -1)
