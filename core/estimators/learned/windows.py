"""The windows in which the finder looks at a picture. Each level halves the size of a token."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from eyeline.core.estimators.learned.backbone.tokens import Window
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.plane import centre_of
from eyeline.core.geometry.pyramid import Pyramid

_FIRST_LEVEL_TOKENS = 15  # along each side of a square picture
_LONGEST_WINDOW, _OVERLAP = 24, 4


def token_size(picture: Pyramid, level: int) -> float:
    """In pixels."""
    return mean_side(picture) / _FIRST_LEVEL_TOKENS / float(2**level)


def mean_side(picture: Pyramid) -> float:
    return math.sqrt(picture.width * picture.height)


def windows_of(picture: Pyramid, level: int) -> Iterator[Window]:
    step = token_size(picture, level)
    (columns, across), (rows, down) = (_tiles(side / step) for side in (picture.width, picture.height))
    middle = complex(*centre_of(picture.width, picture.height))
    for y, x in itertools.product(down, across):
        yield Window(Frame(middle + step * complex(x, y), complex(step)), columns, rows)


def _tiles(tokens: float) -> tuple[int, list[float]]:
    """The length of the windows that cover a side, and their middles from its middle."""
    count = max(1, math.ceil((tokens - _OVERLAP) / (_LONGEST_WINDOW - _OVERLAP)))
    length = max(1, round((tokens + _OVERLAP * (count - 1)) / count))
    reach = (tokens - length) / 2 if count > 1 else 0
    return length, np.linspace(-reach, reach, count).tolist()
