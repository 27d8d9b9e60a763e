"""The SQLite file behind a project: opening it safely, transactions, copies and backups."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from eyeline.core.errors import EyelineError, ProjectError, SaveError
from eyeline.core.store import schema
from eyeline.core.store.schema import Row

BACKUPS_KEPT = 5
WAIT_FOR_OTHER_WRITER_SECONDS = 30
_ROWS_AT_ONCE = 2000
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """One connection, which threads share under a lock."""

    def __init__(self, file: Path) -> None:
        self._lock = threading.Condition()
        self._long_reads = 0
        self._data_version = 0
        self._connect(file)

    def read(self, sql: str, *arguments: object) -> list[Row]:
        """A long read lets short ones through between its pieces, but no write."""
        try:
            with self._lock:
                cursor = self._connection.execute(sql, arguments)
                rows = cursor.fetchmany(_ROWS_AT_ONCE)
                if len(rows) < _ROWS_AT_ONCE:
                    return rows
                self._long_reads += 1
            try:
                while True:
                    time.sleep(0)  # or this thread would take the lock straight back
                    with self._lock:
                        if not (piece := cursor.fetchmany(_ROWS_AT_ONCE)):
                            return rows
                    rows += piece
            finally:
                with self._lock:
                    cursor.close()
                    self._long_reads -= 1
                    self._lock.notify_all()
        except sqlite3.DatabaseError as error:
            raise ProjectError(f"Cannot read {self.file}: {error}.") from error

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._lock:
            self._lock.wait_for(lambda: not self._long_reads)
            yield

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block is on disk when it ends, or none of it is and SaveError says why."""
        with self._alone():
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield self._connection
            except sqlite3.OperationalError as error:
                cause = error if self.file.exists() else "the file has been moved or deleted"
                raise SaveError(f"Cannot save to {self.file}: {cause}.") from error
            except UnicodeEncodeError as error:
                raise EyelineError(
                    f"{error.object!r:.60} is not valid Unicode, so nothing was changed."
                ) from error
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode in _DAMAGED:
                    raise SaveError(self._damage_message(str(error))) from error
                raise

    def check_present(self) -> None:
        """A deleted file lives on only while it is open, and must be copied before then."""
        if not self.file.exists():
            raise SaveError(
                f"{self.file} is gone. Unless it was moved, its edits are only in this window now."
            )

    def changed_elsewhere(self) -> bool:
        """Whether another window or command has written since this was last asked."""
        [(version,)] = self.read("PRAGMA data_version")
        changed, self._data_version = version != self._data_version, version
        return bool(changed)

    def move_to(self, file: Path) -> None:
        """Carry on in a copy, for when the present file cannot be written."""
        if file.exists():
            raise SaveError(f"{file} exists already. Choose a new name.")
        with self._alone():
            self._copy_to(file)
            self.close()
            self._connect(file)

    def back_up(self) -> None:
        """Add a backup if the file has changed since the last one, and drop the oldest."""
        backups = self.backups()
        if backups and backups[-1].stat().st_mtime_ns > self.file.stat().st_mtime_ns:
            return
        stamp = time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
        self._copy_to(self._backup_folder / f"{stamp}.eyeline")
        for old in self.backups()[:-BACKUPS_KEPT]:
            old.unlink(missing_ok=True)

    def backups(self) -> list[Path]:
        """Oldest first."""
        return sorted(self._backup_folder.glob("*.eyeline"))

    def close(self) -> None:
        with self._alone():
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA journal_mode = DELETE")  # removes the empty journal
            self._connection.close()

    @property
    def _backup_folder(self) -> Path:
        return self.file.with_name(f".{self.file.name}.backups")

    def _connect(self, file: Path) -> None:
        self.file = file
        is_new = not file.exists()
        if not is_new and not file.stat().st_size and self.backups():
            raise ProjectError(self._damage_message("it is empty"))
        try:
            self._connection = sqlite3.connect(
                file, WAIT_FOR_OTHER_WRITER_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in _DAMAGED:
                raise ProjectError(self._damage_message(str(error))) from error
            raise SaveError(f"Cannot {'create' if is_new else 'open'} {file}: {error}.") from error

    def _prepare(self) -> None:
        execute = self._connection.execute
        if not execute("PRAGMA page_count").fetchone()[0]:
            with self.transaction():
                if not execute("SELECT 1 FROM sqlite_master").fetchall():  # another process may have won
                    for statement in schema.TABLES:
                        execute(statement)
        if execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
            raise ProjectError(f"{self.file} is not an Eyeline project. It was left as it is.")
        if execute("PRAGMA user_version").fetchone()[0] > schema.VERSION:
            raise ProjectError(f"{self.file} is from a newer Eyeline. Upgrade Eyeline to open it.")
        if execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise ProjectError(self._damage_message("its pages do not fit together"))
        # A write-ahead log would keep recent edits in a second file, and is unsafe on network drives.
        execute("PRAGMA journal_mode = TRUNCATE")
        execute("PRAGMA foreign_keys = ON")
        self._data_version = execute("PRAGMA data_version").fetchone()[0]

    def _copy_to(self, file: Path) -> None:
        partial = file.with_name(file.name + ".partial")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            partial.unlink(missing_ok=True)
            with self._lock, closing(sqlite3.connect(partial)) as copy:
                self._connection.backup(copy)
            partial.replace(file)
        except (OSError, sqlite3.Error) as error:
            with suppress(OSError):
                partial.unlink()
            raise SaveError(f"Cannot write {file}: {error}.") from error

    def _damage_message(self, cause: str) -> str:
        backups = self.backups()
        advice = f" To go back to the latest backup, copy {backups[-1]} over it." if backups else ""
        return f"{self.file} is damaged ({cause}) and was left as it is.{advice}"
