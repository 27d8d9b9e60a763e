import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation

from eyeline.core.errors import EyelineError
from eyeline.core.face import Eye, Face, Origin, Source
from eyeline.core.geometry.plane import mean_angle, similarity, transform_point, wrap
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.geometry.rotations import angles_of, axes_in_image, rotation_of
from eyeline.core.geometry.warp import turn_image, upright_crop
from eyeline.core.pictures.tone import Tone

angles = st.floats(-179, 179)
tilts = st.floats(-85, 85)


def centroid(pixels):
    rows, columns = np.indices(pixels.shape)
    return (columns * pixels).sum() / pixels.sum(), (rows * pixels).sum() / pixels.sum()


def blob(at, size=(400, 300), spread=6):
    rows, columns = np.indices(size[::-1])
    return np.rint(255 * np.exp(-((columns - at[0]) ** 2 + (rows - at[1]) ** 2) / (2 * spread**2))).astype(
        np.uint8
    )


@pytest.mark.parametrize(
    ("angle", "wrapped"), [(180, 180), (-180, 180), (190, -170), (-540, 180), (0.1, 0.1)]
)
def test_angles_wrap_to_the_half_open_circle(angle, wrapped):
    assert wrap(angle) == wrapped


def test_the_mean_of_angles_wraps():
    assert abs(mean_angle([179, -179])) == pytest.approx(180)


@pytest.mark.parametrize(
    ("left_eye", "roll"), [((20, 10), 0), ((20, 20), 45), ((10, 0), -90), ((0, 10), 180)]
)
def test_roll_is_clockwise_from_the_right_eye_to_the_left(left_eye, roll):
    face = Face.from_eyes((10, 10), left_eye)
    assert face.roll == pytest.approx(roll)
    assert face.right_eye.point == (10, 10)


def test_size_and_centre_follow_the_eyes_unless_they_are_set():
    upright, inverted = Face.from_eyes((0, 0), (100, 0)), Face.from_eyes((100, 0), (0, 0))
    assert (upright.size, *upright.centre) == pytest.approx((256, 50, 48.64))
    assert inverted.centre == pytest.approx((50, -48.64))
    assert Face.from_eyes((0, 0), (100, 0), x=1, y=2, size=3, own_box=True).size == 3


def test_a_hidden_eye_does_not_decide_the_roll():
    assert Face(right_eye=Eye(0, 0), left_eye=Eye(5, 5, visible=False), roll=3).roll == 3


@pytest.mark.parametrize(
    "details",
    [
        {},
        {"x": 1, "y": math.nan, "size": 5},
        {"x": 1, "y": 1, "size": 0},
        {"right_eye": Eye(1, 1), "left_eye": Eye(1, 1)},
    ],
)
def test_a_face_without_a_place_is_refused(details):
    with pytest.raises(EyelineError):
        Face(**details)


def test_a_source_survives_as_text():
    source = Source(Origin.ACCEPTED, "eyenet", edited=True)
    assert Source.parse(str(source)) == source


def test_positive_yaw_points_the_nose_left_and_positive_pitch_up():
    assert axes_in_image(0, 30, 0)[2] == pytest.approx((-0.5, 0))
    assert axes_in_image(0, 0, 30)[2] == pytest.approx((0, -0.5))


@given(angles, tilts, tilts)
def test_the_roll_of_a_pose_is_the_slope_of_its_eye_line(roll, yaw, pitch):
    axes = axes_in_image(roll, yaw, pitch)
    assert np.allclose(axes, rotation_of([roll, yaw, pitch]).as_matrix().T[:, :2] * [1, -1])
    assert Face.from_eyes((0, 0), axes[0]).roll == pytest.approx(roll, abs=1e-6)


@given(tilts, tilts, tilts)
def test_turning_a_photo_changes_the_roll_alone(turn, yaw, pitch):
    turned = Rotation.from_euler("z", -turn, degrees=True) * rotation_of([10, yaw, pitch])
    assert angles_of(turned) == pytest.approx([10 + turn, yaw, pitch], abs=1e-6)


@pytest.mark.parametrize("angle", [0, 17, 90, 180, -135])
def test_turning_an_image_carries_its_points_and_rolls(angle):
    turned, matrix = turn_image(blob((370.3, 30.6)), angle)
    assert centroid(turned) == pytest.approx(transform_point(matrix, (370.3, 30.6)), abs=0.05)
    assert Face.from_eyes((0, 0), (9, 0)).transformed(matrix).roll == pytest.approx(angle)


@pytest.mark.parametrize("side", [80, 200, 500])
def test_a_crop_is_centred_to_the_sub_pixel_however_much_it_shrinks(side):
    crop, _ = upright_crop(blob((151.3, 140.6), spread=9), (151.3, 140.6), side, 33, 64, fill=0)
    assert centroid(crop) == pytest.approx((31.5, 31.5), abs=0.05)


@pytest.mark.parametrize("zoom", [0.12, 0.3, 1, 2.5])
def test_a_view_keeps_points_in_place_at_every_level_of_detail(zoom):
    picture = Pyramid(blob((1000.3, 700.7), (2051, 1403), spread=20))
    view = picture.render(similarity((1000.3, 700.7), (200, 200), 20, zoom), (400, 400))
    assert centroid(view) == pytest.approx((200, 200), abs=0.06)


def test_tone_brightens_a_copy():
    pixels = np.full((2, 2), 64, np.uint8)
    assert Tone(gamma=2).apply(pixels)[0, 0] == 128
    assert Tone(contrast=2).apply(pixels)[0, 0] == 0
    assert Tone(brightness=0.2).apply(pixels)[0, 0] == 115
    assert pixels[0, 0] == 64
