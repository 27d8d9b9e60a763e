import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.clips import crossing, encode, moving_photo
from eyeline.core.demo import portrait
from eyeline.core.errors import ImageError
from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.batch import OnShow, run_batch, run_estimator
from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.runs import run_for
from eyeline.core.estimators.work import Question, RunWorker
from eyeline.core.labelling.teaching.proposers import RunProposer
from eyeline.core.progress import UNWATCHED
from eyeline.core.store.media import Media
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    frames, faces = zip(*moving_photo(100), strict=True)
    return encode(tmp_path_factory.mktemp("moving") / "clip.mp4", frames, options={"g": "70"}), faces


def results_on(file, frames, estimator=None, media=None):
    worker = RunWorker(file.parent, [estimator or Eyenet()], media)
    return [worker(Question(Image(frame, file.name, frame), [None])) for frame in frames]


def searched(results):
    return [result.image.frame for result in results if result.trace["candidates"]]


def standing(*heads):
    """Frames of heads that keep still. Each is given as its x in every frame."""
    paths = np.array([[(x, 120, 70, 0) for x in xs] for xs in zip(*heads, strict=True)])
    return [frame for frame, _ in crossing([portrait()] * len(heads), paths)]


def test_a_followed_face_is_as_exact_as_a_searched_one(moving):
    file, truths = moving
    followed, every = (
        results_on(file, range(100), Eyenet(replace(Eyenet().parameters, search_every=s))) for s in (0.5, 0)
    )
    assert searched(every) == list(range(100))
    assert {0, 15, 30, 45, 60, 70, 85} <= set(searched(followed)) and len(searched(followed)) < 30

    def error(results):
        pairs = zip(results, truths, strict=True)
        return np.mean([math.dist(r.faces[0].left_eye.point, truth.left_eye.point) for r, truth in pairs])

    assert error(followed) < error(every) + 0.1


def test_results_are_the_same_however_the_frames_are_asked_for(moving, tmp_path):
    def outcome(name, work):
        (tmp_path / name).mkdir()
        with Project.open(shutil.copy(moving[0], tmp_path / name)) as project:
            work(project, run := run_for(project), frames := project.images())
            run_batch(project, run, jobs=1)
            return [[replace(face, id="") for face in project.faces(run, frame)] for frame in frames]

    def propose(project, run, frames):
        proposer = RunProposer(project)
        for frame in random.Random(0).sample(frames, 12):
            proposer.renew(run, frame, project.pixels, UNWATCHED, lambda: False)

    def show(project, run, frames):
        run_estimator(project, run, jobs=2, on_show=OnShow(frames[41], project.pixels, lambda face: None))

    plain = outcome("plain", lambda *_: None)
    assert all(plain)
    assert outcome("sampled", lambda project, run, frames: run_batch(project, run, frames[3::7], 2)) == plain
    assert outcome("proposed", propose) == plain
    assert outcome("shown", show) == plain


def test_a_newcomer_is_found_within_half_a_second_and_a_lost_face_at_once(tmp_path):
    first, second = [120] * 20 + [-200] * 3 + [120] * 7, [-200] + [360] * 29
    results = results_on(encode(tmp_path / "clip.mp4", standing(first, second)), range(30))
    assert [len(result.faces) for result in results] == [1] * 15 + [2] * 5 + [1] * 3 + [2] * 7
    assert searched(results) == [0, 15, 20, 21, 22, 23]


def test_the_first_face_is_found_in_its_first_frame(tmp_path):
    results = results_on(encode(tmp_path / "clip.mp4", standing([-200] * 4 + [120] * 3)), range(7))
    assert [len(result.faces) for result in results] == [0] * 4 + [1] * 3


def test_a_busy_background_is_no_cut(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (12, 240, 200, 1), np.uint8)
    frames = np.array(standing([120] * 12))
    frames[:, :, 280:] = noise
    assert searched(results_on(encode(tmp_path / "clip.mp4", frames), range(12))) == [0, 1]


def test_a_cut_is_searched_even_if_a_face_keeps_its_place(tmp_path):
    frames = standing([120] * 8, [-200] * 4 + [360] * 4)
    frames[4:] = [np.where((frame == 110).all(2, keepdims=True), 40, frame) for frame in frames[4:]]
    results = results_on(encode(tmp_path / "clip.mp4", frames), range(8))
    assert [len(result.faces) for result in results] == [1] * 4 + [2] * 4


@pytest.mark.parametrize("variable_rate", [False, True])
def test_stretches_last_half_a_second_at_most(tmp_path, variable_rate):
    file = encode(tmp_path / "clip.mkv", [np.zeros((16, 16, 3), np.uint8)] * 60, variable_rate=variable_rate)
    index = Media(tmp_path).clip_index(Image(0, file.name, 0))
    starts = np.array(index.stretch_starts(0.5))
    assert (index.seconds[starts[1:] - 1] - index.seconds[starts[:-1]] < 0.5).all()
    assert (np.diff(index.seconds[starts]) > 0.499).all()
    assert index.stretch_starts(0.01) == list(range(60))


def test_an_unreadable_frame_costs_only_itself(moving):
    class Damaged(Media):
        def grey(self, image, *rest):
            if image.frame == 5:
                raise ImageError("frame 5 is damaged")
            return super().grey(image, *rest)

    file = moving[0]
    results, [alone] = (results_on(file, some, media=Damaged(file.parent)) for some in (range(9), [8]))
    assert [bool(result.error) for result in results] == [False] * 5 + [True] + [False] * 3
    assert alone.faces[0].right_eye == results[8].faces[0].right_eye


def test_a_subclass_with_its_own_estimate_gets_every_frame_in_colour(moving):
    class Own(Eyenet):
        def estimate(self, image, context=None):
            return Estimate([], {"shape": image.shape})

    assert [result.trace for result in results_on(moving[0], range(2), Own())] == [
        {"shape": [240, 320, 3]}
    ] * 2


@pytest.mark.parametrize(
    ("name", "codec", "rotation"),
    [("a.mp4", "libx264", 0), ("b.mp4", "libx264", 90), ("c.avi", "mjpeg", 0), ("d.webm", "libvpx", 0)],
)
def test_a_grey_frame_is_the_brightness_of_the_one_shown(tmp_path, name, codec, rotation):
    size = (321, 239) if codec == "libvpx" else (320, 240)
    encode(tmp_path / name, (frame for frame, _ in moving_photo(3, size)), codec, rotation=rotation)
    media, frame = Media(tmp_path), Image(0, name, 2)
    assert np.abs(media.grey(frame)[0] - media.pixels(frame) @ (0.299, 0.587, 0.114)).mean() < 2
