"""Finding the image or the video frame that an annotation file means, however it spells the path."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from eyeline.core.store.records import Image

_OUR_NAME = re.compile(r"(.+)_frame([0-9]{6,})(?:_[0-9]+)?(?:\.\w+)?")
_NUMBERED = re.compile(r"(.*?)[-_ .]*([0-9]+)")
_ABSOLUTE = re.compile(r"/|\.\./|[a-z][a-z0-9+.-]*:/", re.IGNORECASE)
_EXACT = 1000

Parts = tuple[str, ...]


class NameMatch(NamedTuple):
    """`fit` grows with the number of folders that agree."""

    path: str
    fit: int
    spelling: Parts


class ImageNames:
    """The paths of a project's media, which are relative to `root`."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._root = root.as_posix().rstrip("/") + "/"
        self._paths = set(paths)

    def find(self, name: str, folders: Iterable[str]) -> NameMatch:
        """The image at `name` in the first of these absolute folders, or else the one that fits best.

        The name may lack its suffix. Raises ValueError if there is none, or no best one.
        """
        written = name.replace("\\", "/").strip()
        for folder in folders:
            for spelling in (name, written):
                if path := self.at(posixpath.join(folder, spelling)):
                    return NameMatch(path, _EXACT, ())
        written = posixpath.normpath(written)
        parts = _parts(written)
        absolute = _ABSOLUTE.match(written)
        fits = []
        for path, theirs in self._by_name.get(parts[-1], ()):
            fit = _common_ending(parts, theirs)
            # `train/1.jpg` is not `val/1.jpg`, but another machine's folders may have any name.
            if absolute or fit == min(len(parts), len(theirs)):
                fits.append((2 * fit + (fit == len(theirs)), path))
        if not fits:
            raise ValueError(f'there is no image "{name}" in the folder')
        best = max(fits)[0]
        paths = sorted(path for fit, path in fits if fit == best)
        if len(paths) > 1 and len({_parts(path) for path in paths}) == 1:  # they differ in case alone
            start = posixpath.basename(written)
            paths = [path for path in paths if posixpath.basename(path).startswith(start)] or paths
        if len(paths) > 1:
            listed = [*paths[:3], "others"] if len(paths) > 3 else paths
            raise ValueError(f'"{name}" could be {" or ".join(listed)}')
        return NameMatch(paths[0], best, parts)

    def at(self, full: str) -> str | None:
        """The image at an absolute path."""
        before, _, path = posixpath.normpath(full).partition(self._root)
        return path if not before and path in self._paths else None

    def with_stem(self, stem: str, folder: str | None = None) -> list[str]:
        """The images with this name before their suffix, anywhere or in one absolute folder."""
        paths = [path for path, _ in self._by_name.get(_parts(stem)[-1], ())]
        return [p for p in paths if folder is None or posixpath.dirname(self._root + p) == folder]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, Parts]]]:
        index = defaultdict(list)
        for path in self._paths:
            *folders, name = _parts(path)
            for key in (name, name.rpartition(".")[0]):
                index[key].append((path, (*folders, key)))
        return index


def frame_ending(frame: int) -> str:
    return f"_frame{frame:06}"


class FrameNames:
    """Finds the video and frame behind the name of a frame's picture or annotation file."""

    def __init__(self, root: Path, images: Iterable[Image], files: Sequence[Path], first: int | None) -> None:
        """`files` are all those of the import, and `first` is what their numbers count from, if known."""
        self._root, self._files, self._first_frame = root, files, first
        self._lengths = {image.path: image.frame + 1 for image in images if image.frame is not None}
        self._names = ImageNames(root, self._lengths)
        self._videos: dict[tuple[Path, str], str | None] = {}

    def exported(self, name: str, folders: Sequence[str]) -> tuple[str, int] | None:
        """For a name that an export gave, such as `labels_frames/clip_frame000012.jpg`."""
        if not (self._lengths and (parts := _OUR_NAME.fullmatch(name.replace("\\", "/")))):
            return None
        video = parts[1]
        while video:
            with suppress(ValueError):
                return self._names.find(video, folders).path, int(parts[2])
            video = video.partition("/")[2]
        return None

    def numbered(self, file: Path) -> tuple[str, int] | None:
        """For a file such as `annot/000001.pts`, of the video that it is named after or lies nearest to."""
        if not (self._lengths and (parts := _NUMBERED.fullmatch(file.stem))):
            return None
        series = file.parent, parts[1]
        if series not in self._videos:
            self._videos[series] = self._video_for(*series)
        video = self._videos[series]
        return (video, int(parts[2]) - self._first_number(series, video)) if video else None

    def _video_for(self, folder: Path, prefix: str) -> str | None:
        for stem in filter(None, (prefix, folder.name)):
            if len(named := self._names.with_stem(stem)) == 1:
                return named[0]
        for above in (folder, folder.parent):
            near = [v for v in self._lengths if self._root / posixpath.dirname(v) == above]
            if len(near) > 1:
                raise ValueError(f"it could be a frame of {' or '.join(sorted(near)[:3])}")
            if near:
                return near[0]
        # A series from outside the folder can only mean its one video.
        is_meant = len(self._lengths) == 1 and len(self._series[folder, prefix]) > 1
        return next(iter(self._lengths)) if is_meant else None

    def _first_number(self, series: tuple[Path, str], video: str) -> int:
        lowest, highest = self._series[series][0], self._series[series][-1]
        if self._first_frame is not None:
            return self._first_frame
        if lowest == 0 or highest == self._lengths[video]:
            return min(lowest, 1)
        raise ValueError(
            f"its number could count the frames of {video} from 0 or from 1. Say which with --first-frame"
        )

    @cached_property
    def _series(self) -> dict[tuple[Path, str], list[int]]:
        """The sorted numbers of the files with each folder and prefix."""
        numbers = defaultdict(list)
        for file in self._files:
            if parts := _NUMBERED.fullmatch(file.stem):
                numbers[file.parent, parts[1]].append(int(parts[2]))
        return {series: sorted(each) for series, each in numbers.items()}


def _parts(path: str) -> Parts:
    return tuple(unicodedata.normalize("NFKC", path).casefold().split("/"))


def _common_ending(first: Parts, second: Parts) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))
