import io
import re
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

from eyeline import core
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of
from eyeline.core.reporting.charts.lettering import text_width

X = np.arange(5.0)
NAMES = [f"<method {n}> & \x07" for n in range(7)] + ["a_name_without_spaces_" * 5]
CHART = Chart(
    "Title", "x", "y", [Series(name, "line", X, X * n, colour_of(n)) for n, name in enumerate(NAMES)]
)


@pytest.mark.parametrize("width, points", [("3.25in", 234), ("127 mm", 360), ("144pt", 144)])
def test_every_kind_has_the_width_asked_for_and_type_of_8_points(width, points):
    svg = ElementTree.fromstring(core.plot_bytes(CHART, "svg", width))
    units = float(svg.get("viewBox").split()[2])
    assert svg.get("width") == f"{points}pt" and float(
        svg.get("font-size")
    ) * points / units == pytest.approx(8)
    legend = [text for text in svg.iterfind("{*}text") if text.get("text-anchor") == "start"]
    assert len(legend) > 8 and max(float(t.get("x")) + text_width(t.text) for t in legend) <= units

    pdf = core.plot_bytes(CHART, "pdf", width)
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1]) == points and b"/FontFile" in pdf
    png = PIL.Image.open(io.BytesIO(core.plot_bytes(CHART, "png", width)))
    assert 72 * png.width / png.info["dpi"][0] == pytest.approx(points, abs=0.2)


def test_curves_differ_in_more_than_colour():
    curves = ElementTree.fromstring(core.plot_bytes(CHART, "svg")).findall("{*}g/{*}path")
    assert len({(curve.get("stroke"), curve.get("stroke-dasharray")) for curve in curves}) == 8
    assert len({curve.get("stroke-dasharray") for curve in curves}) == 7


@pytest.mark.parametrize("kind, width", [("jpg", "3in"), ("pdf", "3"), ("pdf", "3mm"), ("png", "900in")])
def test_a_wrong_kind_or_width_is_refused(kind, width):
    with pytest.raises(core.EyelineError, match=kind if kind == "jpg" else width):
        core.plot_bytes(CHART, kind, width)
