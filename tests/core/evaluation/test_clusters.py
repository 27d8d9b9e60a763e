import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eyeline.core import Evaluation, Face, Project, score_faces
from eyeline.core.evaluation.clusters import cluster_numbers
from eyeline.core.evaluation.significance import flag_interval, mean_interval
from eyeline.core.reporting import basis


@pytest.mark.parametrize("clips", [6, 20])
def test_intervals_cover_the_truth_where_frames_share_most_of_their_error(clips):
    random, clusters, spread = np.random.default_rng(0), np.repeat(np.arange(clips), 30), 13**0.5

    def covers():
        errors = random.normal(0, 3, clips)[clusters] + random.normal(0, 2, len(clusters))
        mae, sizes = spread * (2 / np.pi) ** 0.5, np.abs(errors)
        intervals = mean_interval(sizes), mean_interval(sizes, clusters), mean_interval(errors, clusters)
        intervals += (flag_interval(errors < 1.2816 * spread, clusters),)
        return [low <= true <= high for (low, high), true in zip(intervals, (mae, mae, 0, 0.9), strict=True)]

    alone, *together = np.mean([covers() for _ in range(400)], axis=0)
    assert alone < 0.5
    assert 0.89 < min(together) <= max(together) < 0.999


def test_one_long_clip_among_a_few_stills_is_too_few():
    clusters = np.append(np.zeros(500, int), np.arange(1, 21))
    values = np.random.default_rng(0).random(520)
    assert mean_interval(values, clusters) is None
    assert flag_interval(values < 0.5, clusters) is None


def test_a_person_joins_the_clips_that_they_are_in():
    clip, who = np.array([[0, 0, 1, 1, 2, -1, -1, -1], [-1, 3, 3, 4, -1, 4, 5, -1]])
    assert cluster_numbers(clip, who).tolist() == [0, 0, 0, 0, 4, 0, 6, 7]


def test_named_people_widen_the_interval_of_plain_lists():
    def width(name):
        truths = [[Face(x=9, y=9, size=9, roll=0, person=name(n))] for n in range(200)]
        low, high = score_faces(
            truths, [[Face(x=9, y=9, size=9, roll=n % 10)] for n in range(200)]
        ).roll.mae_interval
        return high - low

    assert width(lambda n: f"p{n % 10}") > 4 * width(lambda n: "")


def test_one_clip_gives_no_interval_or_verdict_and_says_why(tmp_path, add_run):
    shutil.copy(Path(__file__).parents[2] / "released" / "0.1.0" / "clip.mp4", tmp_path)
    with Project.open(tmp_path) as project:
        for image in project.images():
            project.add_faces(project.layer(), image, [Face(x=20 * n, y=9, size=9, roll=0) for n in range(5)])
        runs = [
            add_run(project, str(off), lambda _, faces, off=off: [replace(f, roll=off) for f in faces])
            for off in (1, 2)
        ]
        evaluation = Evaluation.load(project, runs).updated(project, [project.images()[0].id])
    assert evaluation.figures().roll.mae_interval is None
    assert evaluation.differences[0]["roll"].verdict == "too few clips or people to tell"
    assert "1 clip or person: too few for an interval" in basis.basis(evaluation)
