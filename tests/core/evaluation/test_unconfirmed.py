import json
from dataclasses import replace

import PIL.Image
import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.runs import run_for
from eyeline.core.estimators.rvm_tree.samples import pose_labels
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.evaluation.studies.plan import plan_study
from eyeline.core.evaluation.studies.running import run_study, study_images
from eyeline.core.face import Face
from eyeline.core.geometry.plane import similarity
from eyeline.core.progress import Progress
from eyeline.core.reporting import basis
from eyeline.core.store.project import Project

TWO = "2 unconfirmed faces on 2 images that changed (see `eyeline confirm`)"
QUICK = ("--set", "boxes=labels", "--set", "cells=4", "--set", "depth=1", "--set", "copies=0")


def wrong_on(images):
    """Estimates that are upside down on these images, with a false face besides, and right elsewhere."""

    def faces_of(image, faces):
        if image not in images:
            return faces
        return [*(f.transformed(similarity(f.centre, f.centre, 170)) for f in faces), Face(x=5, y=5, size=9)]

    return faces_of


@pytest.mark.parametrize("side", ["truth", "one", "other"])
def test_an_image_unconfirmed_in_any_layer_is_counted_and_not_scored(labelled, add_run, unconfirm, side):
    changed = labelled.images()[:2]
    runs = [add_run(labelled, name, wrong_on(changed)) for name in ("one", "other")]
    before = Evaluation.load(labelled, runs)
    assert before.suspects.any()
    edit = unconfirm(labelled, labelled.layer(side), changed)
    for evaluation in (before.updated(labelled, edit.image_ids), Evaluation.load(labelled, runs)):
        figures = evaluation.figures()
        assert (figures.matched, figures.missed, figures.false_positives) == (29, 0, 0)
        assert figures.roll.mae == pytest.approx(0, abs=1e-9)
        assert basis.basis(evaluation).endswith(f"Left out: {TWO}.")
        assert not evaluation.suspects.any()
    assert "eyeline confirm" in basis.advice(Evaluation.load(labelled, runs, images=changed))
    labelled.apply(edit.inverted())
    assert score_layer(labelled, runs[0]).false_positives == 2


def test_every_output_of_evaluate_counts_them(labelled, add_run, unconfirm, command, tmp_path):
    truth, images = labelled.layer(), labelled.images()
    add_run(labelled, "one", wrong_on(images[:2]))
    unconfirm(labelled, truth, images[:2])
    evaluate = "evaluate", labelled.root, "--layer", "one"
    assert TWO in command(*evaluate, "--csv", tmp_path / "a.csv", "--report", tmp_path / "a.html")[1]
    assert "Left out,Unconfirmed,2" in (tmp_path / "a.csv").read_text("utf-8")
    assert TWO in (tmp_path / "a.html").read_text("utf-8")
    left_out = json.loads(command(*evaluate, "--json")[1])["left_out"]
    assert (left_out["unconfirmed"], left_out["unconfirmed_images"]) == (2, 2)
    unconfirm(labelled, truth, images)
    code, _, said = command(*evaluate)
    assert code == 1 and "unconfirmed" in said and "eyeline confirm" in said


def test_a_study_samples_the_confirmed_images_and_counts_the_rest(labelled, unconfirm):
    truth, images = labelled.layer(), labelled.images()[:5]
    unconfirm(labelled, truth, images[:2])
    study, steps = plan_study("eyenet", "width", "original"), []
    chosen = study_images(labelled, truth, images, sample=2)
    result = run_study(
        labelled, study, truth, chosen, progress=Progress(lambda done, total: steps.append(done))
    )
    assert (result.json["images"], result.trials[0].figures.faces, steps[-1]) == (2, 2, len(chosen))
    assert result.basis.endswith(f"Left out: {TWO}.")
    with pytest.raises(EyelineError, match="eyeline confirm"):
        run_study(labelled, study, truth, images[:2])


def test_they_are_no_source_of_faces_for_a_run_or_a_study(labelled, add_run, unconfirm):
    source = add_run(labelled, "source", lambda _, faces: [replace(face) for face in faces])
    changed, kept = images = labelled.images()[:2]
    unconfirm(labelled, source, [changed])
    run_batch(labelled, run := run_for(labelled, "rvm-tree", {"faces": "source"}), images, jobs=1)
    assert list(labelled.all_faces(run)) == [kept.id]
    assert "unconfirmed" in labelled.marks(run, changed).error
    study = plan_study("rvm-tree", "width", "original", {"faces": "source"})
    figures = run_study(labelled, study, images=images).trials[0].figures
    assert (figures.faces, figures.left_out.unconfirmed) == (1, 1)


@pytest.mark.parametrize("name", ["train", "cross-validate"])
def test_training_leaves_them_out_and_says_so(posed, unconfirm, command, tmp_path, name):
    arguments = (name, posed, *QUICK, *(("-o", tmp_path / "model.npz") if name == "train" else ()))
    with Project.open(posed) as project:
        unconfirm(project, project.layer(), project.images()[:2])
        code, printed, said = command(*arguments)
        assert code == 0 and TWO in said and "118" in printed + said
        unconfirm(project, project.layer(), project.images())
        code, _, said = command(*arguments)
        assert code == 1 and "120 unconfirmed faces" in said


def test_a_photo_edited_in_place_is_noticed_without_a_scan(posed, add_run):
    with Project.open(posed) as project:
        run, images = add_run(project, "same", lambda _, faces: faces), project.images()
        PIL.Image.new("L", (64, 64)).save(posed / images[0].path)
        assert len(pose_labels(project, project.layer(), images)) == 119
        PIL.Image.new("L", (64, 64), 9).save(posed / images[1].path)
        assert score_layer(project, run, images=images).left_out.unconfirmed == 2


def test_a_run_is_redone_on_a_photo_edited_in_place(labelled):
    images = labelled.images()[3:4]
    run_batch(labelled, run := run_for(labelled), images)
    with PIL.Image.open(file := labelled.root / images[0].path) as picture:
        picture.transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT).save(file)
    run_batch(labelled, run, images)
    assert labelled.faces(run, images[0])[0].roll == pytest.approx(-25, abs=3)
