"""Workers as processes on this machine.

Each has a pipe of its own. A pool could not say which image crashed a worker, and would leave its workers
behind when the program is killed; these end when their pipe closes.
"""

import ctypes
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.work import Answer, Piece, Question, Workload, crashed
from eyeline.core.store.records import Result
from eyeline.core.threads import opencv_threads

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from eyeline.core.estimators.processes import serve; serve()"
)
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_MOST_WAITING = 1000
_SET_PARENT_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG


def local_answers(
    workload: Workload[Answer], pieces: Iterator[Piece], jobs: int, threads: int
) -> Generator[list[Answer | Result]]:
    finished: queue.Queue[Answer | Result | Exception | None] = queue.Queue(_MOST_WAITING)
    taking, stop = threading.Lock(), threading.Event()
    workers = [_Process(workload, threads, stop) for _ in range(jobs)]

    def feed(worker: _Process) -> None:
        try:
            while True:
                with taking:
                    piece = next(pieces, [])
                if not piece:
                    break
                for question in piece:
                    finished.put(worker.answer(question))
        except Exception as error:
            finished.put(error)
        finally:
            worker.close()
            finished.put(None)

    feeders = [threading.Thread(target=feed, args=(worker,), daemon=True) for worker in workers]
    for feeder in feeders:
        feeder.start()
    try:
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
                yield [outcome]
    finally:
        stop.set()
        for worker, feeder in zip(workers, feeders, strict=True):
            while feeder.is_alive():
                worker.kill()
                with suppress(queue.Empty):
                    finished.get_nowait()  # a feeder that waits on a full queue cannot end
                feeder.join(0.01)


class _Process:
    def __init__(self, workload: Workload[Any], threads: int, stop: threading.Event) -> None:
        self._workload, self._threads, self._stop = workload, threads, stop
        self._process: subprocess.Popen[bytes] | None = None

    def answer(self, question: Question) -> Any:
        if self._stop.is_set():
            raise EyelineError("The run was stopped.")
        if not self._process:
            self._start()
        return self._ask(question) or crashed(question.image)

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:
                self._process = None

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, str(self._threads)),
            # Ctrl+C is for the parent to answer, or each image in hand would count as a crash.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        if (problem := self._ask((self._workload, self._threads))) != "":
            raise EyelineError(problem or f"A worker could not start {self._workload.name}.")

    def _ask(self, question: object) -> Any:
        """None if the process has died."""
        assert self._process and self._process.stdin and self._process.stdout
        try:
            pickle.dump(question, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            return None


def serve() -> None:
    """The worker's side of the pipe."""
    if sys.platform == "linux":  # works even while an estimator holds the interpreter lock
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    questions: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.dup(0), questions), daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as answers:
        # Whatever an estimator reads or prints stays out of the pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

        def answer(value: object) -> None:
            pickle.dump(value, answers)
            answers.flush()

        workload, threads = questions.get()
        with opencv_threads(threads):
            try:
                worker = workload.start()
            except EyelineError as error:
                return answer(str(error))
            answer("")
            while True:
                answer(worker(questions.get()))
    return None


def _listen(pipe: int, questions: queue.SimpleQueue[Any]) -> None:
    """Ends the process when the pipe closes, even in the middle of an image."""
    try:
        with os.fdopen(pipe, "rb") as asked:
            while True:
                questions.put(pickle.load(asked))
    finally:
        os._exit(0)
