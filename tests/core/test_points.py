"""Schemes, the points of a face, and the head that is fitted to them."""

from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import EYES, EyelineError, Face, Landmark, Points, Scheme, built_in_scheme
from eyeline.core.geometry.plane import similarity
from eyeline.core.geometry.rotations import rotation_of
from eyeline.core.labelling.head_fit import fit_head
from eyeline.core.scheme import BUILT_IN
from eyeline.resources import RESOURCES

FIVE, IBUG, WFLW = map(built_in_scheme, BUILT_IN[1:])
MIRROR = np.array([[-1.0, 0, 400], [0, 1, 0]])


def typical(scheme):
    return Face(points=Points.of(scheme, np.array(scheme.shape) * 100 + 200))


@pytest.mark.parametrize("scheme", [EYES, FIVE, IBUG, WFLW], ids=BUILT_IN)
def test_a_typical_face_has_its_eyes_and_is_its_own_mirror_image(scheme):
    face = typical(scheme)
    assert np.array(face.visible_eyes) == pytest.approx(np.array([(150, 200), (250, 200)]), abs=0.02)
    assert face.transformed(MIRROR).points.xy == pytest.approx(face.points.xy, abs=0.3)
    assert Scheme.from_dict(scheme.as_dict()) == scheme


def test_schemes_share_the_points_that_mean_the_same():
    assert typical(IBUG).points_in(FIVE).xy == pytest.approx(typical(FIVE).points.xy, abs=0.02)
    shared = typical(WFLW).points_in(IBUG)
    assert shared.count == 60
    assert shared.xy[shared.states > 0] == pytest.approx(typical(IBUG).points.xy[shared.states > 0])


def test_names_give_the_eyes_and_the_mirror_pairs():
    scheme = Scheme.named("cat", ["LeftEye", "Right Eye", "ear_l", "mouth", "ear_r"])
    assert (scheme.right_eye, scheme.left_eye, scheme.mirror) == ((1,), (0,), [1, 0, 4, 3, 2])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"points": ["a", "A"]}, "two points are named"),
        ({"points": ["a", ""]}, "needs a name"),
        ({"points": "ab"}, "structure"),
        ({"points": [1, 2]}, "structure"),
        ({"points": ["a"], "lines": [["a", "b"]]}, 'no "b"'),
        ({"points": list("abc"), "mirror_pairs": [["a", "b"], ["b", "c"]]}, "two mirror pairs"),
        ({"points": list("ab"), "right_eye": ["a"]}, "both eyes"),
        ({"points": [f"p{n}" for n in range(501)]}, "up to 500"),
        ({"points": ["a"], "version": 9}, "newer"),
    ],
)
def test_a_bad_scheme_is_refused_with_its_cause(data, cause):
    with pytest.raises(EyelineError, match=cause):
        Scheme.from_dict(data)


def test_an_eye_follows_its_outline_and_takes_it_along():
    face = typical(IBUG)
    x, y = face.points[36].point
    assert face.with_points(IBUG, {36: Landmark(x, y + 6)}).right_eye.y == pytest.approx(face.right_eye.y + 1)
    moved = face.with_eye("right", Landmark(160, 200, visible=False))
    assert moved.points[36] == pytest.approx((x + 10, y, False), abs=0.02)
    assert not moved.right_eye.visible
    assert face.with_points(IBUG, {36: None}).right_eye == face.right_eye


def test_editing_in_another_scheme_loses_no_point():
    face = typical(IBUG).with_points(FIVE, {2: Landmark(1, 2)})
    back = face.points_in(IBUG)
    assert (back.count, back[30], face.count_outside(FIVE)) == (68, (1, 2, True), 65)
    assert face.transformed(MIRROR).points_in(IBUG)[0].x == pytest.approx(back[0].x, abs=0.3)
    renamed = replace(FIVE, names=("a", "b", "tip", "c", "d"))
    assert face.points_in(renamed)["tip"] == (1, 2, True)


def test_a_face_of_eyes_alone_holds_no_points():
    face = Face.from_eyes((0, 0), (10, 0))
    assert face.with_points(FIVE, {1: Landmark(10, 1)}).points is None
    assert face.with_points(FIVE, {2: Landmark(5, 5)}).with_points(FIVE, {2: None}) == face


def test_points_without_eyes_give_a_box():
    face = Face(points=Points.of(Scheme.named("ears", ["a", "b"]), [(0, 0), (40, 10)]))
    assert (face.x, face.y, face.size, face.roll) == (20, 5, 40, None)


@pytest.mark.parametrize("scheme", [FIVE, IBUG, WFLW], ids=BUILT_IN[1:])
@pytest.mark.parametrize("pose", [(0, 0, 0), (25, 40, -15), (-170, -70, 20)])
def test_the_fitted_head_gives_back_the_pose_of_its_own_points(scheme, pose):
    with np.load(RESOURCES / "models" / "head" / "head.npz") as head:
        xy = rotation_of(pose).apply(head["mean"][:68].astype(float))[:, :2] * (10, -10) + 300
    face = Face(points=Face(points=Points.of(IBUG, xy)).points_in(scheme))
    fit = fit_head(face)
    assert (*fit[:3], fit.residual) == pytest.approx((*pose, 0), abs=0.01)
    slipped = face.with_points(scheme, {scheme.keys.index("left_mouth"): Landmark(*xy[54] + 30)})
    assert fit_head(slipped).residual > 1
    assert fit_head(face.transformed(similarity((0, 0), (5, 5), 30, 2))).yaw == pytest.approx(
        pose[1], abs=0.01
    )


def test_no_head_is_fitted_without_a_nose():
    assert fit_head(typical(FIVE).with_points(FIVE, {2: None})) is None
