"""Charts of the errors themselves: histograms, coverage, and estimate against truth."""

import math

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import Measure
from eyeline.core.evaluation.metrics import count
from eyeline.core.evaluation.selection import Selection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.bins import Bins, round_step
from eyeline.core.reporting.charts.chart import GREY, Chart, ChartOptions, Kind, Series, Span, colour_of
from eyeline.core.reporting.charts.parts import (
    bin_selector,
    box_selector,
    counted_bars,
    highlighted,
    points,
    why_empty,
)

_COVERAGE_STEPS = 200


def signed_histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    if not options.measure.signed:
        return Chart("Signed error", empty=f"The {options.measure.name} error has no sign. Choose an angle.")
    return _histogram(evaluation, options, absolute=False)


def absolute_histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    return _histogram(evaluation, options, absolute=True)


def coverage(evaluation: Evaluation, options: ChartOptions) -> Chart:
    measure = options.measure
    title = f"Coverage: {measure.name} within ±x"
    if not any(len(pairs.values(measure.column)) for pairs in evaluation.pairs_by_layer):
        return Chart(title, empty=needs(evaluation, measure))
    limit = max(_reach(evaluation, options), measure.far_off)
    step = round_step(limit / _COVERAGE_STEPS)
    xs = np.arange(math.ceil(limit / step) + 1) * step

    def curve(name: str, colour: str, errors: Column, faces: int) -> Series:
        places = np.minimum(np.ceil((np.abs(errors) - 1e-9) / step), len(xs)).astype(np.intp)
        shares = 100 * np.cumsum(np.bincount(places, minlength=len(xs) + 1))[:-1] / max(faces, 1)
        kind: Kind = "guide" if colour == GREY else "line"
        return Series(
            name, kind, xs, shares, colour, lambda i: f"{shares[i]:.1f}% within ±{xs[i]:.6g}{measure.unit}"
        )

    series = [
        curve(layer.name, colour_of(index), pairs.values(measure.column), count(pairs.measurable(measure)))
        for index, (layer, pairs) in enumerate(zip(evaluation.layers, evaluation.pairs_by_layer, strict=True))
        if len(pairs.values(measure.column))
    ]
    if measure.signed:
        true = evaluation.pairs.values(f"true_{measure.name}")
        series.append(curve("always 0°", GREY, true, len(true)))

    def select(x: Span, _: Span) -> Selection:
        low, high = max(x[0], 0), x[1] if x[1] > x[0] else math.inf

        def rows(now: Evaluation) -> Mask:
            sizes = np.abs(now.pairs[measure.column])
            return np.asarray(now.pairs.rows(measure.column) & (sizes >= low) & (sizes <= high))

        span = (
            f"{measure.text(low)} to {measure.text(high)}"
            if high < math.inf
            else f"beyond {measure.text(low)}"
        )
        return Selection(f"{measure.title} {span}", rows)

    return Chart(
        title, f"x ({measure.unit.strip()})", "Share of true faces (%)", series, y_up_to=100, select=select
    )


def estimate_against_truth(evaluation: Evaluation, options: ChartOptions) -> Chart:
    measure, title = options.measure, "Estimate against truth"
    if not measure.signed:
        return Chart(title, empty="Choose roll, yaw or pitch for this plot.")
    if not any(len(pairs.values(measure.column)) for pairs in evaluation.pairs_by_layer):
        return Chart(title, empty=needs(evaluation, measure))
    names = f"True {measure.name}", "estimate"

    def true(pairs: EligiblePairs) -> Column:
        return pairs[f"true_{measure.name}"]

    def estimated(pairs: EligiblePairs) -> Column:
        # Unwrapped, so that -179° for a true 179° lies beside the diagonal.
        return np.asarray(true(pairs) + pairs[measure.column])

    def dots(name: str, colour: str, pairs: EligiblePairs, rows: Mask | bool = True) -> Series:
        return points(name, colour, true(pairs), estimated(pairs), pairs.rows(measure.column) & rows, names)

    series = [
        dots(evaluation.layers[i].name, colour_of(i), pairs)
        for i, pairs in enumerate(evaluation.pairs_by_layer)
    ]
    xs = np.concatenate([s.x for s in series])
    ends = np.array([xs.min(), xs.max()])
    series.insert(0, Series("", "guide", ends, ends, GREY))
    series = highlighted(series, options, lambda rows: [dots("", colour_of(0), evaluation.pairs, rows)])
    select = box_selector(names, true, estimated, lambda pairs: pairs.rows(measure.column))
    labels = f"True {measure.name} (°)", f"Estimated {measure.name} (°)"
    return Chart(title, *labels, series, y_from_zero=False, select=select)


def needs(evaluation: Evaluation, measure: Measure) -> str:
    what = {"eye": "two visible eyes", "geodesic": "roll, yaw and pitch"}.get(measure.name, measure.name)
    return why_empty(evaluation, f"matched faces with {what} in both layers")


def _histogram(evaluation: Evaluation, options: ChartOptions, absolute: bool) -> Chart:
    measure = options.measure
    name = f"Absolute {measure.name} error" if absolute and measure.signed else measure.title

    def position(pairs: EligiblePairs) -> Column:
        return np.abs(pairs[measure.column]) if absolute else pairs[measure.column]

    errors = [pairs.values(measure.column) for pairs in evaluation.pairs_by_layer]
    errors = [np.abs(values) for values in errors] if absolute else errors
    if not (found := [values for values in errors if len(values)]):
        return Chart(name, empty=needs(evaluation, measure))
    reach = _reach(evaluation, options)
    wanted = 10 if len(found[0]) < 100 else 25
    width = options.bin_width or round_step(reach / wanted / (1.5 if absolute else 1))
    data = 0.0 if absolute else min(v.min() for v in found), max(v.max() for v in found)
    bins = Bins.over(data, width, measure.unit, max(reach, 5 * width))
    series = [
        counted_bars(layer.name, colour_of(index), bins, values, outlined=index > 0)
        for index, (layer, values) in enumerate(zip(evaluation.layers, errors, strict=True))
        if len(values)
    ]

    def selected(rows: Mask) -> list[Series]:
        values = position(evaluation.pairs)[evaluation.pairs.rows(measure.column) & rows]
        return [counted_bars("", colour_of(0), bins, values)]

    series = highlighted(series, options, selected)
    label = f"{name if absolute else 'Estimate − truth'} ({measure.unit.strip()})"
    if bins.open_below or bins.open_above:
        label += (
            ", outliers in the end bars"
            if bins.open_below and bins.open_above
            else ", outliers in the end bar"
        )
    select = bin_selector(bins, name, position, lambda pairs: pairs.rows(measure.column))
    return Chart(name, label, "Faces", series, bar_width=width, select=select)


def _reach(evaluation: Evaluation, options: ChartOptions) -> float:
    """How far the error axis goes. One face found upside down must not squeeze the rest into a bar."""
    reach = options.measure.far_off / 20
    for pairs in evaluation.pairs_by_layer:
        if len(sizes := np.abs(pairs.values(options.measure.column))):
            place = int(0.8 * (len(sizes) - 1))
            usual = max(4 * np.partition(sizes, place)[place], options.measure.far_off / 2)
            reach = max(reach, sizes.max() if options.whole_range else min(sizes.max(), usual))
    return float(reach)
