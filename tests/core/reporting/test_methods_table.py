import csv
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeline import core
from eyeline.core.geometry.rotations import angles_of
from eyeline.core.reporting import basis
from eyeline.core.reporting.methods.columns import Cell, MethodColumn
from eyeline.core.reporting.methods.table import MethodsTable
from eyeline.core.store.records import Result

AWKWARD = r"=a_b & [c]|*d* 5% \input{x} <i> $1 --"


def pose(yaw, pitch, roll):
    """A face from AFLW2000's angles."""
    angles = angles_of(Rotation.from_euler("XYZ", [-pitch, -yaw, -roll], degrees=True))
    return core.Face(x=50, y=50, size=60, **dict(zip(core.ANGLES, angles.tolist(), strict=True)))


@pytest.fixture
def project(demo):
    with core.Project.open(demo) as project:
        yield project


@pytest.fixture
def posed(project, add_run):
    """Scores runs against 20 poses. Each run is a function of the face's number and its AFLW2000 angles."""
    images = project.images()[:20]
    true = {image.id: (n, 4.0 * n - 40, 20.0, -15.0) for n, image in enumerate(images)}
    truth = add_run(project, "poses", lambda image, _: [pose(*true[image.id][1:])], images)

    def evaluate(runs):
        layers = [
            add_run(project, name, lambda image, _, answer=answer: answer(*true[image.id]), images)
            for name, answer in runs.items()
        ]
        return core.Evaluation.load(project, layers, truth, images)

    return evaluate


def off_by(yaw, pitch, roll):
    return lambda _, *true: [pose(*np.add(true, (yaw, pitch, roll)))]


def values(table):
    return {column.key: [cell.value for cell in column.cells] for column in table.columns}


def test_poses_are_compared_in_aflw2000s_angles_unless_another_convention_is_chosen(project, posed):
    evaluation = posed({"a": off_by(1, 2, 6), "b": off_by(-3, 1, 2)})
    table = core.methods_table(project, evaluation)
    expected = {"yaw": [1, 3], "pitch": [2, 1], "roll": [6, 2], "mean": [3, 2]}
    assert values(table) == {key: pytest.approx(each) for key, each in expected.items()}
    assert values(table)["mean"][0] == pytest.approx(evaluation.figures().rotation.aflw_mae)
    assert "convention of AFLW2000" in table.caption and "Imported answers have no time" in table.caption
    assert values(core.methods_table(project, evaluation, angles="openface"))["yaw"] == pytest.approx([1, 3])

    ours = core.methods_table(project, evaluation, angles="eyeline")
    for column in ours.columns[:3]:
        figures = evaluation.figures().angle(column.key)
        assert column.cells[0] == (pytest.approx(figures.mae), pytest.approx(figures.mae_interval))
    assert "convention of Eyeline" in ours.caption and abs(values(ours)["yaw"][0] - 1) > 0.1


def test_missing_the_hard_faces_does_not_win(project, posed):
    def answer(error):
        return lambda n, yaw, *rest: [pose(yaw + (30 if n < 5 else error), *rest)]

    evaluation = posed({"thorough": answer(1), "shy": lambda n, *true: answer(2)(n, *true) if n >= 5 else []})
    assert evaluation.figures(1).yaw.mae < evaluation.figures(0).yaw.mae
    table = core.methods_table(project, evaluation)
    assert values(table)["yaw"] == pytest.approx([1, 2]) and table.columns[0].best == [True, False]
    assert "Faces missed: 0 by thorough and 5 by shy." in table.caption
    assert "20 faces in the layer poses" in table.caption and "on the 15 faces" in table.caption
    assert values(core.methods_table(project, evaluation, ["detection"]))["recall"] == [100, 75]


def test_a_method_without_an_angle_gets_dashes_and_takes_no_faces_from_the_rest(project, posed):
    def roll_only(n, *true):
        return [replace(pose(*true), yaw=None, pitch=None)] if n < 10 else []

    evaluation = posed({"whole": off_by(1, 2, 3), "roll only": roll_only})
    table = core.methods_table(project, evaluation)
    assert [column.faces for column in table.columns[:3]] == [20] * 3
    assert "| roll only | – | – | – | – |" in table.text("md") and "**" not in table.text("md")

    ours = core.methods_table(project, evaluation, angles="eyeline")
    yaw, pitch, roll, mean = values(ours).values()
    assert roll[1] == pytest.approx(0) and mean == [pytest.approx((yaw[0] + pitch[0] + roll[0]) / 3), None]
    assert "(20 for yaw and pitch; 10 for roll)" in ours.caption


def test_names_stay_text_in_every_markup(project, posed):
    table = core.methods_table(project, posed({AWKWARD: off_by(1, 1, 1), "b": off_by(2, 2, 2)}))
    assert (
        r"=a\_b \& {[}c{]}$|${*}d{*} 5\% \textbackslash{}input\{x\} $<$i$>$ \$1 -{}- & \textbf{1.00} &"
        in table.text("tex")
    )
    assert r"| =a\_b \& \[c\]\|\*d\* 5% \\input{x} \<i\> \$1 -- | **1.00** (1.00–1.00) |" in table.text("md")
    first, second = csv.DictReader(table.text("csv").lstrip("\ufeff").splitlines())
    assert (first["method"], first["best_in"], first["caption"]) == (
        f"'{AWKWARD}",
        "yaw pitch roll mean",
        table.caption,
    )
    assert float(second["mean_low"]) == pytest.approx(2)


def test_the_columns_follow_the_labels_and_a_run_has_its_time(project, add_run):
    run = project.add_layer(core.Layer(name="timed", is_run=True, estimator="eyenet"))
    labels = {image: project.faces(project.layer(), image) for image in project.images()}
    project.store_results(run, [core.Result(i, fs, {}, 0.004 * len(fs)) for i, fs in labels.items()])
    evaluation = core.Evaluation.load(project, [run, add_run(project, "file", lambda _, faces: faces)])
    table = core.methods_table(project, evaluation, names={"timed": "Ours"})
    assert list(values(table)) == ["roll", "eye_error", "eyes_within_005", "eyes_within_010", "ms_per_face"]
    assert values(table)["ms_per_face"] == [pytest.approx(4), None] and table.methods == ["Ours", "file"]
    assert table.columns[0].best == [True, True]
    with pytest.raises(core.EyelineError, match="points columns need"):
        core.methods_table(project, evaluation, ["points"])


def test_the_caption_names_the_filter_and_what_it_left_out(project, add_run):
    run = add_run(project, "file", lambda _, faces: faces)
    table = core.methods_table(project, core.Evaluation.load(project, [run], where="size>100"))
    kept, dropped = re.search(
        r"(\d+) labelled .* size>100\. Left out: (\d+) faces by the filter", table.caption
    ).groups()
    assert int(kept) + int(dropped) == 31 and "95% intervals, by a bootstrap" in table.caption


def test_a_yaw_beyond_90_degrees_is_compared_as_aflw2000_writes_it(project, add_run):
    images = project.images()[:1]
    truth, run = (add_run(project, f"{yaw}", lambda *_, y=yaw: [pose(y, 10, 5)], images) for yaw in (95, 85))
    table = core.methods_table(project, core.Evaluation.load(project, [run], truth))
    assert [each[0] for each in values(table).values()] == pytest.approx([10, 0, 0, 10 / 3], abs=1e-4)


def test_the_caption_says_which_angles_each_convention_leaves_out(project, add_run):
    images = project.images()[:3]
    poses = dict(zip(images, [(10, 0, 0), (80, 0, 0), (0, 0, 170)], strict=True))
    truth = add_run(project, "true", lambda image, _: [pose(*poses[image])], images)
    run = add_run(project, "run", lambda image, _: off_by(1, 1, 1)(0, *poses[image]), images)

    def caption(count, **options):
        evaluation = core.Evaluation.load(project, [run], truth, images[:count])
        return core.methods_table(project, evaluation, **options).caption

    assert "Left out: none." in caption(2) and "convention of AFLW2000" in caption(2)
    assert "roll and pitch of 1 face" in caption(3) and "convention of Eyeline" in caption(3)
    assert "Left out: the angles of 1 face with an angle beyond ±99°." in caption(3, angles="aflw2000")


def test_the_figures_and_plots_say_when_methods_found_different_faces(project, posed):
    evaluation = posed({"all": off_by(1, 1, 1), "shy": lambda n, *true: [pose(*true)] if n % 2 else []})
    assert "miss different faces" in basis.basis(evaluation)
    counts = [text for _, text in core.evaluation_charts(evaluation)["yaw-mae-by-face-size"].shown_counts]
    assert counts == ["10–20"]
    assert "different faces" not in basis.basis(posed({"a": off_by(1, 1, 1), "b": off_by(2, 2, 2)}))


def test_a_plot_names_only_the_methods_that_have_its_figure(project, add_run):
    own = add_run(project, "own", lambda _, faces: faces)
    given = project.add_layer(core.Layer(name="given", is_run=True, parameters={"faces": "truth"}))
    project.store_results(given, [Result(i, project.faces(own, i)) for i in project.images()])
    charts = core.evaluation_charts(core.Evaluation.load(project, [own, given]))
    for name in ("detection-rate-by-true-roll", "eye-mae-by-face-size", "eye-coverage", "eye-error"):
        assert [series.name for series in charts[name].legend] == ["own"]
    assert [series.name for series in charts["roll-mae-by-face-size"].legend] == ["own", "given"]


def wide_table(names, count):
    cells = [Cell(88.88, (77.77, 99.99))] * len(names)
    columns = [MethodColumn(f"c{n}", ("Yaw", "Within 10%")[n // 5 % 2], "%", cells) for n in range(count)]
    return MethodsTable(names, [0] * len(names), [], columns, "A caption.")


def test_columns_that_would_run_off_the_page_go_below():
    text = wide_table(["a", "b"], 12).text("tex", "all of them")
    assert text.count(r"\begin{tabular}") == 3 and text.count("88.88") == 24
    assert r"\label{tab:all-of-them}" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("options", ["onecolumn", "twocolumn", "12pt"])
def test_latex_finds_no_table_too_wide(tmp_path, options):
    names = "opentrack", "sweep (candidates=eyenet)", "rvm-tree (model=pose.npz, faces=truth)", "HopeNet_" * 9
    tables = [
        wide_table([name, AWKWARD[:9]], n).text("tex", f"{name}{n}") for name in names for n in range(1, 15)
    ]
    start = f"\\documentclass[{options}]{{article}}\\usepackage{{booktabs}}\\begin{{document}}"
    (tmp_path / "paper.tex").write_text(start + r"\clearpage".join(tables) + r"\end{document}", "utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=True
    )
    assert not re.findall(rb"Overfull \\hbox.*", run.stdout)


def test_titles_and_the_caption_claim_only_what_was_measured(project, add_run):
    boxes = add_run(project, "boxes", lambda *_: [core.Face(x=50, y=50, size=60)])
    run = add_run(project, "mine", lambda *_: [core.Face(x=55, y=50, size=60, confidence=0.5)])
    evaluation = core.Evaluation.load(project, [run], boxes, where="size>1")
    assert "within 0.8 of its size" in core.methods_table(project, evaluation).caption
    assert [s.name for s in core.evaluation_charts(evaluation)["recall-by-threshold"].series] == ["recall"]
