"""The base of every view of the inspector, which does no work while it is out of sight."""

from PySide6.QtGui import QFont, QShowEvent
from PySide6.QtWidgets import QWidget

from eyeline.gui.inspection.inspector import Inspector


def bold_font() -> QFont:
    """A style sheet would keep a label from following the theme."""
    font = QFont()
    font.setBold(True)
    return font


class View(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.inspector = inspector
        self._is_stale = True
        inspector.watch(self)
        inspector.changed.connect(self._follow)

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._follow()

    def _follow(self) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self.refresh()
