"""The pictures that a project's images show now, recorded when an image first holds something."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from eyeline.core.files.folder import is_video
from eyeline.core.files.stamps import stamp_at
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import Content, MediaFile, Seen, read_each
from eyeline.core.store.identity.media_rows import MEDIA, known_from
from eyeline.core.store.schema import AMONG, Row

_OF_IMAGES = f"id IN (SELECT media FROM image WHERE id {AMONG})"


def identify(database: Database, root: Path, image_ids: Collection[int], decode: bool) -> None:
    """Not before then, so that a large folder opens quickly. The scan identifies videos."""
    lacking = "picture IS NULL" if decode else "picture IS NULL AND fingerprint IS NULL"
    rows = database.read(f"{MEDIA} WHERE {_OF_IMAGES} AND {lacking} AND NOT missing", str(list(image_ids)))
    _record(database, root, rows, lambda file: file.content(decode))


def identify_copies(database: Database, root: Path, sought: list[Content], check: Callable[[], None]) -> None:
    """Record the files that may be copies of lost pictures, so that none is later taken for their return."""
    by_bytes = {content.fingerprint: content for content in sought if content.fingerprint}
    query = f"{MEDIA} WHERE bytes {AMONG} AND picture IS NULL AND fingerprint IS NULL AND NOT missing"

    def content_of(file: MediaFile) -> Content:
        check()
        content = file.content(decode=False)
        return by_bytes.get(content.fingerprint or "", content)

    _record(database, root, database.read(query, str([content.bytes for content in sought])), content_of)


def _record(database: Database, root: Path, rows: list[Row], read: Callable[[MediaFile], Content]) -> None:
    stills = (row for row in map(known_from, rows) if not is_video(row.path))
    files = {MediaFile(root, row.path, row.stamp): row for row in stills}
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


def are_current(database: Database, root: Path, image_ids: Collection[int] | None) -> bool:
    """Whether the files of these images, by default all, are as the last scan found them."""
    query = "SELECT path, bytes, modified, changed FROM media WHERE NOT missing"
    if image_ids is None:
        rows = database.read(query)
    else:
        rows = database.read(f"{query} AND {_OF_IMAGES}", str(list(image_ids)))
    return all(stamp_at(root, os.fsdecode(row[0])) == row[1:] for row in rows)


def seen_now(database: Database, image_ids: Collection[int]) -> dict[int, Seen]:
    query = f"""SELECT image.id, revision, bytes, fingerprint, picture FROM image
                JOIN media ON media.id = image.media WHERE image.id {AMONG}"""
    return {
        row[0]: Seen(row[1], Content.of_row(*row[2:])) for row in database.read(query, str(list(image_ids)))
    }
