"""The kinds of series that several charts share, each with the way to select the faces in it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import Measure
from eyeline.core.evaluation.selection import FaceSelection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.basis import advice
from eyeline.core.reporting.charts.bins import Bins
from eyeline.core.reporting.charts.chart import FADED, ChartOptions, Kind, Series, Span, colour_of
from eyeline.core.wording import count_of

RowsOf = Callable[[EligiblePairs], Mask]
ValuesOf = Callable[[EligiblePairs], Column]

# Past this many points, only one is drawn in each cell of a grid that is about as fine as the dots.
MOST_POINTS = 3000
_GRID = 120


class Binned(NamedTuple):
    """Faces in bins along the x axis."""

    name: str
    bins: Bins
    x: ValuesOf
    rows: RowsOf

    def bars(self, name: str, colour: str, values: Column, kind: Kind = "bars") -> Series:
        counts = self.bins.counts(values)

        def describe(i: int) -> str:
            share = counts[i] / max(len(values), 1)
            return f"{self.bins.text(i, i)}: {count_of(int(counts[i]), 'face')} ({share:.1%})"

        return Series(name, kind, self.bins.centres, counts.astype(float), colour, describe)

    def bars_of(self, pairs: EligiblePairs, among: Mask | bool = True) -> list[Series]:
        return [self.bars("", colour_of(0), self.x(pairs)[self.rows(pairs) & among])]

    def select(self, x: Span, _: Span) -> FaceSelection:
        bins, (first, last) = self.bins, self.bins.touched(x)
        title = f"{self.name} {bins.text(first, last)}"
        return FaceSelection(
            title, lambda now: bins.holds(self.x(now.pairs), self.rows(now.pairs), first, last)
        )


class Scatter(NamedTuple):
    """Faces as points over two angles."""

    names: tuple[str, str]
    x: ValuesOf
    y: ValuesOf
    rows: RowsOf

    def points(self, name: str, colour: str, pairs: EligiblePairs, among: Mask | bool = True) -> Series:
        rows = self.rows(pairs) & among
        x, y = self.x(pairs)[rows], self.y(pairs)[rows]
        if len(x) > MOST_POINTS:
            across, down = (
                ((v - v.min()) * ((_GRID - 1) / (np.ptp(v) or 1))).astype(np.intp) for v in (x, y)
            )
            cells = np.full(_GRID * _GRID, -1)
            cells[across * _GRID + down] = np.arange(len(x))
            x, y = x[cells[cells >= 0]], y[cells[cells >= 0]]
        return Series(name, "points", x, y, colour, lambda i: self._text((x[i], x[i]), (y[i], y[i])))

    def select(self, x: Span, y: Span) -> FaceSelection:
        def inside(now: Evaluation) -> Mask:
            xs, ys = self.x(now.pairs), self.y(now.pairs)
            return self.rows(now.pairs) & (xs >= x[0]) & (xs <= x[1]) & (ys >= y[0]) & (ys <= y[1])

        return FaceSelection(self._text(x, y), inside)

    def _text(self, x: Span, y: Span) -> str:
        across, down = (" to ".join(dict.fromkeys(f"{end:z.1f}°" for end in span)) for span in (x, y))
        return f"{self.names[0]} {across}, {self.names[1]} {down}"


def each_layer(evaluation: Evaluation) -> Iterator[tuple[str, str, EligiblePairs]]:
    """Its name, colour and pairs."""
    for index, layer in enumerate(evaluation.layers):
        yield layer.name, colour_of(index), evaluation.pairs_by_layer[index]


def highlighted(
    series: list[Series], options: ChartOptions, draw: Callable[[Mask], list[Series]]
) -> list[Series]:
    """With a selection, everything fades, and what `draw` makes of the selected rows lies over it."""
    if options.selected is None:
        return series
    faded = [each._replace(opacity=FADED) for each in series]
    return faded + [each._replace(name="", describe=None) for each in draw(options.selected)]


def why_empty(evaluation: Evaluation, needs: str) -> str:
    return (not evaluation.pairs.matches.any() and advice(evaluation)) or f"This plot needs {needs}."


def why_no_errors(evaluation: Evaluation, measure: Measure) -> str:
    """Empty if some layer has errors of this kind."""
    if any(pairs.rows(measure.column).any() for pairs in evaluation.pairs_by_layer):
        return ""
    what = {"eye": "two visible eyes", "geodesic": "roll, yaw and pitch", "point": "the same points"}
    return why_empty(evaluation, f"matched faces with {what.get(measure.name, measure.name)} in both layers")
