import numpy as np
import pytest

from eyeline.core.face import Eye, Face
from eyeline.core.points import Landmark
from eyeline.core.scheme import EYES, built_in_scheme
from eyeline.core.strokes import pose_axes, strokes_of

FACE = Face(x=0, y=0, size=100, own_box=True, right_eye=Eye(-20, -20), left_eye=Eye(20, -20))


@pytest.mark.parametrize(
    ("up", "corners", "marks"),
    [
        ("roof", 7, []),
        ("roof and tick", 7, [((0, -20), (0, -30))]),
        ("tick", 4, [((0, -50), (0, -60))]),
        ("top edge", 4, [((-50, -50), (50, -50))]),
    ],
)
def test_the_top_is_marked_only_on_a_face_with_a_roll(up, corners, marks):
    strokes = strokes_of(FACE, up)
    np.testing.assert_allclose(strokes.up, marks, atol=1e-9)
    assert len(strokes.outline) == corners
    assert len(strokes_of(Face(x=0, y=0, size=100), up).frame()) == 4


def test_a_line_to_a_hidden_point_is_kept_apart():
    assert ((-20, -20), (20, -20)) in strokes_of(FACE).frame()
    strokes = strokes_of(FACE.with_eye("left", Eye(20, -20, visible=False)))
    assert strokes.eye_line == ((-20, -20), (20, -20)) and strokes.eye_line not in strokes.frame()
    assert [eye.visible for eye in strokes.eyes.values()] == [True, False]


def test_points_and_lines_follow_the_layers_scheme():
    five = built_in_scheme("five")
    face = FACE.with_points(five, {3: Landmark(-9, 20), 4: Landmark(9, 20)})
    assert (list(strokes_of(face).points), strokes_of(face).lines) == ([3, 4], [((-9, 20), (9, 20))])
    assert not strokes_of(face, scheme=EYES).points
    assert list(strokes_of(face, scheme=built_in_scheme("ibug68")).points) == [48, 54]
    hidden = strokes_of(face.with_points(five, {4: Landmark(9, 20, visible=False)}))
    assert (hidden.lines, hidden.hidden_lines) == ([], [((-9, 20), (9, 20))])


def test_axes_need_a_whole_pose():
    assert pose_axes(Face(x=0, y=0, size=100, yaw=10)) == []
    ends = [end for _, end in pose_axes(Face(x=0, y=0, size=100, yaw=0, pitch=0))]
    np.testing.assert_allclose(ends, [(30, 0), (0, -30), (0, 0)], atol=1e-9)
