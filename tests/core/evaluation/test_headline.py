from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import Evaluation, Face, Layer, Points, Project, built_in_scheme, run_estimator
from eyeline.core.evaluation.reading import Scope
from eyeline.core.evaluation.scoring import pair_faces
from eyeline.core.evaluation.shared_points import shared_points
from eyeline.core.face import BORROWED
from eyeline.core.reporting import basis, summary

FIVE = built_in_scheme("five")
BOX, EYES = Face(x=50, y=50, size=60), Face.from_eyes((40, 40), (60, 40))


def evaluated(truth, estimate, done=False):
    points = shared_points(FIVE, [FIVE]) if truth.points else None
    table = pair_faces([[truth]], [[estimate]], done, points)
    return Evaluation(Layer(name="truth"), [Layer(name="run")], [table], scope=Scope((FIVE,), points))


def shown(evaluation):
    return {line.label: line.texts[0] for section in summary.sections(evaluation) for line in section.lines}


@pytest.mark.parametrize(
    ("face", "first_section", "labels"),
    [
        (BOX, "Detection", []),
        (EYES, "Detection", ["MAE", "RMSE", "STD", "MAE if always 0°"]),
        (replace(BOX, yaw=9, pitch=1), "Yaw error", ["Yaw MAE", "Pitch MAE"]),
        (
            replace(EYES, yaw=9, pitch=1),
            "Rotation error",
            ["Geodesic", "Yaw MAE", "Pitch MAE", "Roll MAE", "AFLW2000 MAE"],
        ),
        (
            Face(points=Points.of(FIVE, 30 * np.array(FIVE.shape))),
            "Point error over the pupils",
            ["NME", "AUC", "Failures", "Eye error", "Roll MAE"],
        ),
    ],
)
def test_it_shows_what_the_labels_hold_and_no_dash(face, first_section, labels):
    evaluation = evaluated(face, face)
    assert [line.label for line in summary.headline(evaluation).lines] == [*labels, "Recall"]
    assert summary.sections(evaluation)[0].title == first_section
    assert summary.NO_VALUE not in shown(evaluation).values()


def test_false_positives_are_unknown_until_an_image_is_done():
    assert evaluated(EYES, EYES).figures().false_positives is None
    assert shown(evaluated(EYES, EYES))["False positives"] == "unknown"
    assert shown(evaluated(EYES, EYES, done=True))["False positives"] == "0"


def test_a_face_in_the_labels_place_earns_no_eye_or_detection_score():
    evaluation = evaluated(EYES, replace(EYES, note=BORROWED), done=True)
    figures = evaluation.figures()
    assert (figures.eyes.count, figures.precision, figures.f1, figures.false_positives) == (
        0,
        None,
        None,
        None,
    )
    assert not {"Recall", "False positives", "Within 0.1"} & shown(evaluation).keys()
    assert "takes each face's place from the labels" in basis.basis(evaluation)


def test_nor_does_an_estimator_that_is_given_the_true_faces(posed):
    with Project.open(posed) as project:
        run = run_estimator(project, "rvm-tree", {"faces": "truth"}, project.images()[:3], jobs=1)
        assert summary.headline(Evaluation.load(project, [run])).title == "pose error"
