import json

from eyeline.core import Project
from tests.subjects import write_owls


def test_a_model_is_trained_run_on_another_folder_and_never_graded_on_its_own_pictures(
    backbone, command, tmp_path
):
    write_owls(tmp_path / "first", 3, labelled=3)
    write_owls(other := tmp_path / "other", 5, labelled=5)
    code, out, err = command("train", tmp_path / "first", "--estimator", "learned", "-o", tmp_path / "m")
    assert code == 0 and "Learned 5 points from 3 faces" in out + err
    chosen = "--estimator", "learned", "--set", f"model={tmp_path / 'm'}"
    code, out, _ = command("evaluate", other, *chosen, "--jobs", 2, "--json")
    figures = json.loads(out)
    assert code == 0 and figures["left_out"]["trained_on"] == 3 and figures["points"]["faces"] == 2
    with Project.open(other) as project:
        [run] = (layer for layer in project.layers() if layer.is_run)
        assert run.scheme == project.layer().scheme


def test_training_refuses_too_few_labels_and_unknown_estimators(backbone, command, tmp_path):
    write_owls(tmp_path, 3, labelled=2)
    code, _, err = command("train", tmp_path, "--estimator", "learned", "-o", tmp_path / "m")
    assert code == 1 and "needs 3 faces" in err and not (tmp_path / "m").exists()
    assert "cannot be trained" in command("train", tmp_path, "--estimator", "sweep", "-o", tmp_path / "m")[2]


def test_other_weights_are_refused(command, tmp_path):
    assert "No such file" in command("fetch", "--from", tmp_path)[2]
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    code, _, err = command("fetch", "--from", tmp_path)
    assert code == 1 and "SHA-256 differs" in err


def test_offline_it_says_so_in_a_line(python, tmp_path):
    homes = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": None, "XDG_DATA_HOME": str(tmp_path)}
    result = python("-m", "eyeline.cli", "fetch", HF_HUB_OFFLINE="1", **homes)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "eyeline fetch --from FOLDER" in result.stderr.splitlines()[-1]
