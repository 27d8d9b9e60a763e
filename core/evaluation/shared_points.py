"""The points that layers share, and how far an estimate's lie from the true ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face_table import Column, Rows, Table
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE
from eyeline.core.scheme import EYES, Scheme

_OUTER_CORNERS = "right_eye_outer", "left_eye_outer"
_EYE_PLACES = -2, -1  # in a table's `points`
# In spans, where a face's span is its size or the longer side of its points' box, whichever is more.
POINT_OFF = 0.1
POINT_FITS = 0.07


class Normaliser(NamedTuple):
    name: str
    words: str
    failure_limit: float  # the usual one in published tables


NORMALISERS = {
    each.name: each
    for each in (
        Normaliser("corners", "the outer eye corners", 0.1),
        Normaliser("pupils", "the pupils", 0.1),
        Normaliser("box", "the points' box", 0.07),
        Normaliser("size", "the face's size", 0.07),
    )
}


@dataclass(frozen=True)
class SharedPoints:
    """What every scheme in `places` has, in the truth's order and under its names."""

    truth: Scheme
    places: Mapping[Scheme, tuple[int, ...]]
    normaliser: Normaliser
    failure_limit: float
    seen_shape: tuple[complex, ...] = ()  # for a scheme that has no shape

    def __len__(self) -> int:
        return len(self.places[self.truth])

    @property
    def names(self) -> list[str]:
        names = (*self.truth.names, *EYES.names)
        return [names[place] for place in self._own_places]

    @property
    def whole_shape(self) -> Column:
        """Of all the truth's points and then its eyes, as x + iy."""
        if self.seen_shape or not self.truth.shape:
            return np.array(self.seen_shape or [np.nan] * (len(self.truth) + 2), complex)
        return np.array([*(complex(*point) for point in self.truth.shape), -0.5, 0.5])

    @property
    def shape(self) -> Column:
        return self.whole_shape[self._own_places]

    @property
    def _own_places(self) -> list[int]:
        eyes = dict(zip(_EYE_PLACES, (self.truth.right_eye, self.truth.left_eye), strict=True))
        return [eyes[p][0] if len(eyes.get(p, ())) == 1 else p for p in self.places[self.truth]]

    def with_shape_of(self, truths: Table) -> "SharedPoints":
        """The mean of these faces, each set upright."""
        turn = truths["size"] * np.exp(1j * np.radians(np.nan_to_num(truths["roll"])))
        upright = (truths["points"] - (truths["x"] + 1j * truths["y"])[:, None]) / turn[:, None]
        with np.errstate(invalid="ignore"):
            shape = np.nansum(upright, axis=0) / (~np.isnan(upright)).sum(axis=0)
        return replace(self, seen_shape=tuple(shape.tolist()))

    def errors(self, truths: Table, t: Rows, estimates: Table, e: Rows, scheme: Scheme) -> Table:
        """For pairs of rows of two tables with points. See the table of pairs for the columns."""
        ours, theirs = np.array(self.places[self.truth]), np.array(self.places[scheme])
        whole = _or_blank(truths["points"], t, np.nan)
        true, states = whole[:, ours], _or_blank(truths["states"][:, ours], t, ABSENT)
        given = _or_blank(estimates["points"][:, theirs], e, np.nan)
        lengths, span = self._lengths(whole, _or_blank(truths["size"], t, np.nan))
        length = lengths[self.normaliser.name]

        counted = states == VISIBLE
        is_labelled = counted[:, ours >= 0].any(axis=1)
        is_compared = is_labelled & ~np.isnan(given[:, ours >= 0]).all(axis=1)
        counted &= is_compared[:, None]
        distances = np.where(counted, np.abs(given - true), np.nan)
        lacking = counted & np.isnan(distances)
        # Were a lacking point passed over, leaving out the hard points would lower the error.
        charged = np.where(lacking, span[:, None], distances)
        mean = np.nansum(charged, axis=1) / np.where(is_compared, counted.sum(axis=1), np.nan)
        in_spans = distances / span[:, None]
        return {
            "nme": 100 * mean / length,
            "has_points": is_labelled & ~np.isnan(length),
            "lacks_normaliser": is_labelled & np.isnan(length),
            **{f"nme_{name}": 100 * mean / each for name, each in lengths.items()},
            "point_errors": np.minimum(100 * charged / length[:, None], 60_000).astype(np.float16),
            "worst_point": np.where(np.isnan(mean), np.nan, np.nan_to_num(charged, nan=-1).argmax(axis=1)),
            "hidden_points": (states == HIDDEN).sum(axis=1, dtype=np.int16),
            "absent_points": (states == ABSENT).sum(axis=1, dtype=np.int16),
            "lacking_points": lacking.sum(axis=1, dtype=np.int16),
            "stray_above": 100 * _stray_limits(in_spans) * span / length,
            "mirrored": self._is_mirrored(in_spans, true, given, span),
        }

    def _lengths(self, whole: Column, size: Column) -> tuple[dict[str, Column], Column]:
        """Each normaliser of the true faces, NaN where one has none, and their spans."""
        own, keys = whole[:, :-2], self.truth.keys
        width, height = (np.fmax.reduce(v, axis=1) - np.fmin.reduce(v, axis=1) for v in (own.real, own.imag))
        corners = np.full(len(size), np.nan)
        if _has_corners(self.truth):
            corners = np.abs(np.subtract(*(own[:, keys.index(key)] for key in _OUTER_CORNERS)))
        found = corners, np.abs(whole[:, -1] - whole[:, -2]), np.sqrt(width * height), size
        lengths = {name: np.where(v > 0, v, np.nan) for name, v in zip(NORMALISERS, found, strict=True)}
        return lengths, np.fmax(size, np.fmax(width, height))

    def _is_mirrored(self, in_spans: Column, true: Column, given: Column, span: Column) -> Column:
        """Whether some mirror pair has changed places, and the face fits once such pairs are put back."""
        own = self._own_places
        counterparts = [*self.truth.mirror, *reversed(_EYE_PLACES)]
        number = {place: n for n, place in enumerate(own)}
        mirror = [number.get(counterparts[place], n) for n, place in enumerate(own)]
        rows = np.flatnonzero((in_spans > POINT_OFF).any(axis=1))
        straight = in_spans[rows]
        swapped = np.abs(given[rows][:, mirror] - true[rows]) / span[rows, None]
        crossed = (straight > POINT_OFF) & (3 * swapped < straight)
        crossed &= crossed[:, mirror]
        mended = np.where(crossed, swapped, straight)
        is_mirrored = np.zeros(len(span), bool)
        is_mirrored[rows] = crossed.any(axis=1) & (np.nanmean(mended, axis=1) < POINT_FITS)
        return is_mirrored


def shared_points(
    truth: Scheme,
    schemes: Sequence[Scheme],
    normaliser: str | None = None,
    failure_limit: float | None = None,
) -> SharedPoints | None:
    """None if only eyes are shared. A scheme that would leave the others with only eyes takes no part."""
    check_point_options(normaliser, failure_limit)
    keys, sharing = _beyond_eyes(truth), [truth]
    for scheme in schemes:
        if common := keys & _beyond_eyes(scheme):
            keys = common
            sharing.append(scheme)
    if len(sharing) == 1:
        return None
    if normaliser == "corners" and not _has_corners(truth):
        raise EyelineError(f'The true scheme "{truth.name}" has no outer eye corners. Choose pupils or box.')
    # Where an eye is one point, another scheme's outline of it gives that point.
    eye_sizes = {len(scheme.right_eye) for scheme in sharing}
    eyes = list(_EYE_PLACES) if min(eye_sizes) == 1 else []
    ordered = [key for key in truth.keys if key in keys]
    places = {scheme: (*eyes, *map(scheme.keys.index, ordered)) for scheme in sharing}
    usual = "corners" if _has_corners(truth) else "pupils" if truth.right_eye else "box"
    chosen = NORMALISERS[normaliser or usual]
    return SharedPoints(truth, places, chosen, failure_limit or chosen.failure_limit)


def check_point_options(normaliser: str | None, failure_limit: float | None) -> None:
    if normaliser not in (None, *NORMALISERS):
        raise EyelineError(f'There is no normaliser "{normaliser}". Choose from: {", ".join(NORMALISERS)}.')
    if failure_limit is not None and not 0 < failure_limit <= 1:
        raise EyelineError("The failure limit is a share of the normaliser, above 0 and up to 1, as in 0.08.")


def _beyond_eyes(scheme: Scheme) -> set[str]:
    eyes = (*scheme.right_eye, *scheme.left_eye) if len(scheme.right_eye) == 1 else ()
    return {key for place, key in enumerate(scheme.keys) if place not in eyes}


def _has_corners(scheme: Scheme) -> bool:
    return set(_OUTER_CORNERS) <= set(scheme.keys)


def _or_blank(column: Column, rows: Rows, blank: float) -> Column:
    """Row -1 is a blank."""
    return np.concatenate([column, np.full((1, *column.shape[1:]), blank, column.dtype)])[rows]


def stray_factor(points: int) -> float:
    """How many times the usual error makes a point stray. Among many points, one is often far by chance."""
    return 3.0 if points <= 10 else 4.5


def _stray_limits(in_spans: Column) -> Column:
    """On a face that fits but for a point or a few, the error above which a point is one of those."""
    rows = np.flatnonzero((in_spans > POINT_OFF).any(axis=1))
    ordered = np.sort(in_spans[rows], axis=1)  # NaN comes last
    counts = (~np.isnan(ordered)).sum(axis=1)
    usual = ordered[np.arange(len(rows)), 3 * (counts - 1) // 4]
    limits = np.full(len(in_spans), np.nan)
    limits[rows] = np.where(
        usual < POINT_FITS, np.maximum(POINT_OFF, stray_factor(in_spans.shape[1]) * usual), np.nan
    )
    return limits
