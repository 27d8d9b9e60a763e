"""The View dock: tone and turn, which change neither the file nor the coordinates."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QSlider, QWidget

from eyeline.core.pictures.tone import Tone
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_LIMITS = {"Brightness": 100, "Contrast": 100, "Gamma": 100, "Turn": 180}
_STEPS_PER_DOUBLING = 50


class ViewPanel(QWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        self._session, self._canvas = window.session, window.canvas
        self.sliders: dict[str, QSlider] = {}
        self._values: dict[str, QLabel] = {}
        grid = QGridLayout(self)
        for row, (name, limit) in enumerate(_LIMITS.items()):
            slider = described(QSlider(Qt.Orientation.Horizontal), name, f"{name} of the view alone")
            slider.setRange(-limit, limit)
            slider.valueChanged.connect(self._canvas.set_turn if name == "Turn" else self._set_tone)
            slider.sliderReleased.connect(self._canvas.setFocus)
            self.sliders[name], self._values[name] = slider, QLabel()
            for column, widget in enumerate((QLabel(name), slider, self._values[name])):
                grid.addWidget(widget, row, column)
        grid.setColumnMinimumWidth(2, 42)
        self.reset = described(QPushButton("Reset"), "Reset the view", "Show the picture as it is")
        self.reset.clicked.connect(self._reset)
        grid.addWidget(self.reset, len(_LIMITS), 0)
        grid.addWidget(
            plain_label("Files, coordinates and estimates do not change."), len(_LIMITS) + 1, 0, 1, 3
        )
        grid.setRowStretch(len(_LIMITS) + 2, 1)
        self._canvas.view_changed.connect(self._show_turn)
        self._show_turn()
        self._set_tone()

    def _set_tone(self) -> None:
        brightness, contrast, gamma = (
            self.sliders[name].value() for name in ("Brightness", "Contrast", "Gamma")
        )
        tone = Tone(
            brightness / 200, 2 ** (contrast / _STEPS_PER_DOUBLING), 2 ** (gamma / _STEPS_PER_DOUBLING)
        )
        for label, value in zip(self._values.values(), tone, strict=False):
            label.setText(f"{value:.2f}")
        self._session.display.set_tone(tone)

    def _show_turn(self) -> None:
        slider, turn = self.sliders["Turn"], round(self._canvas.viewport.turn)
        if (slider.value() - turn) % 360:
            slider.setValue(turn)
        self._values["Turn"].setText(f"{turn}°")

    def _reset(self) -> None:
        for slider in self.sliders.values():
            slider.setValue(0)
        self._canvas.setFocus()
