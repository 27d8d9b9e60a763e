"""Workers as processes on this machine.

Each has a pipe of its own. A pool could not say which image crashed a worker, and would leave its workers
behind when the program is killed; these end when their pipe closes.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.work import Answer, Piece, Workload, crashed
from eyeline.core.estimators.workers.forking import Fork, can_fork
from eyeline.core.estimators.workers.serving import SECONDS_BEFORE_ANSWERING, serve
from eyeline.core.store.records import Result

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {serve.__module__} import serve; serve()"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_MOST_WAITING = 32  # lists of answers
_MOST_AT_ONCE = 64  # questions


def local_answers(
    workload: Workload[Answer], pieces: Iterator[Piece], jobs: int, threads: int
) -> Generator[list[Answer | Result]]:
    finished: queue.Queue[list[Answer | Result] | Exception | None] = queue.Queue(_MOST_WAITING)
    taking, stop = threading.Lock(), threading.Event()
    workers = [_Process(workload, threads, stop) for _ in range(jobs)]

    def take() -> Piece:
        with taking:
            return next(pieces, [])

    def feed(worker: _Process) -> None:
        try:
            for answers in worker.answers(take):
                finished.put(answers)
        except Exception as error:
            finished.put(error)
        finally:
            worker.close()
            finished.put(None)

    feeders = [threading.Thread(target=feed, args=(worker,), daemon=True) for worker in workers]
    try:
        # A copy keeps the one thread that its libraries were loaded with.
        for worker in workers if threads == 1 and can_fork() else ():
            worker.fork()
        for feeder in feeders:
            feeder.start()
        while jobs:
            try:
                outcome = finished.get(timeout=0.05)
            except queue.Empty:
                yield []
                continue
            if isinstance(outcome, Exception):
                raise outcome
            if outcome is None:  # a feeder has ended
                jobs -= 1
            else:
                yield outcome
    finally:
        stop.set()
        for worker, feeder in zip(workers, feeders, strict=True):
            while feeder.is_alive():
                worker.kill()
                with suppress(queue.Empty):
                    finished.get_nowait()  # a feeder that waits on a full queue cannot end
                feeder.join(0.01)
            worker.close()


class _Process:
    def __init__(self, workload: Workload[Any], threads: int, stop: threading.Event) -> None:
        self._workload, self._threads, self._stop = workload, threads, stop
        self._limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
        self._process: subprocess.Popen[bytes] | Fork | None = None
        self._is_ready = False

    def answers(self, take: Callable[[], Piece]) -> Iterator[list[Any]]:
        """Quick questions go many at once. Those of a crash go again singly, so that one takes the blame."""
        waiting: Piece = []
        at_once, suspects = 1, 0
        while True:
            while len(waiting) < at_once and (piece := take()):
                waiting += piece
            if not (asked := waiting[: 1 if suspects else at_once]):
                return
            self._get_ready()
            began, answers = time.monotonic(), self._ask(asked)
            is_quick = time.monotonic() - began < SECONDS_BEFORE_ANSWERING
            if answers is None and len(asked) > 1:
                suspects = len(asked)
                continue
            answers = answers or [crashed(asked[0].image)]
            del waiting[: len(answers)]
            at_once = min(2 * len(answers), _MOST_AT_ONCE) if is_quick else len(answers)
            suspects = max(0, suspects - 1)
            yield answers

    def fork(self) -> None:
        def work() -> None:
            os.environ.update(self._limits)
            serve((self._workload, self._threads))

        self._process = Fork(work)

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process, self._is_ready = None, False
            process.kill()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()
            process.wait()

    def _get_ready(self) -> None:
        if self._stop.is_set():
            raise EyelineError("The run was stopped.")
        if self._is_ready:
            return
        if self._process:
            problem = self._ask(None)
        else:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | self._limits,
                # Ctrl+C is for the parent to answer, or each image in hand would count as a crash.
                process_group=0 if os.name == "posix" else None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            problem = self._ask((self._workload, self._threads))
        if problem != "":
            raise EyelineError(problem or f"A worker could not start {self._workload.name}.")
        self._is_ready = True

    def _ask(self, message: object) -> Any:
        """Without a message it only listens. It gives None if the process has died."""
        assert self._process and self._process.stdin and self._process.stdout
        try:
            if message:
                pickle.dump(message, self._process.stdin)
                self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            return None
