"""The base of every view of the inspector."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from eyeline.gui.inspection.inspector import Inspector


class InspectorView(QWidget):
    """It does no work while it is out of sight."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.inspector, self._is_stale = inspector, True
        inspector.changed.connect(self._follow)

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.inspector.set_in_sight(self, True)
        if self._is_stale:
            self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        self.inspector.set_in_sight(self, False)

    def _follow(self) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self.refresh()
