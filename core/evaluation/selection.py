"""Sets of faces. Each is a rule and not a list, so it follows edits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import Measure
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.face_table import Mask


class Selection(NamedTuple):
    title: str
    rows: Callable[[Evaluation], Mask]  # of the first layer's table


def measured(measure: Measure) -> Selection:
    return Selection(f"{measure.title}s", lambda now: now.scope.rows(measure.column))


def _all(evaluation: Evaluation) -> Mask:
    scope = evaluation.scope
    # A face's pose can be on this side while its eyes are on the other.
    has_pose = scope.rows("true_roll") | scope.rows("true_yaw") | scope.rows("true_pitch")
    return np.asarray(scope.labels() | scope.false_positives | has_pose)


ALL = Selection("All faces", _all)
MATCHED = Selection("Matched", lambda evaluation: evaluation.scope.matches)
MISSED = Selection("Missed", lambda evaluation: evaluation.scope.misses)
FALSE_POSITIVES = Selection("False positives", lambda evaluation: evaluation.scope.false_positives)
UNLABELLED = Selection("Not labelled yet", lambda evaluation: evaluation.scope.has(Outcome.UNLABELLED))
SUSPECTS = Selection("Suspect labels", lambda evaluation: evaluation.suspects.astype(bool))
STANDARD = (ALL, MATCHED, MISSED, FALSE_POSITIVES, UNLABELLED, SUSPECTS)
