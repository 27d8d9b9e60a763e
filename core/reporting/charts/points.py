"""Charts of the points that layers share: the cumulative error curve, and a face coloured by error."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from eyeline.core.colours import GREY
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import POINT
from eyeline.core.evaluation.selection import ALL, FaceSelection
from eyeline.core.evaluation.shared_points import SharedPoints
from eyeline.core.face_table import Column
from eyeline.core.reporting.charts import errors
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, Series, Span
from eyeline.core.reporting.charts.series import why_empty, why_no_errors
from eyeline.core.wording import count_of

# From the smallest error to the largest. Each can be seen on both white and dark grey.
RAMP = ("#2c7bb6", "#5fb8b0", "#e6c229", "#e8701a", "#c2152e")


def cumulative_error(evaluation: Evaluation, _: ChartOptions) -> Chart:
    title, points = "Cumulative error", evaluation.scope.points
    if not points or why_no_errors(evaluation, POINT):
        return Chart(title, empty=why_no_errors(evaluation, POINT))
    chart = errors.coverage(evaluation, ChartOptions(POINT), 100 * points.failure_limit)
    found = {layer.name: evaluation.figures(index).points for index, layer in enumerate(evaluation.layers)}
    words = {
        name: f"AUC {each.auc:.3f}, failures {each.failure_rate:.1%}"
        for name, each in found.items()
        if each and each.faces
    }
    series = [each._replace(name=f"{each.name}: {words[each.name]}") for each in chart.series]
    if len(series) == 1:
        title += f": {words[chart.series[0].name]}"
    return replace(chart, title=title, x_label=f"NME over {points.normaliser.words} (%)", series=series)


def histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    options = options if options.measure is POINT else options._replace(measure=POINT, bin_width=0.0)
    return errors.histogram(evaluation, options, absolute=True)


def face_diagram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    """Of the first layer, and of the selected faces if there are some. The subject's right is on the left."""
    pairs, title = evaluation.pairs, "Mean error of each point"
    if not (points := pairs.points) or not pairs.rows("nme").any():
        return Chart(title, empty=why_empty(evaluation, "matched faces with the same points in both layers"))
    among = pairs.rows("nme")
    if options.selected is not None and 0 < (among & options.selected).sum() < among.sum():
        among = among & options.selected
        title += f", on {count_of(int(among.sum()), 'selected face')}"
    (means, counts), shape, names = pairs.point_means(among), points.shape.conj(), points.names
    means[np.isnan(shape)] = np.nan
    if np.isnan(means).all():
        return Chart(title, empty="This plot needs a scheme with a shape.")

    def dots(low: float, high: float, colour: str) -> Series:
        at = np.flatnonzero((means >= low) & (means < high))

        def describe(i: int) -> str:
            return f"{names[at[i]]}, {POINT.text(means[at[i]])} on {count_of(int(counts[at[i]]), 'face')}"

        return Series(f"{low:.6g} to {high:.6g}%", "points", shape.real[at], shape.imag[at], colour, describe)

    def select(x: Span, y: Span) -> FaceSelection:
        inside = (shape.real >= x[0]) & (shape.real <= x[1]) & (shape.imag >= y[0]) & (shape.imag <= y[1])
        return at_points([names[place] for place in np.flatnonzero(inside)]) if inside.any() else ALL

    classes = zip(pairwise(_edges(np.nanmin(means), np.nanmax(means))), RAMP, strict=True)
    series = [each for ends, colour in classes if len((each := dots(*ends, colour)).x)]
    return Chart(
        title, series=[*_outline(points), *series], y_from_zero=False, is_diagram=True, select=select
    )


def at_points(names: list[str]) -> FaceSelection:
    """The faces on which any of these points is scored, ranked by their mean error there."""

    def point_error(now: Evaluation) -> Column:
        if not now.pairs.points:
            return now.pairs["nme"]
        chosen = now.pairs["point_errors"][:, np.isin(now.pairs.points.names, names)]
        counts = (~np.isnan(chosen)).sum(axis=1)
        return np.asarray(np.nansum(chosen, axis=1, dtype=float) / np.where(counts, counts, np.nan))

    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    title = f"Error at {', '.join(names[:3])}{more}"
    return FaceSelection(title, lambda now: now.pairs.rows("nme") & ~np.isnan(point_error(now)), point_error)


def _edges(least: float, most: float) -> Column:
    """Of a class for each colour, in whole tenths of a percent, which between them hold both ends."""
    first, end = np.floor(10 * least - 1e-6), np.floor(10 * most + 1e-6) + 1
    step = np.ceil((end - max(first, 0)) / len(RAMP))
    return np.asarray((max(first, 0) + step * np.arange(len(RAMP) + 1)) / 10)


def _outline(points: SharedPoints) -> list[Series]:
    shape = points.whole_shape.conj()
    lines = (shape[list(line)] for line in points.truth.lines)
    known = (line[~np.isnan(line)] for line in lines)
    return [Series("", "guide", line.real, line.imag, GREY) for line in known if len(line) > 1]
