import numpy as np
import pytest

from eyeline.core.face import IMPORTED, Face
from eyeline.core.labelling import clicks
from eyeline.core.points import VISIBLE, Points
from eyeline.core.scheme import built_in_scheme

FIVE, IBUG, WFLW = map(built_in_scheme, ("five", "ibug68", "wflw98"))


def whole_face(scheme):
    return Face(points=Points.of(scheme, np.array(scheme.shape) * 40 + 100), eyes_source=IMPORTED)


@pytest.mark.parametrize("scheme", [FIVE, IBUG, WFLW])
def test_shifting_and_turning_over_keep_points_and_eyes_together(scheme):
    face = whole_face(scheme)
    shifted, turned = clicks.shifted(face, None, (3, -2)), clicks.turned_over(face)
    assert shifted.points.xy == pytest.approx(face.points.xy + np.array([3, -2]))
    assert shifted.left_eye.x == pytest.approx(face.left_eye.x + 3)
    assert turned.points.xy == pytest.approx(face.points.xy[scheme.mirror])
    assert turned.right_eye == pytest.approx(face.left_eye)
    assert shifted.eyes_source.edited and turned.eyes_source.edited


def test_a_point_stays_untouched_until_it_is_set():
    points = whole_face(IBUG).points.with_untouched([0, 1, 30])
    assert set(points.states) == {VISIBLE}
    assert points.with_points({1: points[1]}).untouched == (0, 30)
    assert points.with_sides_swapped().untouched == (15, 16, 30)
    assert points.transformed(np.eye(2, 3)).in_scheme(FIVE).untouched == (2,)
