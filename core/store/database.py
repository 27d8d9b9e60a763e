"""The SQLite file behind a project: opening it safely, transactions and copies."""

import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from eyeline.core.errors import Damaged, EyelineError, ProjectError, SaveError
from eyeline.core.store import schema
from eyeline.core.store.backups import backups_of, connect_to_read, keep_for_good, write_backup
from eyeline.core.store.migrations import migrate, version_of
from eyeline.core.store.schema import Row

WAIT_FOR_OTHER_WRITER_SECONDS = 30
_ROWS_AT_ONCE = 2000
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """One connection, which threads share under a lock.

    A file that cannot be written is worked on in a private copy, which is gone when this closes.
    """

    def __init__(self, file: Path, read_only: bool = False) -> None:
        self._lock = threading.Condition()
        self._long_reads = 0
        self._data_version = 0
        self.notices: list[str] = []  # what opening it did that the user should know
        self._connect(file, read_only or (file.exists() and not _is_writable(file)))

    def read(self, sql: str, *arguments: object) -> list[Row]:
        """A long read lets short ones through between its pieces, but no write. A list goes in as JSON."""
        arguments = tuple(str(each) if isinstance(each, list) else each for each in arguments)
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

    def values(self, sql: str, *arguments: object) -> set[Any]:
        """Of a query with one column."""
        return {value for (value,) in self.read(sql, *arguments)}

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
                cause = str(error) if self.file.exists() else "the file has been moved or deleted"
                if self.file.exists() and getattr(error, "sqlite_errorname", "") == "SQLITE_READONLY_DBMOVED":
                    cause = (
                        "another program has replaced the file. Open the folder again to go on with that one"
                    )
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
        if not (self.is_read_only or self.file.exists()):
            raise SaveError(
                f"{self.file} is gone. Unless it was moved, its edits are only in this window now."
            )

    def check_writable(self) -> None:
        """Call it before writing anything that must last. It notices a file that has become writable."""
        if not self.is_read_only:
            return
        if not _is_writable(self.file):
            raise SaveError(f"Cannot save to {self.file}: it or its folder is read-only.")
        if self.file.stat().st_mtime_ns != self._modified:
            raise SaveError(f"{self.file} has changed since it was opened read-only. Open it again.")
        with self._alone(), closing(Database(self.file)) as writable:
            writable.replace_with(self)
            self._connection.close()
            self._connect(self.file)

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
            try:
                with closing(Database(file)) as copy:
                    copy.replace_with(self)
            except SaveError:
                file.unlink(missing_ok=True)
                raise
            self.close()
            self._connect(file)

    def replace_with(self, source: "Database") -> None:
        """Take all that the source holds, in one transaction."""

        def give_up_if_busy(status: int, *_: int) -> None:
            if status == sqlite3.SQLITE_BUSY:
                raise SaveError(f"Cannot write {self.file}: another program is writing to it.")

        try:
            with self._alone(), source._alone():
                source._connection.backup(self._connection, progress=give_up_if_busy)
        except sqlite3.Error as error:
            raise SaveError(f"Cannot write {self.file}: {error}.") from error

    def back_up(self, reason: str = "") -> None:
        """Like a long read, it lets reads through but no write."""
        if self.is_read_only:
            return
        with self.transaction():
            self._long_reads += 1
            self._lock.release()
            try:
                write_backup(self.file, reason)
            finally:
                self._lock.acquire()
                self._long_reads -= 1
                self._lock.notify_all()

    def close(self) -> None:
        with self._alone():
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA journal_mode = DELETE")  # removes the empty journal
            self._connection.close()

    def _connect(self, file: Path, read_only: bool = False) -> None:
        self.file, self.is_read_only = file, read_only
        is_new = not file.exists()
        if not is_new and not file.stat().st_size and backups_of(file):
            raise Damaged(self._damage_message("it is empty"))
        self._modified = 0 if is_new else file.stat().st_mtime_ns
        try:
            self._connection = sqlite3.connect(
                "" if read_only else file,
                timeout=WAIT_FOR_OTHER_WRITER_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                if read_only:
                    _copy(file, self._connection)
                self._prepare()
            except BaseException:
                self._connection.close()
                raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in _DAMAGED:
                raise Damaged(self._damage_message(str(error))) from error
            raise SaveError(f"Cannot {'create' if is_new else 'open'} {file}: {error}.") from error

    def _prepare(self) -> None:
        execute = self._connection.execute
        execute("PRAGMA fullfsync = ON")  # without it, macOS leaves a commit in the drive's cache
        if not execute("PRAGMA page_count").fetchone()[0]:
            self._create()
        if execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
            raise ProjectError(f"{self.file} is not an Eyeline project. It was left as it is.")
        if version_of(self._connection) > schema.VERSION:
            raise ProjectError(f"{self.file} is from a newer Eyeline. Upgrade Eyeline to open it.")
        if execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise Damaged(self._damage_message("its pages do not fit together"))
        # A write-ahead log would keep recent edits in a second file, and is unsafe on network drives.
        execute("PRAGMA journal_mode = TRUNCATE")
        if version_of(self._connection) < schema.VERSION:
            self._migrate()
        execute("PRAGMA foreign_keys = ON")
        self._data_version = execute("PRAGMA data_version").fetchone()[0]

    def _create(self) -> None:
        with self.transaction() as connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                return  # another process was first
            for statement in schema.TABLES:
                connection.execute(statement)
            if not self.is_read_only and (backups := backups_of(self.file)):
                keep_for_good(backups[0], "last of an earlier project")
                self.notices.append(
                    f"{self.file} was gone, so this project is new. `eyeline restore` lists its backups."
                )

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if (version := version_of(connection)) < schema.VERSION and not self.is_read_only:
                write_backup(self.file, f"version {version}")
                self.notices.append(f"Upgraded {self.file}, after keeping a backup of version {version}.")
            migrate(connection)

    def _damage_message(self, cause: str) -> str:
        advice = (
            " `eyeline restore` or File > Restore goes back to a backup." if backups_of(self.file) else ""
        )
        return f"{self.file} is damaged ({cause}) and was left as it is.{advice}"


class ForeignDatabase(Database):
    """A private copy of someone else's project file. An upgrade changes only the copy."""

    def __init__(self, file: Path) -> None:
        super().__init__(file, read_only=True)

    def _prepare(self) -> None:
        # Eyeline makes neither of these, and SQLite would run the statements in them.
        query = "SELECT type FROM sqlite_master WHERE type IN ('trigger', 'view')"
        if found := self._connection.execute(query).fetchone():
            raise ProjectError(f"{self.file} is not as Eyeline wrote it, since it holds an SQL {found[0]}.")
        super()._prepare()

    def _damage_message(self, cause: str) -> str:
        return f"{self.file} is damaged ({cause}). Ask for another copy."


def _is_writable(file: Path) -> bool:
    """The journal goes beside the file."""
    return os.access(file, os.W_OK) and os.access(file.resolve().parent, os.W_OK)


def _copy(file: Path, target: sqlite3.Connection) -> None:
    try:
        with closing(connect_to_read(file)) as source:
            source.backup(target)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
            raise
        # A kill left a journal, which SQLite can play back only where it may write.
        with tempfile.TemporaryDirectory() as folder:
            for ending in ("", "-journal"):
                shutil.copyfile(f"{file}{ending}", f"{folder}/copy{ending}")
            with closing(sqlite3.connect(f"{folder}/copy")) as source:
                source.backup(target)
