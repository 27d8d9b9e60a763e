"""Saying what a table's columns mean."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QWidget

from eyeline.core import SIDES
from eyeline.gui.widgets.builders import choice

_ROWS = (
    {"image": "Image", "frame": "Frame", "person": "Person", "note": "Note"},
    {f"{side}_eye_{axis}": f"{side.title()} eye {axis}" for side in SIDES for axis in "xy"},
    {"x": "Centre x", "y": "Centre y", "size": "Size", "confidence": "Confidence"},
    {"roll": "Roll", "yaw": "Yaw", "pitch": "Pitch"},
)


class ColumnMapper(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip("Needed: the image, and the subject's eyes, a centre and size, or angles")
        self.choices: dict[str, QComboBox] = {}
        self._recognised: dict[str, str] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for row, titles in enumerate(_ROWS):
            for column, (name, title) in enumerate(titles.items()):
                box = choice(f"{title} column", f"The column that holds: {title.lower()}")
                box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
                box.activated.connect(self.changed)
                layout.addWidget(QLabel(title), row, 2 * column)
                layout.addWidget(box, row, 2 * column + 1)
                layout.setColumnStretch(2 * column + 1, 1)
                self.choices[name] = box

    def set_header(self, header: list[str], recognised: dict[str, str]) -> None:
        self._recognised = recognised
        for name, box in self.choices.items():
            box.clear()
            box.addItems(["", *header])
            box.setCurrentText(recognised.get(name, ""))

    def mapping(self) -> dict[str, str]:
        """Only what the user changed."""
        chosen = {name: box.currentText() for name, box in self.choices.items()}
        return {name: column for name, column in chosen.items() if column != self._recognised.get(name, "")}
