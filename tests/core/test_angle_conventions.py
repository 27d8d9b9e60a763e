"""Each named convention against the formula of its makers, worked with SciPy."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeline.core.geometry.conventions import NAMED, Convention, ConventionError, matrices_of
from eyeline.core.geometry.rotations import rotation_of

POSES = [(0, 0, 0), (30, -20, 10), (79, 58, -67), (-85, -40, 170), (5, 170, -100), (0, 0, 180)]
CAMERA = np.diag([1, -1, -1])


def matrix(pose):
    yaw, pitch, roll = pose
    return rotation_of([roll, yaw, pitch]).as_matrix()


def converted(words, values):
    return matrix(Convention.parse(words).to_ours(values))


@pytest.mark.parametrize("name", ["aflw2000", "300W-LP", "300w_lp", "HopeNet", "FSA-Net", "6DRepNet", "xyz"])
def test_the_fields_usual_angles(name):
    right = Rotation.from_euler("XYZ", [-12, -70, 25], degrees=True).as_matrix()
    assert converted(name, [70, 12, -25]) == pytest.approx(right)


def test_6drepnets_matrix_is_of_the_same_pose_as_its_angles():
    theirs = Rotation.from_euler("xyz", [12, 70, -25], degrees=True).as_matrix()
    assert converted("6drepnet", theirs) == pytest.approx(converted("6drepnet", [70, 12, -25]))


def test_biwis_matrix_and_the_angles_that_papers_take_from_it():
    stored = Rotation.from_rotvec([0.3, -0.8, 0.2]).as_matrix()
    x, y, z = Rotation.from_matrix(stored.T).as_euler("xyz", degrees=True)
    assert converted("biwi", stored) == pytest.approx(CAMERA @ stored @ CAMERA)
    assert converted("biwi", [-y, x, -z]) == pytest.approx(CAMERA @ stored @ CAMERA)


def test_conventions_in_the_cameras_axes():
    turn = Rotation.from_euler("XYZ", [0.2, 0.9, -0.4])
    right = pytest.approx(CAMERA @ turn.as_matrix() @ CAMERA)
    assert converted("openface", [0.9, 0.2, -0.4]) == right
    assert converted("opencv", turn.as_rotvec()) == right
    assert converted("opentrack", turn.as_quat()) == right
    assert converted("opentrack,wxyz", -2 * np.roll(turn.as_quat(), 1)) == right


def test_a_transform_may_have_a_scale_and_a_shift():
    transform = np.eye(4)
    transform[:3] = np.column_stack([1.3 * matrix((30, -20, 10)), (4, 5, -60)])
    assert Convention.parse("mediapipe").to_ours(transform) == pytest.approx((30, -20, 10))


@pytest.mark.parametrize("order", ["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"])
def test_an_order_is_that_of_the_matrix_product(order):
    angles = {"y": -40, "x": 15, "z": -25}
    right = Rotation.from_euler(order.upper(), [angles[axis] for axis in order], degrees=True)
    assert converted(order, [40, -15, 25]) == pytest.approx(right.as_matrix())


def test_signs_units_sequences_and_swaps():
    assert Convention.parse("-yaw").to_ours([1.1, 2.2, 3.3]) == (-1.1, 2.2, 3.3)
    assert Convention.parse("pitch, roll, -yaw").to_ours([1, 2, 3]) == (-3, 1, 2)
    assert Convention.parse("pitch,roll,-yaw").named_to_ours([1, 2, 3]).tolist() == [-1, 2, 3]
    assert Convention.parse("yaw=pitch").named_to_ours([1, 2, 3]).tolist() == [2, 1, 3]
    assert Convention.parse("yaw=roll,pitch=yaw,roll=pitch").named_to_ours([1, 2, 3]).tolist() == [2, 3, 1]
    assert Convention.parse("radians").to_ours(np.radians([350, 10, 270])) == pytest.approx((-10, 10, -90))
    assert Convention.parse("openface,-pitch,degrees") == Convention.parse("biwi")


@pytest.mark.parametrize(
    "words",
    [
        *NAMED,
        "yxz,roll,-yaw,pitch,rad",
        "xzy,yaw=roll,pitch=yaw,roll=pitch",
        "wxyz,inverse,axes=away-left-up",
    ],
)
@pytest.mark.parametrize("pose", [*POSES, (90, 20, 30), (0, 90, 30)])
def test_round_trips(words, pose):
    convention = Convention.parse(words)
    values = convention.from_ours(pose)
    assert len(values) == convention.size
    assert converted(words, values) == pytest.approx(matrix(pose), abs=1e-12)
    assert Convention.parse(str(convention)) == convention
    if pose in POSES[:5]:
        assert convention.to_ours(values) == pytest.approx(pose, abs=1e-9)


def test_a_yaw_beyond_a_right_angle_comes_back_as_the_set_has_it():
    aflw = Convention.parse("aflw2000")
    assert aflw.from_ours(aflw.to_ours([97, 10, -5])) == pytest.approx((97, 10, -5))


def test_a_missing_angle_stays_missing():
    ours = Convention.parse("aflw2000").named_to_ours([[40, np.nan, np.nan], [100, np.nan, np.nan]])
    assert ours[:, 0] == pytest.approx([40, 100])
    assert np.isnan(ours[:, 1:]).all()


def test_matrices_agree_with_the_rest_of_the_program():
    assert matrices_of(np.array(POSES, float)) == pytest.approx(np.array([matrix(pose) for pose in POSES]))


@pytest.mark.parametrize(
    "words",
    ["", "aflw", "yaw,yaw", "axes=right-left-up", "axes=a-b-c", "mediapipe,-yaw", "yaw=roll,pitch=roll"],
)
def test_other_words_are_refused(words):
    with pytest.raises(ConventionError):
        Convention.parse(words)


@pytest.mark.parametrize(
    ("words", "values", "cause"),
    [
        ("aflw2000", [0, 0, 0, 1], "order of its parts"),
        ("xyzw", [0, 0, 0, 0], "zeros"),
        ("matrix", np.diag([1, 1, -1]), "not a rotation"),
        ("matrix", np.diag([1, 1, 2]), "not a rotation"),
        ("matrix", [1, 2, 3], "takes 9 numbers"),
        ("eyeline", [1, 2, np.nan], "finite"),
    ],
)
def test_values_that_are_no_rotation_are_refused(words, values, cause):
    with pytest.raises(ConventionError, match=cause):
        Convention.parse(words).to_ours(values)


def test_converting_loads_no_scipy():
    code = (
        "import sys; from eyeline.core.geometry.conventions import Convention;"
        "Convention.parse('opentrack').from_ours([1, 2, 3]); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
