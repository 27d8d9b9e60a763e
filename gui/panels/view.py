"""The View dock: tone and turn, which change neither the file nor the coordinates."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSlider, QWidget

from eyeline.core.pictures.tone import Tone
from eyeline.gui.canvas.canvas import Canvas
from eyeline.gui.state.display import DisplaySettings
from eyeline.gui.widgets.builders import button, column, described, plain_label

_LIMITS = {"Brightness": 100, "Contrast": 100, "Gamma": 100, "Turn": 180}
_STEPS_PER_DOUBLING = 50


class ViewPanel(QWidget):
    def __init__(self, display: DisplaySettings, canvas: Canvas) -> None:
        super().__init__()
        self._display, self._canvas = display, canvas
        self.sliders = {name: QSlider(Qt.Orientation.Horizontal) for name in _LIMITS}
        self._values = {name: QLabel() for name in _LIMITS}
        grid = QGridLayout()
        for line, (name, slider) in enumerate(self.sliders.items()):
            described(slider, name, f"{name} of the view alone").setRange(-_LIMITS[name], _LIMITS[name])
            slider.valueChanged.connect(canvas.set_turn if name == "Turn" else self._set_tone)
            slider.sliderReleased.connect(canvas.setFocus)
            for place, widget in enumerate((QLabel(name), slider, self._values[name])):
                grid.addWidget(widget, line, place)
        grid.setColumnMinimumWidth(2, 42)
        self.reset = button("Reset", "Show the picture as it is", self._reset, "Reset the view")
        grid.addWidget(self.reset, len(_LIMITS), 0)
        column(grid, plain_label("Files, coordinates and estimates do not change."), None, on=self)
        canvas.view_changed.connect(self._show_turn)
        self._show_turn()
        self._set_tone()

    def _set_tone(self) -> None:
        brightness, contrast, gamma, _ = (slider.value() for slider in self.sliders.values())
        factors = 2 ** (contrast / _STEPS_PER_DOUBLING), 2 ** (gamma / _STEPS_PER_DOUBLING)
        tone = Tone(brightness / 200, *factors)
        for label, value in zip(self._values.values(), tone, strict=False):
            label.setText(f"{value:.2f}")
        self._display.set_tone(tone)

    def _show_turn(self) -> None:
        slider, turn = self.sliders["Turn"], round(self._canvas.viewport.turn)
        if (slider.value() - turn) % 360:
            slider.setValue(turn)
        self._values["Turn"].setText(f"{turn}°")

    def _reset(self) -> None:
        for slider in self.sliders.values():
            slider.setValue(0)
        self._canvas.setFocus()
