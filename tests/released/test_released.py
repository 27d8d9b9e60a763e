"""Files that each release wrote must open whole for ever. Never regenerate them; add a folder instead."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from eyeline.core.estimators.registry import create_estimator
from eyeline.core.face import CLICKED, IMPORTED, Eye, Face, Origin, Source
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks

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
