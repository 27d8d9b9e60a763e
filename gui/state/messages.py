"""What the status bar says."""

from PySide6.QtCore import QObject, Signal


class Messages(QObject):
    said = Signal(str)

    def say(self, text: str) -> None:
        self.said.emit(text)
