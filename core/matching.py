"""Pairing estimates with true faces: one to one, nearest first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.face import Face
from eyeline.core.face_table import Column, Rows, Table, table_of
from eyeline.core.geometry.plane import Point

REACH_IN_IPDS = 2.0
REACH_IN_SIZES = 0.8
NO_PARTNER = -1
_PAIRS_AT_ONCE = 100_000
_SLACK = 1.001  # so that rounding never puts an estimate in a circle but outside its strip


class Pair(NamedTuple):
    """A match; a miss when there is no estimate; a possible false positive when there is no truth."""

    truth: Face | None
    estimate: Face | None


class Candidates(NamedTuple):
    """Estimates that lie in a true face's circle, as rows of the two tables."""

    truths: Rows
    estimates: Rows
    distances: Column


def matching_circle(truth: Face) -> tuple[Point, float]:
    """The centre and radius of the circle that an estimate's centre must lie in."""
    x, y, radius = (float(column[0]) for column in _circles(table_of([[truth]])))
    return (x, y), radius


def match_faces(truths: Sequence[Face], estimates: Sequence[Face]) -> list[Pair]:
    """A pair for each true face, in order, and then one for each estimate left over."""
    return match_each([(truths, estimates)])[0]


def match_each(images: Sequence[tuple[Sequence[Face], Sequence[Face]]]) -> list[list[Pair]]:
    """As `match_faces` for the true faces and the estimates of many images, at the cost of about one."""
    with_both = [image for image in images if all(image)]
    tables = [table_of(faces) for faces in zip(*with_both, strict=True)]
    partners = iter(find_partners(tables[0], tables[1]).tolist() if tables else ())
    matched, first = [], 0
    for truths, estimates in images:
        free, pairs = dict(enumerate(estimates, first)), []
        for truth in truths:
            pairs.append(Pair(truth, free.pop(next(partners), None) if estimates else None))
        first += len(estimates) if truths else 0
        matched.append(pairs + [Pair(None, estimate) for estimate in free.values()])
    return matched


def find_partners(truths: Table, estimates: Table, priority: Column | None = None) -> Rows:
    """Each true face's estimate, or NO_PARTNER. With a `priority` per estimate, the highest choose first."""
    strips = _Strips(truths, estimates)
    partners = np.full(len(truths["image"]), NO_PARTNER, np.intp)
    rank = np.zeros(len(estimates["image"])) if priority is None else -priority
    for rows in strips.batches(truths["image"]):
        if strips.counts[rows].sum() <= _PAIRS_AT_ONCE:
            _assign(strips.candidates(rows), rank, partners)
        else:
            _assign_crowd(strips, rows, rank, partners)
    return partners


def find_candidates(truths: Table, estimates: Table) -> Iterator[Candidates]:
    """In batches of bounded size."""
    strips = _Strips(truths, estimates)
    return map(strips.candidates, strips.batches(np.arange(len(truths["image"]))))


class _Strips:
    """With the estimates in order of image and x, those that may lie in a circle are one strip of them."""

    def __init__(self, truths: Table, estimates: Table) -> None:
        self.truths, self.estimates = truths, estimates
        self.x, self.y, self.radius = _circles(truths)
        places = _places(estimates["image"], estimates["x"])
        self.order = np.argsort(places)
        places, reach = places[self.order], _SLACK * self.radius
        self.first = places.searchsorted(_places(truths["image"], self.x - reach))
        self.end = places.searchsorted(_places(truths["image"], self.x + reach), "right")
        self.counts = self.end - self.first

    def batches(self, groups: Column) -> Iterator[Rows]:
        """True faces in whole groups. Only a batch of one group can have more than _PAIRS_AT_ONCE pairs."""
        before = np.append(0, np.cumsum(self.counts))
        start = 0
        while start < len(groups):
            end = int(np.searchsorted(before, before[start] + _PAIRS_AT_ONCE, "right")) - 1
            if end < len(groups):
                end = int(max(groups.searchsorted(groups[end]), groups.searchsorted(groups[start], "right")))
            yield np.arange(start, end)
            start = end

    def candidates(self, rows: Rows) -> Candidates:
        counts = self.counts[rows]
        t = np.repeat(rows, counts)
        return self.inside(
            t, self.order[np.arange(len(t)) + np.repeat(self.end[rows] - np.cumsum(counts), counts)]
        )

    def inside(self, t: Rows, e: Rows) -> Candidates:
        x, y = self.estimates["x"][e], self.estimates["y"][e]
        inside = np.hypot(x - self.x[t], y - self.y[t]) <= self.radius[t]
        t, e, x, y = t[inside], e[inside], x[inside], y[inside]
        return Candidates(t, e, np.hypot(x - self.truths["x"][t], y - self.truths["y"][t]))


def _assign(candidates: Candidates, rank: Column, partners: Rows) -> None:
    """Take the best pair whose faces are both free, again and again."""
    truths, estimates, distances = candidates
    is_contested = (np.bincount(truths)[truths] > 1) | (np.bincount(estimates)[estimates] > 1)
    partners[truths[~is_contested]] = estimates[~is_contested]
    truths, estimates, distances = (column[is_contested] for column in candidates)
    order = np.lexsort([estimates, truths, distances, rank[estimates]])
    chosen, taken = {}, set()
    for t, e in zip(truths[order].tolist(), estimates[order].tolist(), strict=True):
        if t not in chosen and e not in taken:
            chosen[t] = e
            taken.add(e)
    partners[list(chosen)] = list(chosen.values())


def _assign_crowd(strips: _Strips, rows: Rows, rank: Column, partners: Rows) -> None:
    """The pairs that `_assign` would give, for an image with too many candidates to list.

    It goes from each face to its best free candidate until two are each other's best, and pairs those.
    """
    is_free = np.ones(len(rank), bool)
    place_of = np.argsort(strips.order)
    first, end = strips.first[rows], strips.end[rows]

    def best_pair(t: Rows, e: Rows) -> tuple[int, int] | None:
        t, e, distances = strips.inside(t, e)
        if not len(t):
            return None
        best = np.flatnonzero(rank[e] == rank[e].min())
        best = best[distances[best] == distances[best].min()]
        return int(t[best].min()), int(e[best].min())

    for start in rows.tolist():
        chain = [start] if partners[start] == NO_PARTNER else []
        while chain:
            strip = strips.order[strips.first[chain[-1]] : strips.end[chain[-1]]]
            strip = strip[is_free[strip]]
            if not (pair := best_pair(np.full(len(strip), chain[-1]), strip)):
                chain.pop()
                continue
            truth, estimate = pair
            rivals = rows[(first <= place_of[estimate]) & (place_of[estimate] < end)]
            rivals = rivals[partners[rivals] == NO_PARTNER]
            better = best_pair(rivals, np.full(len(rivals), estimate))
            if better and better != pair:
                chain.append(better[0])
            else:
                partners[truth], is_free[estimate] = estimate, False
                chain.pop()


def _places(images: Column, xs: Column) -> Column:
    """Complex numbers, since NumPy orders those by the real part and then by the imaginary."""
    places = images.astype(complex)
    places.imag = xs
    return places


def _circles(truths: Table) -> tuple[Column, Column, Column]:
    ipd = truths["ipd"]
    x, y = (
        np.where(np.isnan(ipd), truths[axis], (truths[f"right_{axis}"] + truths[f"left_{axis}"]) / 2)
        for axis in "xy"
    )
    # A turned head's eyes are foreshortened, so a size of its own says more.
    by_size = np.where(truths["own_box"] | np.isnan(ipd), REACH_IN_SIZES * truths["size"], 0)
    return x, y, np.fmax(REACH_IN_IPDS * ipd, by_size)
