import shutil
from pathlib import Path

import pytest

from eyeline.core import Layer, Project, run_estimator
from eyeline.core.estimators.runs import NotChosen, estimator_of

RELEASED_MODEL = Path(__file__).parents[3] / "released" / "0.1.0" / "pose.npz"


def test_a_project_from_someone_else_is_scored_and_exported_without_running_its_function(
    marking_project, command, tmp_path
):
    folder, marker = marking_project
    status, out, errors = command("evaluate", folder, "--layer", "theirs.predict")
    assert status == 0 and "theirs.predict" in out and "only the project names" in errors
    with Project.open(folder) as project:
        file, run = project.file, project.layer("theirs.predict")
        with pytest.raises(NotChosen):
            run_estimator(project, run)
    assert command("evaluate", folder, "--layer", "truth", "--compare", run.name)[0] == 0
    assert (
        command("export", folder, "--layer", run.name, "--format", "json", "-o", tmp_path / "o.json")[0] == 0
    )
    command("import", folder, tmp_path / "o.json", "--layer", "copy")
    assert file.exists() and not marker.exists()

    choice = f"{run.parameters['file']}:predict"
    assert command("evaluate", folder, "--estimator", choice, "--jobs", "1")[0] == 0 and marker.exists()


def test_choosing_a_model_for_one_project_does_not_let_another_load_it(photos, tmp_path):
    with Project.open(photos) as project:
        run = run_estimator(project, "rvm-tree", {"model": RELEASED_MODEL}, images=[])
        shipped = run_estimator(project, "rvm-tree", images=[])
        assert estimator_of(project, project.layer(run.name)).parameters.model == str(RELEASED_MODEL)
    with Project.open(shutil.copytree(photos, tmp_path / "copy")) as copy:
        assert estimator_of(copy, copy.layer(shipped.name)).parameters.model == "shipped"
        with pytest.raises(NotChosen, match=r"pose\.npz"):
            estimator_of(copy, copy.layer(run.name))


def test_a_run_cannot_hide_its_file_in_the_estimator_s_name_or_in_the_python(marking_project, command):
    folder, marker = marking_project
    with Project.open(folder) as project:
        file = project.layer("theirs.predict").parameters["file"]
        project.add_layer(Layer(name="named", is_run=True, estimator=f"{file}:predict"))
        hidden = project.add_layer(
            Layer(name="x", is_run=True, estimator="function", parameters={"python": file})
        )
        with pytest.raises(NotChosen):
            estimator_of(project, hidden)
    assert "There is no estimator" in command("evaluate", folder, "--layer", "named")[2]
    assert not marker.exists()
