import json
import shutil
from dataclasses import replace

import PIL.Image
import pytest

from eyeline.core import (
    Evaluation,
    ExportOptions,
    ImportOptions,
    Project,
    Settings,
    export_layer,
    import_labels,
    pose_labels,
    run_estimator,
    save_model,
    score_layer,
    train,
)
from eyeline.core.evaluation.studies.plan import plan_study
from eyeline.core.evaluation.studies.running import run_study
from eyeline.core.formats.registry import format_named
from eyeline.core.reporting import basis
from eyeline.core.store.records import Result, Training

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
    assert "Left out: 40 faces on pictures that trained the model." in basis.basis(evaluation)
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


@pytest.mark.parametrize("as_run", [True, False])
@pytest.mark.parametrize("kind", ["json", "csv", "coco", "labelme", "cvat", "via", "dlib", "label-studio"])
def test_an_exported_run_keeps_them_when_it_is_imported_again(project, add_run, tmp_path, kind, as_run):
    run = add_run(project, "mine", lambda _, faces: faces)
    states = {
        image: (Training.YES, Training.UNKNOWN, Training.NO)[n % 3]
        for n, image in enumerate(project.images())
    }
    project.store_results(run, [Result(i, project.faces(run, i), training=t) for i, t in states.items()])
    out = tmp_path / f"out{format_named(kind, 'write').suffixes[0] if kind != 'labelme' else ''}"
    export_layer(project, kind, out, ExportOptions(layer="mine"))
    import_labels(project, out, ImportOptions(layer="back", as_run=as_run, check=False))
    assert project.training_of(project.layer("back")) == project.training_of(run)
    figures = score_layer(project, project.layer("back"))
    assert (figures.faces, figures.left_out.trained_on, figures.maybe_trained_on) == (80, 40, 40)
    assert not project.attributes()


def test_a_format_without_marks_says_that_it_loses_them(project, settings, tmp_path):
    run = run_estimator(project, "rvm-tree", settings, jobs=1)
    notes = export_layer(project, "pts", tmp_path / "out", ExportOptions(layer=run.name)).note_lines()
    assert any("trained the model" in line.lower() and line.endswith(": 40") for line in notes)


def test_a_column_of_that_name_with_other_values_stays_an_attribute(project, tmp_path):
    name = project.images()[0].path
    (file := tmp_path / "p.csv").write_text(f"image,x,y,size,trained_on\n{name},30,30,30,300W-LP\n")
    import_labels(project, file, ImportOptions(as_run=True, check=False))
    assert not project.training_of(project.layer("p"))
    assert [each.name for each in project.attributes()] == ["file_trained_on"]
