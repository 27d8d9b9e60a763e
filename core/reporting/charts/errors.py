"""Charts of the errors themselves: histograms, coverage, and estimate against truth."""

import math

import numpy as np

from eyeline.core.colours import GREY
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import round_step
from eyeline.core.evaluation.metrics import count
from eyeline.core.evaluation.selection import FaceSelection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, Kind, Series, Span, colour_of
from eyeline.core.reporting.charts.series import Binned, Scatter, each_layer, highlighted, why_no_errors

_COVERAGE_STEPS = 200


def histogram(evaluation: Evaluation, options: ChartOptions, absolute: bool = False) -> Chart:
    measure = options.measure
    if not (absolute or measure.signed):
        return Chart("Signed error", empty=f"The {measure.name} error has no sign. Choose an angle.")
    title = f"Absolute {measure.name} error" if absolute and measure.signed else measure.title
    if reason := why_no_errors(evaluation, measure):
        return Chart(title, empty=reason)

    def placed(errors: Column) -> Column:
        return np.abs(errors) if absolute else errors

    errors = [placed(pairs.values(measure.column)) for pairs in evaluation.pairs_by_layer]
    found, reach = [values for values in errors if len(values)], _reach(evaluation, options)
    wanted = 10 if len(found[0]) < 100 else 25
    width = options.bin_width or round_step(reach / wanted / (1.5 if absolute else 1))
    data = 0.0 if absolute else min(v.min() for v in found), max(v.max() for v in found)
    bins = Bins.over(data, width, measure.unit, max(reach, 5 * width))
    binned = Binned(title, bins, lambda p: placed(p[measure.column]), lambda p: p.rows(measure.column))
    series = [
        binned.bars(layer.name, colour_of(index), errors[index], "steps" if index else "bars")
        for index, layer in enumerate(evaluation.layers)
        if len(errors[index])
    ]
    series = highlighted(series, options, lambda rows: binned.bars_of(evaluation.pairs, rows))
    label = f"{title if absolute else 'Estimate − truth'} ({measure.unit.strip()})"
    if bins.open_below or bins.open_above:
        label += ", outliers in the end " + ("bars" if bins.open_below and bins.open_above else "bar")
    is_comparison = len(evaluation.layers) > 1
    return Chart(
        title, label, "Faces", series, bar_width=width, is_comparison=is_comparison, select=binned.select
    )


def coverage(evaluation: Evaluation, options: ChartOptions, limit: float = 0.0) -> Chart:
    measure = options.measure
    title = f"Coverage: {measure.name} within ±x"
    if reason := why_no_errors(evaluation, measure):
        return Chart(title, empty=reason)
    limit = limit or max(_reach(evaluation, options), measure.far_off)
    step = round_step(limit / _COVERAGE_STEPS)
    xs = np.arange(math.ceil(limit / step - 1e-9) + 1) * step

    def curve(name: str, colour: str, errors: Column, faces: int) -> Series:
        places = np.minimum(np.ceil((np.abs(errors) - 1e-9) / step), len(xs)).astype(np.intp)
        shares = 100 * np.cumsum(np.bincount(places, minlength=len(xs) + 1))[:-1] / max(faces, 1)
        kind: Kind = "guide" if colour == GREY else "line"
        return Series(
            name, kind, xs, shares, colour, lambda i: f"{shares[i]:.1f}% within ±{xs[i]:.6g}{measure.unit}"
        )

    series = [
        curve(name, colour, pairs.values(measure.column), count(pairs.measurable(measure)))
        for name, colour, pairs in each_layer(evaluation)
        if len(pairs.values(measure.column))
    ]
    if measure.signed:
        true = evaluation.pairs.values(f"true_{measure.name}")
        series.append(curve("always 0°", GREY, true, len(true)))

    def select(x: Span, _: Span) -> FaceSelection:
        low, high = max(x[0], 0), x[1] if x[1] > x[0] else math.inf

        def rows(now: Evaluation) -> Mask:
            sizes = np.abs(now.pairs[measure.column])
            return np.asarray(now.pairs.rows(measure.column) & (sizes >= low) & (sizes <= high))

        if high == math.inf:
            return FaceSelection(f"{measure.title} beyond {measure.text(low)}", rows)
        return FaceSelection(f"{measure.title} {measure.text(low)} to {measure.text(high)}", rows)

    labels = f"x ({measure.unit.strip()})", "Share of true faces (%)"
    return Chart(title, *labels, series, y_up_to=100, is_comparison=len(evaluation.layers) > 1, select=select)


def estimate_against_truth(evaluation: Evaluation, options: ChartOptions) -> Chart:
    measure, title = options.measure, "Estimate against truth"
    if not measure.signed:
        return Chart(title, empty="Choose roll, yaw or pitch for this plot.")
    if reason := why_no_errors(evaluation, measure):
        return Chart(title, empty=reason)
    true = f"true_{measure.name}"
    scatter = Scatter(
        (f"True {measure.name}", "estimate"),
        lambda pairs: pairs[true],
        lambda pairs: pairs[true] + pairs[measure.column],  # unwrapped: -179° for 179° is near the diagonal
        lambda pairs: pairs.rows(measure.column),
    )
    series = [scatter.points(*layer) for layer in each_layer(evaluation) if scatter.rows(layer[2]).any()]
    xs = np.concatenate([s.x for s in series])
    ends = np.array([xs.min(), xs.max()])
    series.insert(0, Series("", "guide", ends, ends, GREY))
    _, colour, pairs = next(each_layer(evaluation))
    series = highlighted(series, options, lambda rows: [scatter.points("", colour, pairs, rows)])
    labels = f"True {measure.name} (°)", f"Estimated {measure.name} (°)"
    is_comparison = len(evaluation.layers) > 1
    return Chart(
        title, *labels, series, y_from_zero=False, is_comparison=is_comparison, select=scatter.select
    )


def _reach(evaluation: Evaluation, options: ChartOptions) -> float:
    """How far the error axis goes. One face found upside down must not leave the rest in one bar."""
    reach = options.measure.far_off / 20
    for pairs in evaluation.pairs_by_layer:
        if len(sizes := np.abs(pairs.values(options.measure.column))):
            place = int(0.8 * (len(sizes) - 1))
            usual = max(4 * np.partition(sizes, place)[place], options.measure.far_off / 2)
            reach = max(reach, sizes.max() if options.whole_range else min(sizes.max(), usual))
    return float(reach)
