"""Garbage collection on the GUI thread, in short steps.

Left to itself, Python would collect on whichever thread allocates, where destroying a widget crashes, and
would stop everything for half a second to walk a large project's faces, which hold no cycles.
"""

import gc
from collections.abc import Iterable

from PySide6.QtCore import QObject, QTimer

_MOST_WALKED = 30_000
_FREED_AT_ONCE = 2000
_TICKS_PER_FULL_COLLECTION = 20


class GarbageCollector(QTimer):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=250)
        self._ticks = self._survivors = 0
        self.timeout.connect(self._collect)
        gc.disable()
        gc.freeze()  # the modules that are loaded so far
        self.start()

    def _collect(self) -> None:
        new = gc.get_count()[0]  # not `gc.get_objects`, which breaks a tuple that another thread is filling
        self._ticks += 1
        if self._survivors + new <= _MOST_WALKED:
            is_full = self._ticks % _TICKS_PER_FULL_COLLECTION == 0
            self._survivors += new - gc.collect(2 if is_full else 1)
            return
        if new <= _MOST_WALKED:
            gc.collect()
        gc.freeze()  # reference counts still free these
        self._survivors = 0


class Discarder(QTimer):
    """Lets go of many objects a few at a time. Freeing 100,000 faces at once stops every thread for 0.1 s."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=5)
        self._held: list[object] = []
        self.timeout.connect(self._let_go)

    def take(self, objects: Iterable[object]) -> None:
        """Call it just before dropping whatever else holds them."""
        self._held += objects
        self.start()

    def _let_go(self) -> None:
        del self._held[-_FREED_AT_ONCE:]
        if not self._held:
            self.stop()
