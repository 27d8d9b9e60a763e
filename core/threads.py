"""Using every core without oversubscribing any."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

_lock = threading.Lock()
_counts: list[int] = []  # OpenCV's own count, and then each limit that is in force


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """How many threads one estimator or video decoder may use."""
    # On macOS, OpenCV reports the number of cores whatever it was set to.
    return max(1, min([cv2.getNumThreads(), *_counts]))


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    """Limit OpenCV and `thread_count`. Where uses overlap, the lowest limit holds."""
    with _lock:
        if not _counts:
            _counts.append(cv2.getNumThreads())
        _counts.append(count)
        cv2.setNumThreads(min(_counts))
    try:
        yield
    finally:
        with _lock:
            del _counts[_counts.index(count, 1)]
            cv2.setNumThreads(min(_counts))
            if len(_counts) == 1:
                _counts.clear()
