"""Placing points in a window: a heat map says roughly where each part is, and tokens near it vote."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.learned.backbone.install import Depth
from eyeline.core.estimators.learned.backbone.tokens import Tokens, Window
from eyeline.core.estimators.learned.heads.ridge import Rows, Singles, inputs_of
from eyeline.core.geometry.frame import Complexes, Frame, as_complex, as_xy
from eyeline.core.geometry.plane import Floats

Heads = Mapping[str, Singles]

_IN_PLACE = Frame(0j, 1)
_VOTING_ROUNDS = 4
_HEAT_WIDTH = 0.9  # in tokens, as are all lengths here
_WEIGHT_AWAY_FROM_PARTS = 0.15


class Reading(NamedTuple):
    """Each has a value for each point of the stage."""

    places: Complexes
    heat: Floats  # about 1 on a training face, and 0 on anything unlike one
    scatter: Floats  # how far apart the votes lie


class Stage(NamedTuple):
    """One look at a face. A part is a few neighbouring points, which share their heads."""

    name: str
    view: Window  # in the face's frame
    parts: tuple[tuple[int, ...], ...]
    voters: float  # how far from a part tokens vote
    reach: float  # how far from where it was expected a part is looked for
    is_close_up: bool = False  # of one point, which the window follows

    @property
    def points(self) -> list[int]:
        return [point for part in self.parts for point in part]

    @property
    def outputs(self) -> dict[str, int]:
        """Of each head, by name."""
        votes = {f"{self.name}.{number}": 2 * len(part) for number, part in enumerate(self.parts)}
        return {self.name: len(self.parts), **votes}

    @property
    def depth(self) -> Depth:
        return "shallow" if self.is_close_up else "deep"

    def window(
        self, face: Frame, points: Complexes, is_mirrored: bool = False, off: Frame = _IN_PLACE
    ) -> Window:
        """`off` moves it, in tokens. If it is mirrored, points take their counterparts' places."""
        frame = face.holding(self.view.frame)
        if self.is_close_up:
            frame = frame._replace(centre=complex(points[self.points[0]]))
        return self.view._replace(frame=frame.holding(off), is_mirrored=is_mirrored)

    def teach(self, tokens: Tokens, places: Complexes, is_seen: NDArray[np.bool_]) -> Iterator[Rows]:
        """From the place of every point in the window, which is a guess where it is not seen."""
        grid = self.view.grid
        distances = np.abs(grid[:, None] - [places[list(part)].mean() for part in self.parts])
        heat = bell(distances, _HEAT_WIDTH)
        yield Rows.of(self.name, tokens, np.maximum(heat.max(axis=1), _WEIGHT_AWAY_FROM_PARTS), heat)
        for number, part in enumerate(map(list, self.parts)):
            if 2 * is_seen[part].sum() > len(part):
                offsets = as_xy(places[part] - grid[:, None]).reshape(len(grid), -1)
                yield Rows.of(f"{self.name}.{number}", tokens, self._say(distances[:, number]), offsets)

    def teach_no_face(self, tokens: Tokens, weights: Floats) -> Rows:
        return Rows.of(self.name, tokens, weights, np.zeros((len(tokens), len(self.parts))))

    def read(self, heads: Heads, tokens: Tokens, expected: Complexes) -> Reading:
        """`expected` has a place in the window for every point."""
        grid, inputs, sizes = self.view.grid, inputs_of(tokens), [len(part) for part in self.parts]
        part_of = np.repeat(np.arange(len(sizes)), sizes)
        means = (part_of[:, None] == np.arange(len(sizes))) / sizes  # from points to their parts
        offsets = inputs @ np.hstack([heads[f"{self.name}.{number}"] for number in range(len(sizes))])
        # From here on, arrays have a row for each token, and a column for each point or part.
        votes = np.add(grid[:, None], as_complex(offsets.reshape(len(grid), -1, 2).astype(float)))
        heat, part_votes = inputs @ heads[self.name], votes @ means
        weights = (
            bell(np.abs(grid[:, None] - expected[self.points] @ means), self.reach) * heat.clip(0.02) ** 2
        )
        weights *= self._say(np.abs(grid[:, None] - grid[weights.argmax(axis=0)]))
        for _ in range(_VOTING_ROUNDS):
            distances = np.abs(grid[:, None] - _weighted_mean(part_votes, weights))
            weights = self._say(distances)
        places, wanted = _weighted_mean(votes, weights[:, part_of]), bell(distances, _HEAT_WIDTH)
        strengths = (heat * wanted).sum(axis=0) / np.maximum(1.0, (wanted**2).sum(axis=0))
        scatter = np.sqrt(_weighted_mean(np.abs(votes - places) ** 2, weights[:, part_of]))
        return Reading(places, strengths[part_of], scatter)

    def _say(self, distances: Floats) -> Floats:
        return np.where(distances < 2 * self.voters, bell(distances, self.voters), 0.0)


def _weighted_mean(values: NDArray[Any], weights: Floats) -> NDArray[Any]:
    weights = weights + 1e-12
    return np.asarray((values * weights).sum(axis=0) / weights.sum(axis=0))


def bell(distances: Floats, width: float | Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * (distances / width) ** 2))
