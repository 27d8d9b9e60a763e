import numpy as np
import pytest

from eyeline.core.face import IMPORTED, Face
from eyeline.core.labelling import clicks
from eyeline.core.points import Points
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
