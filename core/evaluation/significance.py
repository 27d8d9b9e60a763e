"""Whether one layer's errors are smaller than another's, on the faces that both found."""

from dataclasses import dataclass

import numpy as np

from eyeline.core.evaluation.bootstrap import Interval, mean_interval
from eyeline.core.evaluation.eligible_pairs import Scope
from eyeline.core.evaluation.measures import Measure

# With fewer faces, a percentile interval is too narrow to trust.
FEWEST_FOR_VERDICT = 10


@dataclass(frozen=True)
class Paired:
    """`difference` is the second layer's MAE less the first's, and `interval` its 95% bootstrap interval."""

    measure: str
    count: int
    first_mae: float
    second_mae: float
    difference: float
    interval: Interval | None
    verdict: str  # on the second layer


def compare_paired(first: Scope, second: Scope, measure: Measure) -> Paired | None:
    """For two layers of one Comparison, whose true faces are in the same order."""
    if not (first.rows(measure.column).any() and second.rows(measure.column).any()):
        return None
    a, b = (
        np.where(scope.rows(measure.column), np.abs(scope.pairs[measure.column]), np.nan)[
            scope.pairs["has_truth"]
        ]
        for scope in (first, second)
    )
    both = ~np.isnan(a + b)
    if not both.any():
        return None
    a, b = a[both], b[both]
    interval = mean_interval(b - a)
    if interval is None or len(a) < FEWEST_FOR_VERDICT:
        verdict = "too few faces to tell"
    else:
        verdict = (
            "better" if interval[1] < -1e-9 else "worse" if interval[0] > 1e-9 else "no clear difference"
        )
    first_mae, second_mae = float(a.mean()), float(b.mean())
    return Paired(measure.name, len(a), first_mae, second_mae, second_mae - first_mae, interval, verdict)
