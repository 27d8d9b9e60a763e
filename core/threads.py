"""Using every core without oversubscribing any."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cv2

_lock = threading.Lock()
_counts: list[int] = []  # OpenCV's own count, and then each limit that is in force
_blas_limits: list[Any] = []  # the first can restore the libraries' own counts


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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More threads only spin on small matrices. Uses may overlap, and each costs little."""
    with _lock:
        _blas_limits.append(None if _blas_limits else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if last := _blas_limits.pop():
                last.restore_original_limits()


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - it has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
