"""Pairing estimates with true faces: one to one, nearest first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.table import Column, Rows, Table, table_of
from eyeline.core.face import Face
from eyeline.core.geometry import Point

REACH_IN_IPDS = 2.0
REACH_IN_SIZES = 0.8
NO_PARTNER = -1


class Pair(NamedTuple):
    """A match; a miss when there is no estimate; a possible false positive when there is no truth."""

    truth: Face | None
    estimate: Face | None


class Candidates(NamedTuple):
    """Every estimate that lies in a true face's circle, as rows of the two tables."""

    truths: Rows
    estimates: Rows
    distances: Column


def matching_circle(truth: Face) -> tuple[Point, float]:
    """The centre and radius of the circle that an estimate's centre must lie in."""
    x, y, radius = (float(column[0]) for column in _circles(table_of([[truth]])))
    return (x, y), radius


def match_faces(truths: Sequence[Face], estimates: Sequence[Face]) -> list[Pair]:
    """A pair for each true face, in order, and then one for each estimate left over."""
    if not (truths and estimates):
        return [Pair(t, None) for t in truths] + [Pair(None, e) for e in estimates]
    candidates = find_candidates(table_of([truths]), table_of([estimates]))
    partners = assign(candidates, len(truths)).tolist()
    pairs = [
        Pair(t, None if e == NO_PARTNER else estimates[e]) for t, e in zip(truths, partners, strict=True)
    ]
    return pairs + [Pair(None, estimates[e]) for e in sorted(set(range(len(estimates))) - set(partners))]


def find_candidates(truths: Table, estimates: Table) -> Candidates:
    first, end = (np.searchsorted(estimates["image"], truths["image"], side) for side in ("left", "right"))
    counts = end - first
    t = np.repeat(np.arange(len(counts)), counts)
    e = np.arange(len(t)) + np.repeat(end - np.cumsum(counts), counts)
    x, y, radius = _circles(truths)
    inside = np.hypot(estimates["x"][e] - x[t], estimates["y"][e] - y[t]) <= radius[t]
    t, e = t[inside], e[inside]
    return Candidates(t, e, np.hypot(estimates["x"][e] - truths["x"][t], estimates["y"][e] - truths["y"][t]))


def assign(candidates: Candidates, truth_count: int, priority: Column | None = None) -> Rows:
    """Each true face's estimate, or NO_PARTNER. With a `priority` per estimate, the highest choose first."""
    truths, estimates, distances = candidates
    partners = np.full(truth_count, NO_PARTNER, np.intp)
    is_contested = (np.bincount(truths)[truths] > 1) | (np.bincount(estimates)[estimates] > 1)
    partners[truths[~is_contested]] = estimates[~is_contested]
    truths, estimates, distances = (column[is_contested] for column in candidates)
    order = np.lexsort([distances] if priority is None else [distances, -priority[estimates]])
    chosen, taken = {}, set()
    for t, e in zip(truths[order].tolist(), estimates[order].tolist(), strict=True):
        if t not in chosen and e not in taken:
            chosen[t] = e
            taken.add(e)
    partners[list(chosen)] = list(chosen.values())
    return partners


def ipd_of(faces: Table) -> Column:
    return np.asarray(np.hypot(faces["left_x"] - faces["right_x"], faces["left_y"] - faces["right_y"]))


def _circles(truths: Table) -> tuple[Column, Column, Column]:
    ipd = ipd_of(truths)
    x, y = (
        np.where(np.isnan(ipd), truths[axis], (truths[f"right_{axis}"] + truths[f"left_{axis}"]) / 2)
        for axis in "xy"
    )
    # A turned head's eyes are foreshortened, so a size of its own says more.
    by_size = np.where(truths["own_box"] | np.isnan(ipd), REACH_IN_SIZES * truths["size"], 0)
    return x, y, np.fmax(REACH_IN_IPDS * ipd, by_size)
