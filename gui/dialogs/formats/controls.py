"""The controls that the import and export dialogs share."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLabel, QPushButton

from eyeline.core import Format
from eyeline.core.geometry.conventions import NAMED
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import choice, described


class StatusLabel(QLabel):
    def __init__(self, text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str, is_problem: bool = False) -> None:
        self.setText(text)
        theme.styled(self, "problem" if is_problem else "")


def value_choice(name: str, tip: str, values: Mapping[str, object]) -> QComboBox:
    """Shows the keys, and gives the chosen one's value as its `currentData`."""
    box = choice(name, tip)
    for text, value in values.items():
        box.addItem(text, value)
    return box


def convention_choice(usual: str) -> QComboBox:
    """Its text is a convention, or empty for what `usual` describes."""
    tip = "Choose a convention, or type an order, signs and unit, such as xyz,-yaw,radians"
    box = choice("Angles", tip, ["", *NAMED])
    box.setEditable(True)
    if field := box.lineEdit():
        field.setPlaceholderText(usual)
    return box


def format_names(formats: Iterable[Format]) -> dict[str, str | None]:
    return {f"{kind.name}: {kind.title}": kind.name for kind in sorted(formats, key=lambda kind: kind.name)}


def dialog_buttons(
    dialog: QDialog, leave: QDialogButtonBox.StandardButton, text: str, tip: str, act: Callable[[], None]
) -> tuple[QDialogButtonBox, QPushButton]:
    """The row of buttons, and the one in it that acts."""
    buttons = QDialogButtonBox(leave)
    described(buttons.button(leave), str(leave.name))
    action = described(buttons.addButton(text, buttons.ButtonRole.AcceptRole), text, tip)
    buttons.accepted.connect(act)
    buttons.rejected.connect(dialog.reject)
    return buttons, action
