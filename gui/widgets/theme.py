"""Colours and icons. The colours stay apart under the common kinds of colour blindness."""

import cv2
import numpy as np
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QImage, QPalette

from eyeline.core import Pixels

LABEL = "#19d3a2"
ESTIMATE = "#ffa726"
PROPOSAL = "#62c4ff"
IGNORED = "#a8a8a8"
UNTOUCHED = "#f5ec5b"
SELECTED = "#ffffff"
DARK = "#1b1c1e"
PROBLEM = "#e5533d"
SERIES = ("#e69f00", "#0f8bd6", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#b5a900", "#8a8a8a")
_FURTHER_LAYERS = ("#f28fd0", "#f5ec5b", "#b59cff", "#ff6e54", "#ffffff", "#9be15d", "#6f8dff", "#c9a27e")


def further_colour(position: int) -> str:
    """For a layer that is shown beside the current ones, by its place in the project's list."""
    return _FURTHER_LAYERS[position % len(_FURTHER_LAYERS)]


def text_colour() -> QColor:
    return QGuiApplication.palette().color(QPalette.ColorRole.WindowText)


def is_dark() -> bool:
    return text_colour().lightness() > 127


def backdrop() -> QColor:
    return QColor(DARK if is_dark() else "#c9cbcf")


def icon(name: str) -> QIcon:
    """A Material Design icon in the text colour."""
    import qtawesome  # loads its fonts, which can wait until the first picture is up

    faint = text_colour()
    faint.setAlpha(90)
    return QIcon(qtawesome.icon(f"mdi6.{name}", color=text_colour(), color_disabled=faint))


def to_qimage(pixels: Pixels) -> QImage:
    """A copy that owns its memory, in the format that paints fastest."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    target = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_RGB2BGRA, dst=target)
    return image
