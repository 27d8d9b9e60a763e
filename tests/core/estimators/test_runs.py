import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.estimators import runs
from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.runs import run_for
from eyeline.core.face import Face
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Result


def test_the_same_settings_however_written_are_one_run_and_computed_once(project, middle):
    for settings in ({"preset": "large"}, {"size": "80"}, {"size": 80.0, "angles": "0", "chatty": "No"}):
        run_batch(project, run := run_for(project, "middle", settings))
    assert [layer.name for layer in project.layers()] == ["truth", "middle (large)"]
    assert len(middle()) == 3
    assert project.faces(run, project.image("a.png"))[0].centre == (200, 128)
    assert project.trace(run, project.image("a.png"))["x"] == 200


def test_a_runs_name_passes_to_the_estimators_new_version_and_the_old_results_stay(project):
    old = project.add_layer(Layer(name="eyenet", is_run=True, estimator="eyenet", version="1"))
    project.store_results(old, [Result(project.image("a.png"), [Face(x=5, y=6, size=7)])])
    new = run_for(project, "eyenet")
    assert project.layer("eyenet").id == new.id == run_for(project, "eyenet").id != old.id
    assert [face.x for face in project.faces(project.layer("eyenet, version 1"), project.image("a.png"))] == [
        5
    ]


def test_a_changed_model_file_makes_a_new_run(project, middle, tmp_path):
    names = []
    for content in ("one", "two"):
        (tmp_path / "m.bin").write_text(content)
        names.append(run_for(project, "middle", {"model": tmp_path / "m.bin"}).name)
    assert names == ["middle (model=m.bin)", "middle (model=m.bin) 2"]
    with pytest.raises(EyelineError, match="another version"):
        run_batch(project, project.layer(names[0]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": "0"}, "whole number from 1 to 100"),
        ({"size": "2.5"}, "whole number"),
        ({"angles": "1,nan"}, "angles must be a number"),
        ({"chatty": "maybe"}, "true or false"),
        ({"on_grey": "sing"}, "one of work, fail, crash"),
        ({"sise": 1}, 'no parameter "sise"'),
        ({"preset": "tiny"}, "default, large"),
        ({"model": "nowhere.bin"}, "cannot read"),
    ],
)
def test_bad_settings_are_explained_and_leave_no_run(project, middle, settings, message):
    with pytest.raises(EyelineError, match=message):
        run_for(project, "middle", settings)
    assert len(project.layers()) == 1


@pytest.mark.parametrize("connections", [1, 2])
def test_two_callers_at_once_get_one_run(project, middle, monkeypatch, connections):
    both_have_looked = threading.Barrier(2, timeout=60)
    monkeypatch.setattr(runs.Recipe, "build", lambda recipe: both_have_looked.wait())
    with Project.open(project.root) as other, ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run_for, [project, other if connections == 2 else project], ["middle"] * 2)
    assert first == second and project.layers()[1:] == [first]
