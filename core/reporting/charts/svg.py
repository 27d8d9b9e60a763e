"""A chart as SVG, with no display. The report and every saved plot are drawn here.

Lengths are in units of a twelfth of the type's size, so a narrower chart is laid out anew and not shrunk.
"""

import math
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from eyeline.core.colours import GREY
from eyeline.core.evaluation.measures import round_step
from eyeline.core.face_table import Column
from eyeline.core.reporting.charts.chart import BAR_FILL, Chart, Series, Span
from eyeline.core.reporting.charts.lettering import FONTS, LINE_HEIGHT, TYPE_SIZE, text_width, wrapped

SCREEN_WIDTH = 520
_MARGIN, _GAP, _KEY_WIDTH = 4, 5, 24
_INK, _QUIET, _GRID = "#222222", "#5c5c5c", "#e4e4e4"
_COUNT_SCALE = 0.75
_MOST_HOVERS = 500
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Series differ in these too, for grey print and for when the colours run out. The lengths have no common
# factor with that of the colours.
_DASHES = ("none", "7 2.5", "2 2", "8 2 2 2", "4 4", "12 3", "2 2 2 5")
_MARKERS = ((4, 45), (3, -90), (4, 0), (3, 90))  # the corners and turn of each after the first, a circle

Ticks = Sequence[tuple[float, str]]


def chart_svg(chart: Chart) -> str:
    """For a web page. Elements carry their hover text."""
    return tostring(SvgChart(chart, SCREEN_WIDTH, has_hovers=True).root, encoding="unicode")


class SvgChart:
    def __init__(self, chart: Chart, width: float, has_hovers: bool = False) -> None:
        self.chart, self.width, self._has_hovers = chart, width, has_hovers
        self.root = self._group = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        self.root.attrib |= {"font-family": FONTS, "font-size": str(TYPE_SIZE), "fill": _INK}
        self._add("title").text = _NOT_IN_XML.sub("", chart.title)
        paper = self._add("rect", width=width, fill="white")
        self._top = self._paragraph(chart.title, 0, font_weight="bold") + 2 * _GAP
        self._counts = chart.shown_counts
        widest = _COUNT_SCALE * max((text_width(text) for _, text in self._counts), default=0)
        self._turns_counts = (widest + 2) * np.ptp(chart.ranges()[0] if widest else 0) > (
            chart.bar_width * 0.9 * (width - 60)
        )
        if self._counts:
            self._top += round(max(widest if self._turns_counts else 0, 2 * _GAP))
        self._bottom = self._top + round(min(0.52 * width, 190 + 0.12 * width))
        self._left, self._right = float(_MARGIN), width - 3 * _MARGIN
        below = self._paragraph(chart.empty, self._top) if chart.empty else self._legend(self._plot())
        self.height = round(below + 2 * _MARGIN)
        size = {"width": f"{width:g}", "height": str(self.height)}
        self.root.attrib |= {"viewBox": f"0 0 {width:g} {self.height}", **size}
        paper.set("height", str(self.height))

    def _plot(self) -> float:
        """Returns the y at which it ends, as the other parts do."""
        self.x_range, self.y_range = self.chart.ranges()
        if self.chart.is_diagram:
            self._equalise_scales()
        below = self._bottom if self.chart.is_diagram else self._axes()
        for series in self.chart.back_to_front:
            self._group = SubElement(self.root, "g", opacity=str(series.opacity))
            self._series(series)
        self._group = self.root
        return below

    def _equalise_scales(self) -> None:
        spans, room = (
            np.array([self.x_range, self.y_range]),
            (self._right - self._left, self._bottom - self._top),
        )
        halves = (np.ptp(spans, axis=1) / room).max() * np.array(room) / 2
        self.x_range, self.y_range = ((m - h, m + h) for m, h in zip(spans.mean(axis=1), halves, strict=True))

    def _x(self, values: Column) -> Column:
        return np.asarray(np.interp(values, self.x_range, (self._left, self._right)).round(1))

    def _y(self, values: Column) -> Column:
        return np.asarray(np.interp(values, self.y_range, (self._bottom, self._top)).round(1))

    def _add(self, tag: str, hover: str = "", **attributes: object) -> Element:
        element = SubElement(self._group, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})
        if hover and self._has_hovers:
            SubElement(element, "title").text = _NOT_IN_XML.sub("", hover)
        return element

    def _text(self, text: str, x: float, y: float, anchor: str = "middle", **attributes: object) -> None:
        element = self._add("text", "", x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor, **attributes)
        element.text = _NOT_IN_XML.sub("", text)

    def _turned_text(self, text: str, x: float, y: float, anchor: str, **attributes: object) -> None:
        self._text(text, 0, 0, anchor, transform=f"translate({x:.1f} {y:.1f}) rotate(-90)", **attributes)

    def _paragraph(self, text: str, y: float, left: float = 0.0, **attributes: object) -> float:
        """Centred in the room to the right of `left`."""
        for line in wrapped(text, 0.92 * (self.width - left)):  # which leaves room for bold type
            y += LINE_HEIGHT
            self._text(line, (left + self.width) / 2, y, "middle", **attributes)
        return y

    def _axes(self) -> float:
        chart, top, bottom = self.chart, self._top, self._bottom
        for line in wrapped(chart.y_label, bottom - top + 2 * LINE_HEIGHT):
            self._turned_text(line, self._left + 0.8 * TYPE_SIZE, (top + bottom) / 2, "middle")
            self._left += LINE_HEIGHT
        y_ticks = chart.y_ticks or _ticks(self.y_range, 8, whole=chart.counts_faces)
        self._left = round(self._left + max((text_width(t) for _, t in y_ticks), default=0) + _GAP + 2)
        for value, label in y_ticks:
            y = self._y(np.array(value)).item()
            self._add("path", d=f"M{self._left} {y}H{self._right}", stroke=_GRID)
            self._text(label, self._left - _GAP, y + 4, "end")
        below = self._x_ticks(chart.x_ticks or _ticks(self.x_range, int(self._right - self._left) // 34))
        self._add("path", d=f"M{self._left} {top}V{bottom}H{self._right}", stroke=_INK, fill="none")
        self._write_counts()
        return self._paragraph(chart.x_label, below + 3, self._left)

    def _write_counts(self) -> None:
        y, style = self._top - 3, {"font_size": _COUNT_SCALE * TYPE_SIZE, "fill": _QUIET}
        if self._counts:
            self._text("faces", self._left - 2, y - 2, "end", **style)
        for value, text in self._counts:
            x = self._x(np.array(value)).item()
            if self._turns_counts:
                self._turned_text(text, x + 3, y, "start", **style)
            else:
                self._text(text, x, y - 2, "middle", **style)

    def _x_ticks(self, ticks: Ticks) -> float:
        """Labels that would touch are turned upright."""
        xs = self._x(np.array([value for value, _ in ticks]))
        widths = np.array([text_width(label) for _, label in ticks])
        middles = np.minimum(xs, self.width - widths / 2)
        is_crowded = (np.diff(middles) < (widths[1:] + widths[:-1]) / 2 + 2).any()
        for x, middle, (_, label) in zip(xs, middles, ticks, strict=True):
            self._add("path", d=f"M{x} {self._top}V{self._bottom}", stroke=_GRID)
            if is_crowded:
                self._turned_text(label, x + 4, self._bottom + _GAP, "end")
            else:
                self._text(label, middle, self._bottom + LINE_HEIGHT + 1)
        return self._bottom + (float(widths.max()) + _GAP if is_crowded else LINE_HEIGHT + 1)

    def _legend(self, y: float) -> float:
        x, y = math.inf, y + _GAP if self.chart.legend else y
        for series in self.chart.legend:
            first, *more = wrapped(series.name, self.width - 2 * _MARGIN - _KEY_WIDTH - _GAP)
            width = _KEY_WIDTH + _GAP + text_width(first)
            if more or x + width > self.width - _MARGIN:
                x, y = _MARGIN, y + LINE_HEIGHT
            self._key(series, x, y - 4)
            for index, line in enumerate([first, *more]):
                self._text(line, x + _KEY_WIDTH + _GAP, y + index * LINE_HEIGHT, "start")
            x, y = math.inf if more else x + width + 2 * _GAP, y + len(more) * LINE_HEIGHT
        return y

    def _key(self, series: Series, x: float, y: float) -> None:
        x, middle = round(x, 1), round(x + _KEY_WIDTH / 2, 1)
        if series.kind == "bars":
            self._add("rect", x=x, y=y - 4, width=_KEY_WIDTH, height=8, fill=series.colour)
        if series.has_line:
            self._line(series, f"M{x} {y}h{_KEY_WIDTH}")
        if series.kind in ("points", "marked line"):
            self._add("path", d=f"M{middle} {y}{_marker(self._place(series), 3.5)}", fill=series.colour)

    def _place(self, series: Series) -> int:
        """Among the legend's coloured series, which chooses its marker."""
        names = [each.name for each in self.chart.legend if each.colour != GREY]
        return names.index(series.name) if series.name in names else 0

    def _line(self, series: Series, path: str) -> None:
        is_guide = series.kind == "guide"
        curves = [each.name for each in self.chart.legend if each.kind in ("line", "steps")]
        place = curves.index(series.name) if series.name in curves else 0
        dashes = "5 4" if is_guide else _DASHES[place % len(_DASHES)]
        stroke = {
            "stroke": series.colour,
            "stroke_width": 1.2 if is_guide else 1.8,
            "stroke_dasharray": dashes,
        }
        self._add("path", series.name, d=path, fill="none", **stroke)

    def _series(self, series: Series) -> None:
        colour, xs, ys, bottom = series.colour, self._x(series.x), self._y(series.y), self._bottom
        has_hovers = self._has_hovers and len(xs) <= _MOST_HOVERS

        def hover(i: int) -> str:
            return self.chart.hover_text(series, i) if has_hovers else ""

        if series.kind == "bars":
            half = self.chart.bar_width * BAR_FILL / 2
            lefts, rights = self._x(series.x - half), self._x(series.x + half)
            for i in np.flatnonzero(series.y).tolist():
                top = min(ys[i], bottom - 2)  # a bar of one face among thousands stays in sight
                self._add("path", hover(i), d=f"M{lefts[i]} {bottom}V{top}H{rights[i]}V{bottom}", fill=colour)
        if series.interval:
            across, low, high = series.whiskers
            ends = zip(self._x(across), self._y(low), self._y(high), strict=True)
            path = "".join(f"M{x} {a}V{b}m-2 0h4M{x} {a}m-2 0h4" for x, a, b in ends)
            self._add("path", d=path, stroke=colour, stroke_width=0.9, opacity=0.7)
        if series.has_line:
            line_x, line_y = self.chart.outline(series)
            known = ~np.isnan(line_y)
            moves = np.where(np.append(False, known[:-1]), "L", "M")
            steps = zip(moves[known], self._x(line_x[known]), self._y(line_y[known]), strict=True)
            self._line(series, "".join(f"{move}{x} {y}" for move, x, y in steps))
        radius = 3.5 if self.chart.is_diagram else 2.6 if len(xs) <= 100 else 1.4
        marker, dots = _marker(self._place(series), radius), series.dots
        paths = [f"M{x} {y}{marker}" for x, y in zip(xs[dots].tolist(), ys[dots].tolist(), strict=True)]
        if has_hovers:
            for i, path in zip(dots.tolist(), paths, strict=True):
                self._add("path", hover(i), d=path, fill=colour)
        elif paths:
            self._add("path", d="".join(paths), fill=colour)


def _marker(place: int, radius: float) -> str:
    """Its outline, as a path that starts from its centre."""
    if not (shape := place % (len(_MARKERS) + 1)):
        arc = f"a{radius} {radius} 0 0 0"
        return f"m{-radius} 0{arc} {2 * radius} 0{arc} {-2 * radius} 0"
    count, turn = _MARKERS[shape - 1]
    corners = 1.3 * radius * np.exp(1j * np.radians(turn + 360 * np.arange(count) / count))
    return "m" + " ".join(f"{step.real:.2f} {step.imag:.2f}" for step in np.diff(corners, prepend=0)) + "z"


def _ticks(span: Span, most: int, whole: bool = False) -> Ticks:
    step = max(round_step((span[1] - span[0]) / most), whole)
    places = range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)
    return [(place * step, f"{place * step:z.6g}") for place in places]
