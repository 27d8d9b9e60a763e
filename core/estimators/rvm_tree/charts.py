"""Studies and paths as charts, which the window shows and the command line writes."""

import numpy as np

from eyeline.core.estimators.rvm_tree.studies import STUDIES, Study
from eyeline.core.estimators.rvm_tree.trace import Walk
from eyeline.core.estimators.rvm_tree.tree import ANGLES
from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.reporting.charts.chart import GREY, Chart, Kind, Series, colour_of

_BAR_WIDTH = 0.27
_LARGEST_ERROR = 30


def study_charts(study: Study) -> dict[str, Chart]:
    """The errors, and beside them what the paper shows or what the setting costs."""
    _, second = chart_names(study.name)
    chart = _distribution(study) if second == "distribution" else _counts(study, second)
    return {"errors": _errors(study), second: chart}


def chart_names(study_name: str) -> tuple[str, str]:
    second = {"single": "distribution", "depth": "nodes", "branching": "nodes"}
    return "errors", second.get(study_name, "vectors")


def closing_chart(walk: Walk, truth: Face | None) -> Chart:
    """The answer's error after each node, or without a label, how far it still was from the last."""
    answers = np.array([visit.answer for visit in walk.visits])
    labels = np.array([getattr(truth, angle, None) for angle in ANGLES], float)
    is_labelled = not np.isnan(labels[:2]).all()
    errors = wrap(answers - (labels if is_labelled else answers[-1]))
    levels = np.arange(1.0, len(answers) + 1)
    series = [Series("", "guide", levels[[0, -1]], np.zeros(2), GREY)]
    series += [
        _series(angle, "marked line", levels, errors[:, column], "{:+.1f}°")
        for column, angle in enumerate(ANGLES)
        if not np.isnan(errors[0, column])
    ]
    title = "Closing on the label" if is_labelled else "Closing on the answer"
    ticks = [(level, f"{level:.0f}") for level in levels]
    return Chart(title, "Level", "Error (°)", series, x_ticks=ticks, y_from_zero=False)


def _errors(study: Study) -> Chart:
    places, series = np.arange(len(study.rows), dtype=float), []
    is_numeric = study.rows[0].label.isdigit()
    for number, angle in enumerate(ANGLES):
        if len(study.rows[0].sizes(angle)):
            errors = np.array([row.sizes(angle).mean() for row in study.rows])
            x = places if is_numeric else places + (number - 1) * _BAR_WIDTH
            series.append(_series(angle, "marked line" if is_numeric else "bars", x, errors, "{:.2f}°"))
    width = 0 if is_numeric else _BAR_WIDTH
    return _by_row(study, "Error", "Mean absolute error (°)", series, width)


def _counts(study: Study, counted: str) -> Chart:
    counts = np.array([getattr(row, counted) for row in study.rows])
    name = "Nodes" if counted == "nodes" else "Relevance vectors"
    bars = _series("", "bars", np.arange(len(counts), dtype=float), counts, "{:,.1f}")
    return _by_row(study, f"{name} in the tree", name, [bars], 0.6)


def _distribution(study: Study) -> Chart:
    limits, series = np.linspace(0, _LARGEST_ERROR, 2 * _LARGEST_ERROR + 1), []
    for angle in ANGLES:
        if len(sizes := np.sort(study.rows[-1].sizes(angle))):
            shares = 100 * np.searchsorted(sizes, limits) / len(sizes)
            series.append(_series(angle, "line", limits, shares, "{:.0f}%"))
    return Chart("The tree's errors", "Absolute error (°)", "Faces below it (%)", series)


def _by_row(study: Study, title: str, y_label: str, series: list[Series], bar_width: float) -> Chart:
    ticks = [(float(place), row.label) for place, row in enumerate(study.rows)]
    return Chart(title, STUDIES[study.name], y_label, series, bar_width=bar_width, x_ticks=ticks)


def _series(angle: str, kind: Kind, x: Floats, y: Floats, form: str) -> Series:
    colour = colour_of(ANGLES.index(angle)) if angle else GREY
    return Series(angle, kind, x, y, colour, lambda index: form.format(y[index]))
