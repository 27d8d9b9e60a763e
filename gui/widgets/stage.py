"""A widget with cards floating over it. They take none of its room, so it holds still as they come and go."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from eyeline.gui.widgets.builders import NO_MARGINS, column

_GAP, _WIDEST_CARD = 10, 860


class Stage(QWidget):
    def __init__(self, main: QWidget, top: QWidget, bottom: QWidget) -> None:
        super().__init__()
        self._top, self._bottom, self._shows_cards = top, bottom, True
        column(main, on=self, margins=NO_MARGINS)
        self.setFocusProxy(main)
        for card in (top, bottom):
            card.setParent(self)
            card.hide()

    def set_cards_in_sight(self, are_in_sight: bool) -> None:
        """Out of sight they stay open, and wait."""
        self._shows_cards = are_in_sight
        self._place_cards()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # a card has appeared, or its text has changed
            self._place_cards()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_cards()

    def _place_cards(self) -> None:
        width = min(self.width() - 2 * _GAP, _WIDEST_CARD)
        for card in (self._top, self._bottom):
            height = max(card.heightForWidth(width), card.minimumSizeHint().height())
            top = _GAP if card is self._top else self.height() - height - _GAP
            card.setGeometry(
                (self.width() - width) // 2, top if self._shows_cards else -height, width, height
            )
