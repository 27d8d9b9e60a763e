"""Recording which picture a file holds, once that matters."""

from collections.abc import Callable, Collection
from pathlib import Path
from posixpath import basename

from eyeline.core.files.folder import is_video
from eyeline.core.files.stamps import stamp_at
from eyeline.core.progress import Progress
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import Content, MediaFile, read_each
from eyeline.core.store.identity.media_rows import Known, known_media
from eyeline.core.store.schema import AMONG


def identify(database: Database, root: Path, image_ids: Collection[int], decode: bool) -> None:
    """When an image first holds something, and not before, so that a large folder opens quickly."""
    lacking = "picture IS NULL" if decode else "picture IS NULL AND fingerprint IS NULL"
    condition = f"id IN (SELECT media FROM image WHERE id {AMONG}) AND {lacking} AND NOT missing"
    rows = known_media(database, condition, list(image_ids))
    _record(database, root, rows, lambda file: file.content(decode))


def identify_copies(database: Database, root: Path, lost: list[Known], progress: Progress) -> None:
    """Record the files that may be copies of lost pictures, so that none is later taken for their return."""
    by_bytes = {row.content.fingerprint: row.content for row in lost if row.content.fingerprint}
    lengths, names = {row.content.bytes for row in lost}, {basename(row.path) for row in lost}
    unknown = known_media(database, "picture IS NULL AND fingerprint IS NULL AND NOT missing") if lost else []

    def content_of(file: MediaFile) -> Content:
        progress.check()
        content = file.content(decode=file.stamp.bytes not in lengths)
        return by_bytes.get(content.fingerprint or "", content)

    alike = [row for row in unknown if row.stamp.bytes in lengths or basename(row.path) in names]
    _record(database, root, alike, content_of)


def _record(database: Database, root: Path, rows: list[Known], read: Callable[[MediaFile], Content]) -> None:
    files = {MediaFile(root, row.path, row.stamp): row for row in rows if not is_video(row.path)}
    contents = read_each(files, read)
    found = [
        (*content.row, row.id, *row.stamp)
        for row, content in zip(files.values(), contents, strict=True)
        if content.is_known and content != row.content and stamp_at(root, row.path) == row.stamp
    ]
    if found:
        with database.transaction() as connection:
            connection.executemany(
                """UPDATE media SET fingerprint = ?, picture = ?
                   WHERE id = ? AND (bytes, modified, changed) = (?, ?, ?)""",
                found,
            )
