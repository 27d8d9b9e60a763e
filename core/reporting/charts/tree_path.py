"""One face's path through an rvm-tree model, as a chart."""

import numpy as np

from eyeline.core.colours import GREY
from eyeline.core.estimators.rvm_tree.trace import Walk
from eyeline.core.estimators.rvm_tree.tree import OUTPUTS
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of


def closing_chart(walk: Walk, truth: Face | None) -> Chart:
    """The answer's error after each node, or without a label, how far it still was from the last."""
    answers = np.array([visit.answer for visit in walk.visits])
    labels = np.array([getattr(truth, angle, None) for angle in OUTPUTS], float)
    is_labelled = not np.isnan(labels[:2]).all()
    errors = wrap(answers - (labels if is_labelled else answers[-1]))
    levels = np.arange(1.0, len(answers) + 1)

    def line(column: int) -> Series:
        ys = errors[:, column]
        return Series(
            OUTPUTS[column], "marked line", levels, ys, colour_of(column), lambda i: f"{ys[i]:+.1f}°"
        )

    series = [Series("", "guide", levels[[0, -1]], np.zeros(2), GREY)]
    series += [line(column) for column in range(len(OUTPUTS)) if not np.isnan(errors[0, column])]
    title = "Closing on the label" if is_labelled else "Closing on the answer"
    axis = "Error (°)" if is_labelled else "From the answer (°)"
    ticks = [(level, f"{level:.0f}") for level in levels]
    return Chart(title, "Level", axis, series, x_ticks=ticks, y_from_zero=False)
