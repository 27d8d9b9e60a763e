"""The record of the files that Eyeline wrote for this user, and the lock that a writer holds."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock
from platformdirs import user_data_path

UNKNOWN_OWNER = "unknown"  # 0.1.0 did not record the layer
_TABLE = "CREATE TABLE IF NOT EXISTS written_v2 (place BLOB PRIMARY KEY, records TEXT NOT NULL)"
_WAIT_SECONDS = 30


class Record(NamedTuple):
    """One file. `Destination` and `OutputFile` in `atomic_write` explain the fields."""

    name: str
    digest: str
    kind: str
    owner: str
    filter: str = ""
    images: Sequence[int] = ()


def ledger_file() -> Path:
    return user_data_path("Eyeline", appauthor=False) / "exports.sqlite"


class Ledger:
    """The records of one place: a file or a folder that the user named. `with` waits for its lock.

    A ledger that cannot be used knows no file, and `problem` says why.
    """

    def __init__(self, place: Path) -> None:
        self._place = bytes(place)
        self._held = ExitStack()
        self.key = hashlib.sha256(self._place).hexdigest()[:16]
        self.problem = ""
        self.records: list[Record] = []

    def __enter__(self) -> Self:
        with ExitStack() as held:
            with self._noting_failure():
                _lock_file(self.key).parent.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(_lock_file(self.key)))
                self._connection = sqlite3.connect(ledger_file(), timeout=_WAIT_SECONDS)
                held.callback(self._connection.close)
                self.records = self._read()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def store(self, records: Iterable[Record]) -> None:
        """Replace the place's records."""
        if not self.problem:
            with self._noting_failure(), self._connection:
                row = self._place, json.dumps(list(records))
                self._connection.execute("INSERT OR REPLACE INTO written_v2 VALUES (?, ?)", row)

    def has_no_writer(self, key: str) -> bool:
        """Whether a place is known, and no other writer is at work on it."""
        with suppress(OSError):  # which the lock's timeout is too
            if key == self.key:
                return not self.problem
            if _lock_file(key).exists():
                with FileLock(_lock_file(key), timeout=0):
                    return True
        return False

    def _read(self) -> list[Record]:
        execute = self._connection.execute
        execute(_TABLE)
        if rows := execute("SELECT records FROM written_v2 WHERE place = ?", (self._place,)).fetchall():
            return [Record(*values) for values in json.loads(rows[0][0])]
        if not execute("SELECT 1 FROM sqlite_master WHERE name = 'written_v1'").fetchall():
            return []
        # Version 1 names an export by three lines: its format, the project's folder and the place.
        ending, place = b"\n" + self._place, Path(os.fsdecode(self._place))
        query = "SELECT path, digest, export FROM written_v1 WHERE substr(export, ?) = ?"
        folder = place if place.is_dir() else place.parent
        records = []
        for path, digest, export in execute(query, (-len(ending), ending)).fetchall():
            name, kind = Path(os.fsdecode(path)).relative_to(folder), export.partition(b"\n")[0].decode()
            records.append(Record(name.as_posix(), digest.hex(), kind, UNKNOWN_OWNER))
        return records

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.problem = f"{ledger_file()} cannot be used ({cause})"


def _lock_file(key: str) -> Path:
    return ledger_file().with_name("locks") / key
