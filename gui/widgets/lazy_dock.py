"""A dock whose panel is built when it is first seen, which keeps start-up quick."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDockWidget, QWidget


class LazyDock(QDockWidget):
    def __init__(self, name: str, build: Callable[[], QWidget], parent: QWidget) -> None:
        super().__init__(name.capitalize(), parent)
        self.setObjectName(name)
        self._build = build
        self._content: QWidget | None = None
        self._is_seen = self._may_build = False
        self._placeholder = QWidget()
        self.setWidget(self._placeholder)
        self.visibilityChanged.connect(self._note_visibility)

    def allow_building(self) -> None:
        self._may_build = True
        self._note_visibility(self._is_seen)

    def content(self) -> QWidget:
        if self._content is None:
            self._content = self._build()
            self.setWidget(self._content)
            self._placeholder.deleteLater()
        return self._content

    def reveal(self) -> QWidget:
        """Bring the panel to the front, and return it."""
        self.show()
        self.raise_()
        return self.content()

    def _note_visibility(self, is_seen: bool) -> None:
        self._is_seen = is_seen
        if is_seen and self._may_build and self._content is None:
            QTimer.singleShot(0, self, self.content)
