"""An offer above the picture, which does not interrupt the work."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from eyeline.gui.widgets.builders import described, plain_label


class Banner(QFrame):
    def __init__(self, focus_after: QWidget) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self._focus_after = focus_after
        self._take: Callable[[], object] = lambda: None
        self.text = plain_label()
        self.accept = described(QPushButton(), "Take the offer")
        self.decline = described(QPushButton("Not now"), "Not now", "Close this offer")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.addWidget(self.text, 1)
        layout.addWidget(self.accept)
        layout.addWidget(self.decline)
        self.accept.clicked.connect(self._accept)
        self.decline.clicked.connect(self.dismiss)
        self.hide()

    def above(self, widget: QWidget) -> QWidget:
        both = QWidget()
        layout = QVBoxLayout(both)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self)
        layout.addWidget(widget, 1)
        return both

    def offer(self, text: str, button: str, take: Callable[[], object]) -> None:
        self._take = take
        self.text.setText(text)
        described(self.accept, button).setText(button)
        self.show()

    def dismiss(self) -> None:
        self.hide()
        self._focus_after.setFocus()

    def _accept(self) -> None:
        self.dismiss()
        self._take()
