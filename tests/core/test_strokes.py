import numpy as np
import pytest

from eyeline.core.face import Eye, Face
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
    assert len(strokes_of(Face(x=0, y=0, size=100), up).segments) == 4


def test_a_line_to_a_hidden_point_is_kept_apart():
    assert strokes_of(FACE).lines == [((-20, -20), (20, -20))]
    strokes = strokes_of(FACE.with_eye("left", Eye(20, -20, visible=False)))
    assert (strokes.lines, strokes.hidden_lines) == ([], [((-20, -20), (20, -20))])
    assert [point.visible for point in strokes.points.values()] == [True, False]


def test_axes_need_a_whole_pose():
    assert pose_axes(Face(x=0, y=0, size=100, yaw=10)) == []
    ends = [end for _, end in pose_axes(Face(x=0, y=0, size=100, yaw=0, pitch=0))]
    np.testing.assert_allclose(ends, [(30, 0), (0, -30), (0, 0)], atol=1e-9)
