"""Keeping the media table in step with the folder, so that labels follow their pictures."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import ImageError
from eyeline.core.store.database import Database
from eyeline.core.store.folder import Stamp, Survey, fingerprint, is_video, storable, walk

_ROWS_PER_TRANSACTION = 10_000  # an edit waits for one transaction at most

LABELLED_IMAGES = """
    SELECT image FROM face WHERE layer IN (SELECT id FROM layer WHERE NOT is_run)
    UNION SELECT image FROM marks WHERE layer IN (SELECT id FROM layer WHERE NOT is_run)"""


class _Media(NamedTuple):
    id: int
    path: str
    missing: bool
    stamp: Stamp
    fingerprint: str | None


@dataclass
class _Contents:
    """Fingerprints of the files in the folder, read only when needed and only once."""

    root: Path
    known: dict[str, str | None] = field(default_factory=dict)

    def of(self, path: str) -> str | None:
        if path not in self.known:
            self.known[path] = fingerprint(self.root / path)
        return self.known[path]


def synchronise(database: Database, root: Path, survey: Survey) -> bool:
    """Record files that came, went, moved or changed, and return whether any did. Fills `survey`."""
    media = [
        _Media(id_, os.fsdecode(path), bool(missing), Stamp(size, modified), digest)
        for id_, path, missing, size, modified, digest in database.read(
            "SELECT id, path, missing, bytes, modified, fingerprint FROM media"
        )
    ]
    on_disk = _stamps(root, survey)
    contents = _Contents(root)
    settled = {m.path: m for m in media if not m.missing and on_disk.get(m.path) == m.stamp}
    unsettled = [m for m in media if settled.get(m.path) is not m]
    places = _find_places(database, unsettled, settled, on_disk, contents) if unsettled else {}
    gone = [m for m in unsettled if not m.missing and m not in places]
    if places or gone:
        with database.transaction() as connection:
            _record(connection, gone, places, on_disk, contents)
    taken = settled.keys() | places.values()
    new = {path: stamp for path, stamp in on_disk.items() if path not in taken}
    register(database, new)
    return _count_frames(database, root) or bool(places or gone or new)


def register(database: Database, files: Mapping[str, Stamp]) -> None:
    """Add files that have no row yet."""
    rows = ((storable(path), *stamp, 0 if is_video(path) else None) for path, stamp in files.items())
    while chunk := list(islice(rows, _ROWS_PER_TRANSACTION)):
        with database.transaction() as connection:
            [last] = connection.execute("SELECT ifnull(max(id), 0) FROM media").fetchone()
            connection.executemany(
                "INSERT OR IGNORE INTO media (path, bytes, modified, frames) VALUES (?, ?, ?, ?)", chunk
            )
            connection.execute(
                "INSERT INTO image (media, frame) SELECT id, frames FROM media WHERE id > ?", (last,)
            )


def missing_fingerprints(database: Database, root: Path, image_ids: Iterable[int]) -> list[tuple[str, int]]:
    """Fingerprints wait until an image holds something, so that a large folder opens quickly."""
    rows = database.read(
        """SELECT DISTINCT media.id, path FROM image JOIN media ON media.id = image.media
           WHERE image.id IN (SELECT value FROM json_each(?)) AND fingerprint IS NULL AND NOT missing""",
        str(list(image_ids)),
    )
    return [(digest, id_) for id_, path in rows if (digest := fingerprint(root / os.fsdecode(path)))]


def _count_frames(database: Database, root: Path) -> bool:
    """Give each new or changed video its frames. An unreadable one keeps frame 0, which shows the reason."""
    videos = database.read("SELECT id, path, bytes, modified FROM media WHERE frames = 0 AND NOT missing")
    for media_id, path, *stamp in videos:
        from eyeline.core.video.index import clip_index  # PyAV loads only for folders with video

        try:
            index = clip_index(root / os.fsdecode(path), Stamp(*stamp))
            frames, is_cut_off = len(index), index.is_cut_off
        except ImageError:
            frames, is_cut_off = 1, False
        with database.transaction() as connection:
            rows = ((media_id, frame) for frame in range(frames))
            connection.executemany("INSERT OR IGNORE INTO image (media, frame) VALUES (?, ?)", rows)
            connection.execute(
                "UPDATE media SET frames = ?, cut_off = ? WHERE id = ?", (frames, is_cut_off, media_id)
            )
    return bool(videos)


def _stamps(root: Path, survey: Survey) -> dict[str, Stamp]:
    stamps = {}
    for prefix, files in walk(root, survey):
        for file in files:
            stamps[prefix + file.name] = Stamp(0, 0)  # a broken link is listed, and shows its reason
            with suppress(OSError):
                stamps[prefix + file.name] = Stamp.of(file)
    return stamps


def _find_places(
    database: Database,
    unsettled: list[_Media],
    settled: dict[str, _Media],
    on_disk: dict[str, Stamp],
    contents: _Contents,
) -> dict[_Media, str]:
    """The path that each row now belongs to: first by its content, and failing that by its name."""
    labelled = {m for (m,) in database.read(f"SELECT media FROM image WHERE id IN ({LABELLED_IMAGES})")}
    contents.known.update((path, m.fingerprint) for path, m in settled.items() if m.fingerprint)
    free = {path for path in on_disk if path not in settled or settled[path].id not in labelled}
    places: dict[_Media, str] = {}

    def place(media: _Media, path: str) -> None:
        places[media] = path
        free.remove(path)

    def may_take(media: _Media, path: str) -> bool:
        # Only labels are worth taking a file from the row that it already has.
        is_worth_it = path not in settled or media.id in labelled
        return path in free and is_worth_it and is_video(path) == is_video(media.path)

    unsettled = sorted(unsettled, key=lambda m: (m.id not in labelled, m.missing))
    for media in unsettled:
        if media.fingerprint and may_take(media, media.path) and contents.of(media.path) == media.fingerprint:
            place(media, media.path)

    sought = [m for m in unsettled if m.fingerprint and m not in places]
    sizes = {m.stamp.bytes for m in sought}
    labelled_sizes = {m.stamp.bytes for m in sought if m.id in labelled}
    by_content = defaultdict(list)
    for path in sorted(free):
        if on_disk[path].bytes in (labelled_sizes if path in settled else sizes):
            by_content[contents.of(path)].append(path)
    for media in sought:
        if copies := [path for path in by_content[media.fingerprint] if may_take(media, path)]:
            name = Path(media.path).name
            place(media, min(copies, key=lambda path: (path in settled, Path(path).name != name)))

    for media in unsettled:
        if media not in places and may_take(media, media.path):
            place(media, media.path)
    return places


def _record(
    connection: sqlite3.Connection,
    gone: list[_Media],
    places: dict[_Media, str],
    on_disk: dict[str, Stamp],
    contents: _Contents,
) -> None:
    # Every path is freed before any is taken, since files may have swapped names.
    connection.executemany("UPDATE media SET missing = 1 WHERE id = ?", [(m.id,) for m in (*gone, *places)])
    connection.executemany(
        "UPDATE media SET missing = 1 WHERE path = ? AND NOT missing",
        [(storable(path),) for path in places.values()],
    )
    for media, path in places.items():
        digest = contents.known.get(path)
        connection.execute(
            """UPDATE media SET path = ?, missing = 0, bytes = ?, modified = ?,
               fingerprint = ifnull(?, fingerprint) WHERE id = ?""",
            (storable(path), *on_disk[path], digest, media.id),
        )
        if digest != media.fingerprint or not digest:
            _forget_content(connection, media.id, was_seen=bool(digest and media.fingerprint))


def _forget_content(connection: sqlite3.Connection, media_id: int, was_seen: bool) -> None:
    """Estimates of the old picture go. Its labels stay, marked for review."""
    here = "image IN (SELECT id FROM image WHERE media = :media)"
    runs, labels = (f"layer IN (SELECT id FROM layer WHERE {kind})" for kind in ("is_run", "NOT is_run"))
    connection.execute("UPDATE media SET frames = 0 WHERE id = ? AND frames", (media_id,))
    if not was_seen:  # it could not be read before, so a failure may no longer hold
        connection.execute(f"DELETE FROM marks WHERE {runs} AND {here} AND error != ''", {"media": media_id})
        return
    for statement in (
        *(f"DELETE FROM {table} WHERE {runs} AND {here}" for table in ("face", "marks", "trace")),
        f"INSERT OR IGNORE INTO marks (layer, image) SELECT layer, image FROM face WHERE {labels} AND {here}",
        f"UPDATE marks SET review = 1 WHERE {labels} AND {here}",
    ):
        connection.execute(statement, {"media": media_id})
