"""The copies of a project file that are kept in a hidden folder beside it."""

import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import SaveError
from eyeline.core.wording import count_of

ROUTINE_KEPT = 5
_TIME = "%Y-%m-%dT%H%M%S"


class Backup(NamedTuple):
    """A routine one has no reason, and gives way to later ones. The others are never removed."""

    file: Path
    made: datetime
    reason: str

    def contents(self) -> str:
        query = """SELECT count(*), count(DISTINCT image) FROM face
                   WHERE layer IN (SELECT id FROM layer WHERE NOT is_run)"""
        try:
            with closing(connect_to_read(self.file)) as connection:
                faces, images = connection.execute(query).fetchone()
                [runs] = connection.execute("SELECT count(*) FROM layer WHERE is_run").fetchone()
        except sqlite3.Error:
            return "cannot be read"
        return f"{count_of(faces, 'labelled face')} on {count_of(images, 'image')}, {count_of(runs, 'run')}"

    @property
    def date(self) -> str:
        return f"{self.made.astimezone():%Y-%m-%d %H:%M:%S}"


def connect_to_read(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True, timeout=30)


def backups_of(project_file: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for file in _folder(project_file).glob("*.eyeline"):
        time, _, reason = file.stem.partition("_")
        with suppress(ValueError):  # somebody else's file
            found.append(Backup(file, datetime.fromisoformat(_with_colons(time)), reason.replace("-", " ")))
    return sorted(found, key=lambda backup: backup.made, reverse=True)


def is_backup(file: Path) -> bool:
    return file.parent.match(".*.backups")


def write_backup(project_file: Path, reason: str = "") -> None:
    """Call it inside a write transaction, which keeps two programs from doing this at once.

    A routine backup is made only if the file has changed since the last one.
    """
    backups = backups_of(project_file)
    if not reason and backups and backups[0].file.stat().st_mtime_ns > project_file.stat().st_mtime_ns:
        return
    partial = _folder(project_file) / "partial"
    try:
        partial.parent.mkdir(exist_ok=True)
        partial.unlink(missing_ok=True)
        with closing(connect_to_read(project_file)) as source, closing(sqlite3.connect(partial)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            source.backup(copy)
        partial.replace(place_for(project_file, reason))
        for old in [backup for backup in backups_of(project_file) if not backup.reason][ROUTINE_KEPT:]:
            old.file.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        with suppress(OSError):
            partial.unlink()
        raise SaveError(f"Cannot write a backup in {partial.parent}: {error}.") from error


def place_for(project_file: Path, reason: str) -> Path:
    ending = f"_{reason.replace(' ', '-')}" if reason else ""
    return _folder(project_file) / f"{datetime.now(UTC):{_TIME}.%f}Z{ending}.eyeline"


def keep_for_good(backup: Backup, reason: str) -> None:
    if not backup.reason:
        backup.file.replace(backup.file.with_stem(f"{backup.file.stem}_{reason.replace(' ', '-')}"))


def _folder(project_file: Path) -> Path:
    return project_file.with_name(f".{project_file.name}.backups")


def _with_colons(time: str) -> str:
    return f"{time[:13]}:{time[13:15]}:{time[15:]}"
