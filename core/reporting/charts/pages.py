"""Every chart, in the groups that the window and the report show."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import GEODESIC, POINT, YAW
from eyeline.core.face import ANGLES
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.reporting.charts import breakdowns, errors, points, threshold
from eyeline.core.reporting.charts.chart import Chart, ChartOptions

Maker = Callable[[Evaluation, ChartOptions], Chart]

ERRORS: tuple[Maker, ...] = (
    errors.histogram,
    partial(errors.histogram, absolute=True),
    errors.coverage,
    errors.estimate_against_truth,
)
POINTS: tuple[Maker, ...] = (points.cumulative_error, points.face_diagram, points.histogram)
BREAKDOWN: tuple[Maker, ...] = tuple(partial(breakdowns.mae_by, trait) for trait in breakdowns.TRAITS)
DETECTION: tuple[Maker, ...] = tuple(partial(breakdowns.detection_by, trait) for trait in breakdowns.TRAITS)
DATA_SET: tuple[Maker, ...] = (
    *(partial(breakdowns.distribution, f"true_{angle}") for angle in ANGLES),
    breakdowns.miss_map,
)
THRESHOLD: tuple[Maker, ...] = (threshold.by_threshold,)


def _with_yaw_for_a_sign(make: Maker, evaluation: Evaluation, options: ChartOptions) -> Chart:
    chart = make(evaluation, options)
    is_stuck = chart.empty and options.measure is GEODESIC
    return make(evaluation, options._replace(measure=YAW)) if is_stuck else chart


ERRORS_ON_ONE_PAGE: tuple[Maker, ...] = tuple(partial(_with_yaw_for_a_sign, make) for make in ERRORS)
"""A pose set opens with the geodesic, which has no sign. Yaw then fills the charts that need one."""


def chart_pages(evaluation: Evaluation, progress: Progress = UNWATCHED) -> dict[str, dict[str, Chart]]:
    """The charts that have something to draw, by the title of their page and then by a name for a file."""

    def made(makers: Sequence[Maker], options: ChartOptions, subject: str = "") -> dict[str, Chart]:
        progress.check()
        charts = (make(evaluation, options) for make in makers)
        return {_name(chart, subject): chart for chart in charts if not chart.empty}

    pages = {}
    for measure in sorted(evaluation.measures, key=lambda each: each is not evaluation.main_measure):
        makers = POINTS if measure is POINT else ERRORS + BREAKDOWN if measure.signed else ERRORS
        pages[measure.title] = made(makers, ChartOptions(measure), measure.name)
    pages["Detection"] = made(THRESHOLD + DETECTION, ChartOptions())
    pages["The data set"] = made(DATA_SET, ChartOptions())
    return {title: charts for title, charts in pages.items() if charts}


def evaluation_charts(evaluation: Evaluation) -> dict[str, Chart]:
    """Every chart, by a name such as `yaw-coverage`. That includes the breakdowns that the report lacks."""
    charts = {name: chart for page in chart_pages(evaluation).values() for name, chart in page.items()}
    unsigned = (ChartOptions(measure) for measure in evaluation.measures if not measure.signed)
    more = (make(evaluation, options) for options in unsigned for make in BREAKDOWN)
    return charts | {_name(chart, ""): chart for chart in more if not chart.empty}


def _name(chart: Chart, subject: str) -> str:
    words = re.findall(r"\w+", chart.title.partition(":")[0].lower())  # figures may follow a colon
    return "-".join(words if not subject or subject in words else [subject, *words])
