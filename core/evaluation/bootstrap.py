"""The 95% bootstrap interval of a mean, quick enough to follow every edit."""

from functools import lru_cache

import numpy as np

from eyeline.core.face_table import Column

RESAMPLES = 1000
MOST_BLOCKS = 500

Interval = tuple[float, float]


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


@lru_cache(maxsize=8)
def _draws(count: int) -> Column:
    """How often each resample takes each block."""
    picks = np.random.default_rng(1).integers(count, size=(RESAMPLES, count))
    picks += count * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), None, RESAMPLES * count).reshape(RESAMPLES, count).astype(float)
