"""The guard on every file that Eyeline writes for a user: all or none, and never over other work unasked.

New files wait in a hidden folder, enter the ledger and only then move into place. So after a kill, the next
write knows both the old files and the new ones as its own, and clears the hidden folder.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import EyelineError, WouldOverwrite
from eyeline.core.files.ledger import UNKNOWN_OWNER, Ledger, Record

Content = str | bytes | Path  # a path is copied

_STAGING = ".eyeline-partial-"
_EMPTY = hashlib.sha256().hexdigest()
_PROJECT_PATH = re.compile(r"\.eyeline(-journal|-wal|-shm)?$|/\.[^/]+\.backups/", re.IGNORECASE)
_PROJECT_HEADER = re.compile(rb"SQLite format 3\0.{52}EYEL", re.DOTALL)


class OutputFile(NamedTuple):
    name: str  # from the destination's folder, with slashes
    content: Content
    images: Sequence[int] = ()  # the ids of those that it tells of


class WriteReport(NamedTuple):
    files: int
    notes: dict[str, int]  # what else the user should know, and of how many files


@dataclass(frozen=True, kw_only=True)
class Destination:
    """Where a write goes, and what it may replace there.

    Without `overwrite`, that is an unchanged file of the same kind and owner, unless the file tells of an
    image that this write leaves out.
    """

    place: Path  # the resolved file or folder that the user named
    is_folder: bool = False
    kind: str  # such as the format's name
    owner: str = ""  # the project and its layers
    omitted: Set[int] = frozenset()  # the images left out, which may grow while the files are made
    filter: str = ""
    filtered: Set[int] = frozenset()  # the images that `filter` leaves out, which a repeat of it may drop
    is_whole: bool = True  # if not, the earlier files of images that are left out can stay
    is_photo: Callable[[Path], bool] = lambda file: False
    overwrite: bool = False

    @property
    def folder(self) -> Path:
        return self.place if self.is_folder else self.place.parent

    def check(self) -> None:
        """Refuse now what `write` would refuse after long work."""
        with self._locked() as locked:
            if not self.is_folder:
                locked.must_write(self.place.name, digest=None)

    def write(self, files: Iterable[OutputFile]) -> WriteReport:
        """Also removes the unchanged files of the earlier write that this one supersedes."""
        with self._locked() as locked:
            return locked.write(files)

    def write_file(self, content: Content, images: Sequence[int] = ()) -> WriteReport:
        return self.write([OutputFile(self.place.name, content, images)])

    @contextmanager
    def _locked(self) -> Iterator["_LockedWrite"]:
        try:
            with Ledger(self.place) as ledger:
                yield _LockedWrite(self, ledger)
        except OSError as error:
            message = f"Cannot write {self.place}: {error.strerror}. Nothing was changed."
            raise EyelineError(message) from error


def as_bytes(content: Content) -> bytes:
    if isinstance(content, str):
        return content.encode(errors="backslashreplace")  # a file's name may not be valid Unicode
    return content if isinstance(content, bytes) else content.read_bytes()


class _LockedWrite:
    """One write, under its place's lock."""

    def __init__(self, to: Destination, ledger: Ledger) -> None:
        self._to, self._ledger, self._folder = to, ledger, to.folder
        self._earlier: dict[str, list[Record]] = defaultdict(list)
        for record in ledger.records:
            self._earlier[record.name].append(record)
        self._existing = [above for above in (to.folder, *to.folder.parents) if above.exists()]
        self._clear_leftovers()
        if not self._existing[0].is_dir():
            raise EyelineError(f"{self._existing[0]} is a file, where a folder should be.")
        if not os.access(self._existing[0], os.W_OK):
            raise EyelineError(f"The folder {self._existing[0]} cannot be written to. Choose another.")
        for record in ledger.records:
            is_rival = record.kind == to.kind and record.owner not in (to.owner, UNKNOWN_OWNER)
            if is_rival and not to.overwrite and self._is_unchanged(record):
                self._ask(to.place, "was written from another project or layer")

    def write(self, files: Iterable[OutputFile]) -> WriteReport:
        to = self._to
        records: dict[str, Record] = {}
        copies: dict[str, Path] = {}
        with self._staging() as staging:
            for name, content, images in files:
                if name in records:
                    raise EyelineError("Two images would be written under one name. Rename one of them.")
                source = content if isinstance(content, Path) else as_bytes(content)
                digest = _digest_of(source)
                records[name] = Record(name, digest, to.kind, to.owner, to.filter, images)
                if self.must_write(name, digest):
                    copies[name] = staging / str(len(copies))
                    if isinstance(source, Path):
                        shutil.copyfile(source, copies[name])
                    else:
                        copies[name].write_bytes(source)
            if not (to.overwrite or any(record.images for record in records.values())) and any(
                record.images and self._is_unchanged(record) for record in self._ledger.records
            ):
                self._ask(to.place, "holds images, and this would leave it empty")
            stale, kept = self._leftovers(records)
            self._ledger.store([*self._ledger.records, *records.values()])
            with ExitStack() as undo:
                # Hidden files go first, since they keep exported pictures out of projects.
                for name in sorted(copies, key=_is_hidden, reverse=True):
                    _put_in_place(copies[name], self._folder / name, undo)
                for index, name in enumerate(stale):
                    _move(self._folder / name, staging / f"{index}.stale", undo)
                undo.pop_all()
        for folder in {(self._folder / name).parent for name in stale}:
            _remove_if_empty(folder, self._folder)
        if self._ledger.records:
            others = [
                record
                for record in self._ledger.records
                if record.name in kept or (record.kind != to.kind and record.name not in copies)
            ]
            self._ledger.store([*others, *records.values()])
        notes = {
            "files of the earlier export, removed": len(stale),
            "files of the earlier export, kept for images that this one leaves out": len(kept),
        }
        if problem := self._ledger.problem:
            notes[f"files that will need --overwrite next time, since {problem}"] = len(records)
        return WriteReport(len(records), {what: count for what, count in notes.items() if count})

    def must_write(self, name: str, digest: str | None) -> bool:
        """Whether the file differs from what is there. Raises if it may not replace that."""
        target = self._folder / name
        if name.startswith("/") or ".." in name.split("/"):
            raise EyelineError(f"{name} would be written outside {self._folder}.")
        exists = os.path.lexists(target)
        if exists and not (target.is_file() or target.is_symlink()):
            what = "a folder" if target.is_dir() else "a device or a pipe"
            raise EyelineError(f"{target} is {what}, where a file should go.")
        present = _digest(target) if exists else None
        if digest and present == digest:
            return False
        if _is_project_file(target, exists) or self._to.is_photo(target):
            raise EyelineError(f"{target} is part of a project, and is never written to.")
        if exists and present != _EMPTY:
            records = [record for record in self._earlier.get(name, ()) if record.digest == present]
            if not records:
                unknown = f"cannot be recognised, since {self._ledger.problem}"
                self._ask(target, unknown if self._ledger.problem else "is not as Eyeline wrote it")
            elif all(objections := [self._objection(record) for record in records]):
                self._ask(target, objections[0])
        return True

    def _leftovers(self, new: dict[str, Record]) -> tuple[list[str], set[str]]:
        """Among the earlier files of this kind that are not written again, those to remove and to keep."""
        to, stale, kept = self._to, set(), set()
        shared = {record.name for record in self._ledger.records if record.kind != to.kind}
        for record in self._ledger.records:
            if record.name in new or record.name in shared or not self._is_unchanged(record):
                continue
            if record.owner == to.owner and not to.is_whole and self._lost(record):
                kept.add(record.name)
            elif not to.is_photo(self._folder / record.name):
                if objection := self._objection(record):
                    self._ask(to.place, objection)
                stale.add(record.name)
        return [name for name in sorted(stale - kept) if not (kept and _is_hidden(name))], kept

    def _objection(self, record: Record) -> str:
        if record.kind != self._to.kind:
            return f"holds another kind of output ({record.kind})"
        if record.owner == UNKNOWN_OWNER:
            return "was written by Eyeline 0.1.0, which did not record the layer"
        if record.owner != self._to.owner:
            return "was written from another project or layer"
        return "has images that would now be left out" if self._lost(record) else ""

    def _lost(self, record: Record) -> bool:
        is_filtered = record.filter != self._to.filter and not self._to.filtered.isdisjoint(record.images)
        return is_filtered or not self._to.omitted.isdisjoint(record.images)

    def _is_unchanged(self, record: Record) -> bool:
        return _digest(self._folder / record.name) == record.digest

    def _ask(self, path: Path, reason: str) -> None:
        if not self._to.overwrite:
            raise WouldOverwrite(f"{path} exists, and {reason}.")

    def _clear_leftovers(self) -> None:
        for folder in self._existing:
            for staging in folder.glob(f"{_STAGING}*"):
                if self._ledger.has_no_writer(staging.name.removeprefix(_STAGING).partition("-")[0]):
                    shutil.rmtree(staging, ignore_errors=True)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """A hidden folder on the same disk, so that moving a file from it is one step."""
        staging = tempfile.mkdtemp(prefix=f"{_STAGING}{self._ledger.key}-", dir=self._existing[0])
        with ExitStack() as cleaning:
            for _ in range(2):  # Ctrl+C may stop the first
                cleaning.callback(shutil.rmtree, staging, ignore_errors=True)
            yield Path(staging)


def _put_in_place(copy: Path, target: Path, undo: ExitStack) -> None:
    """Each step's undoing is noted before the step, since Ctrl+C can come between any two lines."""
    if not target.parent.is_dir():
        existing = next(above for above in target.parents if above.exists())
        undo.callback(_remove_if_empty, target.parent, existing)
        target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        previous = Path(shutil.copy2(target, copy.with_suffix(".previous")))
        shutil.copymode(previous, copy)
        undo.callback(previous.replace, target)
    else:
        undo.callback(target.unlink, missing_ok=True)
    copy.replace(target)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    undo.callback(lambda: target.exists() and target.replace(source))
    source.replace(target)


def _remove_if_empty(folder: Path, up_to: Path) -> None:
    with suppress(OSError):
        while folder != up_to:
            folder.rmdir()
            folder = folder.parent


def _is_hidden(name: str) -> bool:
    return "/." in f"/{name}"


def _is_project_file(file: Path, exists: bool) -> bool:
    """A project file under any name, its journal or a backup."""
    if _PROJECT_PATH.search(file.as_posix()):
        return True
    if file.name.endswith("-journal"):
        return _is_project_file(file.with_name(file.name.removesuffix("-journal") or "-"), exists=True)
    with suppress(OSError):
        if exists and file.is_file():
            with file.open("rb") as stream:
                return bool(_PROJECT_HEADER.match(stream.read(100)))
    return False


def _digest(file: Path) -> str | None:
    with suppress(OSError):
        if file.is_file():
            return _digest_of(file)
    return None


def _digest_of(source: bytes | Path) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    with source.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
