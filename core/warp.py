"""Turning, scaling and cropping pixels. Each function also gives the transform from input to output."""

import math
from typing import cast

import cv2
import numpy as np

from eyeline.core.geometry import Floats, Point, centre_of, invert, scale_of, similarity
from eyeline.core.images import Pixels


def warp(pixels: Pixels, matrix: Floats, size: tuple[int, int], fill: int | None = None) -> Pixels:
    """Apply a similarity onto a canvas of (width, height), without aliasing when it shrinks.

    Outside the image the canvas takes the grey level `fill`, or else the nearest edge pixel.
    """
    factor = int(1 / scale_of(matrix) + 0.25)
    if factor > 1:
        pixels, matrix = _averaged(pixels, matrix, size, factor)
    border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    return cast(Pixels, cv2.warpAffine(pixels, matrix, size, borderMode=border, borderValue=(fill or 0,) * 3))


def turn_image(pixels: Pixels, angle: float, fill: int | None = 0) -> tuple[Pixels, Floats]:
    """Turn clockwise onto a canvas that holds the whole image. Every roll in it grows by `angle`."""
    height, width = pixels.shape[:2]
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    size = math.ceil(width * cos + height * sin - 1e-6), math.ceil(width * sin + height * cos - 1e-6)
    matrix = similarity(centre_of(width, height), centre_of(*size), angle)
    return warp(pixels, matrix, size, fill), matrix


def upright_crop(
    pixels: Pixels, centre: Point, side: float, roll: float, output: int, fill: int | None = None
) -> tuple[Pixels, Floats]:
    """The square of `side` pixels about `centre`, with `roll` undone, as `output` x `output` pixels."""
    matrix = similarity(centre, centre_of(output, output), -roll, output / side)
    return warp(pixels, matrix, (output, output), fill), matrix


def _averaged(pixels: Pixels, matrix: Floats, size: tuple[int, int], factor: int) -> tuple[Pixels, Floats]:
    """Only the part that the canvas shows, averaged in blocks, with the transform that now applies."""
    corners = invert(matrix) @ [[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]]
    limits = pixels.shape[1], pixels.shape[0]
    left, top = np.clip(corners.min(axis=1) - 2 * factor, 0, limits).astype(int)
    right, bottom = np.clip(corners.max(axis=1) + 2 * factor, 0, limits).astype(int)
    columns, rows = (right - left) // factor, (bottom - top) // factor
    if not (columns and rows):
        return pixels, matrix
    part = pixels[top : top + rows * factor, left : left + columns * factor]
    small = cv2.resize(part, (int(columns), int(rows)), interpolation=cv2.INTER_AREA)
    shift = (factor - 1) / 2
    return cast(Pixels, small), matrix @ [[factor, 0, left + shift], [0, factor, top + shift], [0, 0, 1]]
