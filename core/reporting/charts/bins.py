"""Equal bins on round edges. Counting and selecting share `index`, so a bar lists just what it counts."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eyeline.core.face_table import Column, Mask, Rows
from eyeline.core.reporting.charts.chart import Span

MOST_BINS = 400
_ROUNDING = 1e-7  # of a bin: 2.9999999999 belongs with 3


@dataclass(frozen=True)
class Bins:
    """Bin i starts at (first + i) x width. An open end bin holds everything beyond it too."""

    first: int
    count: int
    width: float
    unit: str
    open_below: bool = False
    open_above: bool = False
    octaves: bool = False  # the bins are equal in log2 of the value

    @classmethod
    def over(
        cls, data: Span, width: float, unit: str, limit: float = math.inf, octaves: bool = False
    ) -> Self:
        """Bins that cover the data, as far as ±limit."""
        reach = min(math.ceil(min(limit, 1e9) / width - _ROUNDING), MOST_BINS // 2 - 1)
        low, high = (math.floor(value / width + _ROUNDING) for value in data)
        if data[1] == 180 and high > low and math.isclose(high * width, 180):
            high -= 1  # the last angle needs no bin of its own
        first, last = (min(max(end, -reach - 1), reach) for end in (low, high))
        return cls(first, last - first + 1, width, unit, low < first, high > last, octaves)

    @property
    def centres(self) -> Column:
        return (self.first + 0.5 + np.arange(self.count)) * self.width

    def index(self, values: Column) -> Rows:
        return self._index(np.log2(values) if self.octaves else values)

    def counts(self, values: Column) -> Column:
        return np.bincount(self.index(values), minlength=self.count)

    def touched(self, span: Span) -> tuple[int, int]:
        """The first and last bin under a span of the axis."""
        first, last = self._index(np.array(span)).tolist()
        return first, last

    def holds(self, values: Column, rows: Mask, first: int, last: int) -> Mask:
        """Of these rows, those in the bins. An end that is closed stays so, whatever is edited later."""
        place = np.floor((np.log2(values) if self.octaves else values) / self.width + _ROUNDING) - self.first
        place[(values == 180) & (place == self.count)] -= not self.octaves
        low = -math.inf if first == 0 and self.open_below else first
        high = math.inf if last == self.count - 1 and self.open_above else last
        return np.asarray(rows & (place >= low) & (place <= high))

    def text(self, first: int, last: int) -> str:
        edges = ((self.first + end) * self.width for end in (first, last + 1))
        low, high = ((f"{2**edge:.0f}" if self.octaves else f"{edge:.6g}") + self.unit for edge in edges)
        below, above = first == 0 and self.open_below, last == self.count - 1 and self.open_above
        if below or above:
            return "of any size" if below and above else f"below {high}" if below else f"{low} or more"
        return f"{low} to {high}"

    def _index(self, positions: Column) -> Rows:
        place = np.floor(positions / self.width + _ROUNDING) - self.first
        return np.asarray(np.clip(place, 0, self.count - 1), np.intp)
