"""A face that holds the points of two schemes."""

import numpy as np
import pytest

from eyeline.core import EyelineError, Face, Points, Scheme, built_in_scheme, fit_head
from eyeline.core.labelling.points.scheme_draft import SchemeDraft
from eyeline.core.labelling.pose import with_fitted_pose
from eyeline.core.points import Landmark

FIVE, IBUG = built_in_scheme("five"), built_in_scheme("ibug68")
MIRROR = np.array([[-1.0, 0, 200], [0, 1, 0]])


def face_in(scheme):
    return Face(points=Points.of(scheme, np.array(scheme.shape) * 40 + (100, 40)))


def test_an_eye_moved_as_one_point_takes_its_outline_along():
    face = face_in(IBUG)
    for y in (48, 44):
        face = face.with_points(FIVE, {0: Landmark(80, y)})
        for seen in (face, face.with_points(IBUG, {}), face.with_points(IBUG, {}).with_points(FIVE, {})):
            assert seen.right_eye.point == pytest.approx((80, y))
            assert seen.points_in(IBUG).mean_of(IBUG.right_eye).point == pytest.approx((80, y))
            assert seen.points_in(FIVE)[0].point == pytest.approx((80, y))
            assert seen.points_in(IBUG).count == 68


def test_an_outline_that_is_moved_takes_the_earlier_single_point_along():
    outlined = face_in(FIVE).completed_by(face_in(IBUG).points)
    face = outlined.with_eye("right", Landmark(80, 35)).with_points(FIVE, {})
    assert face.points_in(FIVE)[0].point == face.right_eye.point == pytest.approx((80, 35))


def test_a_pair_of_which_one_half_is_not_shown_still_mirrors():
    draft = SchemeDraft.of(FIVE)
    draft.remove(draft.points[-1])
    face = face_in(FIVE).with_points(draft.scheme(), {})
    assert face.transformed(MIRROR).points_in(FIVE) == face_in(FIVE).transformed(MIRROR).points


@pytest.mark.parametrize("scheme", [FIVE, IBUG])
def test_swapped_sides_give_no_pose(scheme):
    assert not fit_head(face_in(scheme)).is_from_behind
    swapped = face_in(scheme).with_sides_swapped()
    with pytest.raises(EyelineError, match="swapped"):
        with_fitted_pose(swapped, fit_head(swapped))


@pytest.mark.parametrize(
    "eyes", [("eye_right", "eye_left"), ("r_eye", "l_eye"), ("REye", "LEye"), ("righteye", "lefteye")]
)
def test_short_names_give_eyes_and_pairs(eyes):
    scheme = Scheme.named("own", [*eyes, "LEar", "REar"])
    assert (scheme.right_eye, scheme.left_eye, scheme.mirror) == ((0,), (1,), [1, 0, 3, 2])


def test_a_point_can_be_added_to_a_saved_scheme_by_hand():
    saved = FIVE.as_dict()
    saved["points"].append("chin")
    saved["shape"].append([0, 1.7])
    assert Scheme.from_dict(saved).keys == (*FIVE.keys, "chin")
