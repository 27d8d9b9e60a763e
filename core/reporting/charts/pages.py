"""Every chart, in the groups that the window and the report show."""

from collections.abc import Callable
from functools import partial

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.face import ANGLES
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
