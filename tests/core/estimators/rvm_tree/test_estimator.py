import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from eyeline.core.demo import portrait
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.estimators.rvm_tree.trace import read_walk
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.warp import turn_image


def on_label(pixels, face):
    return create_estimator("rvm-tree", faces="truth").estimate(pixels, Context(faces=[face]))


@pytest.mark.parametrize("angle", [0, 50, 178, -100])
def test_turning_the_photo_changes_the_roll_alone(angle):
    pixels, face = portrait("grace_hopper")
    [upright] = on_label(pixels, face).faces
    turned, matrix = turn_image(pixels, angle)
    [found] = on_label(turned, face.transformed(matrix)).faces
    assert abs(wrap(found.roll - face.roll - angle)) < 4
    assert (found.yaw, found.pitch) == pytest.approx((upright.yaw, upright.pitch), abs=6)


def test_the_shipped_model_follows_the_signs_of_yaw_and_pitch():
    """What is nearer to the camera moves further: here the middle of the face, by warping the photo."""
    pixels, face = portrait("astronaut")
    y, x = np.indices(pixels.shape[:2], np.float32)
    nearness = np.exp(-((x - face.x) ** 2 + (y - face.y) ** 2) / (0.3 * face.size) ** 2).astype(np.float32)
    [straight], [nose_left], [nose_up] = (
        on_label(cv2.remap(pixels, x + left * nearness, y + up * nearness, cv2.INTER_LINEAR), face).faces
        for left, up in ((0, 0), (12, 0), (0, 12))
    )
    assert abs(straight.yaw) < 10
    assert nose_left.yaw > straight.yaw + 3
    assert nose_up.pitch > straight.pitch + 3


def test_it_finds_a_turned_face_by_itself():
    pixels, face = portrait("astronaut")
    turned, _ = turn_image(pixels[:240, 100:350], 35)
    [found] = create_estimator("rvm-tree").estimate(turned).faces
    assert abs(found.roll - face.roll - 35) < 5 and abs(found.yaw) < 15
    assert found.confidence is not None


def test_the_trace_tells_the_path_and_that_a_labels_roll_was_not_used():
    pixels, face = portrait("astronaut")
    [found], trace = on_label(pixels, face)
    walk = read_walk(json.loads(json.dumps(trace)), found.id)
    assert [walk.places[visit.node].parent for visit in walk.visits] == [-1, 0, walk.visits[1].node]
    assert walk.visits[-1].answer == pytest.approx([found.yaw, found.pitch, found.roll], abs=0.01)
    assert all(0.5 < deviation < 10 for visit in walk.visits for deviation in visit.deviations)
    assert 0 < abs(walk.box.roll - face.roll) <= 15
    assert read_walk(trace, "another face") is None and read_walk({"version": 1}, found.id) is None


def test_odd_boxes_get_an_answer_and_ignored_faces_none():
    pixels, face = portrait("astronaut")
    for box in (Face(x=-900, y=0, size=50), Face(x=5, y=5, size=0.1), Face(x=5, y=5, size=1e6)):
        assert abs(on_label(pixels, box).faces[0].yaw) < 120
    assert not on_label(pixels, replace(face, ignored=True)).faces
