"""Panels that are built when they are first seen, which keeps start-up quick."""

from collections.abc import Callable

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QWidget

from eyeline.gui.widgets.builders import NO_MARGINS, Soon, column

_REST_MS = 3


class BuildQueue(QObject):
    """Once it is open, it makes one call in each turn of the event loop, so that input gets in between."""

    _rest = QDeadlineTimer()  # shared, or the calls of several queues would add up in one turn

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._calls: list[Callable[[], object]] = []
        self._is_open = False
        self._soon = Soon(self, 1, self._call_next)

    def add(self, call: Callable[[], object]) -> None:
        if call not in self._calls:
            self._calls.append(call)
        self._go_on()

    def open(self) -> None:
        self._is_open = True
        self._go_on()

    def _call_next(self) -> None:
        if not self._rest.hasExpired():
            self._soon.ask()
            return
        try:
            self._calls.pop(0)()
        finally:
            self._rest.setRemainingTime(_REST_MS, Qt.TimerType.PreciseTimer)
            self._go_on()

    def _go_on(self) -> None:
        if self._is_open and self._calls:
            self._soon.ask()


class LazyWidget(QWidget):
    def __init__(self, build: Callable[[], QWidget], queue: BuildQueue) -> None:
        super().__init__()
        self._build, self._queue = build, queue
        self._content: QWidget | None = None
        self._column = column(on=self, margins=NO_MARGINS)

    def build_soon(self) -> None:
        if self._content is None:
            self._queue.add(self._build_if_still_wanted)

    def _build_if_still_wanted(self) -> None:
        """As a workspace is left, each of its tabs is in front for a moment."""
        if (parent := self.parentWidget()) and parent.isVisible():
            self.content()

    def content(self) -> QWidget:
        if self._content is None:
            self._content = self._build()
            self._column.addWidget(self._content)
            self._content.show()
        return self._content


class LazyDock(QDockWidget):
    """Its tab names it, so it has a title bar only while it floats or may be moved."""

    wanted = Signal()  # it is about to be revealed
    closed = Signal()  # by the user

    def __init__(self, name: str, panel: LazyWidget, parent: QWidget) -> None:
        super().__init__(name.capitalize(), parent)
        self.setObjectName(name)
        self.setWidget(panel)
        self.content = panel.content
        self._no_title, self._is_movable = QWidget(self), False
        column(on=self._no_title, margins=NO_MARGINS)  # with no layout, it asks for a height of -1
        self._show_title()
        self.topLevelChanged.connect(self._show_title)
        self.visibilityChanged.connect(lambda is_seen: panel.build_soon() if is_seen else None)

    def set_movable(self, is_movable: bool) -> None:
        self._is_movable = is_movable
        self._show_title()

    def reveal(self) -> QWidget:
        """Bring the panel to the front, and return it."""
        self.wanted.emit()
        self.show()
        self.raise_()
        return self.content()

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed.emit()

    def _show_title(self) -> None:
        title = None if self._is_movable or self.isFloating() else self._no_title
        if title is not self.titleBarWidget():
            self.setTitleBarWidget(title)  # type: ignore[arg-type]
