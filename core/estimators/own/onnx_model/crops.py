"""The crop of a face that a model gets."""

from functools import cache
from typing import NamedTuple, cast

import cv2
import numpy as np

from eyeline.core.estimators.own.onnx_model.description import ModelSettings
from eyeline.core.face import CENTRE_BELOW_EYES, SIZE_PER_IPD, Face
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import Floats, centre_of, compose, midpoint, similarity, slope
from eyeline.core.geometry.rotations import axes_in_image
from eyeline.core.geometry.warp import warp
from eyeline.core.scheme import built_in_scheme

_FEWEST_POINTS = 60  # layouts with so many run from the brows round the jaw
# How far the jaw's ends lie behind the eyes, and the nose's tip before them, in sizes.
_JAW_DEPTH, _NOSE_DEPTH = 0.45, 0.2
_LEAST_FORESHORTENED = 0.25  # the share of the eyes' distance that is left, below which it tells no size


class Crop(NamedTuple):
    pixels: Pixels
    matrix: Floats  # from the image to the crop
    turn: float  # the roll that was undone


def crop_of(image: Pixels, face: Face, settings: ModelSettings, size: tuple[int, int], is_grey: bool) -> Crop:
    axes = axes_in_image(face.roll or 0.0, face.yaw or 0.0, face.pitch or 0.0)
    turn = slope((0.0, 0.0), axes[1]) + 90 if settings.upright else 0.0
    level = similarity((0.0, 0.0), (0.0, 0.0), -turn)
    points = _outline(face, np.array(axes)) @ level[:, :2].T
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    box = np.maximum(high - low, 1)
    if settings.square:
        box = box.max() * np.array(size) / min(size)
    centre = (low + high) / 2 + box * settings.shift
    zoom = size / (box * settings.scale)
    matrix = compose(np.column_stack([np.diag(zoom), centre_of(*size) - zoom * centre]), level)
    pixels = warp(image, matrix, size, 0 if settings.padding == "black" else None)
    if is_grey:
        pixels = to_grey(pixels)
    elif pixels.ndim == 2:
        pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
    return Crop(pixels, matrix, turn)


def _outline(face: Face, axes: Floats) -> Floats:
    """The face's own points, or else where a typical face in its pose would have them."""
    if face.points and face.points.count >= _FEWEST_POINTS:
        return face.points.xy
    if face.own_box or not (face.right_eye and face.left_eye):
        return np.asarray(face.centre + face.size * _typical_points() @ axes)
    # Its size comes from its eyes, which a turn of the head brings closer together.
    size = face.size / max(float(np.hypot(*axes[0])), _LEAST_FORESHORTENED)
    between = midpoint(face.right_eye.point, face.left_eye.point)
    return np.asarray(between + size * (_typical_points() - (0, CENTRE_BELOW_EYES, 0)) @ axes)


@cache
def _typical_points() -> Floats:
    """Left, up and forward from a face's centre, in sizes."""
    x, y = np.array(built_in_scheme("ibug68").shape).T / SIZE_PER_IPD
    forward = -_JAW_DEPTH * (x / np.abs(x).max()) ** 4
    forward[30] = _NOSE_DEPTH
    return np.column_stack([x, CENTRE_BELOW_EYES - y, forward])
