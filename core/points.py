"""The points of one face. Each is visible, hidden or absent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.geometry.plane import Floats, Point
from eyeline.core.scheme import Scheme

ABSENT, HIDDEN, VISIBLE = 0, 1, 2  # as COCO numbers them
UNTOUCHED = 4  # added to the state of a point that is still where a mean shape put it


class Landmark(NamedTuple):
    x: float
    y: float
    visible: bool = True

    @property
    def point(self) -> Point:
        return self.x, self.y


@dataclass(frozen=True, slots=True)
class Points:
    """Make them with `Points.of`. They never change, and are packed so that 100,000 faces fit in memory."""

    scheme: Scheme
    packed: bytes  # x and y of each point as little-endian doubles, and then the state of each as a byte

    @staticmethod
    def of(scheme: Scheme, xy: ArrayLike, states: ArrayLike = VISIBLE) -> "Points":
        """From a row of x and y for each point of the scheme. A point with a NaN is absent."""
        places = np.array(xy, "<f8")
        if places.shape != (len(scheme), 2) or np.isinf(places).any():
            raise EyelineError(f'"{scheme.name}" needs x and y for {len(scheme)} points, in finite numbers.')
        kept = np.where(np.isnan(places[:, 0] + places[:, 1]), ABSENT, states).astype(np.uint8)
        places[kept == ABSENT] = np.nan
        return Points(scheme, places.tobytes() + kept.tobytes())

    @staticmethod
    def absent(scheme: Scheme) -> "Points":
        return Points.of(scheme, np.full((len(scheme), 2), np.nan))

    @property
    def xy(self) -> Floats:
        """Read-only, with NaN for an absent point."""
        return np.frombuffer(self.packed, "<f8", 2 * len(self.scheme)).reshape(-1, 2)

    @property
    def states(self) -> NDArray[np.uint8]:
        """ABSENT, HIDDEN or VISIBLE."""
        return self._stored_states % UNTOUCHED

    @property
    def untouched(self) -> tuple[int, ...]:
        """The places of the points that a mean shape laid down, and that nobody has moved or kept since."""
        if max(self.packed[16 * len(self.scheme) :]) < UNTOUCHED:
            return ()
        return tuple(np.flatnonzero(self._stored_states >= UNTOUCHED).tolist())

    @property
    def placed(self) -> NDArray[np.intp]:
        """The places of the points that are neither absent nor untouched."""
        return np.flatnonzero((self._stored_states != ABSENT) & (self._stored_states < UNTOUCHED))

    @property
    def _stored_states(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.packed, np.uint8, offset=16 * len(self.scheme))

    @property
    def count(self) -> int:
        """Of the points that are not absent."""
        return len(self.scheme) - self.packed.count(ABSENT, 16 * len(self.scheme))

    def __repr__(self) -> str:
        return f"<Points: {self.count} of {self.scheme.name}>"

    def __getitem__(self, point: int | str) -> Landmark | None:
        """By place or by name."""
        return self.mean_of((self.scheme.names.index(point) if isinstance(point, str) else point,))

    def mean_of(self, places: tuple[int, ...]) -> Landmark | None:
        """None if any is absent. It is visible if at least half of them are."""
        start = 16 * len(self.scheme)
        packed, values = self.packed, memoryview(self.packed)[:start].cast("d")
        x, y, visible = 0.0, 0.0, 0
        for place in places:
            if (state := packed[start + place] % UNTOUCHED) == ABSENT:
                return None
            x, y, visible = x + values[2 * place], y + values[2 * place + 1], visible + (state == VISIBLE)
        return Landmark(x / count, y / count, 2 * visible >= count) if (count := len(places)) else None

    def with_points(self, changes: Mapping[int, Landmark | None]) -> "Points":
        xy, states = self.xy.copy(), self._stored_states.copy()
        for place, landmark in changes.items():
            xy[place] = landmark.point if landmark else np.nan
            states[place] = VISIBLE if landmark and landmark.visible else HIDDEN
        return Points.of(self.scheme, xy, states)

    def with_untouched(self, places: Iterable[int]) -> "Points":
        """These are untouched, and no others. Setting a point touches it."""
        states = self.states
        states[list(places)] += UNTOUCHED
        return Points.of(self.scheme, self.xy, states)

    def moved_to(self, xy: ArrayLike) -> "Points":
        """The same points in other places, as hidden and as untouched as they were."""
        return Points.of(self.scheme, xy, self._stored_states)

    def in_scheme(self, scheme: Scheme) -> "Points":
        """The points that the schemes share. The rest of the new scheme's are absent."""
        if scheme == self.scheme:
            return self
        places = np.array(scheme.places_in(self.scheme))
        return Points.of(scheme, self.xy[places], np.where(places < 0, ABSENT, self._stored_states[places]))

    def transformed(self, matrix: Floats) -> "Points":
        return self.moved_to(self.xy @ matrix[:, :2].T + matrix[:, 2])

    def with_sides_swapped(self) -> "Points":
        """Each point takes the name of its mirror pair."""
        order = self.scheme.mirror
        return Points.of(self.scheme, self.xy[order], self._stored_states[order])
