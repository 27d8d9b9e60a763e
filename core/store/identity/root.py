"""Which project file a path leads to, and which folder that file's paths start from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from eyeline.core.errors import ProjectError
from eyeline.core.files.folder import PROJECT_FILE, first_media, storable, walk
from eyeline.core.store.backups import backups_of
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import MediaFile
from eyeline.core.store.identity.media_rows import Known, awaited_pictures, known_media, labelled_media
from eyeline.core.store.schema import AMONG

_SAMPLED = 9
_STORED = "SELECT * FROM setting WHERE name LIKE '%root'"


def is_project_file(path: Path) -> bool:
    return path.suffix == Path(PROJECT_FILE).suffix and not path.is_dir()


def project_file_for(path: Path, or_backups: bool = False) -> Path:
    """The nearest project file at or above a folder or an image; without one, where a new one would go.

    With `or_backups`, a file that is gone counts if its backups are there.
    """
    if is_project_file(path):
        return path
    folder = path if path.is_dir() else path.parent
    files = (above / PROJECT_FILE for above in (*_lineage(folder), *_lineage(folder.resolve())))
    return next(
        (file for file in files if file.is_file() or (or_backups and backups_of(file))), folder / PROJECT_FILE
    )


def settle_root(database: Database, path: Path, is_named: bool) -> Path:
    """The project's folder, spelt as in the path that led to it where that is possible.

    `is_named` says that the user named the project file beside the path, as with --project.
    """
    folder, home = path if path.is_dir() else path.parent, database.file.parent
    stored = {name: Path(os.fsdecode(value)) for name, value in database.read(_STORED)}
    relative = stored.get("relative root")
    places = [home.resolve() / relative, stored.get("root", home)] if relative else []
    known = list(dict.fromkeys(place.resolve() for place in places if place.is_dir()))
    lasting = None  # the root to record, where this opening is of a copy
    if not is_named and relative in (None, Path()) and database.file.name == PROJECT_FILE:
        root = home
    elif is_project_file(path):
        if not (found := _with_pictures(_sample(database), [*known, home]) or next(iter(known), None)):
            raise ProjectError(f"The folder of {path} has moved. Name it: eyeline FOLDER --project FILE.")
        root = found
    else:
        root = _find(database, folder, known, is_named, has_root=bool(relative))
        if relative and root.resolve() not in known:
            lasting = _with_pictures(_sample(database), known) if is_named else None
            now = f"is a copy of its folder, {lasting}" if lasting else "is now its folder"
            database.notices.append(f"{database.file}: {root} {now}.")
    remember_root(database, lasting or root)
    return next((above for above in _lineage(folder) if above.resolve() == root.resolve()), root)


def remember_root(database: Database, root: Path) -> None:
    """Relative to the file, for when they move together, and whole, for when the file moves alone."""
    root, home = root.resolve(), database.file.parent.resolve()
    places = {"relative root": root} | ({} if root == home else {"root": root})
    with suppress(ValueError):  # on another drive
        places["relative root"] = Path(os.path.relpath(root, home))
    rows = {(name, storable(place.as_posix())) for name, place in places.items()}
    if rows != set(database.read(_STORED)):
        with database.transaction() as connection:
            connection.execute("DELETE FROM setting WHERE name LIKE '%root'")
            connection.executemany("INSERT INTO setting VALUES (?, ?)", rows)


def _find(database: Database, folder: Path, known: list[Path], is_named: bool, has_root: bool) -> Path:
    """`known` are the places that the file gives for its root, and that exist."""
    home = database.file.parent.resolve()
    lineage = list(
        dict.fromkeys(above.resolve() for above in (*_lineage(folder), *_lineage(folder.resolve())))
    )
    holding = [root for root in known if root in lineage]
    is_sure = known != [home]  # a copy of a file that lay in its root claims its own folder
    if len(known) == 1 and holding and is_sure:
        return holding[0]
    sample, widest = _sample(database), folder.resolve() if is_named else home
    if there := _with_pictures(sample, [*holding, *lineage, *known]):
        if there in lineage:  # the same folder, moved or copied
            return there
        if there.is_relative_to(widest):
            return _widened(database, there, widest)
    if holding:
        return holding[0]
    if not is_named:
        return home if first_media(home) else there or home
    if not labelled_media(database) or (not there and _holds_any(sample, folder)):
        return folder
    if not has_root:  # version 1 recorded none, so only a neighbour with the pictures rules this folder out
        there = _with_pictures(sample, (each for each in folder.parent.iterdir() if each.is_dir()))
    if there or has_root:
        raise ProjectError(
            f"{database.file} holds the labels of {there or 'another folder'}, and {folder} is outside that. "
            f"Name a folder that holds their pictures, or move the file into this one as {PROJECT_FILE}."
        )
    named = (root for root in lineage if 2 * sum((root / row.path).exists() for row in sample) > len(sample))
    return next(named, folder)


def _holds_any(sample: list[Known], folder: Path) -> bool:
    """Under any name."""
    files = (MediaFile(folder, prefix + entry.name) for prefix, entries in walk(folder) for entry in entries)
    return any(
        file.stamp.bytes == row.content.bytes and file.shift_from(row.content) is not None
        for file in files
        for row in sample
    )


def _sample(database: Database) -> list[Known]:
    """Labelled files that were not missing, as far as there are any."""
    labelled = labelled_media(database)
    order = f"ORDER BY id {AMONG} DESC, missing, id * 7919 % 10007"  # the last spreads the sample out
    rows = known_media(database, f"TRUE {order} LIMIT {_SAMPLED}", list(labelled))
    kinds = [(row.id in labelled, row.missing) for row in rows]
    awaited = {row.id: row for row in awaited_pictures(database)}  # the pixels that the labels belong to
    return [awaited.get(row.id, row) for row in rows[: kinds.count(kinds[0])]] if rows else []


def _with_pictures(sample: list[Known], roots: Iterable[Path]) -> Path | None:
    """The first folder in which the most of the sample's pictures lie at their paths."""

    def is_there(root: Path, row: Known) -> bool:
        file = MediaFile(root, row.path)
        if row.content.is_known:
            return file.shift_from(row.content) is not None
        return 0 < file.stamp.bytes == row.stamp.bytes

    counts = {root: sum(is_there(root, row) for row in sample) for root in roots}
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and 2 * counts[best] >= max(len(sample), 1) else None


def _widened(database: Database, old: Path, new: Path) -> Path:
    """Start every path from a folder further up."""
    prefix = old.relative_to(new).as_posix()
    with database.transaction() as connection:
        # The longest go first, so that no new path meets an old one.
        rows = connection.execute("SELECT id, path FROM media ORDER BY length(path) DESC").fetchall()
        paths = [(storable(f"{prefix}/{os.fsdecode(path)}"), id_) for id_, path in rows]
        connection.executemany("UPDATE media SET path = ? WHERE id = ?", paths)
    return new


def _lineage(folder: Path) -> tuple[Path, ...]:
    return folder, *folder.parents
