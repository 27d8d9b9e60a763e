import json
import math

import cv2
import numpy as np
import pytest

from eyeline.core.demo import portrait
from eyeline.core.errors import Cancelled
from eyeline.core.estimators.base import Context, Proposer
from eyeline.core.estimators.eyenet import Eyenet, networks
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.geometry.plane import offset, similarity, wrap
from eyeline.core.progress import Progress
from tests.portraits import NAMES, eye_error, faces_in, posed


def test_it_is_the_default_and_can_propose():
    assert isinstance(create_estimator(), Eyenet)
    assert isinstance(create_estimator(), Proposer)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("roll", [0, 17, -45, 90, 133, 180, -100])
def test_eyes_are_placed_and_named_from_the_subjects_side_at_any_roll(name, roll):
    image, truth = posed(name, roll)
    [face] = faces_in(image)
    assert eye_error(face, truth) < 0.06
    assert abs(wrap(face.roll - roll)) < 2.5
    assert abs(face.yaw) < 15 and abs(face.pitch) < 20


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [21, 32, 47, 200, 700])
def test_faces_of_every_size_are_found(name, size):
    image, truth = posed(name, -30, size, (2 * size + 40, 2 * size + 31))
    [face] = faces_in(image)
    assert eye_error(face, truth) < (0.2 if size < 30 else 0.08)


def test_a_face_of_sixteen_pixels_is_found_at_nearly_every_roll():
    scenes = [posed("astronaut", roll, 16, (70, 61)) for roll in range(0, 360, 20)]
    figures = score_faces([[truth] for _, truth in scenes], [faces_in(image) for image, _ in scenes])
    assert figures.f1 > 0.9 and figures.roll.mae < 4


@pytest.mark.parametrize("size", [60, 420])
def test_a_mirror_image_gives_the_mirrored_face_with_no_half_pixel_shift(size):
    image, _ = posed("grace_hopper", 20, size, (2 * size + 1, 2 * size))
    [face], [mirrored] = faces_in(image), faces_in(image[:, ::-1])
    assert face.right_eye.x + mirrored.left_eye.x == pytest.approx(image.shape[1] - 1, abs=size / 150)
    assert (mirrored.roll, mirrored.yaw, mirrored.pitch) == pytest.approx(
        (-face.roll, -face.yaw, face.pitch), abs=1.5
    )


def test_each_face_of_a_crowd_is_found_once_also_where_tiles_meet():
    scenes = [posed(NAMES[i % 2], 37 * i, 26, (64, 64)) for i in range(34)]
    image = np.hstack([pixels for pixels, _ in scenes])[:, 32:]
    truths = [face.transformed(similarity((32, 0), (64 * i, 0))) for i, (_, face) in enumerate(scenes)][1:]
    figures = score_faces([truths], [[face for face in faces_in(image) if face.x > 30]])
    assert (figures.missed, figures.false_positives, figures.f1_within_9) == (0, 0, 1)


def test_a_face_that_fills_the_picture_is_found():
    image, truth = posed("grace_hopper", 0, 100, (104, 104))
    [face] = faces_in(image)
    assert eye_error(face, truth) < 0.08


def test_a_panorama_wider_than_opencv_can_warp():
    strip, truth = posed(size=40, canvas=(90, 90))
    image = np.full((90, 33_000), 90, np.uint8)
    image[:, -90:] = to_grey(strip)
    [face] = faces_in(image, min_face=32)
    assert face.x == pytest.approx(truth.x + 33_000 - 90, abs=2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (11, 11), (13, 400), (200, 300), (64, 64, 3)])
def test_noise_and_slivers_hold_no_face(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert faces_in(image) == faces_in(image, min_face=8) == faces_in(np.zeros(shape, np.uint8)) == []
    assert Eyenet().propose_at(np.zeros(shape, np.uint8), (0, 0)) is None


def test_a_spacesuit_and_a_flag_hold_no_face():
    assert faces_in(portrait("astronaut")[0][200:]) == []


def test_the_larger_limit_on_the_smallest_face_holds():
    image, _ = posed(size=30)
    assert len(faces_in(image, min_face=28)) == 1
    assert faces_in(image, min_face=60) == faces_in(image, preset="portraits") == []
    tiny, _ = posed(size=11, canvas=(40, 40))
    assert len(faces_in(tiny, min_face=8)) == 1


def test_a_blurred_face_is_less_certain():
    image, _ = posed()
    [sharp], [blurred] = faces_in(image), faces_in(cv2.GaussianBlur(image, (0, 0), 3.5))
    assert 0 < blurred.confidence < sharp.confidence - 0.05 < 1


def test_detect_gives_boxes_that_agree_with_the_eyes():
    image, truth = posed(roll=-140)
    [box] = Eyenet().detect(to_grey(image))
    assert box.right_eye is None and abs(wrap(box.roll - truth.roll)) < 4
    assert math.dist(box.centre, truth.centre) < 0.05 * truth.size
    assert box.size == pytest.approx(truth.size, rel=0.12)


@pytest.mark.parametrize(("roll", "size"), [(0, 150), (160, 60), (-70, 14)])
@pytest.mark.parametrize("step", [(0, 0), (-0.2, -0.2), (0.1, 0.4)])
def test_a_click_anywhere_on_a_face_proposes_it_even_under_the_size_limit(roll, size, step):
    image, truth = posed("grace_hopper", roll, size)
    click = offset(truth.centre, roll, step[0] * size, step[1] * size)
    assert eye_error(create_estimator(min_face=250).propose_at(image, click), truth) < 0.25


@pytest.mark.parametrize("click", [(10, 10), (-50, 100), (math.nan, 5)])
def test_a_click_beside_the_face_proposes_nothing(click):
    assert Eyenet().propose_at(posed(size=40)[0], click) is None


def test_the_trace_is_json_and_names_each_face():
    faces, trace = Eyenet().estimate(posed()[0])
    assert json.loads(json.dumps(trace)) == trace
    assert [entry["id"] for entry in trace["faces"]] == [face.id for face in faces]
    assert trace["version"] == 1 and trace["candidates"]


def test_it_can_be_cancelled():
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        Eyenet().estimate(posed()[0], Context(progress=progress))


@pytest.mark.parametrize("threads", [1, 2])
def test_the_networks_use_no_more_threads_than_opencv(threads, monkeypatch):
    asked, session = set(), networks._session
    monkeypatch.setattr(cv2, "getNumThreads", lambda: threads)
    monkeypatch.setattr(networks, "_session", lambda name, count: asked.add(count) or session(name, count))
    assert len(faces_in(posed(canvas=(1100, 900))[0])) == 1
    assert max(asked) == threads


def test_the_weights_are_small_and_have_a_card():
    assert sum(file.stat().st_size for file in networks.MODELS.glob("*.onnx")) < 5_000_000
    assert "model-labelled" in (networks.MODELS / "CARD.md").read_text(encoding="utf-8")
