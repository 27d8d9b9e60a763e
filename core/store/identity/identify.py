"""Recording which picture a file holds, once that matters."""

from collections.abc import Callable, Collection
from pathlib import Path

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


def identify_copies(database: Database, root: Path, sought: list[Content], progress: Progress) -> None:
    """Record the files that may be copies of lost pictures, so that none is later taken for their return."""
    by_bytes = {content.fingerprint: content for content in sought if content.fingerprint}
    condition = f"bytes {AMONG} AND picture IS NULL AND fingerprint IS NULL AND NOT missing"

    def content_of(file: MediaFile) -> Content:
        progress.check()
        content = file.content(decode=False)
        return by_bytes.get(content.fingerprint or "", content)

    _record(
        database, root, known_media(database, condition, [content.bytes for content in sought]), content_of
    )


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
