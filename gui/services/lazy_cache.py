"""Values that are loaded in the background when first asked for, in bounded memory."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Generic, TypeVar

from eyeline.core import EyelineError
from eyeline.gui.services.tasks import Task, Tasks

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_MOST_WAITING = 200  # older requests have scrolled out of sight
_FEWEST_KEPT = 3
_SECONDS_BEFORE_RETRY = 5


class LazyCache(Generic[K, V]):
    """The newest request is served first. A failed load is kept as its EyelineError, and retried later."""

    def __init__(
        self,
        tasks: Tasks,
        load: Callable[[K], V],
        ready: Callable[[K], object],
        capacity: int,
        weigh: Callable[[V], int] = lambda value: 1,
        threads: int = 1,
    ) -> None:
        self._tasks, self._load, self._ready = tasks, load, ready
        self._capacity, self._weigh, self.threads = capacity, weigh, threads
        self._values: OrderedDict[K, tuple[V | EyelineError, int]] = OrderedDict()
        self._weight = 0
        self._retry_at: dict[K, float] = {}
        self._waiting: deque[K] = deque(maxlen=_MOST_WAITING)
        self._loading: set[K] = set()
        self._workers: list[Task] = []
        self._lock = threading.Lock()

    def peek(self, key: K) -> V | EyelineError | None:
        """Without loading. Any thread may ask."""
        return self._values.get(key, (None, 0))[0]

    def get(self, key: K) -> V | EyelineError | None:
        """The value, or None while it loads; `ready` is then called with the key."""
        if key in self._values:
            self._values.move_to_end(key)
            if key not in self._retry_at or time.monotonic() < self._retry_at[key]:
                return self._values[key][0]
        with self._lock:
            if key not in self._loading:
                if key in self._waiting:
                    self._waiting.remove(key)
                self._waiting.append(key)
                self._workers = [worker for worker in self._workers if not worker.is_abandoned]
                if len(self._workers) < self.threads:
                    self._workers.append(self._tasks.start(self._work))
        return self.peek(key)

    def want(self, keys: Iterable[K]) -> None:
        """Load these, most urgent first, in place of whatever is waiting."""
        with self._lock:
            self._waiting.clear()
        keys = list(keys)
        for key in (*keys[:1], *reversed(keys)):
            self.get(key)

    def make_room(self, keep: Collection[K], weight: int) -> dict[K, V]:
        """Drop the least recently used, other than those to `keep`, until the rest weigh at most that."""
        dropped = {}
        for key in [key for key in self._values if key not in keep]:
            if self._weight > weight and not isinstance(value := self._drop(key), EyelineError | None):
                dropped[key] = value
        return dropped

    def clear(self) -> None:
        with self._lock:
            for worker in self._workers:
                worker.abandon()
            self._waiting.clear()
            self._loading = set()
        self._values.clear()
        self._retry_at.clear()
        self._weight = 0

    def _work(self, task: Task) -> None:
        while True:
            with self._lock:
                if task.cancelled.is_set():
                    return
                if not self._waiting:
                    self._workers.remove(task)
                    return
                key, loading = self._waiting.pop(), self._loading
                loading.add(key)
            try:
                value: V | EyelineError = self._load(key)
            except Exception as error:
                # A new error, since the traceback would keep half-decoded pixels alive.
                value = EyelineError(str(error) if isinstance(error, EyelineError) else repr(error))
            task.post(self._store, key, value, loading)
            del value  # or it would stay in memory during the next load, even if it was dropped

    def _store(self, key: K, value: V | EyelineError, loading: set[K]) -> None:
        if loading is not self._loading:
            return  # cleared meanwhile
        with self._lock:
            loading.discard(key)
        before = self._drop(key)
        if isinstance(value, EyelineError):
            self._retry_at[key] = time.monotonic() + _SECONDS_BEFORE_RETRY
        weight = 1 if isinstance(value, EyelineError) else self._weigh(value)
        self._values[key] = value, weight
        self._weight += weight
        while self._weight > self._capacity and len(self._values) > _FEWEST_KEPT:
            self._drop(next(iter(self._values)))
        if not (isinstance(value, EyelineError) and str(value) == str(before)):
            self._ready(key)

    def _drop(self, key: K) -> V | EyelineError | None:
        value, weight = self._values.pop(key, (None, 0))
        self._weight -= weight
        self._retry_at.pop(key, None)
        return value
