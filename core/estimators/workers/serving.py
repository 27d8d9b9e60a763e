"""A worker process's side of its pipes."""

import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.work import Workload
from eyeline.core.threads import opencv_threads

_SET_PARENT_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG
SECONDS_BEFORE_ANSWERING = 0.05
_BYTES_KEPT_FREE = 30 << 20


def serve(given: tuple[Workload[Any], int] | None = None) -> None:
    """Answers the first questions of each list, as many as fit into a moment, and at least one.

    The workload and its number of threads are `given`, or else the first message.
    """
    if sys.platform == "linux":  # works even while an estimator holds the interpreter lock
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    # Once glibc has freed a block this large, it keeps smaller ones for the next image to use.
    np.empty(_BYTES_KEPT_FREE, np.uint8)
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.dup(0), messages), daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as pipe:
        # Whatever an estimator reads or prints stays out of the pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

        def send(value: object) -> None:
            pickle.dump(value, pipe)
            pipe.flush()

        workload, threads = given or messages.get()
        with opencv_threads(threads):
            try:
                worker = workload.start()
            except EyelineError as error:
                return send(str(error))
            send("")
            while True:
                questions, answers = messages.get(), []
                due = time.monotonic() + SECONDS_BEFORE_ANSWERING
                for question in questions:
                    answers.append(worker(question))
                    if time.monotonic() > due:
                        break
                send(answers)
    return None


def _listen(pipe: int, messages: queue.SimpleQueue[Any]) -> None:
    """Ends the process when the pipe closes, even in the middle of an image."""
    try:
        with os.fdopen(pipe, "rb") as asked:
            while True:
                messages.put(pickle.load(asked))
    finally:
        os._exit(0)
