"""Saying what a table's columns mean."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QGroupBox, QLabel

from eyeline.gui.widgets.builders import described

_ROWS = (
    {"image": "Image", "frame": "Frame", "person": "Person", "note": "Note"},
    {
        "right_eye_x": "Right eye x",
        "right_eye_y": "Right eye y",
        "left_eye_x": "Left eye x",
        "left_eye_y": "Left eye y",
    },
    {"x": "Centre x", "y": "Centre y", "size": "Size", "confidence": "Confidence"},
    {"roll": "Roll", "yaw": "Yaw", "pitch": "Pitch"},
)


class ColumnMapper(QGroupBox):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Columns: the image, and the subject's eyes or a centre and size")
        self.choices: dict[str, QComboBox] = {}
        self._recognised: dict[str, str] = {}
        layout = QGridLayout(self)
        for row, titles in enumerate(_ROWS):
            for column, (name, title) in enumerate(titles.items()):
                choice = described(QComboBox(), f"{title} column", f"The column that holds: {title.lower()}")
                choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
                choice.activated.connect(self.changed)
                layout.addWidget(QLabel(title), row, 2 * column)
                layout.addWidget(choice, row, 2 * column + 1)
                layout.setColumnStretch(2 * column + 1, 1)
                self.choices[name] = choice
        self.hide()

    def set_header(self, header: list[str], recognised: dict[str, str]) -> None:
        """An empty header hides the mapper."""
        self._recognised = recognised
        for name, choice in self.choices.items():
            choice.clear()
            choice.addItems(["", *header])
            choice.setCurrentText(recognised.get(name, ""))
        self.setVisible(bool(header))

    def mapping(self) -> dict[str, str]:
        """Only what the user changed."""
        chosen = {name: choice.currentText() for name, choice in self.choices.items()}
        return {name: column for name, column in chosen.items() if column != self._recognised.get(name, "")}
