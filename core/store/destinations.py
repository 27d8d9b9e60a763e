"""What the guard in `atomic_write` must know of a project: whose a file is, and which files are photos."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from eyeline.core.files.atomic_write import Destination
from eyeline.core.files.folder import EXPORT_MARKER, PROJECT_FILE, is_media
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer


def destination(
    project: Project | None,
    place: Path,
    kind: str,
    layers: Sequence[Layer] = (),
    images: Iterable[Image] | None = None,
    overwrite: bool = False,
) -> Destination:
    """For output that is made from these layers, on these images (by default all)."""
    everything = cache(lambda: project.images(sampled=False) if project else [])
    omitted = set() if images is None else {i.id for i in everything()} - {i.id for i in images}
    is_photo = _photo_test(project.root.resolve() if project else None, everything, overwrite)
    is_linked_photo = place.is_symlink() and is_photo(place.absolute())
    return Destination(
        place=place.resolve(),
        kind=kind,
        owner=json.dumps([project.identity, *(layer.id for layer in layers)]) if project else "",
        omitted=omitted,
        is_photo=lambda file: is_linked_photo or is_photo(file),
        overwrite=overwrite,
    )


def _photo_test(
    root: Path | None, images: Callable[[], list[Image]], overwrite: bool
) -> Callable[[Path], bool]:
    paths = cache(lambda: {f"{root.as_posix()}/{image.path}" for image in images()} if root else set())
    linked = cache(lambda: {_identity(Path(path)) for path in paths()} - {None})

    def is_photo(file: Path) -> bool:
        if not is_media(file.name):  # a photo may be a link to a file of any name
            return overwrite and file.exists() and _identity(file) in linked()
        if not file.exists():
            return file.as_posix() in paths()
        return _identity(file) in linked() or _is_in_a_project(file, root)

    return is_photo


def _is_in_a_project(file: Path, root: Path | None) -> bool:
    for folder in file.parents:
        if folder == root or (folder / PROJECT_FILE).exists():
            return True
        if folder.name.startswith(".") or (folder / EXPORT_MARKER).exists():
            break
    return False


def _identity(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_dev, status.st_ino
    return None
