"""Roll, yaw and pitch through a clip, as charts."""

from collections.abc import Mapping

import numpy as np

from eyeline.core.face import ANGLES
from eyeline.core.geometry.plane import Floats
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of


def timeline_charts(angles: Mapping[str, Floats], seconds: Floats | None, every: int = 1) -> dict[str, Chart]:
    """By angle, for those that some layer has. `angles` has each layer's rows, from `named_angles`.

    A line joins frames that are at most `every` apart. Without `seconds`, the axis counts frames.
    """
    charts = {}
    for row, angle in enumerate(ANGLES):
        series = [
            each
            for index, (name, rows) in enumerate(angles.items())
            for each in _track(name, colour_of(index), rows[row], seconds, every)
        ]
        if series:
            title = angle.capitalize()
            labels = "Frame" if seconds is None else "Time (s)", f"{title} (°)"
            charts[angle] = Chart(
                f"{title} against time", *labels, series, y_from_zero=False, is_comparison=len(angles) > 1
            )
    return charts


def _track(name: str, colour: str, values: Floats, seconds: Floats | None, every: int) -> list[Series]:
    """A line, and dots for the frames that it cannot join to any other."""
    if not len(known := np.flatnonzero(np.isfinite(values))):
        return []
    xs, ys = known.astype(float) if seconds is None else seconds[known], values[known]
    joined = np.append((np.diff(known) <= every) & (np.abs(np.diff(ys)) < 180), False)
    if not joined.any():
        return [Series(name, "points", xs, ys, colour)]
    breaks, lone = np.flatnonzero(~joined[:-1]) + 1, ~(joined | np.roll(joined, 1))
    line = Series(name, "line", np.insert(xs, breaks, xs[breaks]), np.insert(ys, breaks, np.nan), colour)
    return [line, Series("", "points", xs[lone], ys[lone], colour)] if lone.any() else [line]
