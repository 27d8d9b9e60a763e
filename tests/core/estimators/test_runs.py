import sys
import threading
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from types import SimpleNamespace
from typing import ClassVar

import pytest

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators import registry
from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.batch import pending_images, run_batch
from eyeline.core.estimators.parameters import parameter
from eyeline.core.estimators.runs import run_for
from eyeline.core.face import Face
from eyeline.core.store.project import Project


class Middle:
    """Says that a face is in the middle of every image."""

    version = "1"
    presets: ClassVar = {"large": {"size": 80}}
    seen: ClassVar = []

    @dataclass(frozen=True)
    class Parameters:
        size: int = parameter(20, "Of the face.", 1, 100)
        angles: tuple[float, ...] = parameter((0.0,), "The first is the roll.", -180, 180)
        fragile: bool = parameter(False, "Fail on grey images.")
        model: str = parameter("", "A file.", refers="file")

    def __init__(self, parameters):
        self.parameters = parameters

    def estimate(self, image, context=None):
        self.seen.append(image.shape)
        if self.parameters.fragile and image.ndim == 2:
            raise ValueError("no colour")
        face = Face(x=image.shape[1] / 2, y=image.shape[0] / 2, size=self.parameters.size)
        return Estimate([face], {"version": 1, "shape": image.shape})


@pytest.fixture(autouse=True)
def plug_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "their_package", SimpleNamespace(Middle=Middle))
    entry = EntryPoint("middle", "their_package:Middle", registry.GROUP)
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry])
    registry.estimator_entries.cache_clear()
    Middle.seen.clear()
    yield
    registry.estimator_entries.cache_clear()


def test_the_same_settings_however_written_are_one_run_and_computed_once(project):
    for settings in ({"preset": "large"}, {"size": "80"}, {"size": 80.0, "angles": "0", "fragile": "No"}):
        run_batch(project, run := run_for(project, "middle", settings))
    assert [layer.name for layer in project.layers()] == ["truth", "middle (large)"]
    assert len(Middle.seen) == 3
    assert project.faces(run, project.image("a.png"))[0].centre == (200, 128)
    assert project.trace(run, project.image("a.png"))["shape"] == [256, 400, 3]


def test_a_changed_model_file_makes_a_new_run(project, tmp_path):
    names = []
    for content in ("one", "two"):
        (tmp_path / "m.bin").write_text(content)
        names.append(run_for(project, "middle", {"model": tmp_path / "m.bin"}).name)
    assert names == ["middle (model=m.bin)", "middle (model=m.bin) 2"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": "0"}, "whole number from 1 to 100"),
        ({"size": "2.5"}, "whole number"),
        ({"angles": "1,nan"}, "angles must be a number"),
        ({"fragile": "maybe"}, "true or false"),
        ({"sise": 1}, 'no parameter "sise"'),
        ({"preset": "tiny"}, "default, large"),
        ({"model": "nowhere.bin"}, "cannot read"),
    ],
)
def test_bad_settings_are_explained_and_leave_no_run(project, settings, message):
    with pytest.raises(EyelineError, match=message):
        run_for(project, "middle", settings)
    assert len(project.layers()) == 1


def test_a_bad_image_or_a_failing_estimator_does_not_stop_the_rest(project, photos):
    (photos / "a.png").write_bytes(b"")
    project.scan()
    run_batch(project, run := run_for(project, "middle", {"fragile": True}), jobs=2)
    marks = {image.path: project.marks(run, image) for image in project.images()}
    assert "empty" in marks["a.png"].error
    assert "no colour" in marks["sub/c.png"].error
    assert marks["b.png"].done


def test_a_cancelled_run_keeps_its_results_and_goes_on_from_there(demo):
    with Project.open(demo) as project:
        run, cancel = run_for(project, "middle"), threading.Event()
        with pytest.raises(Cancelled):
            run_batch(project, run, jobs=1, on_stored=lambda results: cancel.set(), cancel=cancel)
        left = len(pending_images(project, run))
        assert 0 < left < 30
        Middle.seen.clear()
        run_batch(project, run)
        assert len(Middle.seen) == left
        assert pending_images(project, run) == []
