import math

import cv2
import numpy as np
import pytest

from eyeline.core.estimators.eyenet import outputs
from eyeline.core.estimators.eyenet.faces import face_of
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.rotations import rotation_of
from eyeline.core.scheme import FIVE
from tests.portraits import NAMES, eye_error, faces_in, posed

# Model-labelled by MediaPipe Face Mesh, in face sizes from the face's centre.
NOSE_AND_MOUTH = {
    "astronaut": [(0.007, 0.003), (-0.189, 0.153), (0.189, 0.152)],
    "grace_hopper": [(0.02, 0.047), (-0.16, 0.239), (0.164, 0.234)],
}


def outline(truth, *steps):
    return np.array([truth.box.at(*step) for step in steps]).round().astype(np.int32)


def seen(face):
    return [face.points[name].visible for name in FIVE.names]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("roll", [0, -70])
def test_a_clear_face_has_five_visible_points_and_open_eyes(name, roll):
    image, truth = posed(name, roll)
    [face] = faces_in(image)
    assert face.points.scheme == FIVE and all(seen(face))
    wanted = [truth.box.at(*step) for step in NOSE_AND_MOUTH[name]]
    assert max(map(math.dist, face.points.xy[2:], wanted)) < 0.035 * truth.size
    assert face.attributes["right_eye_open"] > 0.6 < face.attributes["left_eye_open"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("colour", [(170, 205, 235), (25, 25, 30)])
@pytest.mark.parametrize("size", [40, 120])
def test_a_masked_face_is_found_with_its_nose_and_mouth_hidden(name, colour, size):
    image, truth = posed(name, 10, size)
    half = [(0.05, -0.1), (0.4, 0.0), (0.36, 0.3), (0.12, 0.52)]
    cv2.fillPoly(image, [outline(truth, *half, *((-x, y) for x, y in half[::-1]))], colour, cv2.LINE_AA)
    [face] = faces_in(image)
    assert seen(face) == [True, True, False, False, False]
    assert eye_error(face, truth) < 0.12


@pytest.mark.parametrize("name", NAMES)
def test_eyes_behind_dark_glasses_are_hidden_and_have_no_openness(name):
    image, truth = posed(name)
    for x, y in truth.visible_eyes:
        cv2.ellipse(image, (round(x), round(y)), (20, 15), 0, 0, 360, (15, 15, 15), -1, cv2.LINE_AA)
    cv2.polylines(image, [outline(truth, (-0.42, -0.24), (0.42, -0.24))], False, (15, 15, 15), 3)
    [face] = faces_in(image)
    assert seen(face) == [False, False, True, True, True]
    assert not face.attributes and abs(face.roll) < 4


def test_an_eye_whose_lid_is_drawn_down_reads_as_shut():
    image, truth = posed("astronaut", size=200)
    (x, y), cheek = map(round, truth.right_eye.point), outline(truth, (-0.22, -0.06))[0]
    cv2.ellipse(
        image, (x, y - 1), (19, 9), 0, 0, 360, (0.85 * image[cheek[1], cheek[0]]).tolist(), -1, cv2.LINE_AA
    )
    cv2.ellipse(image, (x, y), (17, 5), 0, 0, 180, (50, 35, 30), 2, cv2.LINE_AA)
    [face] = faces_in(cv2.GaussianBlur(image, (0, 0), 1))
    assert face.attributes["right_eye_open"] < 0.3 < 0.6 < face.attributes["left_eye_open"]


def head_with(roll, yaw, pitch, seen_at):
    """As the refiner would give a head of this pose, from a patch that is turned by `seen_at`."""
    matrix = rotation_of([roll - seen_at, yaw, pitch]).as_matrix()
    directions = ((matrix[:, 1:].T * (1, -1, 1)).ravel() - outputs.LEVEL) / outputs.DIRECTION_UNIT
    frame = Frame.of(100 + 100j, 80, seen_at)
    shape = np.array([(-0.2, 0.19, 0), (0.2, 0.19, 0), (0, 0, 0.2), (-0.15, -0.2, 0), (0.15, -0.2, 0)])
    points = frame.to_image(shape @ matrix.T @ (1, -1j, 0)).tolist()
    return Head(frame, 1.0, points, [False] * 5, 1.0, directions.tolist(), frame, (0.3, 0.3))


@pytest.mark.parametrize("pose", [(0, 0, 0), (25, 28, -15), (-140, -20, 25)])
def test_the_refiners_directions_give_the_pose_in_our_convention(pose):
    face = face_of(head_with(*pose, seen_at=pose[0] + 12))
    assert (face.roll, face.yaw, face.pitch) == pytest.approx(pose, abs=1e-3)


@pytest.mark.parametrize(("yaw", "far"), [(80, "right"), (-80, "left")])
def test_a_profile_hides_its_far_side_and_keeps_its_size(yaw, far):
    face = face_of(head_with(0, yaw, 0, seen_at=0))
    assert [name for name in FIVE.names if not face.points[name].visible] == [f"{far}_eye", f"{far}_mouth"]
    assert f"{far}_eye_open" not in face.attributes and len(face.attributes) == 1
    assert face.size == pytest.approx(76) and face.tilt == pytest.approx(0, abs=1e-3)
