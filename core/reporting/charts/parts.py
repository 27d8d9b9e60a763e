"""What several charts share: selecting bins, selecting a box, and thinning points."""

from collections.abc import Callable

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.selection import Selection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import FADED, ChartOptions, Series, Span
from eyeline.core.reporting.summary import advice
from eyeline.core.wording import count_of

Population = Callable[[EligiblePairs], Mask]
Position = Callable[[EligiblePairs], Column]

# Past this many points, only one is drawn in each cell of a grid that is about as fine as the dots.
MOST_POINTS = 3000
_GRID = 120


def why_empty(evaluation: Evaluation, needs: str) -> str:
    return (not evaluation.pairs.matches.any() and advice(evaluation)) or f"This plot needs {needs}."


def bin_selector(
    bins: Bins, name: str, position: Position, rows: Population
) -> Callable[[Span, Span], Selection]:
    def select(x: Span, _: Span) -> Selection:
        first, last = bins.touched(x)
        title = f"{name} {bins.text(first, last)}"
        return Selection(title, lambda now: bins.holds(position(now.pairs), rows(now.pairs), first, last))

    return select


def box_selector(
    names: tuple[str, str], x_of: Position, y_of: Position, rows: Population
) -> Callable[[Span, Span], Selection]:
    def select(x: Span, y: Span) -> Selection:
        def inside(now: Evaluation) -> Mask:
            xs, ys = x_of(now.pairs), y_of(now.pairs)
            return np.asarray(rows(now.pairs) & (xs >= x[0]) & (xs <= x[1]) & (ys >= y[0]) & (ys <= y[1]))

        spans = (" to ".join(dict.fromkeys(f"{end:z.1f}°" for end in span)) for span in (x, y))
        return Selection(", ".join(map(" ".join, zip(names, spans, strict=True))), inside)

    return select


def counted_bars(name: str, colour: str, bins: Bins, values: Column, outlined: bool = False) -> Series:
    counts = bins.counts(values)

    def describe(i: int) -> str:
        share = counts[i] / max(len(values), 1)
        return f"{bins.text(i, i)}: {count_of(int(counts[i]), 'face')} ({share:.1%})"

    return Series(name, "steps" if outlined else "bars", bins.centres, counts.astype(float), colour, describe)


def highlighted(
    series: list[Series], options: ChartOptions, selected: Callable[[Mask], list[Series]]
) -> list[Series]:
    """With a selection, everything fades, and what `selected` makes of those rows is drawn over it."""
    if options.selected is None:
        return series
    faded = [each._replace(opacity=FADED) for each in series]
    return faded + [each._replace(name="", describe=None) for each in selected(options.selected)]


def points(name: str, colour: str, x: Column, y: Column, rows: Mask, names: tuple[str, str]) -> Series:
    x, y = x[rows], y[rows]
    if len(x) > MOST_POINTS:
        across, down = (((v - v.min()) * ((_GRID - 1) / (np.ptp(v) or 1))).astype(np.intp) for v in (x, y))
        cells = np.full(_GRID * _GRID, -1)
        cells[across * _GRID + down] = np.arange(len(x))
        x, y = x[cells[cells >= 0]], y[cells[cells >= 0]]
    return Series(name, "points", x, y, colour, lambda i: f"{names[0]} {x[i]:z.1f}°, {names[1]} {y[i]:z.1f}°")
