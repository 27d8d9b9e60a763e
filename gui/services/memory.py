"""Keeping the window's memory low."""

import ctypes
import sys

from eyeline.core.estimators.onnx_session import free_after_each_run

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_GIVEN_BACK_FROM = 16_000_000  # bytes; smaller blocks, such as a painted frame, are quicker to reuse
_SETTINGS = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: _GIVEN_BACK_FROM, _M_TRIM_THRESHOLD: 2 * _GIVEN_BACK_FROM}


def share_freed_memory() -> None:
    """Otherwise each thread, and each network, keeps for itself as much as it has ever needed.

    Call it before threads are started.
    """
    free_after_each_run()
    if sys.platform == "linux":
        for setting, value in _SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
