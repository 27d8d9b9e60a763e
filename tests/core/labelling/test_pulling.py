from dataclasses import replace

import numpy as np
import pytest

from eyeline.core.face import CLICKED, IMPORTED, Face
from eyeline.core.labelling.points.placing import with_points_moved
from eyeline.core.labelling.points.pulling import Pulling
from eyeline.core.labelling.proposals import accepted
from eyeline.core.points import Points
from eyeline.core.scheme import built_in_scheme

IBUG = built_in_scheme("ibug68")
PROPOSAL = Face(points=Points.of(IBUG, 100 * np.array(IBUG.shape) + 200))


def moved(before, after):
    return np.flatnonzero((before.points.xy != after.points.xy).any(axis=1)).tolist()


@pytest.mark.parametrize("face", [PROPOSAL, accepted(PROPOSAL, "learned")])
def test_neighbours_follow_less_the_further_they_are(face):
    steps = Pulling().dragged(face, IBUG, 4, (10, 0), face is PROPOSAL).points.xy - face.points.xy
    assert steps[4] == pytest.approx((10, 0)) and 10 > steps[5, 0] > steps[6, 0] > 0
    assert not steps[:, 1].any() and not steps[16].any()


def test_a_point_that_was_dragged_or_nudged_stays_while_the_others_still_follow():
    pulling = Pulling()
    corrected = with_points_moved(pulling.dragged(PROPOSAL, IBUG, 4, (10, 0), True), IBUG, [6], (0, 1))
    again = moved(corrected, pulling.dragged(corrected, IBUG, 7, (0, 10)))
    assert {7, 8} <= set(again)
    assert not {4, 6} & set(again)


@pytest.mark.parametrize(
    "source", [None, CLICKED, IMPORTED, accepted(PROPOSAL, "learned").eyes_source.after_edit()]
)
def test_points_that_someone_may_have_placed_never_follow(source):
    label = replace(PROPOSAL, eyes_source=source)
    assert moved(label, Pulling().dragged(label, IBUG, 4, (10, 0))) == [4]
