"""Using every core without oversubscribing any."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import cv2


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    """Estimators and video decoders take their thread count from OpenCV's."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
