"""Work that several estimates of the same image can share, as in a parameter study."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Make one for an image, and pass `Context(memo=memo)` to each estimator that is run on it in turn.

    Results equal those of fresh runs. `sweep` keeps its detections here under the pixels that the detector
    saw, so it reuses them wherever the crop and the masks are unchanged. One memo serves one thread.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, tuple[Any, float]] = {}
        self.seconds_saved = 0.0  # add its growth to a measured time to get the time of a fresh run

    def recall(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._values:
            self.seconds_saved += self._values[key][1]
        else:
            started = time.perf_counter()
            self._values[key] = compute(), time.perf_counter() - started
        return cast(T, self._values[key][0])
