"""95% intervals: of a mean, of a share, and of the difference between two layers' errors."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.face_table import Column

RESAMPLES = 1000
MOST_BLOCKS = 500
FEWEST_FOR_VERDICT = 10  # with fewer faces, a percentile interval is too narrow to trust
_Z = 1.959964

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """`difference` is the second layer's MAE less the first's, and `interval` its 95% bootstrap interval."""

    measure: str
    count: int
    first_mae: float
    second_mae: float
    difference: float
    interval: Interval | None
    verdict: str  # on the second layer


def differences_between(first: EligiblePairs, second: EligiblePairs) -> dict[str, Difference]:
    """By measure, on the faces that both layers found. Their true faces must be in the same order."""
    found = {}
    for name, measure in MEASURES.items():
        a, b = (
            np.where(pairs.rows(measure.column), np.abs(pairs[measure.column]), np.nan)[pairs["has_truth"]]
            for pairs in (first, second)
        )
        if (both := ~np.isnan(a + b)).any():
            found[name] = _difference(name, a[both] / measure.scale, b[both] / measure.scale)
    return found


def _difference(measure: str, first: Column, second: Column) -> Difference:
    interval = mean_interval(second - first)
    if interval is None or len(first) < FEWEST_FOR_VERDICT:
        verdict = "too few faces to tell"
    else:
        low, high = interval
        verdict = "better" if high < -1e-9 else "worse" if low > 1e-9 else "no clear difference"
    first_mae, second_mae = float(first.mean()), float(second.mean())
    return Difference(measure, len(first), first_mae, second_mae, second_mae - first_mae, interval, verdict)


def mean_interval(values: Column) -> Interval | None:
    """Percentiles of the mean over resamples. The draws are seeded, so the same values give the same answer.

    Past MOST_BLOCKS values, they are dealt at random into that many blocks, and the blocks are resampled.
    """
    if len(values) < 2:
        return None
    if len(values) > MOST_BLOCKS:
        block = np.random.default_rng(0).integers(MOST_BLOCKS, size=len(values))
        sums, counts = np.bincount(block, values, MOST_BLOCKS), np.bincount(block, None, MOST_BLOCKS)
    else:
        sums, counts = values, np.ones(len(values), np.intp)
    draws = _draws(len(sums))
    low, high = np.percentile((draws @ sums) / (draws @ counts.astype(float)), [2.5, 97.5])
    return float(low), float(high)


def share_interval(part: int, whole: int) -> Interval | None:
    """Wilson's, since a bootstrap of a share of 0 or 1 has no width."""
    if not whole:
        return None
    middle = (part + _Z**2 / 2) / (whole + _Z**2)
    half = _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
    return max(0.0, middle - half), min(1.0, middle + half)


@lru_cache(maxsize=8)
def _draws(count: int) -> Column:
    """How often each resample takes each block."""
    picks = np.random.default_rng(1).integers(count, size=(RESAMPLES, count))
    picks += count * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), None, RESAMPLES * count).reshape(RESAMPLES, count).astype(float)
