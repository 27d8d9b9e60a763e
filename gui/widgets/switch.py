"""A row of buttons, of which one is on."""

from collections.abc import Mapping

from PySide6.QtWidgets import QButtonGroup, QToolButton, QWidget

from eyeline.gui.widgets.builders import NO_MARGINS, described, keep_keys, row


class Switch(QWidget):
    def __init__(self, tips_by_text: Mapping[str, str]) -> None:
        super().__init__()
        self.buttons = [described(QToolButton(), text, tip) for text, tip in tips_by_text.items()]
        self._group = QButtonGroup(self)
        for index, button in enumerate(self.buttons):
            button.setText(button.accessibleName())
            button.setCheckable(True)
            button.setChecked(index == 0)
            self._group.addButton(button, index)
        self.chosen = self._group.idClicked
        keep_keys(*self.buttons)
        row(*self.buttons, on=self, margins=NO_MARGINS, spacing=2)

    @property
    def index(self) -> int:
        return self._group.checkedId()
