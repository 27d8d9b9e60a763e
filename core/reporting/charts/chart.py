"""What a chart is: series of numbers, their wording, and the faces behind each part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from eyeline.core.colours import GREY, SERIES
from eyeline.core.evaluation.measures import ROLL, Measure
from eyeline.core.evaluation.selection import FaceSelection
from eyeline.core.face_table import Column, Mask, Rows

BAR_FILL = 0.94  # of a bar's width, which leaves a gap to the next
FADED = 0.3  # the opacity of what is not selected

Span = tuple[float, float]
Kind = Literal["bars", "steps", "line", "marked line", "points", "guide"]


class ChartOptions(NamedTuple):
    measure: Measure = ROLL
    bin_width: float = 0.0  # 0 chooses one
    whole_range: bool = False  # instead of gathering outliers in the end bars
    selected: Mask | None = None  # rows of the first layer to mark


class Series(NamedTuple):
    """Bars and steps are centred on x and `Chart.bar_width` wide. A NaN in y breaks a line."""

    name: str
    kind: Kind
    x: Column
    y: Column
    colour: str
    describe: Callable[[int], str] | None = None  # the hover text of one element
    opacity: float = 1.0
    interval: tuple[Column, Column] | None = None  # the low and high y of each element, or NaN
    counts: Rows | None = None  # the faces behind each element

    @property
    def has_line(self) -> bool:
        return self.kind not in ("bars", "points")

    @property
    def dots(self) -> Rows:
        """The elements that are drawn as dots."""
        return np.flatnonzero(~np.isnan(self.y) & (self.kind in ("points", "marked line")))

    @property
    def whiskers(self) -> tuple[Column, Column, Column]:
        """The x, low y and high y of the elements that have an interval."""
        low, high = self.interval or (np.full(len(self.x), np.nan),) * 2
        known = ~np.isnan(low + high)
        return self.x[known], low[known], high[known]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str = ""
    y_label: str = ""
    series: Sequence[Series] = ()
    empty: str = ""  # what to do, when there is nothing to draw
    bar_width: float = 0.0
    x_ticks: Sequence[tuple[float, str]] = ()
    y_ticks: Sequence[tuple[float, str]] = ()  # in a saved plot
    y_from_zero: bool = True
    y_up_to: float = -np.inf  # at least
    is_comparison: bool = False  # of several layers, so even one series is named
    is_diagram: bool = False  # it has no axes, and x and y have one scale
    # The faces in a box, or with only an x span where the chart has no points.
    select: Callable[[Span, Span], FaceSelection] | None = field(default=None, compare=False)

    @property
    def has_points(self) -> bool:
        return any(series.kind == "points" for series in self.series)

    @property
    def counts_faces(self) -> bool:
        """If so, the y axis has ticks at whole numbers only."""
        return self.y_label == "Faces"

    @property
    def shown_counts(self) -> list[tuple[float, str]]:
        """The x and the text of each count, to write along the top. It is a range where the series differ."""
        if not (counted := [series for series in self.series if series.counts is not None]):
            return []
        counts = np.array([series.counts for series in counted])
        ranges = zip(counted[0].x.tolist(), counts.min(axis=0), counts.max(axis=0), strict=True)
        return [(x, f"{low:,}" if low == high else f"{low:,}–{high:,}") for x, low, high in ranges if high]

    @property
    def legend(self) -> list[Series]:
        named = [series for series in self.series if series.name]
        return named if self.is_comparison or any(series.colour != SERIES[0] for series in named) else []

    @property
    def back_to_front(self) -> list[Series]:
        """Grey lies at the back, and the first layer's points in front of the others'."""
        series = self.series[::-1] if self.has_points else self.series
        return sorted(series, key=lambda s: (s.opacity, s.colour != GREY))

    def ranges(self) -> tuple[Span, Span]:
        """What the axes should show."""
        xs, ys = (np.concatenate([series[axis] for series in self.series]) for axis in (2, 3))
        ys = np.concatenate([ys, *(end for series in self.series for end in series.interval or ())])
        ys = ys[~np.isnan(ys)]
        left, right = float(xs.min()) - self.bar_width / 2, float(xs.max()) + self.bar_width / 2
        bottom, top = (float(ys.min()), float(ys.max())) if len(ys) else (0.0, 1.0)
        bottom, top = 0.0 if self.y_from_zero else bottom, max(top, self.y_up_to)
        x_margin, y_margin = 0.03 * (right - left) or 1.0, 0.06 * (top - bottom) or 1.0
        lowest = 0.0 if self.y_from_zero else bottom - y_margin
        return (left - x_margin, right + x_margin), (lowest, top + y_margin)

    def hover_text(self, series: Series, index: int) -> str:
        if not series.describe:
            return ""
        is_named = self.legend and not self.is_diagram
        return f"{series.name}: {series.describe(index)}" if is_named else series.describe(index)

    def outline(self, series: Series) -> tuple[Column, Column]:
        """The points to join, for any kind of line."""
        if series.kind != "steps":
            return series.x, series.y
        half = self.bar_width / 2
        edges = np.append(series.x - half, series.x[-1] + half)
        return np.repeat(edges, 2), np.pad(np.repeat(series.y, 2), 1)


def colour_of(index: int) -> str:
    return SERIES[index % len(SERIES)]
