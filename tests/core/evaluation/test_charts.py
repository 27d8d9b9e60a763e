from xml.etree import ElementTree

import numpy as np
import pytest

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.evaluation.scoring import pair_faces, score_faces
from eyeline.core.face import Face
from eyeline.core.reporting.charts import breakdowns, errors, pages, threshold
from eyeline.core.reporting.charts.chart import ChartOptions
from eyeline.core.reporting.charts.svg import chart_svg
from eyeline.core.store.records import Layer

MAKERS = pages.ERRORS + pages.BREAKDOWN + pages.DETECTION + pages.DATA_SET + pages.THRESHOLD


def evaluated(truths, *runs):
    layers = tuple(Layer(name=f"<run {index}> \x07&") for index in range(len(runs)))
    return Evaluation(Layer(name="truth"), layers, [pair_faces(truths, run) for run in runs])


def box(x=0.0, size=50, **details):
    return Face(x=x, y=0, size=size, **details)


@pytest.fixture(scope="module")
def crowd():
    """Faces past 60° of yaw are missed, and two are found upside down."""
    random = np.random.default_rng(0)
    truths, estimates = [], []
    for index in range(300):
        roll, yaw, pitch = (180 if index == 5 else random.uniform(-180, 180)), *random.uniform(-80, 80, 2)
        error = 180 if index < 2 else round(random.normal(0, 2))
        truths.append([box(size=random.uniform(20, 300), roll=roll, yaw=yaw, pitch=pitch)])
        found = box(roll=roll + error, yaw=yaw + 3, pitch=pitch, confidence=random.random())
        estimates.append([found] * bool(index < 6 or abs(yaw) < 60))
    return evaluated(truths, estimates, truths)


@pytest.mark.parametrize(
    "options", [ChartOptions(), ChartOptions(bin_width=0.5), ChartOptions(whole_range=True)]
)
@pytest.mark.parametrize("make", pages.ERRORS[:2] + pages.DATA_SET[:3])
def test_each_bar_selects_exactly_the_faces_that_it_counts(crowd, make, options):
    chart = make(crowd, options)
    bars = chart.series[0]
    assert [chart.select((x, x), (0, 0)).rows(crowd).sum() for x in bars.x] == list(bars.y)
    figures = crowd.figures()
    faces = 300 if "yaw" in chart.title else 300 - figures.left_out.profiles
    assert bars.y.sum() == (figures.roll.count if make in pages.ERRORS else faces)


def test_outliers_go_in_the_end_bar_and_leave_the_rest_readable(crowd):
    chart = errors.histogram(crowd, ChartOptions(), absolute=True)
    assert chart.series[0].x[-1] < 20
    assert chart.series[0].describe(len(chart.series[0].x) - 1).startswith("12° or more: 2 faces")


def test_coverage_agrees_with_the_share_within_the_tolerance(crowd):
    curve = errors.coverage(crowd, ChartOptions()).series[0]
    assert curve.y[np.isclose(curve.x, 5)] == pytest.approx(100 * crowd.figures().roll.within)


def test_detection_by_yaw_and_the_miss_map_show_where_faces_are_lost(crowd):
    rate = breakdowns.detection_by("true_yaw", crowd, ChartOptions()).series[0]
    assert set(rate.y[np.abs(rate.x) < 60]) == {100}
    assert rate.y[np.abs(rate.x) > 60].max() < 30
    chart = breakdowns.miss_map(crowd, ChartOptions())
    assert len(chart.series[1].x) == crowd.figures().missed
    assert chart.select((-90, 90), (-90, 90)).rows(crowd).sum() == 300
    yaw_mae = breakdowns.mae_by("size", crowd, ChartOptions(MEASURES["yaw"])).series[0].y
    assert yaw_mae[~np.isnan(yaw_mae)] == pytest.approx(3)


def test_the_threshold_curve_equals_scoring_what_is_kept():
    truths = [[box()], [box()], [box()]]
    # The nearer of the first two is the less confident, so the other takes over when it is dropped.
    estimates = [
        [box(1, confidence=0.2), box(9, confidence=0.9)],
        [box(confidence=0.5)],
        [box(500, confidence=0.7)],
    ]
    curve = threshold.ThresholdCurve(evaluated(truths, estimates).pairs)
    for level in curve.levels:
        kept = score_faces(truths, [[f for f in faces if f.confidence >= level] for faces in estimates])
        at = curve.at(np.array([level]))[0]
        assert [at[name][0] for name in ("precision", "recall", "F1")] == [
            kept.precision,
            kept.recall,
            kept.f1,
        ]
    assert curve.sentence(1) == "At 1: precision –, recall 0.000, F1 0.000; 3 missed, 0 false"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("measure", MEASURES.values())
def test_every_chart_draws_or_says_why_not(crowd, measure):
    one = [[box(roll=0, confidence=1)]]
    for evaluation in (crowd, evaluated([], []), evaluated(one, [[]], one), evaluated(one, one, [[]])):
        options = ChartOptions(measure, selected=evaluation.pairs.matches)
        for make in MAKERS:
            chart = make(evaluation, options)
            assert chart.empty or (chart.series and chart.x_label and chart.y_label)
            svg = chart_svg(chart)
            assert "nan" not in svg and ElementTree.fromstring(svg).tag.endswith("svg")


@pytest.mark.parametrize("make", pages.BREAKDOWN + pages.DETECTION)
def test_a_binned_curve_has_each_bins_count_and_interval(crowd, make):
    chart = make(crowd, ChartOptions())
    curve = chart.series[0]
    assert [chart.select((x, x), (0, 0)).rows(crowd).sum() for x in curve.x] == list(curve.counts)
    (low, high), enough = curve.interval, curve.counts >= 5
    assert ((low - 1e-9 <= curve.y) & (curve.y <= high + 1e-9))[enough].all()
    assert (high - low)[enough].min() >= 0 < (high - low)[enough].max()


def test_a_pose_set_fills_the_whole_page_of_errors():
    truth = box(roll=0, yaw=10, pitch=5)
    evaluation = evaluated([[truth]], [[box(roll=0, yaw=13, pitch=5)]])
    charts = [make(evaluation, ChartOptions(evaluation.main_measure)) for make in pages.ERRORS_ON_ONE_PAGE]
    assert [chart.title for chart in charts[:2]] == ["Yaw error", "Geodesic error"]
    assert not any(chart.empty for chart in charts)
