"""What a media file holds, and whether that is the picture that some labels were made on."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from eyeline.core.errors import ImageError
from eyeline.core.face import Face
from eyeline.core.files.folder import is_video
from eyeline.core.files.stamps import Stamp, fingerprint, stamp_at
from eyeline.core.geometry.plane import Floats
from eyeline.core.images import changes_since_version_1, identify_still, image_size
from eyeline.core.pictures.picture_id import PictureId
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.threads import core_count

T = TypeVar("T")

_BYTES_WORTH_A_THREAD = 100_000  # smaller files spend their time in Python, where threads only compete
_FILES_AT_ONCE = 64


class Content(NamedTuple):
    """What is recorded of a file, which is nothing until it holds labels or results.

    The fingerprint is of its bytes, and saves decoding where they are the same. A picture that takes decoding
    to identify is recorded only under labels and imported predictions.
    """

    bytes: int
    fingerprint: str | None = None
    picture: PictureId | None = None

    @property
    def is_known(self) -> bool:
        return bool(self.fingerprint or self.picture)

    def __str__(self) -> str:
        return json.dumps(self) if self.is_known else ""

    @staticmethod
    def parse(text: str) -> "Content":
        size, digest, picture = json.loads(text)
        return Content(size, digest, picture and PictureId(*picture))

    @staticmethod
    def of_row(size: int, digest: str | None, picture: str | None) -> "Content":
        if not picture:
            return Content(size, digest)
        pixels, *view = picture.split()
        return Content(size, digest, PictureId(pixels, *map(int, view)))

    @property
    def row(self) -> tuple[str | None, str | None]:
        """The columns `fingerprint` and `picture`."""
        return self.fingerprint, self.picture and " ".join(map(str, self.picture))


class Shift(NamedTuple):
    """What takes labels from one view of a picture to another. Without a matrix or frames, nothing moves."""

    matrix: Floats | None = None
    frames: list[int] | None = None  # the new number of each
    resizings: Mapping[int, Floats] = {}  # a second step for some frames, by their new number

    @staticmethod
    def between(old: PictureId, new: PictureId, frames: list[int] | None = None) -> "Shift | None":
        """None if they are different pictures."""
        if old.digest != new.digest:
            return None
        is_renumbered = frames is not None and frames != list(range(len(frames)))
        return Shift(None if old == new else old.transform_to(new), frames if is_renumbered else None)

    @property
    def is_still(self) -> bool:
        return self.matrix is None and self.frames is None and not self.resizings

    def face(self, face: Face, new_frame: int | None = None) -> Face:
        for matrix in (self.matrix, self.resizings.get(new_frame or 0)):
            face = face if matrix is None else face.transformed(matrix)
        return face

    def frame(self, frame: int | None) -> int | None:
        if frame is None or self.frames is None:
            return frame
        last = len(self.frames) - 1
        return self.frames[frame] if frame <= last else self.frames[last] + frame - last


class Seen(NamedTuple):
    """An image's picture at one moment."""

    revision: int
    content: Content

    def shift_to(self, now: "Seen") -> Shift | None:
        """None if the image has other pixels now."""
        if self.content.picture and now.content.picture:
            return Shift.between(self.content.picture, now.content.picture)
        return Shift() if self.revision == now.revision else None


class MediaFile:
    """A file on disk, which is read only as far as it is asked about, and only once."""

    def __init__(
        self, root: Path, path: str, stamp: Stamp | None = None, progress: Progress = UNWATCHED
    ) -> None:
        self._root, self.path, self._progress = root, path, progress
        self.stamp = stamp or stamp_at(root, path)
        self.is_video = is_video(path)

    @cached_property
    def fingerprint(self) -> str | None:
        self._progress.check()
        return fingerprint(self._root / self.path)

    @cached_property
    def picture(self) -> PictureId | None:
        self._progress.check()
        if not self.is_video:
            return self._quick_picture or _decoded_picture(self._root / self.path, self.stamp)
        from eyeline.core.video.index import clip_index  # PyAV loads only for folders with video

        return _unless_unreadable(
            lambda: clip_index(self._root / self.path, self.stamp, self._progress).picture
        )

    @cached_property
    def sides(self) -> list[int] | None:
        """A still's shorter and longer side, from its header."""
        self._progress.check()
        return _unless_unreadable(lambda: sorted(image_size(self._root / self.path)))

    def content(self, decode: bool) -> Content:
        """Without `decode`, a picture that would take decoding is left out."""
        if self.is_video or self._quick_picture:
            return Content(self.stamp.bytes, None, self.picture)
        return Content(self.stamp.bytes, self.fingerprint, self.picture if decode else None)

    def shift_from(self, old: Content) -> Shift | None:
        """What takes labels made on that content to this file, or None if this is another picture."""
        if self.has_bytes_of(old):
            # Only version 1 took the fingerprint of a video.
            return self.shift_from_version_1() if self.is_video else Shift()
        return Shift.between(old.picture, self.picture) if old.picture and self.picture else None

    def has_bytes_of(self, old: Content) -> bool:
        return bool(old.fingerprint) and old.bytes == self.stamp.bytes and old.fingerprint == self.fingerprint

    def shift_from_version_1(self) -> Shift:
        """Version 1 neither stretched nor mirrored a video, and dropped frames with a repeated timestamp."""
        from eyeline.core.video.version_1 import as_version_1

        then = _unless_unreadable(lambda: as_version_1(self._root / self.path))
        return (then and self.picture and Shift.between(then[0], self.picture, then[1])) or Shift()

    def changes_since_version_1(self) -> tuple[bool, bool]:
        """Whether a still's pixels may have moved, and whether their values have changed."""
        return _unless_unreadable(lambda: changes_since_version_1(self._root / self.path)) or (False, False)

    def is_closed_to_us(self, before: Stamp) -> bool:
        """Whether only its permissions have changed, so that it cannot be compared."""
        return self.stamp[:2] == before[:2] and not os.access(self._root / self.path, os.R_OK)

    def with_resizings(self, shift: Shift, new_frames: Iterable[int]) -> Shift:
        """Version 1 also showed each frame at its own size. Each frame named is decoded to tell."""
        from eyeline.core.video.version_1 import resizing_since_version_1

        found = _unless_unreadable(lambda: resizing_since_version_1(self._root / self.path, new_frames))
        return shift._replace(resizings=found or {})

    @cached_property
    def _quick_picture(self) -> PictureId | None:
        return _unless_unreadable(lambda: identify_still(f"{self._root}/{self.path}", decode=False))


def read_each(files: Iterable[MediaFile], read: Callable[[MediaFile], T]) -> list[T]:
    """On every core, where the files are large enough to gain by it."""
    results: list[T] = []
    files = iter(files)
    with ThreadPoolExecutor(core_count()) as pool:
        while some := list(islice(files, _FILES_AT_ONCE)):
            is_large = sum(file.stamp.bytes for file in some) > _BYTES_WORTH_A_THREAD * len(some)
            results += pool.map(read, some) if is_large and len(some) > 1 else map(read, some)
    return results


@lru_cache(maxsize=16)
def _decoded_picture(file: Path, _: Stamp) -> PictureId | None:
    """Cached, so that the window can identify the picture on show before its first edit."""
    return _unless_unreadable(lambda: identify_still(file))


def _unless_unreadable(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except ImageError:
        return None
