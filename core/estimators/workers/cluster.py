"""Workers on a Dask cluster. Each needs Eyeline, and the folder at the same path as here.

An estimator's own files, such as a model, are sent to them.
"""

import logging
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.work import Answer, Piece, Workload, crashed
from eyeline.core.store.records import Result
from eyeline.core.threads import opencv_threads

STILLS_PER_PIECE = 16
_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 15
_SECONDS_WITHOUT_ANSWER = 30
_PIECES_PER_THREAD = 3

_on_this_thread = threading.local()


def cluster_answers(
    workload: Workload[Answer], pieces: Iterator[Piece], address: str
) -> Generator[list[Answer | Result]]:
    """Dask moves a lost worker's pieces to the others."""
    try:
        import distributed
    except ImportError as error:
        raise EyelineError("A scheduler needs Dask: install Eyeline with its `cluster` extra.") from error
    parcel = _Parcel(replace(workload, recipes=tuple(recipe.with_copies() for recipe in workload.recipes)))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise EyelineError(f"There is no Dask scheduler at {address}: {error}") from error
    running: dict[Any, Piece] = {}
    suspects: deque[Piece] = deque()
    is_alone = False
    saw_worker = time.monotonic()
    # Dask logs a traceback for the loss that `_reporting_loss` puts in one line.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client, _reporting_loss(client, address):
        # As a task's result it is sent once, and made again if the workers that hold it are lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = client.submit(parcel.itself, pure=False)
        while True:
            if threads := sum(client.nthreads(callback_timeout=_SECONDS_WITHOUT_ANSWER).values()):
                saw_worker = time.monotonic()
            elif time.monotonic() - saw_worker > _SECONDS_WITHOUT_WORKERS:
                raise EyelineError(f"The scheduler at {address} has no workers. Start some, and run again.")
            # The halves of a piece that killed workers go alone, so that no other image takes the blame.
            if not running:
                is_alone = bool(suspects)
            room = _PIECES_PER_THREAD * max(1, threads) - len(running)
            if is_alone or suspects:
                fresh = [] if running else [suspects.popleft()]
            else:
                fresh = list(islice(pieces, max(0, room)))
            for piece in fresh:
                running[client.submit(_Call(piece), held, pure=False)] = piece
            if not running:
                return
            with suppress(TimeoutError):
                distributed.wait(list(running), timeout=0.2, return_when="FIRST_COMPLETED")
            results: list[Answer | Result] = []
            for future in [future for future in running if future.done()]:
                piece = running.pop(future)
                try:
                    results += future.result()
                except distributed.KilledWorker:
                    if len(piece) == 1 and is_alone:
                        results.append(crashed(piece[0].image))
                    else:
                        middle = len(piece) // 2
                        suspects += filter(None, (piece[:middle], piece[middle:]))
            yield results


@contextmanager
def _reporting_loss(client: Any, address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A client that has lost its scheduler raises errors of many kinds.
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            raise
        raise EyelineError(f"The scheduler at {address} has gone. Run again to go on from here.") from error


class _Parcel:
    def __init__(self, workload: Workload[Any]) -> None:
        self.workload, self.id = workload, uuid.uuid4()

    def itself(self) -> "_Parcel":
        return self


class _Call:
    """It holds its own arguments, which Dask would otherwise search for tasks."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece

    def __call__(self, parcel: _Parcel) -> list[Any]:
        if not (root := parcel.workload.root).is_dir():
            raise EyelineError(
                f"A Dask worker cannot see {root}. Every worker needs the folder at that path."
            )
        with opencv_threads(1):  # Dask gives each core a thread
            if getattr(_on_this_thread, "parcel_id", None) != parcel.id:
                _on_this_thread.worker, _on_this_thread.parcel_id = parcel.workload.start(), parcel.id
            return list(map(_on_this_thread.worker, self.piece))
