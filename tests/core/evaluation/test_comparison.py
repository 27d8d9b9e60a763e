from dataclasses import replace

import numpy as np
import pytest

from eyeline.core.evaluation import selection
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.face import Eye, Face, Origin, Source
from eyeline.core.geometry.plane import similarity
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.face_list import IMAGE, FaceList, ImageIndex, Order
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.records import Layer, Result


def turned_by(angle):
    return lambda _, faces: [f.transformed(similarity(f.centre, f.centre, angle)) for f in faces]


def relabel(project, image, change):
    before = project.faces(project.layer(), image)[0]
    project.apply(Edit("edit", [FaceChange(project.layer().id, image.id, before, change(before))]))


def listed(project, layers, chosen, **options):
    return FaceList(Evaluation.load(project, layers), ImageIndex(project.images()), chosen, **options)


def test_pending_and_failed_images_hold_no_misses(labelled, add_run):
    images = labelled.images()
    run = add_run(labelled, "part", turned_by(1), images[:5])
    labelled.store_results(run, [Result(images[5]), Result(images[6], error="unreadable")])
    evaluation = Evaluation.load(labelled, [run])
    assert (evaluation.figures().matched, evaluation.figures().missed) == (5, 1)
    assert basis.basis(evaluation) == (
        "On 6 independent labels in truth. "
        "Left out: 24 faces on images not yet processed by part, 1 face on images that failed or are missing."
    )


def test_runs_are_compared_on_the_same_faces_and_paired_where_both_found_one(labelled, add_run):
    images = labelled.images()
    close = add_run(
        labelled, "close", lambda i, faces: turned_by(1)(i, faces) * (i != images[0]), images[:20]
    )
    far = add_run(labelled, "far", turned_by(-3))
    evaluation = Evaluation.load(labelled, [far, close])
    assert [evaluation.figures(index).faces for index in (0, 1)] == [20, 20]
    roll = evaluation.differences[0]["roll"]
    assert (roll.count, roll.difference, roll.verdict) == (19, pytest.approx(-2), "better")


def test_two_annotators_and_two_runs_can_be_scored_against_each_other(labelled, add_run):
    second = labelled.add_layer(Layer(name="second"))
    for image in labelled.images()[:8]:
        labelled.add_faces(second, image, turned_by(-0.5)(image, labelled.faces(labelled.layer(), image)))
    figures = score_layer(labelled, second)
    assert (figures.faces, figures.roll.bias, figures.roll.pearson) == pytest.approx((8, -0.5, 1))
    one, other = add_run(labelled, "one", turned_by(1)), add_run(labelled, "other", turned_by(3))
    assert score_layer(labelled, other, truth=one).roll.mae == pytest.approx(2)


@pytest.mark.parametrize("places", [[3], [22], [2, 9, 22], [28]])
def test_updating_some_images_equals_loading_afresh(labelled, add_run, places):
    run = add_run(labelled, "run", turned_by(2))
    comparison = Evaluation.load(labelled, [run])
    images = [labelled.images()[place] for place in places]
    for image in images:
        labelled.add_faces(labelled.layer(), image, [Face(x=5, y=5, size=9)])
        relabel(labelled, image, lambda face: face.transformed(similarity((0, 0), (3, 1), 4)))
    updated = comparison.updated(labelled, [image.id for image in images]).tables[0]
    for name, column in Evaluation.load(labelled, [run]).tables[0].items():
        np.testing.assert_array_equal(updated[name], column, name)
    assert len(updated["image"]) > len(comparison.tables[0]["image"])


def test_each_way_of_having_no_figures_says_what_to_do(labelled, add_run):
    def advice(run, truth=None, images=None):
        return basis.advice(Evaluation.load(labelled, [run], truth, images))

    good, first = add_run(labelled, "good", turned_by(1)), labelled.images()[0]
    assert advice(good) == ""
    assert "Run it" in advice(add_run(labelled, "new", None, []))
    assert "No estimate lies near" in advice(add_run(labelled, "blind", lambda *_: []))
    assert "Click the eyes" in advice(good, labelled.add_layer(Layer(name="empty")))
    relabel(labelled, first, lambda face: replace(face, eyes_source=Source(Origin.ACCEPTED, "good")))
    assert "blind" in advice(good, images=[first])
    relabel(labelled, labelled.images()[1], lambda f: replace(f, eyes_source=Source(Origin.TRACKED)))
    assert "hard faces" in advice(good, images=labelled.images()[:3])
    titles = [section.title for section in summary.sections(Evaluation.load(labelled, [good]))]
    assert {"Roll error", "Assisted labels: roll error"} <= set(titles)


def test_the_list_starts_with_the_worst_and_sorts_by_any_column(labelled, add_run):
    images = labelled.images()[:4]
    angles = dict(zip(images, (1, -7, 3, None), strict=True))
    stray = [Face(x=5, y=5, size=9)]
    run = add_run(labelled, "run", lambda i, fs: turned_by(angles[i])(i, fs) if angles[i] else stray, images)
    faces = listed(labelled, [run], selection.ALL)
    assert [faces.caption(p) for p in range(5)] == ["missed", "false positive", "-7.00°", "+3.00°", "+1.00°"]
    assert faces.place_of(faces.entry(3)) == 3
    by_name = listed(labelled, [run], selection.MATCHED, order=Order("image", descending=True))
    assert [by_name.text(p, IMAGE) for p in range(3)] == [image.path for image in images[2::-1]]


def test_suspects_are_where_two_estimators_agree_against_the_label(labelled, add_run):
    images = labelled.images()
    one = add_run(labelled, "one", lambda i, faces: turned_by(40 if i == images[7] else 1)(i, faces))
    other = add_run(labelled, "other", turned_by(-1))
    relabel(labelled, images[0], lambda f: replace(f, right_eye=f.left_eye, left_eye=f.right_eye))
    relabel(labelled, images[2], lambda f: f.with_eye("left", Eye(f.left_eye.x + 18, f.left_eye.y)))
    relabel(labelled, images[4], lambda f: None)
    faces = listed(labelled, [one, other], selection.SUSPECTS)
    assert [(faces.image(p), faces.caption(p)) for p in range(len(faces))] == [
        (images[0], "swapped eyes"),
        (images[4], "unlabelled face"),
        (images[2], "slipped point"),
    ]
    borrowed = [
        replace(one, estimator="eyenet"),
        replace(other, estimator="rvm-tree", parameters={"detector": "eyenet"}),
    ]
    faces = listed(labelled, borrowed, selection.SUSPECTS)
    assert [faces.caption(p) for p in range(len(faces))] == ["swapped eyes", "slipped point"]
    no_eyes = add_run(
        labelled,
        "no eyes",
        lambda i, _: [replace(f, right_eye=None, left_eye=None) for f in labelled.faces(other, i)],
    )
    assert listed(labelled, [no_eyes, one], selection.SUSPECTS).caption(2) == "slipped point"
    same_estimator = [replace(run, estimator="sweep") for run in (one, other)]
    assert not len(listed(labelled, same_estimator, selection.SUSPECTS))


def test_a_missing_image_is_not_waiting_to_be_processed(labelled, add_run):
    gone, *others = labelled.images()
    (labelled.root / gone.path).unlink()
    labelled.scan()
    left_out = Evaluation.load(labelled, [add_run(labelled, "run", turned_by(1), others)]).figures().left_out
    assert (left_out.pending, left_out.failed) == (0, 1)
