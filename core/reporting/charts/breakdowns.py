"""Charts by what the true face is like: its roll, yaw, pitch and size."""

from collections.abc import Callable

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import GREY, Chart, ChartOptions, Series, colour_of
from eyeline.core.reporting.charts.errors import needs
from eyeline.core.reporting.charts.parts import (
    Population,
    Position,
    bin_selector,
    box_selector,
    counted_bars,
    highlighted,
    points,
    why_empty,
)
from eyeline.core.wording import count_of

TRAITS = {"true_roll": "true roll", "true_yaw": "true yaw", "true_pitch": "true pitch", "size": "face size"}
_ANGLE_STEPS = (1, 2, 5, 10, 15, 30, 45)


def mae_by(trait: str, evaluation: Evaluation, options: ChartOptions) -> Chart:
    measure = options.measure
    title = f"{measure.name.capitalize()} MAE by {TRAITS[trait]}"
    if not any(len(pairs.values(measure.column)) for pairs in evaluation.pairs_by_layer):
        return Chart(title, empty=needs(evaluation, measure))
    return _means_by(
        trait,
        evaluation,
        Chart(title, y_label=f"MAE ({measure.unit.strip()})"),
        lambda pairs: pairs.rows(measure.column),
        lambda pairs: np.abs(pairs[measure.column]),
        measure.text,
    )


def detection_by(trait: str, evaluation: Evaluation, _: ChartOptions) -> Chart:
    blank = Chart(f"Detection rate by {TRAITS[trait]}", y_label="Found (%)")
    return _means_by(
        trait,
        evaluation,
        blank,
        EligiblePairs.labels,
        lambda pairs: 100.0 * pairs.matches,
        "{:.1f}% found".format,
    )


def distribution(trait: str, evaluation: Evaluation, options: ChartOptions) -> Chart:
    title, pairs = f"Faces by {TRAITS[trait]}", evaluation.pairs
    if not len(values := pairs.values(trait)):
        return Chart(title, empty=_lacks(evaluation, trait))
    bins = _bins(trait, values, 36 if len(values) > 100 else 18)

    def bars(rows: Mask | bool) -> list[Series]:
        return [counted_bars("", colour_of(0), bins, pairs[trait][pairs.rows(trait) & rows])]

    series = highlighted(bars(True), options, bars)
    return _over_trait(trait, Chart(title, y_label="Faces"), bins, series, lambda pairs: pairs.rows(trait))


def miss_map(evaluation: Evaluation, options: ChartOptions) -> Chart:
    title, names, pairs = "Misses over yaw and pitch", ("True yaw", "pitch"), evaluation.pairs

    def posed(pairs: EligiblePairs) -> Mask:
        return pairs.rows("true_yaw") & pairs.rows("true_pitch")

    def dots(name: str, colour: str, pairs: EligiblePairs, rows: Mask) -> Series:
        return points(name, colour, pairs["true_yaw"], pairs["true_pitch"], posed(pairs) & rows, names)

    if not posed(pairs).any():
        return Chart(title, empty=why_empty(evaluation, "labels with yaw and pitch"))
    series = [dots("found", GREY, pairs, pairs.has(Outcome.MATCHED))]
    for index, (layer, other) in enumerate(zip(evaluation.layers, evaluation.pairs_by_layer, strict=True)):
        series.append(dots(f"missed by {layer.name}", colour_of(index), other, other.has(Outcome.MISSED)))
    kinds = (GREY, pairs.has(Outcome.MATCHED)), (colour_of(0), pairs.has(Outcome.MISSED))
    series = highlighted(series, options, lambda rows: [dots("", c, pairs, kind & rows) for c, kind in kinds])
    select = box_selector(names, lambda s: s["true_yaw"], lambda s: s["true_pitch"], posed)
    return Chart(title, "True yaw (°)", "True pitch (°)", series, y_from_zero=False, select=select)


def _means_by(
    trait: str,
    evaluation: Evaluation,
    blank: Chart,
    population: Population,
    value: Position,
    text: Callable[[float], str],
) -> Chart:
    def rows_of(pairs: EligiblePairs) -> Mask:
        return np.asarray(population(pairs) & pairs.rows(trait))

    if not len(everyone := evaluation.pairs.values(trait)):
        return Chart(blank.title, empty=_lacks(evaluation, trait))
    bins = _bins(trait, everyone, 24 if len(everyone) > 500 else 12)

    def line(index: int, pairs: EligiblePairs) -> Series:
        rows = rows_of(pairs)
        places = bins.index(pairs[trait][rows])
        counts = np.bincount(places, minlength=bins.count)
        means = np.bincount(places, value(pairs)[rows], bins.count) / np.where(counts, counts, np.nan)

        def describe(i: int) -> str:
            return f"{bins.text(i, i)}: {text(means[i])}, on {count_of(int(counts[i]), 'face')}"

        return Series(
            evaluation.layers[index].name, "marked line", bins.centres, means, colour_of(index), describe
        )

    return _over_trait(
        trait, blank, bins, [line(*item) for item in enumerate(evaluation.pairs_by_layer)], rows_of
    )


def _over_trait(trait: str, blank: Chart, bins: Bins, series: list[Series], rows: Population) -> Chart:
    name = TRAITS[trait].capitalize()
    edges = (bins.first + np.arange(bins.count + 1)) * bins.width
    labelled = edges[:: 1 + bins.count // 8] if bins.octaves else ()
    return Chart(
        blank.title,
        f"{name} ({bins.unit.strip()})",
        blank.y_label,
        series,
        bar_width=bins.width,
        x_ticks=[(float(edge), f"{2**edge:.0f}") for edge in labelled],
        select=bin_selector(bins, name, lambda pairs: pairs[trait], rows),
    )


def _bins(trait: str, values: Column, wanted: int) -> Bins:
    low, high = float(values.min()), float(values.max())
    if trait == "size":
        low, high = np.log2([low, high])
        width = next((step for step in (0.125, 0.25, 0.5) if high - low <= step * wanted), 1.0)
        return Bins.over((low, high), width, " px", octaves=True)
    width = next((step for step in _ANGLE_STEPS if high - low <= step * wanted), _ANGLE_STEPS[-1])
    return Bins.over((low, high), width, "°")


def _lacks(evaluation: Evaluation, trait: str) -> str:
    return why_empty(evaluation, f"labels with a {trait.removeprefix('true_')}")
