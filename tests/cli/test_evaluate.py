import csv
import json
import re
from dataclasses import replace

import pytest

from eyeline.core.geometry.plane import similarity
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.project import Project

QUICK = "--estimator", "sweep", "--set", "orientations=0", "--set", "min_face=70"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def scored(demo, add_run):
    """The demo with the runs `near`, 1° off, and `=far<b>`, 4° off."""
    with Project.open(demo) as project:
        for name, angle in (("near", 1), ("=far<b>", -4)):
            add_run(
                project,
                name,
                lambda _, fs, a=angle: [f.transformed(similarity(f.centre, f.centre, a)) for f in fs],
            )
    return demo


def test_evaluate_runs_what_is_missing_once(demo, command, monkeypatch):
    image = demo / "02_roll-8.jpg"
    code, out, _ = command("evaluate", image, "--json", *QUICK)
    figures = json.loads(out)
    assert (code, figures["faces"], figures["matched"], figures["recall"]) == (0, 1, 1, 1)
    assert {"false_positives", "precision", "f1"} <= figures.keys()
    assert figures["roll"]["mae"] == figures["roll"]["rmse"] < 5
    monkeypatch.setattr("eyeline.core.estimators.batch.execute", None)
    assert command("evaluate", image, "--json", *QUICK)[1] == out


def test_compared_layers_share_one_table_with_a_verdict(scored, command):
    _, out, _ = command("evaluate", scored, "--layer", "near", "--compare", "=far<b>")
    assert re.search(r"\nMAE +1\.00° +4\.00°", out) and re.search(r"Verdict +– +worse", out)
    figures = json.loads(command("evaluate", scored, "--layer", "=far<b>", "--truth", "near", "--json")[1])
    assert figures["roll"]["bias"] == pytest.approx(-5)


def test_the_report_is_self_contained_and_keeps_names_and_notes_as_text(scored, command, tmp_path):
    (scored / "23_group.jpg").rename(scored / "a&b'.jpg")
    with Project.open(scored) as project:
        faces = project.all_faces(project.layer())
        notes = [FaceChange(1, i, f, replace(f, note=MARKUP)) for i in faces for f in faces[i]]
        project.apply(Edit("notes", notes))
    assert command("evaluate", scored, "--layer", "=far<b>", "--report", tmp_path / "new" / "r.html")[0] == 0
    page = (tmp_path / "new" / "r.html").read_text("utf-8")
    assert "<dt>MAE</dt><dd>4.00°</dd>" in page
    assert page.count("<svg xmlns") >= 8 and page.count('src="data:image/jpeg') >= 18
    assert "&lt;img src=x" in page and MARKUP not in page and "far<b>" not in page
    assert not re.search(r'<script|href=|src="(?!data:)', page) and str(tmp_path) not in page


def test_tables_are_written_as_numbers_and_names_stay_text(scored, command, tmp_path):
    command(
        "evaluate", scored, "--layer", "=far<b>", "--csv", tmp_path / "a.csv", "--faces", tmp_path / "b.csv"
    )
    figures, faces = (
        list(csv.reader((tmp_path / n).read_text("utf-8-sig").splitlines())) for n in ("a.csv", "b.csv")
    )
    assert figures[0] == ["section", "figure", "'=far<b>"]
    assert float(next(row[2] for row in figures if row[:2] == ["Roll error", "MAE"])) == pytest.approx(4)
    assert [row[faces[0].index("roll_error")] for row in faces[1:]] == ["-4.0"] * 31


def test_an_output_replaces_its_earlier_self_and_nothing_of_the_users(scored, command, tmp_path):
    def write(file, *more):
        return command("evaluate", scored, "--layer", "near", "--csv", file, *more)[0]

    own, photo = tmp_path / "labels.csv", scored / "23_group.jpg"
    own.write_text("mine")
    assert write(own) == 1 and own.read_text() == "mine"
    assert write(own, "--overwrite") == write(own, "--tolerance", "2") == 0 and "±2°" in own.read_text(
        "utf-8"
    )
    assert write(photo, "--overwrite") == write(scored / "project.eyeline", "--overwrite") == 1
    assert photo.read_bytes().startswith(b"\xff\xd8")


def test_a_study_prints_a_row_for_each_value_and_writes_its_report(demo, command, tmp_path):
    arguments = "study", demo / "02_roll-8.jpg", "--vary", "step=5,10", *QUICK
    trials = json.loads(command(*arguments, "--json", "--report", tmp_path / "s.html")[1])["trials"]
    assert [(trial["value"], trial["matched"]) for trial in trials] == [(5, 1), (10, 1)]
    assert (tmp_path / "s.html").read_text("utf-8").count("<svg") == 3
    assert re.search(rf"\n10 +1 +{trials[1]['roll']['mae']:.2f}°", command(*arguments)[1])


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["evaluate"], "There are no labels"),
        (["study", "--preset", "spin"], "There are no labels"),
        (["evaluate", "--truth", "nope"], 'no layer named "nope"'),
        (["evaluate", "--layer", "truth", "--estimator", "sweep"], "not both"),
        (["study"], "give either --preset"),
        (["study", "--preset", "nope"], 'no study "nope"'),
    ],
)
def test_a_mistake_gets_one_line(project, photos, command, monkeypatch, arguments, message):
    monkeypatch.chdir(photos)
    code, out, error = command(arguments[0], photos, *arguments[1:])
    assert code and not out and message in error and error.count("\n") == 1


def test_several_estimators_share_a_table_and_each_takes_its_own_settings(demo, command, tmp_path):
    tex, sheet = tmp_path / "t.tex", tmp_path / "t.csv"
    arguments = "evaluate", demo / "02_roll-8.jpg", "--estimator", "eyenet", *QUICK
    assert command(*arguments, "--table", tex, "--table", sheet, "--table-columns", "pose,detection")[0] == 0
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [row["method"] for row in rows] == ["eyenet (min_face=70)", "sweep (orientations=0, min_face=70)"]
    assert all(float(row["roll"]) < 5 and float(row["ms_per_face"]) > 0 for row in rows)
    assert r"sweep (orientations=0, min\_face=70)" in tex.read_text()
    assert "takes nope=1" in command(*arguments, "--set", "nope=1")[2]
    tex.write_text("edited")
    assert command(*arguments, "--table", tex)[0] == 1 and tex.read_text() == "edited"


@pytest.mark.parametrize(
    "options, message",
    [
        (["--table", "t.docx"], ".tex, .md and .csv"),
        (["--table", "t.md", "--table-columns", "ears"], 'no columns "ears"'),
        (["--table", "t.md", "--angles", "opentrack"], "is a quaternion"),
        (["--plots", "p", "--plot-width", "3"], "with its unit"),
        (["--plot-format", "pdf"], "need --plots"),
        (["--plots", ".", "--plot-format", "png"], "listed among the photos"),
    ],
)
def test_wrong_options_for_a_paper_stop_before_any_work(demo, command, monkeypatch, options, message):
    monkeypatch.chdir(demo)
    monkeypatch.setattr("eyeline.core.estimators.batch.execute", None)
    code, _, said = command("evaluate", demo, *options)
    assert code and message in said


def test_plots_are_written_together_or_not_at_all(scored, command, tmp_path):
    arguments = "evaluate", scored, "--layer", "near", "--plots", tmp_path / "p", "--plot-format", "pdf"
    (tmp_path / "p").mkdir()
    (own := tmp_path / "p" / "roll-coverage.pdf").write_text("mine")
    assert command(*arguments)[0] == 1 and list(own.parent.iterdir()) == [own]
    assert command(*arguments, "--overwrite")[0] == command(*arguments)[0] == 0
    assert {"roll-error", "eye-coverage", "eye-mae-by-face-size"} < {f.stem for f in own.parent.iterdir()}
    assert own.read_bytes().startswith(b"%PDF")


def test_a_study_and_level_2_write_their_plots(demo, command, tmp_path):
    image, plots = demo / "02_roll-8.jpg", tmp_path / "p"
    command("study", image, "--vary", "step=5,10", *QUICK, "--plots", plots)
    assert {file.name for file in plots.iterdir()} == {
        f"{name}-by-step.svg" for name in ("mae", "f1", "time")
    }
    _, out, _ = command("explain", image, *QUICK[2:], "--plots", plots)
    confidence = re.match(r"1: at .* Accepted\. .* confidence of (\d+°)", out)[1]
    drawn = (plots / "02_roll-8-level2-1.svg").read_text("utf-8")
    assert f"Accepted: confidence {confidence}" in drawn and "true -8.0°" in drawn
    assert "Name one photo" in command("explain", demo)[2]


def test_the_trees_path_is_told_and_plotted(demo, command, tmp_path):
    _, out, _ = command(
        "explain", demo / "02_roll-8.jpg", "--estimator", "rvm-tree", "--plots", tmp_path / "p"
    )
    assert float(re.match(r"1: at .* after each level: .*, (\S+)°\.\n", out)[1]) == pytest.approx(-8, abs=4)
    assert "Closing on the" in (tmp_path / "p" / "02_roll-8-tree-1.svg").read_text("utf-8")
    assert "sweep or rvm-tree" in command("explain", demo, "--estimator", "eyenet")[2]
