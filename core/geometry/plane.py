"""Points, angles and plane transforms.

Points are (x, y) on the upright image: x right, y down, (0, 0) the centre of the first pixel.
Angles are degrees in (-180, 180], clockwise on screen positive. A transform is a 2 x 3 matrix.
"""

import math
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]
Floats = NDArray[np.float64]
Angles = TypeVar("Angles", float, Floats)


def wrap(angle: Angles) -> Angles:
    """The same direction in (-180, 180]."""
    return angle + 360.0 * ((180.0 - angle) // 360.0)


def slope(start: Point, end: Point) -> float:
    """The direction from start to end. From the right eye to the left eye, this is the roll."""
    return wrap(math.degrees(math.atan2(end[1] - start[1], end[0] - start[0])))


def mean_angle(angles: Iterable[float]) -> float:
    """The circular mean, so that 179 and -179 give 180."""
    radians = np.radians(list(angles))
    return slope((0.0, 0.0), (float(np.cos(radians).sum()), float(np.sin(radians).sum())))


def midpoint(a: Point, b: Point) -> Point:
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2


def offset(point: Point, roll: float, across: float = 0.0, down: float = 0.0) -> Point:
    """A step along the axes of a face with this roll: across from right eye to left, down to the chin."""
    cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return point[0] + across * cos - down * sin, point[1] + across * sin + down * cos


def similarity(source: Point, target: Point, angle: float = 0.0, scale: float = 1.0) -> Floats:
    """The transform that turns clockwise by `angle` and scales about `source`, then puts it at `target`."""
    cos, sin = scale * math.cos(math.radians(angle)), scale * math.sin(math.radians(angle))
    x, y = source
    return np.array([[cos, -sin, target[0] - cos * x + sin * y], [sin, cos, target[1] - sin * x - cos * y]])


def scaling(scale: float) -> Floats:
    """The transform of resizing an image, which keeps its outer corner in place."""
    return similarity((-0.5, -0.5), (-0.5, -0.5), scale=scale)


def compose(second: Floats, first: Floats) -> Floats:
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))


def transform_point(matrix: Floats, point: Point) -> Point:
    x, y = matrix @ (point[0], point[1], 1.0)
    return float(x), float(y)


def invert(matrix: Floats) -> Floats:
    linear = np.linalg.inv(matrix[:, :2])
    return np.column_stack([linear, -linear @ matrix[:, 2]])


def turn_of(matrix: Floats) -> float:
    """The clockwise angle of a similarity."""
    return slope((0.0, 0.0), (float(matrix[0, 0]), float(matrix[1, 0])))


def scale_of(matrix: Floats) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def centre_of(width: int, height: int) -> Point:
    return (width - 1) / 2, (height - 1) / 2
