"""Temporary copies of files from another machine, laid out as they were there."""

import os
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_writing = threading.Lock()


def write_copies(key: str, contents: Mapping[Path, bytes]) -> dict[Path, Path]:
    """Where each file's copy is. They last as long as the process, and the same key is written once."""
    with _writing:
        copies = {file: _inside(Path(_root().name, key), file) for file in contents}
        for file, copy in copies.items():
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(contents[file])
    return copies


def named_in(file: Path, name: str) -> Path:
    """The file that another one names. A copy names a copy, even by an absolute path."""
    named = Path(os.path.normpath(file.parent / os.path.expanduser(name)))  # noqa: PTH111 - never raises
    if _root.cache_info().currsize and file.is_relative_to(root := _root().name):
        return (
            named
            if named.is_relative_to(root)
            else _inside(Path(root, file.relative_to(root).parts[0]), named)
        )
    return named


@cache
def _root() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="eyeline-")


def _inside(folder: Path, file: Path) -> Path:
    return folder.joinpath(*Path(os.path.normpath(file)).parts[1:])
