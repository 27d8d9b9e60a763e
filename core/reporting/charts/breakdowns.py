"""Charts by what the true face is like: its roll, yaw, pitch and size."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeline.core.colours import GREY
from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.significance import Interval, flag_interval, quick_interval
from eyeline.core.face_table import Column, Mask, Rows
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, Series, colour_of
from eyeline.core.reporting.charts.series import (
    Binned,
    RowsOf,
    Scatter,
    ValuesOf,
    each_layer,
    highlighted,
    why_empty,
    why_no_errors,
)
from eyeline.core.reporting.summary import Style, text_of
from eyeline.core.wording import count_of

TRAITS = {"true_roll": "true roll", "true_yaw": "true yaw", "true_pitch": "true pitch", "size": "face size"}
_ANGLE_STEPS = (1, 2, 5, 10, 15, 30, 45)
_OCTAVE_STEPS = (0.125, 0.25, 0.5, 1.0)


class _Curve(NamedTuple):
    """The mean of `y` in each bin, over the rows `among`."""

    among: RowsOf
    y: ValuesOf
    interval: Callable[[Column, Rows | None], Interval | None]  # from one bin's values and clusters
    text: Style


def mae_by(trait: str, evaluation: Evaluation, options: ChartOptions) -> Chart:
    measure, column = options.measure, options.measure.column
    blank = Chart(
        f"{measure.name.capitalize()} MAE by {TRAITS[trait]}", y_label=f"MAE ({measure.unit.strip()})"
    )
    if reason := why_no_errors(evaluation, measure):
        return Chart(blank.title, empty=reason)
    curve = _Curve(lambda p: p.rows(column), lambda p: np.abs(p[column]), quick_interval, measure.text)
    return _means(trait, evaluation, blank, curve)


def detection_by(trait: str, evaluation: Evaluation, _: ChartOptions) -> Chart:
    def interval(found: Column, clusters: Rows | None) -> Interval | None:
        ends = flag_interval(found > 0, clusters)
        return ends and (100 * ends[0], 100 * ends[1])

    def sought(pairs: EligiblePairs) -> Mask:
        return np.asarray(pairs.labels() & (not pairs.borrowed))

    curve = _Curve(sought, lambda pairs: 100.0 * pairs.matches, interval, "{:.1f}% found".format)
    blank = Chart(f"Detection rate by {TRAITS[trait]}", y_label="Found (%)")
    if all(pairs.borrowed for pairs in evaluation.pairs_by_layer):
        return Chart(blank.title, empty="The faces' places are the labels' own, so none was detected.")
    return _means(trait, evaluation, blank, curve)


def distribution(trait: str, evaluation: Evaluation, options: ChartOptions) -> Chart:
    title, pairs = f"Faces by {TRAITS[trait]}", evaluation.pairs
    if not len(values := pairs.values(trait)):
        return Chart(title, empty=_lacks(evaluation, trait))
    binned = _binned(trait, values, 36 if len(values) > 100 else 18, lambda pairs: pairs.rows(trait))
    series = highlighted(binned.bars_of(pairs), options, lambda rows: binned.bars_of(pairs, rows))
    return _filled(Chart(title, y_label="Faces"), binned, series)


def miss_map(evaluation: Evaluation, options: ChartOptions) -> Chart:
    def posed(pairs: EligiblePairs) -> Mask:
        return np.asarray(pairs.rows("true_yaw") & ~np.isnan(pairs["true_pitch"]))

    title, first = "Misses over yaw and pitch", evaluation.pairs
    if not posed(first).any():
        return Chart(title, empty=why_empty(evaluation, "labels with yaw and pitch"))
    scatter = Scatter(("True yaw", "pitch"), lambda p: p["true_yaw"], lambda p: p["true_pitch"], posed)
    series = [scatter.points("found", GREY, first, first.has(Outcome.MATCHED))]
    for name, colour, pairs in each_layer(evaluation):
        series.append(scatter.points(f"missed by {name}", colour, pairs, pairs.has(Outcome.MISSED)))

    def selected(rows: Mask) -> list[Series]:
        kinds = (GREY, Outcome.MATCHED), (colour_of(0), Outcome.MISSED)
        return [scatter.points("", colour, first, first.has(outcome) & rows) for colour, outcome in kinds]

    series = highlighted(series, options, selected)
    return Chart(title, "True yaw (°)", "True pitch (°)", series, y_from_zero=False, select=scatter.select)


def _means(trait: str, evaluation: Evaluation, blank: Chart, curve: _Curve) -> Chart:
    among, y, interval_of, text = curve
    if not len(values := evaluation.pairs.values(trait)):
        return Chart(blank.title, empty=_lacks(evaluation, trait))
    binned = _binned(trait, values, 24 if len(values) > 500 else 12, lambda p: among(p) & p.rows(trait))

    def line(name: str, colour: str, pairs: EligiblePairs) -> Series:
        bins, rows = binned.bins, binned.rows(pairs)
        places = bins.index(pairs[trait][rows])
        counts = np.bincount(places, minlength=bins.count)
        ys, clusters = y(pairs)[rows], pairs.clusters(rows)
        means = np.bincount(places, ys, bins.count) / np.where(counts, counts, np.nan)
        members = np.split(np.argsort(places.astype(np.uint8), kind="stable"), np.cumsum(counts)[:-1])
        intervals = [interval_of(ys[own], None if clusters is None else clusters[own]) for own in members]
        low, high = np.array([each or (np.nan, np.nan) for each in intervals]).T

        def describe(i: int) -> str:
            ends = (
                f"95% interval {text_of(intervals[i], text)}" if intervals[i] else "too few for an interval"
            )
            return f"{bins.text(i, i)}: {text(means[i])}, on {count_of(int(counts[i]), 'face')} ({ends})"

        return Series(
            name, "marked line", bins.centres, means, colour, describe, interval=(low, high), counts=counts
        )

    if not (series := [line(*layer) for layer in each_layer(evaluation) if binned.rows(layer[2]).any()]):
        return Chart(blank.title, empty=_lacks(evaluation, trait))
    return replace(_filled(blank, binned, series), is_comparison=len(evaluation.layers) > 1)


def _filled(blank: Chart, binned: Binned, series: list[Series]) -> Chart:
    bins = binned.bins
    edges = (bins.first + np.arange(bins.count + 1)) * bins.width
    ticks = (
        [(float(edge), f"{2**edge:.0f}") for edge in edges[:: 1 + bins.count // 8]] if bins.octaves else []
    )
    labels = blank.title, f"{binned.name} ({bins.unit.strip()})", blank.y_label
    return Chart(*labels, series, bar_width=bins.width, x_ticks=ticks, select=binned.select)


def _binned(trait: str, values: Column, wanted: int, rows: RowsOf) -> Binned:
    low, high = float(values.min()), float(values.max())
    if in_octaves := trait == "size":
        low, high = np.log2([low, high])
    steps, unit = (_OCTAVE_STEPS, " px") if in_octaves else (_ANGLE_STEPS, "°")
    width = next((step for step in steps if high - low <= step * wanted), steps[-1])
    bins = Bins.over((low, high), width, unit, octaves=in_octaves)
    return Binned(TRAITS[trait].capitalize(), bins, lambda pairs: pairs[trait], rows)


def _lacks(evaluation: Evaluation, trait: str) -> str:
    return why_empty(evaluation, f"labels with a {trait.removeprefix('true_')}")
