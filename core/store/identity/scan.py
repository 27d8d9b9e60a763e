"""Keeping the media table in step with the folder, so that labels follow their pictures."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import ImageError
from eyeline.core.files.folder import Survey, is_video, storable, walk
from eyeline.core.files.stamps import Stamp, stamp_at
from eyeline.core.progress import Progress
from eyeline.core.store.database import Database
from eyeline.core.store.identity import move_labels
from eyeline.core.store.identity.content import Content, MediaFile, Shift, read_each
from eyeline.core.store.identity.file_matching import Matching
from eyeline.core.store.identity.identify import identify_copies
from eyeline.core.store.identity.media_rows import (
    MEDIA,
    Known,
    awaited_pictures,
    known_from,
    known_media,
    labelled_media,
)
from eyeline.core.store.schema import AMONG, Row

_ROWS_PER_TRANSACTION = 10_000  # an edit waits for one transaction at most


class _Placed(NamedTuple):
    row: Known
    file: MediaFile
    shift: Shift | None  # None where the picture is another
    content: Content


def synchronise(database: Database, root: Path, survey: Survey, progress: Progress) -> bool:
    """Record files that came, went, moved or changed, and return whether any did. Fills `survey`."""
    while True:
        rows = database.read(MEDIA)
        on_disk = _stamps(root, survey, progress)
        if (changed := _reconcile(database, root, rows, on_disk, progress)) is not None:
            return _count_frames(database, root, progress) or changed


def register(database: Database, files: Mapping[str, Stamp], is_new: bool = False) -> None:
    """Add files that have no row yet."""
    items = iter(files.items())
    while chunk := list(islice(items, _ROWS_PER_TRANSACTION)):
        with database.transaction() as connection:
            _insert(connection, chunk, is_new)


def _reconcile(
    database: Database, root: Path, rows: list[Row], on_disk: dict[str, Stamp], progress: Progress
) -> bool | None:
    """Whether anything changed, or None if another writer got there first."""
    settled = {os.fsdecode(r[1]): r for r in rows if not r[2] and on_disk.get(os.fsdecode(r[1])) == r[3:6]}
    unsettled = [row for row in rows if row[2] or os.fsdecode(row[1]) not in settled]
    new = {path: stamp for path, stamp in on_disk.items() if path not in settled}
    opened = {path: row for path, row in settled.items() if row[8]}
    if not (new or opened or any(not row[2] for row in unsettled)):
        return False
    labelled = labelled_media(database)
    arrived = new | {path: on_disk[path] for path, row in opened.items() if row[0] not in labelled}
    known, awaited = [known_from(row) for row in unsettled], awaited_pictures(database)
    files = (
        {p: MediaFile(root, p, stamp, progress) for p, stamp in arrived.items()} if known or awaited else {}
    )
    matching = Matching(files, known, labelled, list(awaited))
    rows_by_file = {file: row for row, file in matching.places.items()}
    placed = read_each(rows_by_file, lambda file: _placed(database, rows_by_file[file], file, labelled))
    gone = [row for row in known if not row.missing and row not in matching.places]
    returned = [
        (row.id, made_on, file, shift, file.content(decode=True))
        for row, file in matching.returned.items()
        for made_on in awaited[row]
        if (shift := file.shift_from(made_on)) is not None
    ]
    if placed or gone or returned or opened:
        read = [*unsettled, *opened.values()]
        with database.transaction() as connection:
            query = f"{MEDIA} WHERE id {AMONG} OR id > ?"
            now = connection.execute(query, (str([row[0] for row in read]), max(row[0] for row in rows)))
            if set(now) != set(read):
                return None
            _record(connection, gone, placed)
            for media, made_on, file, shift, content in returned:
                move_labels.bring_back(connection, media, made_on, _row_at(connection, file, content), shift)
            connection.execute("UPDATE media SET is_new = 0 WHERE is_new")
    taken = {each.file.path for each in placed}
    register(database, {path: stamp for path, stamp in new.items() if path not in taken})
    if known or awaited:
        missing = known_media(database, "missing")
        sought = [*(row for row in missing if row.id in labelled), *awaited_pictures(database)]
        identify_copies(database, root, sought, progress)
    return bool(new or placed or gone or returned)


def _placed(database: Database, row: Known, file: MediaFile, labelled: set[int]) -> _Placed:
    old = row.content
    if not old.is_known:
        return _Placed(row, file, None, Content(file.stamp.bytes))
    shift, decode = file.shift_from(old), row.id in labelled or old.picture is not None
    if shift is None and file.is_closed_to_us(row.stamp):
        return _Placed(row, file, Shift(), old)
    is_same_file = file.has_bytes_of(old) and not file.is_video and (old.picture or not decode)
    placed = _Placed(row, file, shift, old if is_same_file else file.content(decode))
    if shift is None or row.stamp.changed:  # only version 1 kept no status time
        return placed
    if file.is_video:
        query = f"SELECT frame FROM image WHERE media = ? AND id IN ({move_labels.LABELLED_IMAGES})"
        frames = [shift.frame(frame) or 0 for frame in database.values(query, row.id)]
        return placed._replace(shift=file.with_resizings(shift, frames))
    may_have_moved, has_other_values = file.changes_since_version_1()
    if may_have_moved:
        # The same bytes are no sign that the labels fit, so they wait for no content.
        return placed._replace(shift=None, row=row._replace(content=Content(0)))
    # A shift, even of nothing, has the estimates made again.
    return placed._replace(shift=Shift(np.eye(2, 3))) if has_other_values else placed


def _record(connection: sqlite3.Connection, gone: list[Known], placed: list[_Placed]) -> None:
    # Every path is freed before any is taken, since files may have swapped names.
    ids = [(row.id,) for row in (*gone, *(each.row for each in placed))]
    connection.executemany("UPDATE media SET missing = 1 WHERE id = ?", ids)
    paths = [(storable(each.file.path),) for each in placed]
    connection.executemany("UPDATE media SET missing = 1 WHERE path = ? AND NOT missing", paths)
    query = "SELECT media FROM image WHERE id IN (SELECT image FROM marks UNION SELECT image FROM face)"
    is_any_changed = any(each.shift is None for each in placed)
    holding = {id_ for (id_,) in connection.execute(query)} if is_any_changed else set()
    for row, file, shift, content in placed:
        is_same = shift is not None and shift.is_still
        connection.execute(
            """UPDATE media SET path = ?, missing = 0, bytes = ?, modified = ?, changed = ?, fingerprint = ?,
               picture = ?, revision = revision + ?, frames = frames * 0 WHERE id = ?""",
            (storable(file.path), *file.stamp, *content.row, not is_same, row.id),
        )
        if shift is None and row.id in holding:
            move_labels.forget_results(connection, row.id)
            move_labels.unconfirm(connection, row.id, row.content)
        elif shift is not None and not is_same:
            move_labels.forget_results(connection, row.id)
            move_labels.turn(connection, row.id, shift)


def _row_at(connection: sqlite3.Connection, file: MediaFile, content: Content) -> int:
    _insert(connection, [(file.path, file.stamp)])
    query = "SELECT id FROM media WHERE path = ? AND NOT missing"
    [id_] = connection.execute(query, (storable(file.path),)).fetchone()
    connection.execute("UPDATE media SET fingerprint = ?, picture = ? WHERE id = ?", (*content.row, id_))
    return int(id_)


def _insert(connection: sqlite3.Connection, files: Iterable[tuple[str, Stamp]], is_new: bool = False) -> None:
    [last] = connection.execute("SELECT ifnull(max(id), 0) FROM media").fetchone()
    connection.executemany(
        "INSERT OR IGNORE INTO media (path, bytes, modified, changed, frames, is_new) VALUES (?,?,?,?,?,?)",
        ((storable(path), *stamp, 0 if is_video(path) else None, is_new) for path, stamp in files),
    )
    connection.execute("INSERT INTO image (media, frame) SELECT id, frames FROM media WHERE id > ?", (last,))


def _count_frames(database: Database, root: Path, progress: Progress) -> bool:
    """Give each new or changed video its frames. An unreadable one keeps frame 0, which shows the reason."""
    videos = known_media(database, "frames = 0 AND NOT missing")
    for video in videos:
        from eyeline.core.video.index import clip_index  # PyAV loads only for folders with video

        try:
            index = clip_index(root / video.path, video.stamp, progress)
            frames, is_cut_off, content = len(index), index.is_cut_off, Content(0, None, index.picture)
        except ImageError:
            frames, is_cut_off, content = 1, False, video.content
        with database.transaction() as connection:
            rows = ((video.id, frame) for frame in range(frames))
            connection.executemany("INSERT OR IGNORE INTO image (media, frame) VALUES (?, ?)", rows)
            connection.execute(
                """UPDATE media SET frames = ?, cut_off = ?, fingerprint = ?, picture = ?
                   WHERE id = ? AND (bytes, modified, changed) = (?, ?, ?)""",
                (frames, is_cut_off, *content.row, video.id, *video.stamp),
            )
    return bool(videos)


def _stamps(root: Path, survey: Survey, progress: Progress) -> dict[str, Stamp]:
    """A broken link is listed too, and shows its reason."""
    stamps = {}
    for prefix, files in walk(root, survey):
        for file in files:
            progress.check()
            stamps[prefix + file.name] = stamp_at(root, prefix + file.name)
    return stamps
