"""The first stage: places that may hold a face, at any size and angle."""

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar, cast

import cv2
import numpy as np

from eyeline.core.estimators.eyenet import networks, outputs
from eyeline.core.estimators.eyenet.patches import DETECTOR_STRIDE, DETECTOR_UNIT, cut_patches, local_contrast
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.progress import UNWATCHED, Progress

SMALLEST_FACE = 16
"""The size in pixels that the smallest wanted face is given before the detector looks."""

_SMALLEST_OCTAVE = 12
# Large images go through in tiles, to bound memory. The margin exceeds what a cell can see.
_TILE, _TILE_MARGIN = 1024, 48
_WINDOW = 96
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Guess(NamedTuple):
    frame: Frame
    score: float


class Scored(Protocol):
    @property
    def frame(self) -> Frame: ...
    @property
    def score(self) -> float: ...


S = TypeVar("S", bound=Scored)


def find_candidates(
    pyramid: Pyramid, smallest: float, lowest_score: float, progress: Progress = UNWATCHED
) -> list[Guess]:
    """Candidates of about `smallest` pixels and up, best first."""
    found = []
    for grey, shrink in _octaves(pyramid, smallest / SMALLEST_FACE):
        for top in range(0, grey.shape[0], _TILE):
            for left in range(0, grey.shape[1], _TILE):
                progress.check()
                for frame, score in _search_tile(grey, left, top, lowest_score):
                    found.append(Guess(frame.shrunk(1 / shrink), score))
    return distinct(found, _same_guess)


def candidates_around(pyramid: Pyramid, point: complex, lowest_score: float) -> list[Guess]:
    """Candidates of every size near a point, best first, at a cost that the image's size hardly changes."""
    found = []
    for half_octaves in range(-1, int(2 * math.log2(max(1, pyramid.shortest_side / _SMALLEST_OCTAVE)))):
        shrink = 2 ** (half_octaves / 2)
        (window,) = cut_patches(pyramid, [Frame(point, shrink)], _WINDOW, _WINDOW)
        for frame, score in _search_tile(window, 0, 0, lowest_score):
            centre = point + (frame.centre - (_WINDOW - 1) / 2 * (1 + 1j)) * shrink
            found.append(Guess(Frame(centre, frame.axis * shrink), score))
    return distinct(found, _same_guess)


def frames_in(cells: networks.Batch, lowest_score: float) -> list[Guess]:
    """The peaks of the detector's (columns, rows of cells, cells) output, in its input's pixels."""
    logits = cells[0]
    peaks = logits >= np.maximum(cv2.dilate(logits, _NEIGHBOURS), math.log(lowest_score / (1 - lowest_score)))
    rows, columns = peaks.nonzero()
    found = []
    for x, y, cell in zip(columns.tolist(), rows.tolist(), cells[:, rows, columns].T.tolist(), strict=True):
        centre = (complex(x + 0.5, y + 0.5) + complex(*cell[outputs.CELL_OFFSET])) * DETECTOR_STRIDE
        size = DETECTOR_UNIT * math.exp(cell[outputs.CELL_LOG_SIZE])
        axis = cmath.rect(size, cmath.phase(complex(*cell[outputs.CELL_DIRECTION])))
        found.append(Guess(Frame(centre - 0.5 - 0.5j, axis), chance(cell[0])))
    return found


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def distinct(found: Iterable[S], same: Callable[[Frame, Frame], bool]) -> list[S]:
    """Best first, without any that is the `same` as a better one that it touches."""
    ranked = sorted(found, key=lambda each: -each.score)
    centres, sizes = np.empty(len(ranked), complex), np.empty(len(ranked))
    kept: list[S] = []
    for each in ranked:
        frame, count = each.frame, len(kept)
        (near,) = (abs(centres[:count] - frame.centre) < sizes[:count] + frame.size).nonzero()
        if not any(same(kept[index].frame, frame) for index in near.tolist()):
            centres[count], sizes[count] = frame.centre, frame.size
            kept.append(each)
    return kept


def _same_guess(a: Frame, b: Frame) -> bool:
    """Whether the refiner would reach the same answer from both. Guesses at other angles are kept."""
    return abs(a.centre - b.centre) < 0.25 * a.size and abs(cmath.log(b.axis / a.axis)) < 0.45


def _octaves(pyramid: Pyramid, shrink: float) -> Iterator[tuple[Pixels, float]]:
    if pyramid.shortest_side / shrink < _SMALLEST_OCTAVE:
        return
    grey, done = pyramid.octave(shrink)
    first = 0
    if done == shrink:
        first = int(math.log2(done))
    else:
        pyramid = Pyramid(cast(Pixels, cv2.resize(grey, None, fx=done / shrink, fy=done / shrink)))
    for step in itertools.count():
        if min((grey := pyramid.level(first + step)).shape) < _SMALLEST_OCTAVE:
            return
        yield grey, shrink * 2**step


def _search_tile(grey: Pixels, left: int, top: int, lowest_score: float) -> Iterator[Guess]:
    x, y = max(0, left - _TILE_MARGIN), max(0, top - _TILE_MARGIN)
    tile = grey[y : top + _TILE + _TILE_MARGIN, x : left + _TILE + _TILE_MARGIN]
    contrast = local_contrast(tile)
    below, beside = (-side % DETECTOR_STRIDE for side in tile.shape)
    padded = cast(networks.Batch, cv2.copyMakeBorder(contrast, 0, below, 0, beside, cv2.BORDER_CONSTANT))
    for frame, score in frames_in(networks.run("detector", padded[None, None])[0], lowest_score):
        centre = frame.centre + complex(x, y)
        if max(abs(centre.real - left - _TILE / 2), abs(centre.imag - top - _TILE / 2)) < _TILE / 2 + 8:
            yield Guess(Frame(centre, frame.axis), score)
