import numpy as np
import pytest

from eyeline.core.demo import portrait
from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.memo import Memo
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.estimators.runs import run_for
from eyeline.core.estimators.work import Question
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.evaluation.studies import running, worker
from eyeline.core.evaluation.studies.conditions import altered
from eyeline.core.evaluation.studies.plan import plan_preset, plan_study
from eyeline.core.geometry.plane import transform_point
from eyeline.core.progress import Progress
from eyeline.core.store.records import Image

QUICK = {"orientations": "0", "min_face": 70}


@pytest.mark.parametrize("varied, values", [("step", "3,6"), ("threshold", "9,21,170")])
def test_a_study_reuses_detections_and_equals_fresh_runs(labelled, monkeypatch, varied, values):
    images, memos = [labelled.images()[place] for place in (0, 22)], []
    monkeypatch.setattr(worker, "Memo", lambda: memos.append(Memo()) or memos[-1])
    study = plan_study("sweep", varied, values, QUICK)
    result = running.run_study(labelled, study, images=images)
    estimators = [create_estimator("sweep", **study.settings_for(value)) for value in study.values]
    worker.StudyWorker("", study.values, labelled.root, estimators)(
        Question(images[0], [None] * len(study.values))
    )
    assert memos[0].seconds_saved > 0
    assert result.trials[0].figures.matched >= 2
    assert len(labelled.layers()) == 1
    for trial in result.trials:
        run = run_for(labelled, "sweep", study.settings_for(trial.value))
        run_batch(labelled, run, images)
        assert trial.figures == score_layer(labelled, run, images=images)


@pytest.mark.parametrize("condition, value", [("width", 80), ("spin", 33.0), ("spin", "random")])
def test_labels_move_with_the_pixels(condition, value):
    pixels = np.zeros((301, 403), np.uint8)
    pixels[100:141, 250:291] = 255
    changed, matrix = altered(pixels, Image(1, "a.png"), condition, value)
    ys, xs = np.indices(changed.shape)
    centre = np.average(xs, weights=changed), np.average(ys, weights=changed)
    assert centre == pytest.approx(transform_point(matrix, (270, 120)), abs=0.3)
    assert condition == "spin" or changed.shape[1] == 240


def test_a_spun_face_is_scored_against_its_spun_label_and_bad_files_are_skipped(project):
    image, broken = project.images()[:2]
    project.add_faces(project.layer(), image, [portrait()[1]])
    project.add_faces(project.layer(), broken, [portrait()[1]])
    (project.root / broken.path).write_bytes(b"")
    study = plan_study("sweep", "spin", "original,90", QUICK | {"orientations": "0,90"})
    result = running.run_study(project, study)
    spun = result.trials[1].figures
    assert (spun.faces, spun.roll.mar) == (1, pytest.approx(92.9, abs=0.1))
    assert spun.roll.mae < 6
    assert result.json["skipped"] == ["b.png: the file is empty"]


def test_cancelling_stops_a_study(labelled):
    progress = Progress(lambda done, total: done and progress.cancel())
    with pytest.raises(Cancelled):
        study = plan_study("sweep", "step", "9", QUICK)
        running.run_study(labelled, study, progress=progress)


def test_values_are_lists_and_ranges():
    assert plan_preset("sweep", "step").values == tuple(range(1, 21))
    assert plan_study("sweep", "step", "0.5:0.8:0.1, 2, 2").values == (0.5, 0.6, 0.7, 0.8, 2)
    assert plan_study("sweep", "orientations", "0; 0,90").values == ((0,), (0, 90))


@pytest.mark.parametrize(
    "varied, values, message",
    [
        ("stride", "1", "Choose from: step"),
        ("step", "", "Give values"),
        ("step", "9:1", "not a range"),
        ("step", "1:9:0", "not a range"),
        ("step", "1:1e12", "at most 200"),
        ("step", "0,3", "step must be a number from"),
        ("width", "random", "width must be a whole number"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(varied, values, message):
    with pytest.raises(EyelineError, match=message):
        plan_study("sweep", varied, values)
