"""Keeping the window's memory low."""

import ctypes
import sys

from eyeline.core.estimators.onnx_session import free_after_each_run

_M_ARENA_MAX = -8  # from glibc's malloc.h


def share_freed_memory() -> None:
    """Otherwise each thread, and each network, keeps for itself as much as it has ever needed.

    Call it before threads are started.
    """
    free_after_each_run()
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
