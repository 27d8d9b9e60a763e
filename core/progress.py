"""The one way in which long work says how far it is, and learns that it should stop."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from eyeline.core.errors import Cancelled

T = TypeVar("T")

_SECONDS_BETWEEN_SHOWINGS = 0.05


class Progress:
    """Pass one to long work. `show` gets what is done and the total, and any thread may `cancel`."""

    def __init__(self, show: Callable[[float, float], object] = lambda done, total: None) -> None:
        self.show = show
        self.cancelled = threading.Event()
        self._shown_at = -_SECONDS_BETWEEN_SHOWINGS

    def cancel(self) -> None:
        self.cancelled.set()

    def check(self) -> None:
        """Raises Cancelled if the work should stop."""
        if self.cancelled.is_set():
            raise Cancelled

    def report(self, done: float, total: float) -> None:
        """Also checks. It is cheap enough to call for every item."""
        self.check()
        if (now := time.monotonic()) - self._shown_at >= _SECONDS_BETWEEN_SHOWINGS or done >= total:
            self._shown_at = now
            self.show(done, total)

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """The items, with a report after each."""
        self.check()
        for done, item in enumerate(items, 1):
            yield item
            self.report(done, len(items))

    def part(self, start: float, end: float) -> "Progress":
        """For a step that takes the work from one share (0 to 1) to another. It shows as percent."""
        part = Progress(lambda done, total: self.show(100 * (start + (end - start) * done / total), 100))
        part.cancelled = self.cancelled
        return part


UNWATCHED = Progress()  # the default, which nobody cancels
