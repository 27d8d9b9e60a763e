"""The window's look, in dark and in light. `resources/theme/style.qss` shapes the controls.

Give a widget a role with `styled`, and never a style sheet of its own, which would not follow the theme.
Whatever paints itself reads `colours()` as it paints. Whatever stores a colour uses `follow`.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, Literal, NamedTuple, TypeVar

import cv2
import numpy as np
from PySide6.QtCore import QDir, QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

import eyeline.core.colours as inks
from eyeline.core import Pixels
from eyeline.resources import RESOURCES

W = TypeVar("W", bound=QWidget)
Role = Literal[
    "",
    "title",  # the large label of a page
    "heading",  # the bold label of a section
    "quiet",  # a label that explains
    "problem",  # any text that says what is wrong
    "card",  # a QFrame that groups
    "notice",  # a QFrame that offers something
    "rule",  # a QFrame that divides
    "primary",  # the QPushButton to press next; a dialog's default button has this look anyway
    "segment",  # one of a row of checkable QToolButtons
    "fold",  # the QToolButton that opens a fold
]

# Marks on photos are the same in both themes. As text or on a plot, pass them through `legible`.
LABEL, ESTIMATE, PROPOSAL = inks.LABEL, inks.ESTIMATE, inks.PROPOSAL
IGNORED, UNTOUCHED, SELECTED = inks.IGNORED, inks.UNTOUCHED, inks.SELECTED
PROBLEM = "#e5533d"  # on a photo; text takes `colours().problem`
DARK = "#15171b"
SERIES = inks.SERIES


class Colours(NamedTuple):
    window: str
    surface: str  # of lists, fields, cards and plots
    raised: str  # of buttons and menus
    hover: str
    selection: str
    backdrop: str  # round a photo
    line: str  # between parts
    edge: str  # round a control
    outline: str  # round a check box, which has nothing else to show it
    text: str
    quiet: str
    disabled: str
    problem: str
    accent: str  # as text or a line
    fill: str  # the accent as an area
    on_fill: str
    progress: str


# fmt: off
THEMES = {
    "dark": Colours(
        window="#1e2127", surface=DARK, raised="#2a2e36", hover="#343943", selection="#1c4642",
        backdrop="#0f1013", line="#2f343d", edge="#444b57", outline="#757e8c", text="#e8ebf0",
        quiet="#aab2bf", disabled="#6b7380", problem="#ff9c8a", accent="#4fd6bd", fill="#0d8070",
        on_fill="#ffffff", progress="#14665b",
    ),
    "light": Colours(
        window="#f3f4f6", surface="#ffffff", raised="#ffffff", hover="#e3e6ea", selection="#d2ede7",
        backdrop="#d9dce1", line="#dcdfe4", edge="#c0c5cd", outline="#7d8591", text="#1b1f26",
        quiet="#555d6a", disabled="#9aa1ac", problem="#b3261e", accent="#0a6e60", fill="#0d8070",
        on_fill="#ffffff", progress="#8fd6c8",
    ),
}
_PALETTE = {
    "Window": "window", "Base": "surface", "AlternateBase": "window", "Button": "raised",
    "Highlight": "selection", "Accent": "fill", "Link": "accent", "LinkVisited": "accent",
    "ToolTipBase": "raised", "PlaceholderText": "quiet", "BrightText": "problem",
    "Light": "hover", "Midlight": "line", "Mid": "edge", "Dark": "edge", "Shadow": "outline",
}
# fmt: on
_TEXT_ROLES = ("WindowText", "Text", "ButtonText", "HighlightedText", "ToolTipText")
_SCHEMES = {"dark": Qt.ColorScheme.Dark, "light": Qt.ColorScheme.Light, "system": Qt.ColorScheme.Unknown}
CHOICES = tuple(_SCHEMES)


class _Changes(QObject):
    happened = Signal()

    def announce(self) -> None:
        self.happened.emit()


_choice, _shown, _changes = "", "", _Changes()
# Every icon refers to these two, and reads them as it is painted.
_icon_ink, _disabled_icon_ink = QColor(), QColor()


def choose(choice: str) -> None:
    """One of CHOICES. Every open window changes at once."""
    global _choice
    hints = QApplication.styleHints()
    if not _choice:
        QApplication.setStyle("Fusion")
        QDir.setSearchPaths("theme", [str(RESOURCES / "theme")])
        hints.colorSchemeChanged.connect(_show)
    _choice = choice
    hints.setColorScheme(_SCHEMES[choice])  # for the title bar and the system's own dialogs
    _show(hints.colorScheme())


def chosen() -> str:
    return _choice


def _show(system: Qt.ColorScheme) -> None:
    global _shown
    name = _choice if _choice in THEMES else "dark" if system == Qt.ColorScheme.Dark else "light"
    if name == _shown:
        return
    _shown, now, palette = name, THEMES[name], QPalette()
    for role, field in _PALETTE.items():
        palette.setColor(QPalette.ColorRole[role], getattr(now, field))
    for role in _TEXT_ROLES:
        palette.setColor(QPalette.ColorRole[role], now.text)
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], now.disabled)
    _icon_ink.setRgb(*inks.rgb(now.text))
    _disabled_icon_ink.setRgb(*inks.rgb(now.disabled))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    sheet = Template((RESOURCES / "theme" / "style.qss").read_text("utf-8"))
    title_size = round(1.45 * application.font().pointSizeF())
    application.setStyleSheet(sheet.substitute(now._asdict(), title_size=title_size))
    _changes.announce()


def colours() -> Colours:
    return THEMES[_shown or "light"]


def is_dark() -> bool:
    return _shown == "dark"


def styled(widget: W, role: Role) -> W:
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
    return widget


def follow(widget: QWidget, recolour: Callable[[], object]) -> None:
    """Call `recolour` after each change of theme, for as long as the widget lives."""
    relay = _Changes(widget)
    relay.happened.connect(recolour)
    _changes.happened.connect(relay.happened)


def further_colour(position: int) -> str:
    """For a layer that is shown beside the current ones, by its place in the project's list."""
    return inks.FURTHER_LAYERS[position % len(inks.FURTHER_LAYERS)]


def text_colour() -> QColor:
    return QColor(colours().text)


def backdrop() -> QColor:
    return QColor(colours().backdrop)


def legible(colour: str, contrast: float = 4.5) -> str:
    """Its hue, dark or light enough to be read on the window. A line or a bar needs a contrast of only 3."""
    hue, saturation, lightness = (made := QColor(colour)).hslHue(), made.hslSaturation(), made.lightness()
    while inks.contrast(made.name(), colours().window) < contrast:
        lightness = min(max(lightness + (4 if is_dark() else -4), 0), 255)
        made.setHsl(hue, saturation, lightness)
    return made.name()


def icon(name: str) -> QIcon:
    """A Material Design icon in the text colour of whichever theme is on show."""
    return QIcon(_icon_font().icon(f"mdi6.{name}", color=_icon_ink, color_disabled=_disabled_icon_ink))


@cache
def _icon_font() -> Any:
    """`qtawesome.icon` would load twelve fonts, which holds the window up."""
    import qtawesome

    fonts = Path(qtawesome.__file__).parent / "fonts"
    files = (next(fonts.glob(f"materialdesignicons6-*.{kind}")).name for kind in ("ttf", "json"))
    return qtawesome.iconic_font.IconicFont(("mdi6", *files))


def swatch(colour: str) -> QIcon:
    """A mark's line on a dark tile, which shows any colour in both themes."""
    tile = QPixmap(32, 32)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(DARK))
        painter.drawRoundedRect(tile.rect(), 6, 6)
        painter.setPen(QPen(QColor(colour), 4))
        painter.drawRect(7, 7, 18, 18)
    made = QIcon(tile)
    made.addPixmap(tile, QIcon.Mode.Selected)  # Qt would tint it
    return made


def to_qimage(pixels: Pixels) -> QImage:
    """A copy that owns its memory, in the format that paints fastest."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    target = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_RGB2BGRA, dst=target)
    return image
