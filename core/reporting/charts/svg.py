"""A chart as SVG, with no display. Elements carry their hover text."""

import math
import re
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from eyeline.core.evaluation.measures import round_step
from eyeline.core.face_table import Column
from eyeline.core.reporting.charts.chart import BAR_FILL, Chart, Series, Span

WIDTH, HEIGHT = 520, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 14, 32, 46
_LEGEND_ROW, _LETTER_WIDTH = 16, 6.6
_INK, _GRID = "#222222", "#e4e4e4"
_MOST_HOVERS = 500
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def chart_svg(chart: Chart) -> str:
    return tostring(_SvgChart(chart).root, encoding="unicode")


class _SvgChart:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.root = self._group = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        self.root.attrib |= {"font-family": "sans-serif", "font-size": "12", "fill": _INK}
        self._add("title").text = _NOT_IN_XML.sub("", chart.title)
        paper = self._add("rect", width=WIDTH, fill="white")
        self._text(chart.title, WIDTH / 2, 19, font_weight="bold", font_size=13)
        height = HEIGHT + self._legend()
        self.root.attrib |= {"viewBox": f"0 0 {WIDTH} {height}", "width": str(WIDTH), "height": str(height)}
        paper.set("height", str(height))
        if chart.empty:
            self._text(chart.empty, WIDTH / 2, HEIGHT / 2)
            return
        self.x_range, self.y_range = chart.ranges()
        if chart.is_diagram:
            self._equalise_scales()
        else:
            self._axes()
        for series in chart.back_to_front:
            self._group = SubElement(self.root, "g", opacity=str(series.opacity))
            self._series(series)

    def _equalise_scales(self) -> None:
        spans, pixels = (
            np.array([self.x_range, self.y_range]),
            (WIDTH - _LEFT - _RIGHT, HEIGHT - _TOP - _BOTTOM),
        )
        halves = (np.ptp(spans, axis=1) / pixels).max() * np.array(pixels) / 2
        self.x_range, self.y_range = ((m - h, m + h) for m, h in zip(spans.mean(axis=1), halves, strict=True))

    def _x(self, values: Column) -> Column:
        return np.asarray(np.interp(values, self.x_range, (_LEFT, WIDTH - _RIGHT)).round(1))

    def _y(self, values: Column) -> Column:
        return np.asarray(np.interp(values, self.y_range, (HEIGHT - _BOTTOM, _TOP)).round(1))

    def _add(self, tag: str, hover: str = "", **attributes: object) -> Element:
        element = SubElement(self._group, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})
        if hover:
            SubElement(element, "title").text = _NOT_IN_XML.sub("", hover)
        return element

    def _text(self, text: str, x: float, y: float, anchor: str = "middle", **attributes: object) -> None:
        self._add("text", "", x=x, y=y, text_anchor=anchor, **attributes).text = _NOT_IN_XML.sub("", text)

    def _legend(self) -> int:
        """Returns the height that it takes."""
        x, y = float(_LEFT), HEIGHT + 6
        for series in self.chart.legend:
            width = 30 + _LETTER_WIDTH * len(series.name)
            if x > _LEFT and x + width > WIDTH:
                x, y = _LEFT, y + _LEGEND_ROW
            self._add("rect", x=x, y=y - 9, width=10, height=10, fill=series.colour)
            self._text(series.name, x + 15, y, "start")
            x += width
        return y + 10 - HEIGHT if self.chart.legend else 0

    def _axes(self) -> None:
        bottom, right = HEIGHT - _BOTTOM, WIDTH - _RIGHT
        for value, label in self.chart.x_ticks or _ticks(self.x_range, 8):
            x = self._x(np.array(value)).item()
            self._add("path", d=f"M{x} {_TOP}V{bottom}", stroke=_GRID)
            self._text(label, x, bottom + 16)
        for value, label in _ticks(self.y_range, 6, whole=self.chart.counts_faces):
            y = self._y(np.array(value)).item()
            self._add("path", d=f"M{_LEFT} {y}H{right}", stroke=_GRID)
            self._text(label, _LEFT - 6, y + 4, "end")
        self._add("path", d=f"M{_LEFT} {_TOP}V{bottom}H{right}", stroke=_INK, fill="none")
        self._text(self.chart.x_label, (_LEFT + right) / 2, HEIGHT - 11)
        self._text(self.chart.y_label, 0, 0, transform=f"translate(15 {(_TOP + bottom) / 2}) rotate(-90)")

    def _series(self, series: Series) -> None:
        colour, xs, ys = series.colour, self._x(series.x), self._y(series.y)
        is_few, bottom = len(xs) <= _MOST_HOVERS, HEIGHT - _BOTTOM

        def hover(i: int) -> str:
            return self.chart.hover_text(series, i) if is_few else ""

        if series.kind == "bars":
            half = self.chart.bar_width * BAR_FILL / 2
            lefts, rights = self._x(series.x - half), self._x(series.x + half)
            for i in np.flatnonzero(series.y).tolist():
                top = min(ys[i], bottom - 2)  # a bar of one face among thousands stays in sight
                self._add("path", hover(i), d=f"M{lefts[i]} {bottom}V{top}H{rights[i]}V{bottom}", fill=colour)
        if series.has_line:
            line_x, line_y = self.chart.outline(series)
            known = ~np.isnan(line_y)
            moves = np.where(np.append(False, known[:-1]), "L", "M")
            steps = zip(moves[known], self._x(line_x[known]), self._y(line_y[known]), strict=True)
            path = "".join(f"{move}{x} {y}" for move, x, y in steps)
            line = self._add("path", series.name, d=path, fill="none", stroke=colour, stroke_width=2)
            line.set("stroke-dasharray", "5 4" if series.kind == "guide" else "none")
        radius = 4.5 if self.chart.is_diagram else 3 if is_few else 1.5
        for i in series.dots.tolist():
            self._add("circle", hover(i), cx=xs[i], cy=ys[i], r=radius, fill=colour)


def _ticks(span: Span, most: int, whole: bool = False) -> list[tuple[float, str]]:
    step = max(round_step((span[1] - span[0]) / most), whole)
    places = range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)
    return [(place * step, f"{place * step:z.6g}") for place in places]
