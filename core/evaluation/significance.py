"""95% intervals: of a mean, of a share, and of the difference between two layers' errors."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.face_table import Column, Mask, Rows

RESAMPLES = 1000
MOST_BLOCKS = 500
FEWEST_FOR_VERDICT = 10  # with fewer faces, a percentile interval is too narrow to trust
FEWEST_CLUSTERS = 5
_ENOUGH_FOR_NORMAL = 200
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


@dataclass(frozen=True)
class Clustering:
    """The true faces fall into `count` clusters: clips, people, and faces that are in neither."""

    count: int
    are_enough: bool  # for an interval


def differences_between(first: EligiblePairs, second: EligiblePairs) -> dict[str, Difference]:
    """By measure, on the faces that both layers found. Their true faces must be in the same order."""
    found, clusters = {}, first.clusters(first["has_truth"])
    for name, measure in MEASURES.items():
        a, b = (
            np.where(pairs.rows(measure.column), np.abs(pairs[measure.column]), np.nan)[pairs["has_truth"]]
            for pairs in (first, second)
        )
        if (both := ~np.isnan(a + b)).any():
            among = None if clusters is None else clusters[both]
            found[name] = _difference(name, a[both] / measure.scale, b[both] / measure.scale, among)
    return found


def _difference(measure: str, first: Column, second: Column, clusters: Rows | None) -> Difference:
    interval = mean_interval(second - first, clusters)
    if len(first) < FEWEST_FOR_VERDICT:
        verdict = "too few faces to tell"
    elif interval is None:
        verdict = "too few clips or people to tell"
    else:
        low, high = interval
        verdict = "better" if high < -1e-9 else "worse" if low > 1e-9 else "no clear difference"
    first_mae, second_mae = float(first.mean()), float(second.mean())
    return Difference(measure, len(first), first_mae, second_mae, second_mae - first_mae, interval, verdict)


def error_interval(pairs: EligiblePairs, column: str) -> Interval | None:
    """Of the mean absolute value of a column of errors."""
    return mean_interval(np.abs(pairs.values(column)), pairs.clusters(pairs.rows(column)))


def rate_interval(pairs: EligiblePairs, part: Mask, whole: Mask) -> Interval | None:
    """Of the share of the rows in `whole` that are in `part`."""
    return flag_interval(part[whole], pairs.clusters(whole))


def mean_interval(values: Column, clusters: Rows | None = None) -> Interval | None:
    """By a bootstrap. The draws are seeded, so the same values give the same answer.

    Values with the same number in `clusters` are resampled together, and too few clusters give None. Past
    MOST_BLOCKS values or clusters, they are dealt at random into that many blocks, and those are resampled.
    """
    sums, counts = _totals(values, clusters)
    is_clustered = len(sums) < len(values)
    if len(values) < 2 or (is_clustered and not _are_enough(counts)):
        return None
    if len(sums) > MOST_BLOCKS:
        block, sizes = _blocks(len(sums))
        sums = np.bincount(block, sums, MOST_BLOCKS)
        counts = np.bincount(block, counts, MOST_BLOCKS) if is_clustered else sizes
    if is_clustered:
        low, high = _studentised(sums, counts)
        return max(low, float(values.min())), min(high, float(values.max()))
    resampled = _resampled(sums) / (_resampled(counts) if len(sums) < len(values) else len(values))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return low, high


def quick_interval(values: Column, clusters: Rows | None) -> Interval | None:
    """For one of a plot's many bins. With hundreds of independent values, it takes the mean as normal."""
    if clusters is None and len(values) > _ENOUGH_FOR_NORMAL:
        mean, half = float(values.mean()), _Z * float(values.std()) / math.sqrt(len(values))
        return mean - half, mean + half
    return mean_interval(values, clusters) if len(values) >= FEWEST_CLUSTERS else None


def flag_interval(flags: Mask, clusters: Rows | None = None) -> Interval | None:
    """Of the share that is true. Clusters count for as many independent faces as would vary as they do."""
    sums, counts = _totals(flags, clusters)
    part, whole = int(np.count_nonzero(flags)), len(flags)
    if len(sums) == whole:
        return share_interval(part, whole)
    if not _are_enough(counts):
        return None

    share, effective = part / whole, _effective_count(counts)
    variance = float(((sums - share * counts) ** 2).sum()) * (_reach(effective) / _Z / whole) ** 2
    variance += (0.5 / effective) ** 2  # failures come in runs, and a sample can lack the one bad cluster
    faces = min(max(share * (1 - share) / variance, effective), whole)
    return share_interval(share * faces, faces)


def share_interval(part: float, whole: float) -> Interval | None:
    """Wilson's, since a bootstrap of a share of 0 or 1 has no width."""
    if not whole:
        return None
    middle = (part + _Z**2 / 2) / (whole + _Z**2)
    half = _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
    return max(0.0, middle - half), min(1.0, middle + half)


def clustering_of(clusters: Rows | None) -> Clustering | None:
    """None where no two faces are resampled together."""
    if clusters is None or len(counts := _totals(clusters, clusters)[1]) == len(clusters):
        return None
    return Clustering(len(counts), _are_enough(counts))


def _totals(values: Column, clusters: Rows | None) -> tuple[Column, Column]:
    """Each cluster's sum and size."""
    if clusters is None:
        return values, np.broadcast_to(1.0, len(values))
    counts = np.bincount(clusters)
    present = np.flatnonzero(counts > 0)
    return np.bincount(clusters, values)[present], counts[present].astype(float)


def _effective_count(counts: Column) -> float:
    """As many clusters of equal size would say as much. One long clip among a few stills counts as one."""
    return float(counts.sum() ** 2 / (counts @ counts))


def _are_enough(counts: Column) -> bool:
    return round(_effective_count(counts)) >= FEWEST_CLUSTERS


def _studentised(sums: Column, counts: Column) -> Interval:
    """The bootstrap-t interval, and at least Student's. With few clusters, percentiles are too narrow."""
    mean = float(sums.sum() / counts.sum())
    shifts = sums - mean * counts
    error = math.sqrt(shifts @ shifts) / float(counts.sum())
    moments = shifts, counts, shifts**2, shifts * counts, counts**2
    shift, count, shift_squares, products, count_squares = map(_resampled, moments)
    moved = shift / count
    spread = np.sqrt(np.maximum(shift_squares - 2 * moved * products + moved**2 * count_squares, 1e-30))
    low, high = np.percentile(shift / spread, [2.5, 97.5]).tolist()
    reach = _reach(_effective_count(counts))
    return mean - max(high, reach) * error, mean - min(low, -reach) * error


def _reach(clusters: float) -> float:
    """Half of Student's interval, in standard errors that were taken about the clusters' own mean."""
    from scipy.special import stdtrit  # SciPy is slow to import

    return float(stdtrit(clusters - 1, 0.975)) * math.sqrt(clusters / (clusters - 1))


def _resampled(values: Column) -> Column:
    """Their sum in each resample. A matrix product would use threads, which stall when the cores are busy."""
    return np.asarray(np.einsum("ij,j->i", _draws(len(values)), values))


@lru_cache(maxsize=8)
def _blocks(count: int) -> tuple[Rows, Column]:
    """The block of each of so many values, and the size of each block."""
    block = np.random.default_rng(0).integers(MOST_BLOCKS, size=count)
    return block, np.bincount(block, None, MOST_BLOCKS).astype(float)


@lru_cache(maxsize=8)
def _draws(count: int) -> Column:
    """How often each resample takes each block."""
    picks = np.random.default_rng(1).integers(count, size=(RESAMPLES, count))
    picks += count * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), None, RESAMPLES * count).reshape(RESAMPLES, count).astype(float)
