"""Charts by what the true face is like: its roll, yaw, pitch and size."""

from collections.abc import Callable

import numpy as np

from eyeline.core.evaluation.eligible_pairs import Scope
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import GREY, Chart, Options, Series, colour_of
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


def mae_by(trait: str, evaluation: Evaluation, options: Options) -> Chart:
    measure = options.measure
    title = f"{measure.name.capitalize()} MAE by {TRAITS[trait]}"
    if not any(len(scope.values(measure.column)) for scope in evaluation.scopes):
        return Chart(title, empty=needs(evaluation, measure))
    return _means_by(
        trait,
        evaluation,
        Chart(title, y_label=f"MAE ({measure.unit.strip()})"),
        lambda scope: scope.rows(measure.column),
        lambda scope: np.abs(scope.pairs[measure.column]),
        measure.text,
    )


def detection_by(trait: str, evaluation: Evaluation, _: Options) -> Chart:
    blank = Chart(f"Detection rate by {TRAITS[trait]}", y_label="Found (%)")
    return _means_by(
        trait, evaluation, blank, Scope.labels, lambda scope: 100.0 * scope.matches, "{:.1f}% found".format
    )


def distribution(trait: str, evaluation: Evaluation, options: Options) -> Chart:
    title, scope = f"Faces by {TRAITS[trait]}", evaluation.scope
    if not len(values := scope.values(trait)):
        return Chart(title, empty=_lacks(evaluation, trait))
    bins = _bins(trait, values, 36 if len(values) > 100 else 18)

    def bars(rows: Mask | bool) -> list[Series]:
        return [counted_bars("", colour_of(0), bins, scope.pairs[trait][scope.rows(trait) & rows])]

    series = highlighted(bars(True), options, bars)
    return _over_trait(trait, Chart(title, y_label="Faces"), bins, series, lambda scope: scope.rows(trait))


def miss_map(evaluation: Evaluation, options: Options) -> Chart:
    title, names, scope = "Misses over yaw and pitch", ("True yaw", "pitch"), evaluation.scope

    def posed(scope: Scope) -> Mask:
        return scope.rows("true_yaw") & scope.rows("true_pitch")

    def dots(name: str, colour: str, scope: Scope, rows: Mask) -> Series:
        return points(
            name, colour, scope.pairs["true_yaw"], scope.pairs["true_pitch"], posed(scope) & rows, names
        )

    if not posed(scope).any():
        return Chart(title, empty=why_empty(evaluation, "labels with yaw and pitch"))
    series = [dots("found", GREY, scope, scope.has(Outcome.MATCHED))]
    for index, (layer, other) in enumerate(zip(evaluation.layers, evaluation.scopes, strict=True)):
        series.append(dots(f"missed by {layer.name}", colour_of(index), other, other.has(Outcome.MISSED)))
    kinds = (GREY, scope.has(Outcome.MATCHED)), (colour_of(0), scope.has(Outcome.MISSED))
    series = highlighted(series, options, lambda rows: [dots("", c, scope, kind & rows) for c, kind in kinds])
    select = box_selector(names, lambda s: s.pairs["true_yaw"], lambda s: s.pairs["true_pitch"], posed)
    return Chart(title, "True yaw (°)", "True pitch (°)", series, y_from_zero=False, select=select)


def _means_by(
    trait: str,
    evaluation: Evaluation,
    blank: Chart,
    population: Population,
    value: Position,
    text: Callable[[float], str],
) -> Chart:
    def rows_of(scope: Scope) -> Mask:
        return np.asarray(population(scope) & scope.rows(trait))

    if not len(everyone := evaluation.scope.values(trait)):
        return Chart(blank.title, empty=_lacks(evaluation, trait))
    bins = _bins(trait, everyone, 24 if len(everyone) > 500 else 12)

    def line(index: int, scope: Scope) -> Series:
        rows = rows_of(scope)
        places = bins.index(scope.pairs[trait][rows])
        counts = np.bincount(places, minlength=bins.count)
        means = np.bincount(places, value(scope)[rows], bins.count) / np.where(counts, counts, np.nan)

        def describe(i: int) -> str:
            return f"{bins.text(i, i)}: {text(means[i])}, on {count_of(int(counts[i]), 'face')}"

        return Series(
            evaluation.layers[index].name, "marked line", bins.centres, means, colour_of(index), describe
        )

    return _over_trait(trait, blank, bins, [line(*item) for item in enumerate(evaluation.scopes)], rows_of)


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
        select=bin_selector(bins, name, lambda scope: scope.pairs[trait], rows),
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
