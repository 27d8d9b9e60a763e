"""A chart as a PDF, SVG or PNG file for print, with type of one size whatever its width."""

import io
import re
from xml.etree.ElementTree import tostring

import PIL.Image

from eyeline.core.errors import EyelineError
from eyeline.core.reporting.charts.chart import Chart
from eyeline.core.reporting.charts.lettering import TYPE_SIZE
from eyeline.core.reporting.charts.svg import SvgChart

PLOT_KINDS = ("pdf", "svg", "png")
COLUMN_WIDTH = "3.25in"  # of a page in two columns
_TYPE_POINTS = 8
_PNG_DPI = 600
_POINTS_IN = {"in": 72.0, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1.0}
_LEAST_INCHES, _MOST_INCHES = 1.5, 12


def plot_bytes(chart: Chart, kind: str = "pdf", width: str = COLUMN_WIDTH) -> bytes:
    """The file's content. `width` is a number and a unit, as in "83mm"."""
    check_plot_kind(kind)
    points, scale = width_in_points(width), _TYPE_POINTS / TYPE_SIZE
    drawing = SvgChart(chart, round(points / scale, 2))
    unit = "pt" if kind == "svg" else ""  # vl-convert takes a plain number for points
    drawing.root.attrib |= {"width": f"{points:g}{unit}", "height": f"{drawing.height * scale:g}{unit}"}
    svg = tostring(drawing.root, encoding="unicode")
    if kind == "svg":
        return svg.encode()
    import vl_convert  # a large library, which the report and the window's plots do without

    if kind == "pdf":
        return vl_convert.svg_to_pdf(svg)
    picture = PIL.Image.open(io.BytesIO(vl_convert.svg_to_png(svg, ppi=_PNG_DPI)))
    picture.convert("RGB").save(png := io.BytesIO(), "PNG", dpi=(_PNG_DPI, _PNG_DPI))  # with no transparency
    return png.getvalue()


def check_plot_kind(kind: str) -> None:
    if kind not in PLOT_KINDS:
        raise EyelineError(f'A plot cannot be written as "{kind}". Choose from: {", ".join(PLOT_KINDS)}.')


def width_in_points(width: str) -> float:
    found = re.fullmatch(r"\s*(\d+\.?\d*)\s*(in|cm|mm|pt)\s*", width.lower())
    if not found:
        raise EyelineError(f'Give the width with its unit (in, cm, mm or pt), as in 83mm, not "{width}".')
    points = float(found[1]) * _POINTS_IN[found[2]]
    if not _LEAST_INCHES <= round(points / _POINTS_IN["in"], 6) <= _MOST_INCHES:
        raise EyelineError(f"A plot is from {_LEAST_INCHES}in to {_MOST_INCHES}in wide, not {width}.")
    return points
