"""Roll, yaw, pitch and eye openness through a clip, as charts."""

from collections.abc import Mapping

import numpy as np

from eyeline.core.evaluation.time_series import AXES, EYES_OPEN, Series as TimeSeries, title_of
from eyeline.core.geometry.plane import Floats
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of


def timeline_charts(
    layers: Mapping[str, TimeSeries], seconds: Floats | None, every: int = 1
) -> dict[str, Chart]:
    """By the keys of `AXES`, for those that some layer has. `layers` are from `with_smoothed`.

    A line joins one track's frames that are at most `every` apart. Without `seconds`, the axis counts frames.
    """
    charts = {}
    for quantity, label in AXES.items():
        series = [
            each
            for index, (name, layer) in enumerate(layers.items())
            for each in _drawn(name, colour_of(index), layer, quantity, seconds, every)
        ]
        if series:
            charts[quantity] = Chart(
                f"{title_of(quantity)} against time",
                "Frame" if seconds is None else "Time (s)",
                label,
                series,
                y_from_zero=quantity == EYES_OPEN,
                is_comparison=len(layers) > 1 or quantity == EYES_OPEN,
            )
    return charts


def _drawn(
    name: str, colour: str, layer: TimeSeries, quantity: str, seconds: Floats | None, every: int
) -> list[Series]:
    """A line, dots for the frames that it cannot join to any other, and dots for blinks."""
    known, ys, joined = layer.line(quantity, every)
    if not len(known):
        return []
    xs = known.astype(float) if seconds is None else seconds[known]
    if not joined.any():
        return [Series(name, "points", xs, ys, colour)]
    breaks, lone = np.flatnonzero(~joined[:-1]) + 1, ~(joined | np.roll(joined, 1))
    series = [Series(name, "line", np.insert(xs, breaks, xs[breaks]), np.insert(ys, breaks, np.nan), colour)]
    if lone.any():
        series.append(Series("", "points", xs[lone], ys[lone], colour))
    if quantity == EYES_OPEN and (blinks := np.isin(known, layer.blinks)).any():
        series.append(Series(f"{name}, blinks", "points", xs[blinks], ys[blinks], colour))
    return series
