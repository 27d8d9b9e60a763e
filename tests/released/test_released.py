"""Files that each release wrote must open whole for ever. Never regenerate them; add a folder instead."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eyeline.core.estimators.registry import create_estimator
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.face import CLICKED, IMPORTED, Eye, Face, Origin, Source
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.images import load_image
from eyeline.core.scheme import built_in_scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks, Training

POSE = {"yaw": -4.5, "pitch": 2.0, "pose_source": Source(Origin.ACCEPTED, "eyenet", True)}
LABELS = {
    "clip.mp4 #2": [
        Face.from_eyes((10, 12), (20, 12), id="", person="track 1", eyes_source=Source(Origin.TRACKED))
    ],
    "photo.jpg": [
        Face.from_eyes(
            (63.25, 70.5), (106.5, 72.75), id="", person="Zoë", note="=1+1", eyes_source=CLICKED, **POSE
        ),
        Face(id="", x=20, y=150, size=24, left_eye=Eye(15, 146, False), ignored=True, eyes_source=IMPORTED),
    ],
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def released(request, tmp_path):
    with Project.open(
        shutil.copytree(request.param, tmp_path / "copy", copy_function=shutil.copy)
    ) as project:
        yield project


@pytest.mark.parametrize("file", [None, "labels.csv", "labels.json"])
def test_labels_open_whole(released, file):
    if file:
        import_labels(released, released.root / file, ImportOptions(layer=file))
    layer = released.layer(file)
    faces = {str(i): [replace(face, id="") for face in released.faces(layer, i)] for i in released.images()}
    assert {name: found for name, found in faces.items() if found} == LABELS
    assert released.marks(layer, released.image("photo.jpg")) == Marks(True, True, note="soft light")


def test_a_run_keeps_its_faces_parameters_and_trace(released):
    run, image = released.layer("sweep (paper)"), released.image("photo.jpg")
    assert run.parameters["step"] == 3
    assert released.faces(run, image)[0].roll == pytest.approx(3, abs=4)
    assert released.trace(run, image)["candidates"]


def test_a_trained_model_still_predicts(released):
    estimator = create_estimator("rvm-tree", model=released.root / "pose.npz")
    [face] = estimator.estimate(released.pixels(released.image("photo.jpg"))).faces
    assert (face.yaw, face.pitch) == pytest.approx((20, -10), abs=3)


@pytest.mark.parametrize("file", [None, "labels.csv", "labels.json"])
def test_labels_stay_on_the_eyes_in_videos_that_version_1_showed_otherwise(tmp_path, file):
    """Each clip has a red dot for one eye and a green one for the other, which move from frame to frame."""
    folder = shutil.copytree(Path(__file__).parent / "video-0.1.0", tmp_path / "copy")
    with Project.open(folder) as project:
        if file:
            import_labels(project, folder / file, ImportOptions(layer=file))
        export_layer(project, "csv", tmp_path / "again.csv", ExportOptions(layer=file))
        timeless = [line.rpartition(",")[0] for line in (tmp_path / "again.csv").read_text().splitlines()]
        (tmp_path / "again.csv").write_text("\n".join(timeless) + "\n")
        import_labels(project, tmp_path / "again.csv", ImportOptions(layer="again"))
        for layer in (project.layer(file), project.layer("again")):
            labelled = [(image, face) for image in project.images() for face in project.faces(layer, image)]
            assert len(labelled) == 6
            for image, face in labelled:
                pixels = project.pixels(image)
                dots = [np.argwhere(pixels[..., colour] > 128).mean(axis=0)[::-1] for colour in (0, 1)]
                eyes = face.visible_eyes[:: -1 if image.path == "mirrored.mp4" else 1]
                assert np.abs(np.array(eyes) - dots).max() < 0.7, image
        assert not project.unconfirmed_ids()


@pytest.mark.parametrize("file", [None, "labels.csv", "labels.json"])
def test_version_2_keeps_points_attributes_and_the_split(tmp_path, file):
    folder = shutil.copytree(Path(__file__).parent / "version-2", tmp_path / "copy")
    if file:
        (folder / "project.eyeline").unlink()
    with Project.open(folder) as project:
        if file:
            import_labels(project, folder / file)
        layer, photo, frame = project.layer(), project.image("photo.jpg"), project.images()[2]
        [face], [tracked] = project.faces(layer, photo), project.faces(layer, frame)
        assert layer.scheme == built_in_scheme("five")
        assert [face.points[n] for n in range(5)] == [
            (63.25, 70.5, True),
            (106.5, 72.75, True),
            (84, 96, True),
            (66, 114, False),
            None,
        ]
        assert (face.person, face.yaw, face.attributes) == (
            "Zoë",
            -4.5,
            {"glasses": True, "age": 31, "mood": "=calm"},
        )
        assert project.image_attributes(photo) == {"split": "test"}
        assert (str(frame), tracked.visible_eyes) == ("clip.mp4 #2", ((10, 12), (20, 12)))


def test_a_version_1_model_says_that_its_training_pictures_are_unknown(released, command):
    released.close()
    model = f"model={released.root / 'pose.npz'}"
    _, out, _ = command("evaluate", released.root, "--estimator", "rvm-tree", "--set", model, "--jobs", 1)
    assert "The pictures that trained rvm-tree (model=pose.npz) are unknown" in out


def test_an_upgrade_marks_the_results_of_users_models_as_of_unknown_training(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "version-2", tmp_path / "copy")
    with closing(sqlite3.connect(folder / "project.eyeline")) as old, old:
        for id_, model in ((7, "shipped"), (8, "/models/own.npz")):
            row = id_, model, json.dumps({"model": model})
            old.execute("INSERT INTO layer VALUES (?, ?, 1, 'rvm-tree', ?, '1', 0, '')", row)
            old.execute("INSERT INTO marks (layer, image, done) VALUES (?, 1, 1)", (id_,))
    with Project.open(folder) as project:
        assert project.training_of(project.layer("shipped")) == {}
        assert project.training_of(project.layer("/models/own.npz")) == {1: Training.UNKNOWN}


def test_version_3_and_its_model_know_the_pictures_that_trained_it(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "version-3", tmp_path / "copy")
    with Project.open(folder) as project:
        figures = score_layer(project, project.layers()[-1])
        assert (figures.faces, figures.left_out.trained_on) == (2, 22)
        keys = project.picture_keys([project.image("photo.jpg"), project.image("clip.mp4", 1)])
        assert create_estimator("rvm-tree", model=folder / "pose.npz").trained_on == set(keys.values())


def test_a_json_in_another_convention_gives_the_same_pose(tmp_path):
    with Project.open(shutil.copytree(Path(__file__).parent / "version-2", tmp_path / "copy")) as project:
        import_labels(
            project, Path(__file__).parent / "version-3" / "aflw2000.json", ImportOptions(layer="new")
        )
        [found], [wanted] = (
            [face for face in project.faces(project.layer(name), project.image("photo.jpg")) if face.has_pose]
            for name in ("new", None)
        )
    assert (found.yaw, found.pitch, found.roll) == pytest.approx(
        (wanted.yaw, wanted.pitch, wanted.roll), abs=1e-3
    )


def test_the_first_learned_model_still_finds_its_subject(backbone):
    folder = Path(__file__).parent / "learned-1"
    estimator = create_estimator("learned", model=folder / "owls.model")
    [face] = estimator.estimate(load_image(folder / "owl.jpg")).faces
    assert np.ravel(face.visible_eyes) == pytest.approx([197.7, 129.5, 236.3, 127.7], abs=1)
    assert len(estimator.trained_on) == 5
