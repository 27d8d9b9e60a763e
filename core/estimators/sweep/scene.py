"""The photo as both levels see it: grey, with the faces accepted so far masked."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2

from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, Point, offset, scale_of, transform_point, turn_of, wrap

MASK_GREY = 128
_MASK_HALF_WIDTH, _MASK_HALF_HEIGHT = 0.4, 0.5  # of the side

# The cascade's box against a face from forehead to chin.
_SIDE_PER_SIZE = 1.09
_CENTRE_BELOW_BOX = 0.07  # of the side


class Square(NamedTuple):
    """A turned square in the photo, framed as the cascade frames a face."""

    x: float
    y: float
    side: float
    roll: float

    @staticmethod
    def of(face: Face) -> "Square":
        centre, size, roll = face.box
        side = size * _SIDE_PER_SIZE
        return Square(*offset(centre, roll, down=-_CENTRE_BELOW_BOX * side), side, roll)

    @property
    def centre(self) -> Point:
        return self.x, self.y

    @property
    def corners(self) -> list[Point]:
        return Face(x=self.x, y=self.y, size=self.side, roll=self.roll).corners

    @property
    def mask_axes(self) -> tuple[float, float]:
        """Half the width and half the height of its elliptical mask."""
        return _MASK_HALF_WIDTH * self.side, _MASK_HALF_HEIGHT * self.side

    def face(self, confidence: float | None = None) -> Face:
        x, y = offset(self.centre, self.roll, down=_CENTRE_BELOW_BOX * self.side)
        return Face(x=x, y=y, size=self.side / _SIDE_PER_SIZE, roll=self.roll, confidence=confidence)

    def transformed(self, matrix: Floats) -> "Square":
        x, y = transform_point(matrix, self.centre)
        return Square(x, y, self.side * scale_of(matrix), wrap(self.roll + turn_of(matrix)))

    def rounded(self) -> "Square":
        """As a trace holds it, so that a replay sees the very pixels that the run saw."""
        return Square(round(self.x, 1), round(self.y, 1), round(self.side, 1), round(wrap(self.roll), 2))

    def masks(self, point: Point) -> bool:
        """Whether its mask covers the point."""
        across, down = offset((0, 0), -self.roll, point[0] - self.x, point[1] - self.y)
        half_width, half_height = self.mask_axes
        return math.hypot(across / half_width, down / half_height) <= 1

    def overlaps(self, other: "Square") -> bool:
        """Whether they are the same face, or one is a part of the other."""
        return self.masks(other.centre) or other.masks(self.centre)


def paint_masks(view: Pixels, matrix: Floats, masks: Iterable[Square]) -> Pixels:
    """Draw the grey ellipses, in place, on a view that `matrix` made of the photo."""
    for mask in masks:
        seen = mask.transformed(matrix)
        half_width, half_height = seen.mask_axes
        cv2.ellipse(
            view, (seen.centre, (2 * half_width, 2 * half_height), seen.roll), (MASK_GREY,), cv2.FILLED
        )
    return view
