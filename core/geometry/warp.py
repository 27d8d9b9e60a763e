"""Turning, scaling and cropping pixels. Each function also gives the transform from input to output."""

import itertools
import math
from typing import cast

import cv2
import numpy as np

from eyeline.core.geometry.pixels import MAX_PIXELS, Pixels
from eyeline.core.geometry.plane import Floats, Point, centre_of, invert, scale_of, similarity

_LONGEST_SOURCE = 32_000  # OpenCV warps nothing with a side of 32,767 or more
_LARGEST_TILE = 1024


def warp(pixels: Pixels, matrix: Floats, size: tuple[int, int], fill: int | None = None) -> Pixels:
    """Apply a similarity onto a canvas of (width, height), without aliasing when it shrinks.

    Outside the image the canvas takes the grey level `fill`, or else the nearest edge pixel.
    """
    factor = int(1 / scale_of(matrix) + 0.25)
    if factor > 1:
        pixels, matrix = _averaged(pixels, matrix, size, factor)
    return resample(pixels, matrix, size, fill)


def resample(
    pixels: Pixels,
    matrix: Floats,
    size: tuple[int, int],
    fill: int | None = None,
    method: int = cv2.INTER_LINEAR,
) -> Pixels:
    """As `warp`, but with no care for aliasing. `method` takes OpenCV's flags. A long image goes in tiles."""
    if max(pixels.shape[:2]) <= _LONGEST_SOURCE:
        border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
        return cast(Pixels, cv2.warpAffine(pixels, matrix, size, None, method, border, (fill or 0,) * 3))
    if method & cv2.WARP_INVERSE_MAP:
        matrix, method = invert(matrix), method & ~cv2.WARP_INVERSE_MAP
    canvas = np.empty((size[1], size[0], *pixels.shape[2:]), np.uint8)
    side = int(np.clip(_LONGEST_SOURCE / 2 * scale_of(matrix), 1, _LARGEST_TILE))
    for y, x in itertools.product(range(0, size[1], side), range(0, size[0], side)):
        tile = canvas[y : y + side, x : x + side]
        tile_size, to_tile = (tile.shape[1], tile.shape[0]), matrix - [[0, 0, x], [0, 0, y]]
        left, top, right, bottom = _source_box(pixels, to_tile, tile_size, 2)
        to_tile[:, 2] = to_tile @ (left, top, 1)
        tile[:] = resample(pixels[top:bottom, left:right], to_tile, tile_size, fill, method)
    return canvas


def turn_image(pixels: Pixels, angle: float, fill: int | None = 0) -> tuple[Pixels, Floats]:
    """Turn clockwise onto a canvas that holds the whole image. Every roll in it grows by `angle`.

    It is also shrunk if that canvas would be over the limit for any image.
    """
    height, width = pixels.shape[:2]
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    across, down = width * cos + height * sin, width * sin + height * cos
    scale = min(1.0, math.sqrt(MAX_PIXELS / (across * down)))
    size = math.ceil(across * scale - 1e-6), math.ceil(down * scale - 1e-6)
    matrix = similarity(centre_of(width, height), centre_of(*size), angle, scale)
    return warp(pixels, matrix, size, fill), matrix


def upright_crop(
    pixels: Pixels, centre: Point, side: float, roll: float, output: int, fill: int | None = None
) -> tuple[Pixels, Floats]:
    """The square of `side` pixels about `centre`, with `roll` undone, as `output` x `output` pixels."""
    matrix = similarity(centre, centre_of(output, output), -roll, output / side)
    return warp(pixels, matrix, (output, output), fill), matrix


def _averaged(pixels: Pixels, matrix: Floats, size: tuple[int, int], factor: int) -> tuple[Pixels, Floats]:
    """Only the part that the canvas shows, averaged in blocks, with the transform that now applies."""
    left, top, right, bottom = _source_box(pixels, matrix, size, 2 * factor)
    columns, rows = (right - left) // factor, (bottom - top) // factor
    if not (columns and rows):
        return pixels, matrix
    part = pixels[top : top + rows * factor, left : left + columns * factor]
    small = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA)
    shift = (factor - 1) / 2
    return cast(Pixels, small), matrix @ [[factor, 0, left + shift], [0, factor, top + shift], [0, 0, 1]]


def _source_box(pixels: Pixels, matrix: Floats, size: tuple[int, int], margin: int) -> list[int]:
    """Left, top, right and bottom of what the canvas shows: at least the nearest pixel."""
    corners = invert(matrix) @ [[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]]
    limits = np.array([pixels.shape[1], pixels.shape[0]])
    start = np.clip(corners.min(axis=1) - margin, 0, limits - 1).astype(int)
    end = np.clip(corners.max(axis=1) + margin, start + 1, limits).astype(int)
    return [*start.tolist(), *end.tolist()]
