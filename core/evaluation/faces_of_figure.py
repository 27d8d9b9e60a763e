"""From a figure to the faces behind it: those that it is computed on, or that count against it."""

import numpy as np

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import ROLL, Measure
from eyeline.core.evaluation.metrics import EYE_FIGURES, UPRIGHT_TOLERANCE, is_within
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.selection import ALL, FALSE_POSITIVES, MATCHED, MISSED, Selection, measured
from eyeline.core.face_table import Mask


def faces_behind(key: str, measure: Measure | None, tolerance: float) -> Selection:
    """`key` is a summary line's, and `measure` its section's."""
    if key in _DETECTION or measure is None:
        return _DETECTION.get(key, ALL)
    if (limit := {"within": tolerance, **EYE_FIGURES}.get(key)) is None:
        return measured(measure)

    def outside(now: Evaluation) -> Mask:
        return np.asarray(now.scope.measurable(measure) & ~is_within(now.scope.pairs[measure.column], limit))

    return Selection(f"{measure.title} over {limit:g}{measure.unit}, or missed", outside)


def _mistakes(now: Evaluation) -> Mask:
    return np.asarray(now.scope.misses | now.scope.false_positives)


def _upright_mistakes(now: Evaluation) -> Mask:
    scope = now.scope
    turned = scope.rows("true_roll") & ~is_within(scope.pairs[ROLL.column], UPRIGHT_TOLERANCE)
    return np.asarray(_mistakes(now) | (turned & scope.has(Outcome.MATCHED)))


_DETECTION = {
    "matched": MATCHED,
    "missed": MISSED,
    "recall": MISSED,
    "false_positives": FALSE_POSITIVES,
    "precision": FALSE_POSITIVES,
    "precision_estimates": Selection(
        "Estimates on done images", lambda now: now.scope.true_positives | now.scope.false_positives
    ),
    "f1": Selection("Missed or false", _mistakes),
    "f1_within_9": Selection("Missed, false or over 9° off", _upright_mistakes),
}
