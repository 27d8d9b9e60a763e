"""Placing points in a window: a heat map says roughly where each part is, and tokens near it vote."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.learned.backbone.install import Depth
from eyeline.core.estimators.learned.backbone.tokens import Tokens, Window
from eyeline.core.estimators.learned.heads.ridge import Rows, Singles, inputs_of
from eyeline.core.geometry.frame import Complexes, Frame, as_complex, as_xy
from eyeline.core.geometry.plane import Floats

Heads = Mapping[str, Singles]

_IN_PLACE = Frame(0j, 1)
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
        grid, inputs = self.view.grid, inputs_of(tokens)
        heats = (inputs @ heads[self.name]).T
        places, strengths, scatters = [], [], []
        for number, part in enumerate(map(list, self.parts)):
            heat, start = heats[number], expected[part].mean()
            weights = bell(np.abs(grid - start), self.reach) * (heat.clip(0.02) ** 2)
            weights *= self._say(np.abs(grid - grid[weights.argmax()]))
            offsets = (inputs @ heads[f"{self.name}.{number}"]).reshape(len(grid), -1, 2)
            votes: Complexes = np.add(grid[:, None], as_complex(offsets.astype(float)))
            for _ in range(4):
                middle = np.average(votes.mean(axis=1), weights=weights + 1e-12)
                weights = self._say(np.abs(grid - middle)) + 1e-12
            weights /= weights.sum()
            places.append(weights @ votes)
            scatters.append(np.sqrt(weights @ np.abs(votes - places[-1]) ** 2))
            wanted = bell(np.abs(grid - middle), _HEAT_WIDTH)
            strengths.append(np.full(len(part), heat @ wanted / max(1.0, wanted @ wanted)))
        return Reading(*map(np.concatenate, (places, strengths, scatters)))

    def _say(self, distances: Floats) -> Floats:
        return np.where(distances < 2 * self.voters, bell(distances, self.voters), 0.0)


def bell(distances: Floats, width: float | Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * (distances / width) ** 2))
