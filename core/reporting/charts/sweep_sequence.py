"""Level 2's hits against the angle, for one candidate of `sweep`, as a chart."""

import numpy as np

from eyeline.core.colours import GREY, SERIES
from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.reporting.charts.chart import Chart, Kind, Series

_HIT, _RUN, _TRUTH, _MEAN = SERIES[0], SERIES[1], SERIES[2], "#222222"
_MISS_HEIGHT, _LINE_HEIGHT = 0.06, 1.15  # of the tallest bar
_TICK_STEP, _MOST_TICKS = 15, 8


def sequence_chart(verdict: Verdict, truth: Face | None = None, raw: bool = False) -> Chart:
    """With `raw`, the bars count the raw detections."""
    start = verdict.crop.square.roll
    rolls, hits = start + np.array(verdict.angles), np.array(verdict.hits)
    heights = (
        np.array([look.raw for look in verdict.looks], float) if raw else np.where(hits, 1, _MISS_HEIGHT)
    )
    in_run = np.isin(np.arange(len(rolls)), verdict.run)
    groups = ("chosen run", _RUN, in_run), ("other hits", _HIT, hits & ~in_run), ("misses", GREY, ~hits)
    series = [Series(name, "bars", rolls[at], heights[at], colour) for name, colour, at in groups if at.any()]

    def upright(name: str, kind: Kind, colour: str, roll: float) -> Series:
        ends = np.array([0, _LINE_HEIGHT * max(1, heights.max())])
        return Series(f"{name} {roll:+z.1f}°", kind, np.full(2, start + wrap(roll - start)), ends, colour)

    if verdict.found:
        series.append(upright("mean", "line", _MEAN, wrap(verdict.found.roll)))
    if truth and truth.roll is not None:
        series.append(upright("true", "guide", _TRUTH, truth.roll))
    xs = np.concatenate([each.x for each in series])
    step = _TICK_STEP * max(1, np.ceil(np.ptp(xs) / _TICK_STEP / _MOST_TICKS))
    ticks = step * np.arange(np.ceil(xs.min() / step), xs.max() // step + 1)
    outcome = "Accepted" if verdict.accepted else "Rejected"
    return Chart(
        f"{outcome}: confidence {verdict.confidence:g}°, threshold {verdict.threshold:g}°",
        "Roll (°)",
        "Raw detections" if raw else "Detector",
        series,
        bar_width=verdict.step,
        x_ticks=[(tick, f"{wrap(tick):z.0f}") for tick in ticks.tolist()],
        y_ticks=[] if raw else [(0, "miss"), (1, "hit")],
        y_up_to=1,
    )
