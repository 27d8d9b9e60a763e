"""Finding another project's pictures among this one's files."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from eyeline.core.progress import Progress
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import Content, MediaFile, Shift
from eyeline.core.store.identity.file_matching import Matching
from eyeline.core.store.identity.media_rows import Known, known_media, labelled_media


class Counterpart(NamedTuple):
    """Our file that has their picture, and what takes their labels to it."""

    path: str
    shift: Shift
    is_sure: bool = True  # False where release 0.1.0 may have shown the picture otherwise


def find_counterparts(
    database: Database,
    root: Path,
    among: Collection[str],
    sought: Mapping[Known, Sequence[int]],
    their_root: Path,
    progress: Progress,
) -> dict[Known, Counterpart]:
    """`sought` are their files, each with its labelled frames. One of our files stands for one of theirs.

    Among copies, one with their name is taken first, and then one that holds labels.
    """
    ours = [row for row in known_media(database, "NOT missing") if row.path in among]
    free = {row.path: MediaFile(root, row.path, row.stamp, progress) for row in ours}
    for row in ours:
        if row.content.picture:
            free[row.path].picture = row.content.picture  # which saves reading it
    names, labelled = {basename(row.path) for row in sought}, labelled_media(database)
    with_their_names = [row.path for row in ours if basename(row.path) in names]
    with_labels = [row.path for row in ours if row.id in labelled]
    waiting = {row: row for row in sought if row.content.is_known}
    found: dict[Known, Counterpart] = {}

    def seek(paths: Sequence[str]) -> None:
        # A date tells an original from its copies only inside one folder.
        rows = {r._replace(missing=False, stamp=r.stamp._replace(modified=-1)): r for r in waiting}
        files = {path: free[path] for path in paths if path in free}
        for row, file in Matching(files, list(rows), {row.id for row in rows}, []).places.items():
            if (shift := file.shift_from(row.content)) is not None:
                original = waiting.pop(rows[row])
                found[original] = _counterpart(original, free.pop(file.path), shift, sought[original])

    for paths in (with_their_names, with_labels, list(free)):
        if waiting:
            seek(paths)
    waiting = {_with_picture(row, their_root): row for row in waiting if not row.content.picture}
    if waiting:
        seek(list(free))
    return found


def _with_picture(row: Known, their_root: Path) -> Known:
    """Version 1 recorded only a file's bytes. Their own file, if it is at hand, tells its picture too."""
    file = MediaFile(their_root, row.path)
    if file.is_video or not file.has_bytes_of(row.content):
        return row
    return row._replace(content=Content(row.content.bytes, row.content.fingerprint, file.picture))


def _counterpart(row: Known, file: MediaFile, shift: Shift, frames: Sequence[int]) -> Counterpart:
    if row.stamp.changed:  # only version 1 kept no status time
        return Counterpart(file.path, shift)
    if file.is_video:
        return Counterpart(file.path, file.with_resizings(shift, [shift.frame(n) or 0 for n in frames]))
    return Counterpart(file.path, shift, is_sure=not file.changes_since_version_1()[0])
