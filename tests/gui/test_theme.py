import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from eyeline.core.colours import FURTHER_LAYERS, GREY, SERIES, contrast
from eyeline.gui.app.appearance import restore_theme
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.plots import Plot


@pytest.mark.parametrize("name", theme.THEMES)
def test_text_and_lines_have_enough_contrast(name):
    now = theme.THEMES[name]
    grounds = now.window, now.surface, now.raised, now.hover, now.selection
    pairs = [(ink, ground) for ink in (now.text, now.quiet, now.problem, now.accent) for ground in grounds]
    pairs += (now.on_fill, now.fill), (now.text, now.progress), (now.text, now.backdrop)
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []
    assert [line for line in (now.outline, now.fill, GREY, *SERIES) if contrast(line, now.surface) < 3] == []


@pytest.mark.parametrize("name", theme.THEMES)
def test_any_marks_colour_can_be_made_legible(name):
    theme.choose(name)
    for colour in (theme.LABEL, theme.SELECTED, theme.DARK, *FURTHER_LAYERS, *SERIES):
        assert contrast(theme.legible(colour), theme.colours().window) >= 4.5


def ink_of(icon):
    image = icon.pixmap(32).toImage()
    pixels = (image.pixelColor(x, y) for x in range(image.width()) for y in range(image.height()))
    return next(pixel.name() for pixel in pixels if pixel.alpha() == 255)


def test_a_choice_changes_the_picture_plots_and_icons_at_once_and_is_kept(user, photos, qtbot):
    user.open(photos)
    qtbot.addWidget(plot := Plot("Plot", "x", "y"))
    icon = theme.icon("check")
    for name in ("light", "dark"):
        user.window.commands[f"{name}_theme"].trigger()
        now = theme.THEMES[name]
        assert user.canvas.grab().toImage().pixelColor(0, 0) == QColor(now.backdrop)
        assert user.window.statusBar().palette().windowText().color() == QColor(now.text)
        assert (plot.backgroundBrush().color().name(), ink_of(icon)) == (now.surface, now.text)
    theme.choose("light")
    restore_theme()
    assert theme.is_dark() and user.window.commands["dark_theme"].isChecked()


def test_the_system_is_followed_unless_the_user_has_chosen(qapp):
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme.is_dark()
    theme.choose("light")
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert not theme.is_dark()
