import json
import shutil

import pytest

from eyeline.core.errors import WouldOverwrite
from eyeline.core.estimators.rvm_tree.model_file import load_model, save_model

QUICK = [
    word for setting in ("boxes=labels", "cells=4", "depth=2", "min_faces=20") for word in ("--set", setting)
]


def test_a_trained_model_runs_and_scores_as_an_estimator(command, posed, tmp_path):
    model = tmp_path / "my model.npz"
    code, out, err = command("train", posed, "-o", model, *QUICK, "--where", "person!=p0")
    assert (code, out) == (0, "") and "100 faces: 3 nodes" in err
    settings = "--set", f"model={model}", "--set", "faces=truth"
    figures = json.loads(command("evaluate", posed, "--estimator", "rvm-tree", *settings, "--json")[1])
    assert (figures["matched"], figures["left_out"]["trained_on"]) == (20, 100)
    assert figures["yaw"]["mae"] < 5 and 0.1 < figures["roll"]["mae"] < 4


def test_too_few_labels_are_counted(command, demo, tmp_path):
    code, _, err = command("train", demo, "-o", tmp_path / "model.npz")
    assert code == 1 and "at least 20 faces with yaw and pitch, and has 0" in err
    assert not (tmp_path / "model.npz").exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("p0/p0_000.png", "is part of a project"),
        ("p0/p0_000.png/model", "where a folder should be"),
        ("p0", "is a folder"),
    ],
)
def test_a_model_is_not_written_over_other_files(command, posed, output, message):
    before = (posed / "p0/p0_000.png").read_bytes()
    code, _, err = command("train", posed, "-o", posed / output, *QUICK)
    assert code == 1 and message in err and len(err.splitlines()) == 1
    assert (posed / "p0/p0_000.png").read_bytes() == before


def test_a_wrong_model_gets_one_line(command, posed):
    code, _, err = command(
        "estimate", posed, "--estimator", "rvm-tree", "--set", f"model={posed}/p0/p0_000.png"
    )
    assert code == 1 and "not a model for rvm-tree" in err and len(err.splitlines()) == 1


def test_the_settings_are_listed_without_a_folder(command):
    code, out, _ = command("train", "--settings")
    assert code == 0 and "width=13" in out


def test_cross_validation_prints_a_table_and_says_who_is_kept_apart(command, posed):
    code, out, err = command("cross-validate", posed, "--people", "folder", "--folds", "2", *QUICK)
    assert code == 0 and "6 people or videos are kept apart" in err
    assert all(word in out for word in ("single", "tree", "120 test faces"))


def test_a_study_comes_as_json_and_plots(command, posed, tmp_path):
    options = "--study", "depth", "--split", "75/25", "--pattern", r"p(\d)", "--json"
    options += "--plots", tmp_path / "plots"
    rows = json.loads(command("cross-validate", posed, *options, *QUICK)[1])["rows"]
    assert [row["label"] for row in rows] == ["1", "2", "3", "4"]
    assert rows[0]["nodes"] == 1 and rows[0]["yaw"]["mae"] < 8
    assert "Nodes in the tree" in (tmp_path / "plots" / "rvm-depth-nodes.svg").read_text()


def test_a_model_replaces_unasked_only_one_from_the_same_project_and_layer(command, posed, tmp_path):
    model, other = tmp_path / "model.npz", shutil.copytree(posed, tmp_path / "other")
    assert command("train", posed, "-o", model, *QUICK)[0] == 0
    assert command("train", posed, "-o", model, *QUICK, "--set", "depth=1")[0] == 0
    assert "another project" in command("train", other, "-o", model, *QUICK)[2]
    assert len(load_model(model).nodes) == 1
    assert command("train", other, "-o", model, *QUICK, "--overwrite")[0] == 0
    assert len(load_model(model).nodes) == 3
    (mine := tmp_path / "mine").write_text("mine")
    with pytest.raises(WouldOverwrite):
        save_model(load_model(model), mine)
