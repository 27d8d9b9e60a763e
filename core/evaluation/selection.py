"""Sets of faces. Each is a rule and not a list, so it follows edits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.groups import Group
from eyeline.core.evaluation.measures import POINT, ROLL, Measure
from eyeline.core.evaluation.metrics import EYE_FIGURES, UPRIGHT_TOLERANCE, is_within
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.face_table import Column, Mask


class FaceSelection(NamedTuple):
    title: str
    rows: Callable[[Evaluation], Mask]  # of the first layer's table
    point_error: Callable[[Evaluation], Column] | None = None  # at chosen points, which then ranks the faces


def measured(measure: Measure) -> FaceSelection:
    return FaceSelection(f"{measure.title}s", lambda now: now.pairs.rows(measure.column))


def _all(now: Evaluation) -> Mask:
    pairs = now.pairs
    # A face's pose can be independent while its eyes are assisted, or the reverse.
    has_pose = pairs.rows("true_roll") | pairs.rows("true_yaw") | pairs.rows("true_pitch")
    return np.asarray(pairs.labels() | pairs.false_positives | has_pose)


ALL = FaceSelection("All faces", _all)
MATCHED = FaceSelection("Matched", lambda now: now.pairs.matches)
MISSED = FaceSelection("Missed", lambda now: now.pairs.misses)
FALSE_POSITIVES = FaceSelection("False positives", lambda now: now.pairs.false_positives)
UNLABELLED = FaceSelection("Not labelled yet", lambda now: now.pairs.has(Outcome.UNLABELLED))
SUSPECTS = FaceSelection("Suspect labels", lambda now: now.suspects.astype(bool))
STANDARD = (ALL, MATCHED, MISSED, FALSE_POSITIVES, UNLABELLED, SUSPECTS)


def selection_for(key: str, measure: Measure | None, tolerance: float) -> FaceSelection:
    """The faces that a figure is computed on, or that count against it. `key` is the figure's name."""
    if key in _DETECTION or measure is None:
        return _DETECTION.get(key, ALL)
    if measure is POINT and key in _POINTS:
        return _POINTS[key]
    if (limit := {"within": tolerance, **EYE_FIGURES}.get(key)) is None:
        return measured(measure)

    def outside(now: Evaluation) -> Mask:
        return np.asarray(now.pairs.measurable(measure) & ~is_within(now.pairs[measure.column], limit))

    return FaceSelection(f"{measure.title} over {limit:g}{measure.unit}, or missed", outside)


def within_group(selection: FaceSelection, by: str, group: Group) -> FaceSelection:
    def rows(now: Evaluation) -> Mask:
        if not now.scope.by or now.scope.by.attribute.name != by:
            return selection.rows(now)
        return np.asarray(selection.rows(now) & now.rows_of(group, now.tables[0]))

    return FaceSelection(f"{by} {group.label}: {selection.title}", rows)


def _of_points(title: str, rows: Callable[[EligiblePairs], Column]) -> FaceSelection:
    def among_labels(now: Evaluation) -> Mask:
        return np.asarray(now.pairs.labels() & (rows(now.pairs) if now.pairs.points else False))

    return FaceSelection(title, among_labels)


def _point_failures(pairs: EligiblePairs) -> Mask:
    assert pairs.points
    return np.asarray(pairs["has_points"] & ~is_within(pairs["nme"] / 100, pairs.points.failure_limit))


def _upright_mistakes(now: Evaluation) -> Mask:
    pairs = now.pairs
    turned = pairs.rows("true_roll") & ~is_within(pairs[ROLL.column], UPRIGHT_TOLERANCE)
    return np.asarray(pairs.misses | pairs.false_positives | (turned & pairs.has(Outcome.MATCHED)))


_DETECTION = {
    "matched": MATCHED,
    "missed": MISSED,
    "recall": MISSED,
    "false_positives": FALSE_POSITIVES,
    "precision": FALSE_POSITIVES,
    "precision_estimates": FaceSelection(
        "Estimates on done images", lambda now: now.pairs.true_positives | now.pairs.false_positives
    ),
    "f1": FaceSelection("Missed or false", lambda now: now.pairs.misses | now.pairs.false_positives),
    "f1_within_9": FaceSelection("Missed, false or over 9° off", _upright_mistakes),
}
_POINTS = {
    **dict.fromkeys(("failure_rate", "failure_interval"), _of_points("Point failures", _point_failures)),
    "estimates_without_points": _of_points(
        "Estimates without points", lambda p: p.matches & p["has_points"] & np.isnan(p["nme"])
    ),
    "lacking_points": _of_points("Estimates that lack points", lambda p: p["lacking_points"] > 0),
    "hidden_points": _of_points("With hidden points", lambda p: p["has_points"] & (p["hidden_points"] > 0)),
    "absent_points": _of_points("With absent points", lambda p: p["has_points"] & (p["absent_points"] > 0)),
    "faces_without_points": _of_points("Without points", lambda p: ~p["has_points"] & ~p["lacks_normaliser"]),
    "faces_without_normaliser": _of_points("Without the normaliser", lambda p: p["lacks_normaliser"]),
}
