import json
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation

from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.evaluation.significance import mean_interval
from eyeline.core.face import CLICKED, Eye, Face, Origin, Source
from eyeline.core.geometry.plane import offset
from eyeline.core.geometry.rotations import angles_of
from eyeline.core.matching import match_faces, matching_circle

ACCEPTED = Source(Origin.ACCEPTED, "eyenet", edited=True)


def face(x=0.0, roll=0.0, y=0.0, **details):
    return Face.from_eyes(offset((x, y), roll, -10), offset((x, y), roll, 10), **details)


def box(x=0.0, y=0.0, **details):
    return Face(x=x, y=y, size=50, **details)


def test_an_estimate_matches_within_two_ipd_of_the_eye_midpoint():
    assert matching_circle(face(5)) == ((5, 0), 40)
    assert score_faces([[face()]], [[box(y=-39.9)]]).matched == 1
    assert score_faces([[face()]], [[box(y=40.1)]]).matched == 0


def test_without_two_visible_eyes_or_with_a_turned_head_the_size_sets_the_reach():
    hidden = Face(right_eye=Eye(0, 0), left_eye=Eye(2, 0, visible=False), x=9, y=9, size=100, own_box=True)
    turned = Face.from_eyes((0, 0), (2, 0), x=9, y=9, size=100, own_box=True)
    assert matching_circle(hidden) == ((9, 9), 80)
    assert matching_circle(turned) == ((1, 0), 80)


@given(*[st.lists(st.floats(0, 200), max_size=6, unique=True)] * 2)
def test_pairs_are_one_to_one_and_nearest_first(true_xs, estimated_xs):
    truths, estimates = [box(x) for x in true_xs], [box(x) for x in estimated_xs]
    expected = {}
    everyone = [(abs(a - b), t, e) for t, a in enumerate(true_xs) for e, b in enumerate(estimated_xs)]
    for distance, t, e in sorted(everyone):
        if distance <= 40 and t not in expected and estimates[e] not in expected.values():
            expected[t] = estimates[e]
    pairs = match_faces(truths, estimates)
    assert [pair.estimate for pair in pairs[: len(truths)]] == [expected.get(t) for t in range(len(truths))]
    assert len(pairs) == len(truths) + len(estimates) - len(expected)


def test_figures_worked_out_by_hand():
    truths = [[face(roll=10)], [face(roll=179)], [face(roll=-20), face(500, roll=31)]]
    estimates = [[face(roll=13)], [face(roll=-177), box(900)], [face(roll=-31)]]
    figures = score_faces(truths, estimates)
    assert (figures.faces, figures.matched, figures.missed, figures.false_positives) == (4, 3, 1, 1)
    assert (figures.precision, figures.recall, figures.f1, figures.f1_within_9) == (0.75, 0.75, 0.75, 0.5)
    roll = figures.roll
    assert (roll.mae, roll.median, roll.bias) == pytest.approx((6, 4, -4 / 3))
    assert (roll.rmse, roll.std) == pytest.approx((math.sqrt(146 / 3), math.sqrt(38 / 3)))
    assert (roll.within, roll.baseline_mae, roll.mar) == pytest.approx((0.5, 209 / 3, 60))
    assert roll.range == pytest.approx((-20, 179))
    assert roll.pearson == pytest.approx(np.corrcoef([10, 179, -20], [13, 183, -31])[0, 1])


def test_eye_error_is_the_worse_eye_and_a_miss_counts_as_wrong():
    estimate = Face.from_eyes((-10, 0.2), (10, 1.6))
    eyes = score_faces([[face()], [face()]], [[estimate], []]).eyes
    assert (eyes.mean, eyes.within_005, eyes.within_010) == pytest.approx((0.08, 0, 0.5))
    assert score_faces([[face()]], [[box()]]).eyes.within_005 is None


def test_an_eye_that_the_estimate_calls_hidden_is_scored_where_it_lies():
    guess = Face(right_eye=Eye(-10, 0), left_eye=Eye(10, 4, visible=False))
    eyes = score_faces([[face()], [face()]], [[face()], [guess]]).eyes
    assert (eyes.count, eyes.mean, eyes.within_010, eyes.within_025) == pytest.approx((2, 0.1, 0.5, 1))
    assert score_faces([[guess]], [[face()]]).eyes.faces == 0


def test_pose_errors_in_aflw_order_undo_that_composition():
    def posed(pitch, yaw, roll):
        turns = [
            Rotation.from_euler(a, -v, degrees=True) for a, v in zip("xyz", (pitch, yaw, roll), strict=True)
        ]
        ours = angles_of(turns[0] * turns[1] * turns[2])
        return box(roll=ours[0], yaw=ours[1], pitch=ours[2])

    rotation = score_faces([[posed(20, 60, 10)]], [[posed(23, 58, 11)]]).rotation
    assert (rotation.aflw_pitch_mae, rotation.aflw_yaw_mae, rotation.aflw_roll_mae) == pytest.approx(
        (3, 2, 1)
    )
    assert rotation.aflw_mae == pytest.approx(2)
    assert score_faces([[posed(20, 60, 10)]], [[posed(27, 60, 10)]]).rotation.geodesic_mean == pytest.approx(
        7
    )


def test_precision_counts_matches_and_false_positives_on_done_images_alone():
    truths, estimates = [[face()]] * 3, [[face(), box(900)], [face(), box(900)], [face()]]
    figures = score_faces(truths, estimates, done=[True, False, False])
    assert (figures.matched, figures.false_positives, figures.precision) == (3, 1, 0.5)
    assert figures.left_out.unlabelled == 1
    unfinished = score_faces(truths, estimates, done=False)
    assert (unfinished.precision, unfinished.f1, unfinished.recall) == (None, None, 1)


def test_ignored_faces_are_neither_hits_misses_nor_false_positives():
    figures = score_faces(
        [[face(), face(200, ignored=True), face(400, ignored=True)]], [[face(), face(200, 50)]]
    )
    assert (figures.faces, figures.precision, figures.recall, figures.roll.mae) == (1, 1, 1, 0)
    assert figures.left_out.ignored == 2


def test_assisted_labels_are_scored_apart_and_do_not_move_the_precision():
    truths = [[face(eyes_source=CLICKED)], [face(eyes_source=ACCEPTED)]]
    figures = score_faces(truths, [[face(roll=4)], [face(), box(900)]])
    assert (figures.faces, figures.false_positives, figures.precision) == (1, 0, 1)
    assert figures.roll.mae == pytest.approx(4)
    assert (figures.assisted.faces, figures.assisted.precision, figures.assisted.roll.mae) == (1, 0.5, 0)


def test_eyes_and_pose_are_independent_or_assisted_each_by_their_own_source():
    truths = [
        [face(yaw=10, eyes_source=CLICKED, pose_source=ACCEPTED)],
        [face(yaw=10, eyes_source=ACCEPTED, pose_source=CLICKED)],
        [box(roll=0, pose_source=ACCEPTED)],
    ]
    figures = score_faces(truths, [[face(roll=1, yaw=12)], [face(roll=3, yaw=17)], [face(roll=3)]])
    assert (figures.roll.mae, figures.yaw.mae) == pytest.approx((1, 7))
    assert (figures.assisted.roll.mae, figures.assisted.yaw.mae) == pytest.approx((3, 2))


@pytest.mark.parametrize("truths, estimates", [([], []), ([[]], [[face()]]), ([[face()]], [[]])])
def test_a_figure_that_cannot_be_computed_is_null(truths, estimates):
    figures = json.loads(json.dumps(score_faces(truths, estimates).as_dict(), allow_nan=False))
    assert [figures["roll"][key] for key in ("mae", "rmse", "std", "bias", "pearson")] == [None] * 5
    assert (figures["recall"] is None) == (not any(truths))
    assert (figures["precision"] is None) == (not any(estimates))


@pytest.mark.parametrize("count", [200, 50_000])
def test_the_interval_is_as_wide_as_theory_says_even_for_sorted_values(count):
    values = np.sort(np.random.default_rng(3).exponential(size=count))
    low, high = mean_interval(values)
    assert low < values.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * values.std() / math.sqrt(count), rel=0.12)
