"""Starting a worker as a copy of this process, which spares it from loading every library again."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def can_fork() -> bool:
    """A copy has only the calling thread, so a lock that another held would never be released.

    The system libraries of macOS are unsafe in any copy.
    """
    with suppress(OSError):
        return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1
    return False


class Fork:
    """As a `subprocess.Popen` with pipes and a process group of its own."""

    def __init__(self, work: Callable[[], None]) -> None:
        (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        self._id: int | None = os.fork()
        if not self._id:
            _run(work, its_input, its_output)
        os.close(its_input)
        os.close(its_output)
        self.stdin, self.stdout = os.fdopen(to_it, "wb"), os.fdopen(from_it, "rb")

    def kill(self) -> None:
        if process_id := self._id:
            with suppress(ProcessLookupError):
                os.kill(process_id, signal.SIGKILL)

    def wait(self) -> None:
        process_id, self._id = self._id, None
        if process_id:
            os.waitpid(process_id, 0)


def _run(work: Callable[[], None], its_input: int, its_output: int) -> None:
    """It never returns, so nothing of the parent's is closed or saved twice."""
    try:
        gc.freeze()
        os.setpgid(0, 0)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(its_input, 0)
        os.dup2(its_output, 1)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        work()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)
