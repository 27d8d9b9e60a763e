import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from eyeline.core import Attribute, Edit, Face, FaceChange, ImageChange, Layer, score_by, score_layer
from eyeline.core.attributes import Kind
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.groups import MOST_GROUPS, groups_of
from eyeline.core.evaluation.selection import ALL, within_group
from eyeline.core.evaluation.significance import share_interval
from eyeline.core.store.edits import MarksChange
from eyeline.core.store.records import Marks


def face(place, roll=0, **attributes):
    return Face(x=200 * place, y=50, size=40 + place, roll=roll, attributes=attributes)


@pytest.fixture
def run(project):
    """Image a is `test` and has a false positive. Glasses cost 4°, the rest 1°, and b has a miss."""
    (a, b, _), truth = project.images(), project.layer()
    run = project.add_layer(Layer(name="run", is_run=True))
    project.add_faces(truth, a, [face(0, glasses=True, age=30.0), face(1)])
    project.add_faces(run, a, [face(0, 4), face(1, 1), face(5)])
    project.add_faces(truth, b, [face(0, glasses=True), face(1, glasses=True), face(2)])
    project.add_faces(run, b, [face(0, 4), face(2, 1)])
    done = [MarksChange(truth.id, image.id, Marks(), Marks(done=True)) for image in (a, b)]
    project.apply(Edit("mark", [*done, ImageChange(a.id, {}, {"split": "test"})]))
    return run


def test_a_face_that_fails_the_filter_counts_as_nothing_with_its_estimate(project, run):
    found = score_layer(project, run, where="glasses=1")
    assert (found.faces, found.matched, found.roll.mae, found.left_out.filtered) == (3, 2, 4, 2)
    assert (found.false_positives, found.precision, found.f1, found.left_out.unlabelled) == (
        None,
        None,
        None,
        0,
    )


def test_a_condition_on_images_keeps_precision(project, run):
    test, rest = (score_layer(project, run, where=where) for where in ("split=test", "split!=test"))
    assert (test.faces, test.false_positives, test.precision, test.left_out.filtered) == (2, 1, 2 / 3, 3)
    assert (rest.faces, rest.false_positives, rest.precision) == (3, 0, 1)


@pytest.mark.parametrize(
    ("by", "filters"),
    [
        ("glasses", {"0": "glasses=0", "1": "glasses=1"}),
        ("split", {"test": "split=test", "(not set)": "split="}),
        ("age", {"30": "age=30", "(not set)": "age="}),
    ],
)
def test_each_group_has_the_figures_of_its_filter(project, run, by, filters):
    groups = score_by(project, run, by)
    assert list(groups) == list(filters)
    for value, where in filters.items():
        alone = score_layer(project, run, where=where)
        assert groups[value] == replace(alone, left_out=replace(alone.left_out, filtered=0))


def test_the_filter_and_the_groups_follow_an_edit(project, run):
    before = Evaluation.load(project, [run], where="split=test", by="glasses")
    b = project.images()[1]
    plain = project.faces(project.layer(), b)[2]
    change = FaceChange(project.layer().id, b.id, plain, replace(plain, attributes={"glasses": True}))
    project.apply(Edit("set", [change, ImageChange(b.id, {}, {"split": "test"})]))
    after = before.updated(project, [b.id])
    assert after.as_dict() == Evaluation.load(project, [run], where="split=test", by="glasses").as_dict()
    assert [within_group(ALL, "glasses", group).rows(after).sum() for group in before.groups] == [1, 4]


@pytest.mark.parametrize(
    "values",
    [
        np.append(np.random.default_rng(0).uniform(0, 90, 1000), [1e300, -1e300, np.nan]),
        np.arange(100) / 100,
        np.append(np.zeros(10_000), np.arange(20)),
    ],
)
def test_bins_of_a_number_hold_each_value_once(values):
    groups = groups_of(Attribute("n", "face", Kind.NUMBER), values)
    assert 3 < len(groups) < 15 and (sum(group.holds(values) for group in groups) == 1).all()
    assert not any("000000" in group.label for group in groups)


def test_past_the_most_groups_the_rarest_values_share_one():
    values = np.array([*map(str, range(5000)), "zz", "zz", ""], object)
    groups = groups_of(Attribute("name", "face"), values)
    assert [g.label for g in groups[-3:]] == ["zz", f"(rarer values: {5001 - MOST_GROUPS:,})", "(not set)"]
    assert (sum(group.holds(values) for group in groups) == 1).all()


@pytest.mark.parametrize("part", [0, 7, 20])
def test_the_interval_of_a_share_is_wilsons(part):
    assert share_interval(part, 20) == pytest.approx(
        binomtest(part, 20).proportion_ci(method="wilson"), abs=1e-6
    )


def test_the_command_gives_figures_by_value(project, run, photos, command, tmp_path):
    evaluate = "evaluate", photos, "--layer", "run"
    result = json.loads(command(*evaluate, "--where", "size<42", "--by", "glasses", "--json")[1])
    groups = [(each["value"], each["faces"], each["roll"]["mae"]) for each in result["by"]["groups"]]
    assert (result["faces"], result["where"], groups) == (4, "size<42", [("0", 1, 1), ("1", 3, 4)])
    _, out, said = command(
        *evaluate, "--by", "glasses", "--csv", tmp_path / "a.csv", "--report", tmp_path / "r.html"
    )
    assert "Roll error, by glasses" in out and "no precision" in said
    assert "glasses 1: Roll error,MAE,4.0" in (tmp_path / "a.csv").read_text("utf-8")
    assert "<h2>By glasses</h2>" in (tmp_path / "r.html").read_text("utf-8")
    for wrong, cause in (
        (("--by", "hat"), 'no attribute "hat"'),
        (("--where", "size>99"), "leaves no image"),
    ):
        code, _, said = command(*evaluate, *wrong)
        assert code == 1 and cause in said
