import json
import shutil
from dataclasses import replace

import PIL.Image
import pytest

from eyeline.core import (
    Evaluation,
    Project,
    Settings,
    pose_labels,
    run_estimator,
    save_model,
    score_layer,
    train,
)
from eyeline.core.evaluation.studies.plan import plan_study
from eyeline.core.evaluation.studies.running import run_study
from eyeline.core.reporting import summary

QUICK = Settings(boxes="labels", copies=0, depth=1, mirror=False)


@pytest.fixture
def project(posed):
    with Project.open(posed) as project:
        yield project


@pytest.fixture
def settings(project, tmp_path):
    """Of a run whose model learned the first 40 of the 120 pictures."""
    labelled = pose_labels(project, project.layer())[:40]
    save_model(train(labelled, project.pixels, QUICK).tree, tmp_path / "model.npz")
    return {"model": str(tmp_path / "model.npz"), "faces": "truth"}


def test_they_are_left_out_of_every_compared_layer_even_once_the_model_is_gone(
    project, settings, add_run, tmp_path
):
    run = run_estimator(project, "rvm-tree", settings, jobs=2)
    (tmp_path / "model.npz").unlink()
    copy = add_run(project, "copy", lambda _, faces: faces)
    evaluation = Evaluation.load(project, [copy, run])
    assert [(f.yaw.count, f.left_out.trained_on) for f in map(evaluation.figures, (0, 1))] == [(80, 40)] * 2
    assert evaluation.differences[0]["yaw"].count == 80
    assert "Left out: 40 faces on pictures that trained the model." in summary.basis(evaluation)
    assert score_layer(project, copy).faces == 120


def test_a_renamed_copy_in_another_project_counts_and_an_edited_one_does_not(project, settings, tmp_path):
    (folder := tmp_path / "other").mkdir()
    first, last = project.images()[0], project.images()[-1]
    with PIL.Image.open(project.root / first.path) as picture:
        picture.save(folder / "same pixels.bmp")
        picture.point(lambda value: value // 2).save(folder / "darker.png")
    shutil.copy(project.root / last.path, folder / "unseen.png")
    [face] = project.faces(project.layer(), first)
    with Project.open(folder) as other:
        for image in other.images():
            other.add_faces(other.layer(), image, [replace(face, person="")])
        run = run_estimator(other, "rvm-tree", settings, jobs=1)
        assert list(other.training_of(run)) == [other.image("same pixels.bmp").id]
        PIL.Image.new("L", (64, 64), 9).save(folder / "same pixels.bmp")
        other.scan()
        assert not other.training_of(run)


def test_a_study_leaves_them_out_however_it_alters_them(project, settings):
    result = run_study(project, plan_study("rvm-tree", "spin", "original,90", settings), jobs=1)
    assert [(t.figures.faces, t.figures.left_out.trained_on) for t in result.trials] == [(80, 40)] * 2
    assert "40 faces on pictures that trained the model" in result.basis


def test_a_model_scored_on_its_own_folder_has_no_figure(posed, command, tmp_path):
    command("train", posed, "-o", tmp_path / "m.npz", "--set", "boxes=labels", "--set", "depth=1")
    chosen = "--estimator", "rvm-tree", "--set", f"model={tmp_path / 'm.npz'}", "--set", "faces=truth"
    _, out, err = command("evaluate", posed, *chosen, "--json", "--jobs", 1)
    figures = json.loads(out)
    assert (figures["faces"], figures["yaw"]["mae"], figures["left_out"]["trained_on"]) == (0, None, 120)
    assert "Every labelled picture trained the model" in err
