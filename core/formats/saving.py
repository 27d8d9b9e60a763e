"""Putting an export's files in place: all of them or none, and never over a user's own work unasked."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from eyeline.core.errors import EyelineError
from eyeline.core.formats.base import Output
from eyeline.core.wording import count_of

_LEDGER = """CREATE TABLE IF NOT EXISTS written_v1 (
    path BLOB PRIMARY KEY, digest BLOB NOT NULL, export BLOB NOT NULL, image BLOB NOT NULL) WITHOUT ROWID"""


class WouldOverwrite(EyelineError):
    """Files are in the way that Eyeline did not write, or that someone has changed since."""

    def __init__(self, files: list[Path]) -> None:
        others = f" (and {count_of(len(files) - 1, 'more file')})" * (len(files) > 1)
        super().__init__(f"{files[0]}{others} exists, and is not an unchanged export of Eyeline's.")


class _Staged(NamedTuple):
    target: Path
    copy: Path
    digest: bytes
    image: str


def ledger_file() -> Path:
    """The digests of the files that exports wrote, which tell them from the user's own."""
    return user_data_path("Eyeline", appauthor=False) / "exports.sqlite"


def save(
    outputs: Iterable[Output],
    folder: Path,
    export: str,
    images: set[str],
    protected: set[Path],
    overwrite: bool,
) -> int:
    """Write files under `folder` and return their number.

    What an earlier run of the same `export` made from these `images`, and this one does not, is removed.
    `protected` files are never replaced.
    """
    try:
        with _staging(folder) as staging:
            staged = [_stage(output, folder, staging / str(index)) for index, output in enumerate(outputs)]
            if len({file.target for file in staged}) < len(staged):
                raise EyelineError("Two images would be written under one name. Rename one of them.")
            if touched := protected & {file.target for file in staged}:
                raise EyelineError(f"{min(touched)} is part of the project, and is never written to.")
            changed = _cleared(staged, overwrite)
            with ExitStack() as undo:
                for file in changed:
                    _put_in_place(file, undo)
                undo.pop_all()
    except OSError as error:
        raise EyelineError(f"Cannot write to {folder}: {error.strerror}. Nothing was changed.") from error
    _remove_stale(export, images, {file.target for file in staged} | protected)
    with _ledger() as ledger:
        rows = [(bytes(f.target), f.digest, os.fsencode(export), os.fsencode(f.image)) for f in staged]
        ledger.executemany("INSERT OR REPLACE INTO written_v1 VALUES (?,?,?,?)", rows)
    return len(staged)


def as_bytes(content: str | bytes | Path) -> bytes:
    if isinstance(content, str):
        return content.encode(errors="backslashreplace")  # a file's name may not be valid Unicode
    return content if isinstance(content, bytes) else content.read_bytes()


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, so that moving a file from it is one step."""
    nearest = next(above for above in (folder, *folder.parents) if above.exists())
    with tempfile.TemporaryDirectory(prefix=".eyeline-", dir=nearest) as name:
        yield Path(name)


def _stage(output: Output, folder: Path, copy: Path) -> _Staged:
    target = Path(os.path.normpath(folder / output.name))
    if not target.is_relative_to(folder):
        raise EyelineError(f"{output.name} would be written outside {folder}.")
    data = as_bytes(output.content)
    copy.write_bytes(data)
    return _Staged(target, copy, hashlib.sha256(data).digest(), output.image)


def _cleared(staged: list[_Staged], overwrite: bool) -> list[_Staged]:
    """The files that differ from what is there, once it is sure that they may replace it."""
    present = {file.target: _digest(file.target) for file in staged if os.path.lexists(file.target)}
    if folders := [target for target in present if target.is_dir()]:
        raise EyelineError(f"{folders[0]} is a folder, where a file should go.")
    changed = [file for file in staged if present.get(file.target) != file.digest]
    foreign = {file.target for file in changed if present.get(file.target, _EMPTY) != _EMPTY}
    if foreign and not overwrite:
        with _ledger() as ledger:
            query = "SELECT 1 FROM written_v1 WHERE path = ? AND digest = ?"
            foreign = {t for t in foreign if not ledger.execute(query, (bytes(t), present[t])).fetchone()}
        if foreign:
            raise WouldOverwrite(sorted(foreign))
    return changed


def _put_in_place(file: _Staged, undo: ExitStack) -> None:
    if not file.target.parent.is_dir():
        for folder in reversed([above for above in file.target.parents if not above.exists()]):
            folder.mkdir()
            undo.callback(folder.rmdir)
    if file.target.exists():
        previous = Path(shutil.copy2(file.target, file.copy.with_suffix(".previous")))
        shutil.copymode(previous, file.copy)
        file.copy.replace(file.target)
        undo.callback(previous.replace, file.target)
    else:
        file.copy.replace(file.target)
        undo.callback(file.target.unlink)


def _remove_stale(export: str, images: set[str], keep: set[Path]) -> None:
    with _ledger() as ledger:
        query = "SELECT path, digest, image FROM written_v1 WHERE export = ?"
        for path, digest, image in ledger.execute(query, (os.fsencode(export),)).fetchall():
            if os.fsdecode(image) in images and (file := Path(os.fsdecode(path))) not in keep:
                if _digest(file) == digest:
                    file.unlink()
                ledger.execute("DELETE FROM written_v1 WHERE path = ?", (path,))


@contextmanager
def _ledger() -> Iterator[sqlite3.Connection]:
    """Without a usable ledger an export still works, and takes every file in its way for the user's."""
    with ExitStack() as stack:
        try:
            ledger_file().parent.mkdir(parents=True, exist_ok=True)
            connection = stack.enter_context(closing(sqlite3.connect(ledger_file(), 30)))
            connection.execute(_LEDGER)
        except (OSError, sqlite3.Error):
            connection = stack.enter_context(closing(sqlite3.connect(":memory:")))
            connection.execute(_LEDGER)
        with suppress(OSError, sqlite3.Error), connection:
            yield connection


def _digest(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").digest()
    return None


_EMPTY = hashlib.sha256().digest()
