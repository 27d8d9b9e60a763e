"""Telling that a file has changed: cheaply by its stamp, and surely by its fingerprint."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

_FINGERPRINTED_MEBIBYTES = 256


class Stamp(NamedTuple):
    """What tells cheaply that a file may have changed."""

    bytes: int
    modified: int
    changed: int = 0  # the status time, which also moves with a rename or an edit that keeps the date

    @staticmethod
    def of(file: Path | os.DirEntry[str]) -> "Stamp":
        status = file.stat()
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def stamp_at(root: Path, path: str) -> Stamp:
    try:
        status = os.stat(f"{root}/{path}")  # noqa: PTH116 - joining Paths takes longer than the call
    except OSError:
        return Stamp(0, 0)
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def fingerprint(file: Path) -> str | None:
    """A digest of the content, or None if the file cannot be read."""
    try:
        with file.open("rb", buffering=0) as stream:
            digest = hashlib.sha256(str(os.fstat(stream.fileno()).st_size).encode())
            for _ in range(_FINGERPRINTED_MEBIBYTES):
                if not (block := stream.read(1 << 20)):
                    break
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()[:32]
