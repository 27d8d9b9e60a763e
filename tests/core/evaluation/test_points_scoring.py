import csv
import json
import math
from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import EyelineError, Face, Layer, Points, Scheme, built_in_scheme, score_faces, score_layer
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.selection import SUSPECTS
from eyeline.core.face import Source
from eyeline.core.points import HIDDEN, VISIBLE
from eyeline.core.reporting.basis import basis
from eyeline.core.reporting.charts import points as charts
from eyeline.core.reporting.charts.chart import ChartOptions
from eyeline.core.reporting.face_list import FaceList, ImageIndex
from eyeline.core.store.edits import Edit, FaceChange

IBUG, FIVE, WFLW = map(built_in_scheme, ("ibug68", "five", "wflw98"))


def shape(scheme=IBUG, place=0):
    return 60 * np.array(scheme.shape) + (200 + 400 * place, 100)


def face(xy, scheme=IBUG, states=VISIBLE):
    return Face(points=Points.of(scheme, xy, states))


def moved(xy, place, by):
    xy = xy.copy()
    xy[place] += by
    return xy


def figures(true, estimated, **options):
    return score_faces([[true]], [[estimated]], **options).points


def evaluated(project, truths, *runs):
    image = project.images()[0]
    project.add_faces(project.layer(), image, truths)
    layers = [project.add_layer(Layer(name=f"run{n}", is_run=True)) for n in range(len(runs))]
    for layer, faces in zip(layers, runs, strict=True):
        project.add_faces(layer, image, faces)
    return Evaluation.load(project, layers)


def suspicions(project, evaluation):
    faces = FaceList(evaluation, ImageIndex(project.images()), SUSPECTS)
    return {int(faces.box(place).x // 400): faces.caption(place) for place in range(len(faces))}


@pytest.mark.parametrize(
    ("scheme", "corners", "eyes"),
    [(IBUG, (36, 45), (range(36, 42), range(42, 48))), (WFLW, (60, 72), ([96], [97]))],
)
def test_figures_equal_a_plain_computation(scheme, corners, eyes):
    random = np.random.default_rng(0)
    true = [shape(scheme) * random.uniform(0.5, 2) + random.normal(0, 1, (len(scheme), 2)) for _ in range(40)]
    given = [xy + random.normal(0, random.uniform(1, 7), xy.shape) for xy in true[:-2]]
    lengths = {
        "corners": lambda xy: math.dist(xy[corners[0]], xy[corners[1]]),
        "pupils": lambda xy: math.dist(*(xy[list(eye)].mean(axis=0) for eye in eyes)),
        "box": lambda xy: math.sqrt(np.ptp(xy[:, 0]) * np.ptp(xy[:, 1])),
    }
    faces = [[face(xy, scheme)] for xy in true], [[face(xy, scheme)] for xy in given] + [[], []]
    for name, length in lengths.items():
        errors = [sum(map(math.dist, t, g)) / len(t) / length(t) for t, g in zip(true, given, strict=False)]
        found = score_faces(*faces, normaliser=name, failure_limit=0.08).points
        curve = [sum(error <= x for error in errors) / 40 for x in np.linspace(0, 0.08, 4001)]
        assert (found.points, found.faces, found.count, found.missed) == (len(scheme), 40, 38, 2)
        assert (
            found.nme == pytest.approx(np.mean(errors)) == getattr(score_faces(*faces).points, f"nme_{name}")
        )
        assert found.auc == pytest.approx(np.mean(curve), abs=2e-4)
        assert found.failure_rate == pytest.approx(1 - curve[-1])
    assert score_faces(*faces).points.normaliser == "corners"


def test_68_points_against_five_share_the_eye_centres_nose_and_mouth():
    xy = shape()
    five = np.array([xy[36:42].mean(axis=0), xy[42:48].mean(axis=0), xy[30], xy[48], xy[54]])
    off = face(moved(five, 0, (3, 4)), FIVE)
    found, back = figures(face(xy), off), figures(off, face(xy))
    assert (found.points, found.normaliser, back.points, back.normaliser) == (5, "corners", 5, "pupils")
    assert found.nme == pytest.approx(1 / math.dist(xy[36], xy[45]))
    assert back.nme == pytest.approx(1 / off.ipd)
    with pytest.raises(EyelineError, match="no outer eye corners"):
        figures(off, face(xy), normaliser="corners")


def test_layers_that_share_only_eyes_have_no_point_figures():
    true = face(shape())
    found = score_faces([[true]], [[Face.from_eyes(*true.visible_eyes)]])
    assert found.points is None and "points" not in found.as_dict() and found.eyes.mean == 0


def test_leaving_out_or_hiding_a_hard_point_scores_no_better():
    xy, states = shape(), np.where(np.arange(68) == 8, HIDDEN, VISIBLE)
    far = moved(xy, 8, (0, 90))
    given, hidden, omitted = (
        figures(face(xy), each) for each in (face(far), face(far, states=states), face(moved(xy, 8, np.nan)))
    )
    assert omitted.nme > given.nme == hidden.nme and omitted.auc < given.auc
    assert (omitted.lacking_points, given.lacking_points) == (1, 0)


def test_what_is_left_out_is_counted():
    xy, states = shape(), np.where(np.arange(68) < 3, HIDDEN, VISIBLE)
    whole = face(xy)
    eyes = Face.from_eyes(*whole.visible_eyes)
    pairs = [
        (face(moved(xy, 8, np.nan), states=states), face(moved(xy, [0, 1, 2, 8], 20))),
        (face(moved(xy, 36, np.nan)), whole),
        (eyes, whole),
        (whole, eyes),
    ]
    found = score_faces(*([[each] for each in side] for side in zip(*pairs, strict=True))).points
    assert (found.faces, found.count, found.nme, found.failure_rate, found.auc) == (2, 1, 0, 0.5, 0.5)
    assert (found.hidden_points, found.absent_points, found.estimates_without_points) == (3, 1, 1)
    assert (found.faces_without_points, found.faces_without_normaliser) == (1, 1)


def test_the_sentence_under_the_figures_says_which_points_are_left_out(project):
    evaluation = evaluated(project, [face(moved(shape(), [0, 1], np.nan))], [face(shape())])
    assert basis(evaluation).endswith("68 shared points, and leaves out 2 true points hidden or absent.")


def test_assisted_points_are_scored_apart():
    xy = shape()
    accepted = replace(face(xy), eyes_source=Source.parse("accepted:x"))
    found = score_faces([[face(xy)], [accepted]], [[face(xy + 2)], [face(xy)]])
    assert (found.points.count, found.assisted.points.count, found.assisted.points.nme) == (1, 1, 0)
    assert found.points.nme == pytest.approx(math.hypot(2, 2) / math.dist(xy[36], xy[45]))


def test_compared_layers_are_scored_on_the_same_points_and_follow_an_edit(project):
    truths = [face(shape(place=n)) for n in range(12)]
    five = [face(np.add(each.points_in(FIVE).xy, (2, 0)), FIVE) for each in truths]
    eyes = [Face.from_eyes(*each.visible_eyes) for each in truths]
    evaluation = evaluated(
        project, truths, [face(np.add(each.points.xy, (1, 0))) for each in truths], five, eyes
    )
    unit, result = 1 / math.dist(*shape()[[36, 45]]), evaluation.as_dict()
    assert (result["points"]["points"], result["points"]["nme"]) == (5, pytest.approx(unit))
    paired = result["compared"][0]["paired"]["point"]
    assert (paired["difference"], paired["verdict"]) == (pytest.approx(unit), "worse")
    assert "points" not in result["compared"][1]
    image, first = project.images()[0], truths[0]
    edited = replace(first, points=Points.of(IBUG, np.add(first.points.xy, (1, 0))))
    project.apply(Edit("move", [FaceChange(project.layer().id, image.id, first, edited)]))
    after = evaluation.updated(project, [image.id])
    assert after.figures().points.nme == pytest.approx(unit * 11 / 12)
    assert after.as_dict() == Evaluation.load(project, evaluation.layers).as_dict()


@pytest.mark.parametrize(("scheme", "slipped", "pair"), [(IBUG, 20, (48, 54)), (FIVE, 2, (3, 4))])
def test_one_layer_finds_a_stray_point_and_mirrored_numbering(project, scheme, slipped, pair):
    random = np.random.default_rng(0)
    true = [shape(scheme, n) for n in range(30)]
    given = [xy + random.normal(0, 1.5, xy.shape) for xy in true]
    given[5] = given[5] + 25  # the estimator's own failure
    true[1] = moved(true[1], slipped, (0, -30))
    true[2] = true[2][scheme.mirror]
    true[3][list(pair)] = true[3][list(pair[::-1])]
    evaluation = evaluated(project, *([face(xy, scheme) for xy in side] for side in (true, given)))
    mirrored = "mirrored numbering"
    assert suspicions(project, evaluation) == {
        1: f"slipped point {scheme.names[slipped]}",
        2: mirrored,
        3: mirrored,
    }


def test_a_point_that_always_differs_or_that_a_second_layer_confirms_is_no_suspect(project):
    true = [shape(place=n) for n in range(10)]
    given = [moved(xy, 0, (25, 0)) for xy in true]
    given[4] = moved(given[4], 20, (0, 30))
    evaluation = evaluated(project, *([face(xy) for xy in side] for side in (true, given, true)))
    assert suspicions(project, evaluation) == {}
    assert list(suspicions(project, Evaluation.load(project, evaluation.layers[:1]))) == [4]


def test_the_diagram_of_a_scheme_without_a_shape_leads_to_the_worst_faces_at_a_point(project):
    scheme = Scheme.named("own", ["a", "b", "c"])
    true = [np.add([(0.0, 0), (50, 0), (25, 50)], (400 * n, 0)) for n in range(3)]
    given = [moved(xy, 2, (0, n)) for n, xy in enumerate(true)]
    evaluation = evaluated(project, *([face(xy, scheme) for xy in side] for side in (true, given)))
    chart = charts.face_diagram(evaluation, ChartOptions())
    worst = chart.series[-1]
    assert worst.describe(0) == "c, 2.00% on 3 faces" and worst.y[0] < chart.series[0].y.min()
    selection = chart.select((worst.x[0] - 0.1, worst.x[0] + 0.1), (worst.y[0] - 0.1, worst.y[0] + 0.1))
    faces = FaceList(evaluation, ImageIndex(project.images()), selection)
    assert [faces.caption(place) for place in range(3)] == ["4.00%", "2.00%", "0.00%"]


def test_every_output_of_the_command_has_the_points(project, photos, command, tmp_path):
    evaluation = evaluated(project, [face(shape())], [face(moved(shape(), 8, (0, 6.8)))])
    nme = 0.1 / math.dist(*shape()[[36, 45]])
    assert score_layer(project, evaluation.layers[0]).points.nme == pytest.approx(nme)
    files = [part for name in ("csv", "faces", "report") for part in (f"--{name}", tmp_path / name)]
    code, out, _ = command("evaluate", photos, "--layer", "run0", *files)
    assert (
        code == 0 and "NME is over the outer eye corners, on 68 shared points" in out and f"{nme:.2%}" in out
    )
    assert "Point error over the outer eye corners,NME,0.001" in (tmp_path / "csv").read_text("utf-8-sig")
    (row,) = csv.DictReader((tmp_path / "faces").read_text("utf-8-sig").splitlines())
    assert (float(row["nme_percent"]), row["worst_point"]) == (pytest.approx(100 * nme, abs=1e-4), "p8")
    assert "Mean error of each point" in (tmp_path / "report").read_text("utf-8")
    points = json.loads(command("evaluate", photos, "--layer", "run0", "--json")[1])["points"]
    assert (points["nme"], points["by_point"]["p8"]) == (
        pytest.approx(nme),
        pytest.approx(68 * nme, rel=1e-3),
    )
    for wrong in (("--normaliser", "nose"), ("--failure-limit", "8"), ("--failure-limit", "nan")):
        assert command("evaluate", photos, "--layer", "run0", *wrong)[0] == 1
