"""A function in a process of its own, where a crash, an exit or a print harms nothing else."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.function import host
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.progress import UNWATCHED, Progress

_SECONDS_BETWEEN_CHECKS = 0.05

Process = subprocess.Popen[bytes]


class Reply(NamedTuple):
    problem: str
    value: Any = None
    seconds: float = 0.0  # of the call alone
    files: Sequence[str] = ()  # that the function has read since the last reply


class HostedFunction:
    """`request` tells `host` what to load. The process is started again after a crash."""

    def __init__(self, python: str, request: dict[str, Any]) -> None:
        self._python = _program(python) if python else sys.executable
        self._request = request | {"path": [] if python else list(map(str, sys.path))}
        self._start(UNWATCHED)

    def call(self, image: Pixels, progress: Progress) -> Reply:
        """The image is contiguous RGB."""
        if not self._close.alive:
            self._start(progress)
        reply = self._ask(progress, pickle.dumps(image.shape[:2], host.PROTOCOL), image.data)
        return reply or Reply(f"the function crashed or ran out of memory ({self._ending()})")

    def _start(self, progress: Progress) -> None:
        try:
            self._process = subprocess.Popen(
                [self._python, host.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except OSError as error:
            raise EyelineError(f"python: {self._python} cannot be started: {error.strerror}.") from error
        self._close = weakref.finalize(self, _close, self._process)
        # Linux signals the end of the thread that started a process, and only the main one lasts.
        request = self._request | {"follows_parent": threading.current_thread() is threading.main_thread()}
        if not (reply := self._ask(progress, pickle.dumps(request, host.PROTOCOL))):
            raise EyelineError(f"{self._python} ended while loading {request['file']} ({self._ending()}).")
        if reply.problem:
            self._close()
            raise EyelineError(reply.problem)

    def _ask(self, progress: Progress, *parts: bytes | memoryview) -> Reply | None:
        """None if the process has died. A thread does the waiting, so that a hang can be cancelled."""
        replies: list[Reply] = []
        exchange = threading.Thread(target=_exchange, args=(self._process, parts, replies), daemon=True)
        exchange.start()
        try:
            exchange.join(_SECONDS_BETWEEN_CHECKS)
            while exchange.is_alive():
                progress.check()
                exchange.join(_SECONDS_BETWEEN_CHECKS)
        except BaseException:
            self._close()
            raise
        return replies[0] if replies else None

    def _ending(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._close()
        code = self._process.returncode
        return f"signal {-code}" if code < 0 else f"exit code {code}"


def _exchange(process: Process, parts: tuple[bytes | memoryview, ...], replies: list[Reply]) -> None:
    assert process.stdin and process.stdout
    with suppress(Exception):  # a pipe that breaks, or holds no pickle, raises errors of many kinds
        process.stdin.writelines(parts)
        process.stdin.flush()
        replies.append(Reply(*pickle.load(process.stdout)))


def _close(process: Process) -> None:
    with suppress(OSError), process:
        process.kill()


def _program(python: str) -> str:
    """From a path, a name on PATH, or an environment's folder. Links stay, since a venv's Python is one."""
    given = Path(python).expanduser()
    inside = [given / "bin" / "python", given / "Scripts" / "python.exe", given / "python.exe"]
    for candidate in (os.path.expanduser(python), *map(str, inside)):  # noqa: PTH111 - Path drops the dot of ./python
        if found := shutil.which(candidate):
            return found
    raise EyelineError(f"python: {python} is neither a program nor an environment's folder.")
