"""The program that calls a user's function, in a process of its own.

It may run in another environment, so it needs only NumPy and Python 3.8. It reads pickles of plain values,
with each image's bytes after its shape, and answers each with a pickle of (problem, value, seconds, files).
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.machinery
import importlib.util
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

PROTOCOL = 4
_SET_PARENT_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG


class Problem(Exception):
    """Told without a traceback."""


class ReadFiles:
    """The files that Python code here reads and does not write, other than those of installed libraries."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._new: set[str] = set()
        self._not_own = (os.path.dirname(os.__file__), "/proc/", "/sys/", "/dev/")  # noqa: PTH120
        sys.addaudithook(self._hear)

    def take(self) -> list[str]:
        """Those since the last time."""
        new, self._new = self._new, set()
        return sorted(path for path in new if not (path.startswith(self._not_own) or _is_installed(path)))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.rename"):
            return
        with suppress(TypeError, OSError):  # a file may be opened by its number
            path = os.path.abspath(os.fsdecode(arguments[0 if event == "open" else 1]))  # noqa: PTH100
            if event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._new.discard(path)
            elif path not in self._seen:
                self._new.add(path)
            self._seen.add(path)


def _is_installed(path: str) -> bool:
    return "-packages" in path or path.endswith(".pyc")


def call(function: Callable[..., object], image: object) -> tuple[str, Any, float]:
    """The time includes reading the answer, since a generator or a GPU may do its work only then."""
    started = time.perf_counter()
    try:
        return "", plain(function(image)), time.perf_counter() - started
    except Problem as problem:
        return str(problem), None, 0.0
    except (Exception, SystemExit) as error:
        return f"the function raised {described(error)}", None, 0.0


def plain(value: Any) -> Any:
    """Without the types of libraries, whose versions may differ between the two sides."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value).__module__ == "eyeline.core.face":
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "__float__"):
        return float(value)
    if hasattr(value, "__iter__") and not isinstance(value, bytes):
        return [plain(each) for each in value]
    raise Problem(f"the function's answer holds a {type(value).__name__}. Give a list of dicts of numbers.")


def described(error: BaseException) -> str:
    """One line, and then the traceback through the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((__file__, "<frozen", importlib.__file__)):
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    return f"{type(error).__name__}: {' '.join(str(error).split())}\n{''.join(lines)}".rstrip()


def _read_sources_afresh() -> None:
    """Cached bytecode is told from its source only by size and whole seconds, so a quick edit is missed."""
    loader: Any = importlib.machinery.SourceFileLoader
    cached = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        if "-packages" in self.path or self.path.startswith(os.path.dirname(os.__file__)):  # noqa: PTH120
            return cached(self, name)
        return self.source_to_code(self.get_data(self.path), self.path)

    loader.get_code = get_code


def _function_in(file: Path, module_name: str, name: str) -> Any:
    if "." in module_name:
        module = importlib.import_module(module_name)
    else:
        unused = module_name if module_name not in sys.modules else f"{module_name}_of_the_user"
        loader = importlib.machinery.SourceFileLoader(unused, str(file))
        spec = importlib.util.spec_from_file_location(unused, file, loader=loader)
        assert spec
        module = sys.modules[unused] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
    function: Any = module
    for part in name.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        own = [
            k
            for k, v in vars(module).items()
            if callable(v) and getattr(v, "__module__", "") == module.__name__
        ]
        lacks = f'has no function "{name}"' if name else f"needs a function's name, as in {file.name}:NAME"
        raise Problem(f"{file} {lacks}. It defines: {', '.join(own) or 'none'}.")
    return function


def _load(request: dict[str, Any]) -> Any:
    sys.path[:] = [*request["folders"], *(request["path"] or sys.path[1:])]
    sys.argv[:] = [request["file"]]
    _read_sources_afresh()
    if request["pickled"]:
        return pickle.loads(request["pickled"])
    return _function_in(Path(request["file"]), request["module"], request["name"])


def _listen(pipe: int, requests: queue.SimpleQueue[Any]) -> None:
    """Ends the process when the pipe closes, even in the middle of an image."""
    try:
        with os.fdopen(pipe, "rb") as asked:
            requests.put(pickle.load(asked))
            while True:
                height, width = pickle.load(asked)
                pixels = bytearray(3 * height * width)
                if asked.readinto(pixels) < len(pixels):
                    break
                requests.put((height, width, pixels))
    finally:
        os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for Eyeline to answer
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.dup(0), requests), daemon=True).start()
    answers = os.fdopen(os.dup(1), "wb")
    # Whatever the function reads or prints stays out of the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def answer(problem: str, value: object = None, seconds: float = 0.0, files: object = ()) -> None:
        with suppress(OSError, ValueError):
            sys.stderr.flush()
        answers.write(pickle.dumps((problem, value, seconds, files), PROTOCOL))
        answers.flush()

    request = requests.get()
    if request["follows_parent"] and sys.platform == "linux":  # works while the interpreter lock is held
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    read_files = ReadFiles()
    try:
        function = _load(request)
        import numpy as np  # after the user's code, which may set NumPy's environment variables
    except Problem as problem:
        return answer(str(problem))
    except (Exception, SystemExit) as error:
        return answer(f"{request['file']} cannot be loaded in {sys.executable}: {described(error)}")
    answer("")
    while True:
        height, width, pixels = requests.get()
        answer(*call(function, np.frombuffer(pixels, np.uint8).reshape(height, width, 3)), read_files.take())


if __name__ == "__main__":
    serve()
