"""An offer above the picture, which does not interrupt the work."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QWidget

from eyeline.gui.widgets.builders import button, described, plain_label, row
from eyeline.gui.widgets.theme import styled


class Banner(QFrame):
    def __init__(self, focus_after: QWidget) -> None:
        super().__init__()
        styled(self, "notice")
        self._focus_after = focus_after
        self._take: Callable[[], object] = lambda: None
        self._leave: Callable[[], object] = lambda: None
        self.text = plain_label()
        self.accept = styled(button("Take the offer", clicked=self._accept), "primary")
        self.decline = button("Not now", "Close this offer", self._decline)
        row(self.text, self.accept, self.decline, grow=self.text, on=self, margins=(8, 4, 8, 4))
        self.hide()

    def offer(
        self, text: str, answer: str, take: Callable[[], object], leave: Callable[[], object] = lambda: None
    ) -> None:
        self._take, self._leave = take, leave
        self.text.setText(text)
        described(self.accept, answer).setText(answer)
        self.show()

    def dismiss(self) -> None:
        self.hide()
        self._focus_after.setFocus()

    def _accept(self) -> None:
        self.dismiss()
        self._take()

    def _decline(self) -> None:
        self.dismiss()
        self._leave()
