import json
import math
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeline.core.demo import portrait
from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.memo import Memo
from eyeline.core.estimators.recipes import Recipe
from eyeline.core.estimators.registry import create_estimator, parameters_for
from eyeline.core.estimators.sweep.cascade import Cascade
from eyeline.core.estimators.sweep.estimator import _Judging, _Passed
from eyeline.core.estimators.sweep.explain import explain
from eyeline.core.estimators.sweep.replay import Replay
from eyeline.core.estimators.sweep.scene import MASK_GREY, Square
from eyeline.core.estimators.sweep.trace import Candidate, Decision, Trace
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.geometry.plane import transform_point, wrap
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.geometry.rotations import angles_of
from eyeline.core.geometry.warp import turn_image, upright_crop
from eyeline.core.progress import Progress

QUICK = {"min_face": 40}


def head(name="astronaut", size=60, side=150, roll=0.0):
    """A small photo with a face of this size and roll in its middle."""
    pixels, face = portrait(name)
    crop, matrix = upright_crop(pixels, face.centre, side * face.size / size, face.roll - roll, side)
    return crop, face.transformed(matrix)


def pair():
    """The astronaut upright, and Grace Hopper upside down beside her."""
    (left, first), (right, second) = head(), head("grace_hopper", roll=170)
    return np.hstack([left, right]), [first, second.transformed(np.array([[1, 0, 150], [0, 1, 0]]))]


def estimate(pixels, context=None, **settings):
    return create_estimator("sweep", **{**QUICK, **settings}).estimate(pixels, context)


def replay_of(pixels, **settings):
    faces, trace = estimate(pixels, **settings)
    parameters = parameters_for("sweep", {**QUICK, **settings})
    return Replay(pixels, parameters, Trace.from_json(json.loads(json.dumps(trace)))), faces


def without_ids(result):
    trace = Trace.from_json(result.trace)
    candidates = [candidate._replace(face_id="") for candidate in trace.candidates]
    return [replace(face, id="") for face in result.faces], replace(trace, candidates=candidates)


@pytest.mark.parametrize("name", ["astronaut", "grace_hopper"])
def test_turning_the_photo_moves_the_estimate_by_that_angle_all_the_way_round(name):
    pixels, truth = head(name)
    sweep = create_estimator("sweep", **QUICK)
    [upright] = sweep.estimate(pixels).faces
    assert abs(upright.roll - truth.roll) < 3
    for angle in (*range(-165, 180, 35), 180):
        turned, matrix = turn_image(pixels, angle)
        [face] = sweep.estimate(turned).faces
        assert abs(wrap(face.roll - upright.roll - angle)) < 2.5, angle
        assert math.dist(face.centre, transform_point(matrix, truth.centre)) < 0.1 * truth.size, angle
        assert face.size == pytest.approx(truth.size, rel=0.2)


@pytest.mark.parametrize("roll", [0, 32, -95, 180])
def test_the_paper_preset_gives_the_plain_mean_of_its_run(roll):
    pixels, truth = head(roll=roll)
    replay, [face] = replay_of(pixels, preset="paper")
    candidate = replay.subjects()[0].candidate
    angles = [-40 + 3 * index for index, mark in enumerate(candidate.hits) if mark == "#"]
    assert len(replay.trace.orientations) == 13
    assert face.confidence == 3 * len(angles)
    assert wrap(face.roll - candidate.square.roll - np.mean(angles)) == pytest.approx(0, abs=0.01)
    assert abs(wrap(face.roll - truth.roll)) < 5


def test_a_face_is_found_once_because_it_is_masked_from_then_on():
    pixels, truths = pair()
    replay, faces = replay_of(pixels, sure=0)
    assert [wrap(face.roll - truth.roll) for face, truth in zip(faces, truths, strict=True)] == pytest.approx(
        [0, 0], abs=3
    )
    stages = replay.stages(300)
    assert [len(stage.masks) for stage in (stages[0], stages[1], stages[-1])] == [0, 1, 2]
    for stage in stages:
        for mask in stage.masks:
            x, y = transform_point(stage.matrix, mask.centre)
            assert stage.pixels[round(y), round(x)] == MASK_GREY


def test_a_rejected_candidate_is_restored_for_later_orientations():
    pixels, truth = head(roll=-15)
    replay, faces = replay_of(pixels, threshold=90)
    tries = {c.orientation for c in replay.trace.candidates if Square.of(truth).masks(c.square.centre)}
    assert not faces and not replay.trace.masks
    assert {0, 1} <= tries


def test_a_face_that_waits_gives_way_to_the_strongest_at_its_place():
    replay, [_] = replay_of(head(roll=-15)[0], sure=180)
    passed = [subject for subject in replay.subjects() if subject.candidate.outcome is not Decision.REJECTED]
    strengths = [replay.sweep(subject).strength for subject in passed]
    assert [subject.candidate.outcome for subject in passed[:2]] == [Decision.ACCEPTED, Decision.OUTDONE]
    assert strengths[0] == max(strengths)
    assert "gave way" in explain(passed[1], replay.sweep(passed[1]))


@pytest.mark.parametrize(("roll", "side", "winner"), [(178, 70, 0), (60, 70, 60), (178, 100, 178)])
def test_a_stronger_rival_wins_unless_it_looks_like_the_chin_upside_down(roll, side, winner):
    search = _Judging(None, None, parameters_for("sweep", {}), Context())
    for number, (found, strength) in enumerate(
        [(Square(0, 0, 100, 0), 200), (Square(0, 40, side, roll), 290)]
    ):
        search.trace.candidates.append(Candidate(found, 0, 0))
        search._waiting.append(_Passed(number, found, found.face(), strength))
    search.settle()
    assert [face.roll for face in search.faces] == [winner]


def test_the_threshold_accepts_a_confidence_that_equals_it():
    pixels, _ = head()
    [face] = estimate(pixels, orientations=0).faces
    assert estimate(pixels, orientations=0, threshold=face.confidence, sure=0).faces
    assert not estimate(pixels, orientations=0, threshold=face.confidence + 9).faces


def test_eyenet_can_give_the_candidates():
    pixels, truths = pair()
    replay, faces = replay_of(pixels, candidates="eyenet")
    assert len(replay.trace.orientations) == 1
    for face, truth in zip(sorted(faces, key=lambda face: face.x), truths, strict=True):
        assert abs(wrap(face.roll - truth.roll)) < 3


def test_a_profile_from_eyenet_starts_upright_and_not_at_its_eye_line(monkeypatch):
    pixels, _ = head()
    _, [found] = Eyenet()._search(Pyramid(to_grey(pixels)), Context())
    roll, yaw, pitch = angles_of(Rotation.from_euler("XY", [-20, -80], degrees=True))  # a nod, with no lean
    profile = SimpleNamespace(pose=(roll, yaw, pitch), score=1.0, frame=found.frame, points=found.points)
    monkeypatch.setattr(Eyenet, "_search", lambda *_: ([], [profile]))
    [candidate] = replay_of(pixels, candidates="eyenet")[0].trace.candidates
    assert abs(roll) > 55 and abs(candidate.square.roll) < 1


def test_only_runs_with_eyenets_candidates_have_another_version_than_in_0_1_0():
    versions = [Recipe.of("sweep", {"candidates": each}).version for each in ("cascade", "eyenet")]
    assert versions == ["3.1", "4.2"]


def test_a_face_that_waits_is_reported_early_too():
    early = []
    faces = estimate(head()[0], Context(on_face=early.append), sure=180, orientations=0).faces
    assert len(early) == len(faces) == 1


def test_a_face_that_the_edge_cuts_is_found():
    pixels, truth = head(size=100, side=200)
    [face] = estimate(pixels[round(truth.right_eye.y) - 18 :], orientations=0).faces
    assert abs(face.roll) < 3


def test_a_large_photo_gives_its_face_in_its_own_pixels():
    pixels, truth = head(size=900, side=3000, roll=20)
    [face] = estimate(pixels, orientations=30, min_face_share=0.1).faces
    assert math.dist(face.centre, truth.centre) < 0.1 * truth.size
    assert face.roll == pytest.approx(20, abs=3)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (25, 25, 3)])
def test_a_tiny_or_thin_image_has_no_faces(preset, shape):
    pixels = np.full(shape, 90, np.uint8)
    replay, faces = replay_of(pixels, preset=preset, min_face=20)
    assert faces == []
    assert len(replay.stages(100)) > 12


def test_an_upright_face_is_reported_before_the_other_orientations_and_cancel_stops_them():
    early = []
    context = Context(
        on_face=lambda face: (early.append(face), context.progress.cancel()), progress=Progress()
    )
    with pytest.raises(Cancelled):
        estimate(pair()[0], context)
    assert [round(face.roll / 10) for face in early] == [0]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_runs_that_share_a_memo_equal_fresh_runs(preset):
    pixels, memo = pair()[0], Memo()
    for settings in ({}, {"step": 6}, {"threshold": 60}, {"level2_neighbours": 12}, {"cascade": "alt"}):
        settings |= {"preset": preset, "orientations": (0, 180)}
        shared = estimate(pixels, Context(memo=memo), **settings)
        assert without_ids(shared) == without_ids(estimate(pixels, **settings))
    assert memo.seconds_saved > 0


def test_a_memo_spares_the_detector_where_crop_and_masks_are_unchanged():
    pixels, memo = pair()[0], Memo()
    faces = estimate(pixels, Context(memo=memo), threshold=21).faces
    sweep = create_estimator("sweep", **QUICK, threshold=20)
    sweep._cascade._classifier = None  # any detection would fail
    assert len(sweep.estimate(pixels, Context(memo=memo)).faces) == len(faces) == 2


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_replay_sees_what_the_run_saw(preset):
    pixels = to_grey(portrait()[0])[:260, 60:400]
    replay, faces = replay_of(
        pixels, preset=preset, min_face=28, orientations=(0, 25, 180), level1_neighbours=0
    )
    found = {face.id: face for face in faces}
    assert len(replay.subjects()) > len(faces) > 0
    for subject in replay.subjects()[:6]:
        verdict, candidate = replay.sweep(subject), subject.candidate
        assert "other hits" not in explain(subject, verdict)
        if candidate.outcome is Decision.REJECTED:
            assert verdict.confidence < verdict.threshold
        elif candidate.outcome is Decision.ACCEPTED:
            assert (verdict.pattern, verdict.found.roll) == (candidate.hits, found[candidate.face_id].roll)


def test_a_replay_on_other_pixels_says_so():
    replay, _ = replay_of(head()[0], orientations=0)
    other = Replay(np.zeros((150, 150), np.uint8), replay.parameters, replay.trace)
    assert "other hits" in explain(other.subjects()[0], other.sweep(other.subjects()[0]))


def test_level_2_runs_on_a_marked_face_that_level_1_missed():
    pixels, truth = head(roll=100)
    replay, faces = replay_of(pixels, min_face=140)
    [subject] = [subject for subject in replay.subjects([truth], faces) if not subject.candidate]
    assert subject.square.roll == 90
    assert replay.sweep(subject).found.roll == pytest.approx(100, abs=3)
    assert explain(subject, replay.sweep(subject)).startswith("A marked face.")


def test_the_first_version_of_the_trace_still_opens():
    stored = {
        "version": 1,
        "orientations": [0, -30],
        "candidates": [[70.5, 71, 64, 0, 0, 0, "accepted", "..#######..", "a1"]],
        "masks": [[70, 72, 65, 1.5]],
        "laid": [1, 1],
    }
    trace = Trace.from_json(stored)
    assert trace.candidates[0].square == Square(70.5, 71, 64, 0)
    assert trace.to_json() == stored
    with pytest.raises(EyelineError, match="newer Eyeline"):
        Trace.from_json({"version": 2})


def test_a_cascade_file_can_be_given(tmp_path):
    file = shutil.copy(Path(cv2.data.haarcascades, "haarcascade_frontalface_default.xml"), tmp_path / "é.xml")
    assert Cascade(str(file)).window == 24
    assert abs(estimate(head()[0], cascade=file, orientations=0).faces[0].roll) < 4


@pytest.mark.parametrize("content", [None, b"", b"hello", b"\xff\xd8\xff", b"<?xml version='1.0'?><a/>"])
def test_a_bad_cascade_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "mine.xml").write_bytes(content)
    with pytest.raises(EyelineError, match=r"mine\.xml"):
        create_estimator("sweep", cascade=tmp_path / "mine.xml")
