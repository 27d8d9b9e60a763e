"""The windows that are cut from a labelled picture, and what their tokens teach the heads."""

import cmath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from eyeline.core.estimators.learned.backbone.install import Depth
from eyeline.core.estimators.learned.backbone.tokens import Tokens, Window, tokens_of
from eyeline.core.estimators.learned.examples import Mask
from eyeline.core.estimators.learned.heads import faces
from eyeline.core.estimators.learned.heads.points import Stage
from eyeline.core.estimators.learned.heads.ridge import Rows
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.stages import Stages
from eyeline.core.estimators.learned.windows import windows_of
from eyeline.core.geometry.frame import Complexes, Frame
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.pyramid import Pyramid

# How far a window is off: at most so many tokens, and standard deviations of its log scale and its turn.
# With less shift, a head would learn where in the window a point usually is, and not what it looks like.
_ROUGHLY_OFF, _SLIGHTLY_OFF, _CLOSE_UP_OFF = (1.2, 0.14, 0.17), (1.0, 0.05, 0.07), (1.5, 0.08, 0.1)
_WEIGHT_ELSEWHERE, _WEIGHT_OF_MISTAKE = 0.15, 2.0
_CELL = 8  # tokens along a side of each of a mosaic's four cells
_CELL_FACES = (1.5, 2.4, 3.8, 6.0)  # in tokens
_MOST_CELL_TURN = 0.5
_LIKE_A_FACE = 0.45  # the cosine from which a token may be on a face that nobody has labelled yet


class Look(NamedTuple):
    """One pass of the backbone. It holds no picture, and any thread can take it."""

    pixels: Pixels
    teach: Callable[[Tokens], Iterable[Rows]]
    depth: Depth = "deep"

    def take(self) -> list[Rows]:
        return list(self.teach(tokens_of(self.pixels, self.depth)))


class Known(NamedTuple):
    """What the labels say of the faces on one picture."""

    faces: Sequence[Frame]
    unsure: Sequence[Frame]  # faces that are not learned from
    is_done: bool


class Teacher(NamedTuple):
    """Plans the looks at one picture."""

    layout: Layout
    stages: Stages
    picture: Pyramid
    random: Generator

    def face(self, points: Complexes, is_seen: Mask, count: int) -> Iterator[Look]:
        """Each stage's window, `count` times: a little off, as in use, and every second one mirrored."""
        layout, random = self.layout, self.random
        face, first = layout.frame_of(points), random.integers(2)
        close_count = count * (3 if len(self.stages.close_ups) <= 2 else 2 if count == 1 else 1.5)
        plans = [(self.stages.coarse, count, _ROUGHLY_OFF), (self.stages.fine, count, _SLIGHTLY_OFF)]
        plans += [(stage, int(close_count), _CLOSE_UP_OFF) for stage in self.stages.close_ups]
        for stage, looks, (shift, scale, turn) in plans:
            for number in range(looks):
                is_mirrored = bool(layout.is_symmetric and (first + number) % 2)
                order = layout.mirror if is_mirrored else slice(None)
                axis = cmath.exp(complex(*random.normal(0, (scale, turn))))
                off = Frame(2 * shift * _within_a_token(random), axis)
                window = stage.window(face, points[order], is_mirrored, off)
                teach = partial(stage.teach, places=window.from_image(points[order]), is_seen=is_seen[order])
                yield Look(window.cut(self.picture), teach, stage.depth)

    def whole(self, known: Known) -> Iterator[Look]:
        """The picture as the search first sees it."""
        for window in windows_of(self.picture, 0):
            yield Look(window.cut(self.picture), partial(_teach_finder, self.stages.coarse, known, window))

    def sizes(self, known: Known) -> Look:
        """A mosaic of its faces at four sizes, each turned a little."""
        cells, random, coarse = [], self.random, self.stages.coarse
        for tokens in random.permutation(_CELL_FACES) * np.exp(random.uniform(-0.2, 0.2, 4)):
            face = known.faces[int(random.integers(len(known.faces)))]
            step = cmath.rect(face.size / tokens, random.uniform(-_MOST_CELL_TURN, _MOST_CELL_TURN))
            centre = face.centre + step * _within_a_token(random) * max(1, _CELL - 1 - tokens)
            is_mirrored = self.layout.is_symmetric and random.random() < 0.5
            cells.append(Window(Frame(centre, step), _CELL, _CELL, is_mirrored))

        def teach(tokens: Tokens) -> Iterator[Rows]:
            quarters = tokens.reshape(2, _CELL, 2, _CELL, -1).swapaxes(1, 2).reshape(4, _CELL**2, -1)
            for cell, quarter in zip(cells, quarters, strict=True):
                yield from _teach_finder(coarse, known, cell, quarter)

        cuts = [cell.cut(self.picture) for cell in cells]
        return Look(np.vstack([np.hstack(cuts[:2]), np.hstack(cuts[2:])]), teach)

    def mistake(self, frame: Frame) -> Look:
        """Something that is no face, as the coarse stage saw it."""
        coarse = self.stages.coarse
        window = coarse.window(frame, self.layout.shape)
        weights = np.full(len(window.grid), _WEIGHT_OF_MISTAKE)
        return Look(window.cut(self.picture), lambda tokens: [coarse.teach_no_face(tokens, weights)])


def _teach_finder(coarse: Stage, known: Known, window: Window, tokens: Tokens) -> Iterator[Rows]:
    grid = window.grid

    def within(frames: Iterable[Frame], share: float) -> Mask:
        """The tokens within that share of a face's size from its centre."""
        near = [abs(grid - frame.centre) < share * frame.size + 0.5 for frame in map(window.seeing, frames)]
        return np.asarray(np.reshape(near, (-1, len(grid))).any(axis=0))

    is_open, on_faces, near_faces = (
        within(known.unsure, 0.6),
        within(known.faces, 0.2),
        within(known.faces, 0.8),
    )
    if not known.is_done and on_faces.any():
        directions = tokens - tokens.mean(axis=0, dtype=np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6
        is_open |= ((directions @ directions[on_faces].T).max(axis=1) > _LIKE_A_FACE) & ~near_faces
    elsewhere = np.where(is_open, 0.0, _WEIGHT_ELSEWHERE)
    yield from faces.teach(tokens, grid, [window.seeing(face) for face in known.faces], elsewhere)
    yield coarse.teach_no_face(tokens, np.where(near_faces, 0.0, elsewhere / 2))


def _within_a_token(random: Generator) -> complex:
    return complex(*random.uniform(-0.5, 0.5, 2))
