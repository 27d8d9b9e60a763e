"""The first stage: places that may hold a face, at any size and angle."""

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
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
# The smallest faces are looked for only in windows, where the next octave hints at one.
_HINT_WINDOW, _LOWEST_HINT = 56, 0.1
_MIDDLE = 0.35  # the radius of a face's middle, in face sizes
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Guess(NamedTuple):
    frame: Frame
    score: float


class Octave(NamedTuple):
    """What the detector says of the image at one size, in the image's own pixels."""

    guesses: list[Guess]
    hints: list[complex]  # the places that may hold a face too small for this octave
    area: int  # in the octave's pixels


class Scored(Protocol):
    @property
    def frame(self) -> Frame: ...
    @property
    def score(self) -> float: ...


Check = Callable[[Pyramid, Sequence[Guess]], bool]
S = TypeVar("S", bound=Scored)


def find_candidates(
    pyramid: Pyramid, smallest: float, lowest_score: float, has_face: Check, progress: Progress = UNWATCHED
) -> list[Guess]:
    """Candidates of about `smallest` pixels and up, best first. `has_face` checks a few guesses."""
    finest = smallest / SMALLEST_FACE
    coarser = [_search_octave(*octave, lowest_score, progress) for octave in _octaves(pyramid, 2 * finest)]
    found = [guess for octave in coarser for guess in octave.guesses]
    small = _at_hints(pyramid, coarser[0], finest, lowest_score, has_face, progress) if coarser else None
    if small is None and (octave := next(_octaves(pyramid, finest), None)):
        small = _search_octave(*octave, lowest_score, progress).guesses
    return distinct(found + (small or []), _same_guess)


def _at_hints(
    pyramid: Pyramid, octave: Octave, finest: float, lowest_score: float, has_face: Check, progress: Progress
) -> list[Guess] | None:
    """The smallest faces, from windows at the next octave's hints. None if the whole image must be searched.

    Hints miss some faces, so they will not do for a photo that has small ones.
    """
    if len(octave.hints) * (_HINT_WINDOW / 2) ** 2 > 0.7 * octave.area or has_face(pyramid, octave.guesses):
        return None
    guesses = []
    for start in range(0, len(octave.hints), 256):
        progress.check()
        windows = [Frame(place, finest) for place in octave.hints[start : start + 256]]
        guesses += _search_windows(pyramid, windows, _HINT_WINDOW, lowest_score)
    return None if has_face(pyramid, guesses) else guesses


def candidates_around(pyramid: Pyramid, point: complex, lowest_score: float) -> list[Guess]:
    """Candidates of every size near a point, best first, at a cost that the image's size hardly changes."""
    steps = range(-1, int(2 * math.log2(max(1, pyramid.shortest_side / _SMALLEST_OCTAVE))))
    windows = [Frame(point, 2 ** (half_octaves / 2)) for half_octaves in steps]
    return distinct(_search_windows(pyramid, windows, _WINDOW, lowest_score), _same_guess)


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def distinct(found: Iterable[S], same: Callable[[Frame, Frame], bool]) -> list[S]:
    """Best first, without any that is the `same` as a better one whose middle it overlaps."""
    ranked = sorted(found, key=lambda each: -each.score)
    centres, reaches = np.empty(len(ranked), complex), np.empty(len(ranked))
    kept: list[S] = []
    for each in ranked:
        frame, count, reach = each.frame, len(kept), _MIDDLE * each.frame.size
        (near,) = (abs(centres[:count] - frame.centre) < reaches[:count] + reach).nonzero()
        if not any(same(kept[index].frame, frame) for index in near.tolist()):
            centres[count], reaches[count] = frame.centre, reach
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


def _search_octave(grey: Pixels, shrink: float, lowest_score: float, progress: Progress) -> Octave:
    guesses, hints = [], []
    for top, left in itertools.product(*(range(0, side, _TILE) for side in grey.shape)):
        progress.check()
        x, y = max(0, left - _TILE_MARGIN), max(0, top - _TILE_MARGIN)
        contrast = local_contrast(grey[y : top + _TILE + _TILE_MARGIN, x : left + _TILE + _TILE_MARGIN])
        below, beside = (-side % DETECTOR_STRIDE for side in contrast.shape)
        padded = cast(networks.Batch, cv2.copyMakeBorder(contrast, 0, below, 0, beside, cv2.BORDER_CONSTANT))
        cells = networks.run("detector", padded[None, None])[0]
        tile = Frame(complex(x, y), 1).shrunk(1 / shrink)
        # A margin belongs to the next tile, except for the cells that touch this one.
        first_row, first_column = (max(0, each // DETECTOR_STRIDE - 1) for each in (top - y, left - x))
        last_row, last_column = ((each + _TILE) // DETECTOR_STRIDE for each in (top - y, left - x))
        for row, column in _peaks(cells[outputs.CELL_FACE], lowest_score):
            if first_row <= row <= last_row and first_column <= column <= last_column:
                guesses.append(_guess(cells, row, column, tile))
        hints += [tile.to_image(_middle(*at)) for at in _peaks(cells[outputs.CELL_HINT], _LOWEST_HINT)]
    return Octave(guesses, hints, grey.size)


def _search_windows(
    pyramid: Pyramid, windows: Sequence[Frame], side: int, lowest_score: float
) -> list[Guess]:
    """Each window is `side` pixels wide, and its frame has its middle and the size of one of its pixels."""
    if not windows:
        return []
    strip = local_contrast(cut_patches(pyramid, windows, side, side).reshape(-1, side))
    batch = networks.run("detector", strip.reshape(-1, 1, side, side))
    count, corner, guesses = batch.shape[-1], -(side - 1) / 2 * (1 + 1j), []
    for row, column in _peaks(batch[:, outputs.CELL_FACE].reshape(-1, count), lowest_score):
        index, row_in_window = divmod(row, count)
        if 0 < row_in_window < count - 1 and 0 < column < count - 1:  # the edge sees half a face at most
            guesses.append(
                _guess(batch[index], row_in_window, column, windows[index].holding(Frame(corner, 1)))
            )
    return guesses


def _peaks(logits: networks.Batch, lowest_score: float) -> Iterator[tuple[int, int]]:
    least = math.log(lowest_score / (1 - lowest_score))
    rows, columns = (logits >= np.maximum(cv2.dilate(logits, _NEIGHBOURS), least)).nonzero()
    return zip(rows.tolist(), columns.tolist(), strict=True)


def _middle(row: int, column: int) -> complex:
    return complex(column + 0.5, row + 0.5) * DETECTOR_STRIDE - 0.5 - 0.5j


def _guess(cells: networks.Batch, row: int, column: int, input_in_image: Frame) -> Guess:
    cell = cells[:, row, column].tolist()
    centre = _middle(row, column) + complex(*cell[outputs.CELL_OFFSET]) * DETECTOR_STRIDE
    size = DETECTOR_UNIT * math.exp(cell[outputs.CELL_LOG_SIZE])
    axis = cmath.rect(size, cmath.phase(complex(*cell[outputs.CELL_DIRECTION])))
    return Guess(input_in_image.holding(Frame(centre, axis)), chance(cell[outputs.CELL_FACE]))
