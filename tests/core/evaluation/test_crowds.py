import math
import tracemalloc

import numpy as np
import pytest

from eyeline.core import matching
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.face import Face
from eyeline.core.face_table import table_of
from eyeline.core.labelling.proposals import unlabelled
from eyeline.core.reporting.html_report import report_html

MB = 2**20


def crowd(count, spacing):
    return [Face(x=spacing * (n % 50), y=spacing * (n // 50), size=10) for n in range(count)]


def with_peak_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def partners_by_listing_every_pair(truths, estimates, priority):
    truths, estimates = (
        [(i, f) for i, faces in enumerate(side) for f in faces] for side in (truths, estimates)
    )
    pairs = [
        (-priority[e], np.hypot(truth.x - estimate.x, truth.y - estimate.y), t, e)
        for t, (image, truth) in enumerate(truths)
        for e, (other, estimate) in enumerate(estimates)
        if image == other and math.dist(truth.centre, estimate.centre) <= 0.8 * truth.size
    ]
    partners = [matching.NO_PARTNER] * len(truths)
    for *_, t, e in sorted(pairs):
        if partners[t] == matching.NO_PARTNER and e not in partners:
            partners[t] = e
    return partners


@pytest.mark.parametrize("pairs_at_once", [0, 150, 100_000])
@pytest.mark.parametrize("levels_of_priority", [1, 3, 1000])
def test_pairs_are_the_same_however_the_work_is_divided(monkeypatch, pairs_at_once, levels_of_priority):
    monkeypatch.setattr(matching, "_PAIRS_AT_ONCE", pairs_at_once)
    random = np.random.default_rng(0)

    def faces():  # whole numbers, so that many distances are equal
        return [
            Face(x=x, y=y, size=s) for x, y, s in random.integers(1, 12, (random.integers(25), 3)).tolist()
        ]

    truths, estimates = ([faces() for _ in range(30)] for _ in range(2))
    priority = random.integers(levels_of_priority, size=sum(map(len, estimates))).astype(float)
    found = matching.find_partners(table_of(truths), table_of(estimates), priority)
    assert found.tolist() == partners_by_listing_every_pair(truths, estimates, priority)


@pytest.mark.parametrize(("images", "count", "spacing"), [(10, 1000, 30), (1, 4000, 30), (1, 1500, 0)])
def test_crowds_are_scored_in_little_memory(images, count, spacing):
    faces = [crowd(count, spacing)] * images
    figures, peak = with_peak_memory(lambda: score_faces(faces, faces))
    assert figures.matched == images * count and peak < 40 * MB


def test_proposals_suspects_and_the_report_of_a_crowd_take_little_memory(project, add_run):
    image = project.images()[0]
    project.add_faces(project.layer(), image, labels := crowd(2000, 30))
    runs = [add_run(project, name, lambda *_: crowd(4000, 30), [image]) for name in ("one", "other")]
    estimates = project.faces(runs[0], image)

    def work():
        evaluation = Evaluation.load(project, runs)
        report_html(project, evaluation)
        return len(unlabelled(labels, estimates)), np.count_nonzero(evaluation.suspects)

    counts, peak = with_peak_memory(work)
    assert counts == (2000, 2000) and peak < 60 * MB
