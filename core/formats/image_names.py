"""Finding the image or the video frame that an annotation file means, however it spells the path."""

import filecmp
import os
import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from eyeline.core.store.records import Image

_OUR_NAME = re.compile(r"(.+)_frame([0-9]{6,})(?:_[0-9]+)?(?:\.\w+)?")
_NUMBERED = re.compile(r"(.*?)[-_ .]*([0-9]+)")
_ABSOLUTE = re.compile(r"/|\.\./|[a-z][a-z0-9+.-]*:/", re.IGNORECASE)
# Folders that say what kind of file they hold, and not which pictures. Drives and `..` say as little.
_PLAIN_FOLDER = re.compile(
    r"(?:image|img|jpegimage|photo|picture|pic|label|ann|annot|annotation|landmark|point|pt)s?|\.{0,2}|\w+:"
)
_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation|set)?(?![a-z])")
_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-z]{20,32}(?:\.\w+)?")
_LABEL_STUDIO = re.compile(r"[0-9a-f]{8}(?:-|__)(.+)")
_URL = re.compile("https?://", re.IGNORECASE)
_DATED = re.compile(r"[0-9]{8}")
_MOST_COMPARED = 16  # among more namesakes than this, small differences of spelling settle nothing
EXACT = 1000
RENAMED = 0

Parts = tuple[str, ...]


class NameMatch(NamedTuple):
    """`fit` grows with the number of folders that agree. Names with another `source` may be other images."""

    path: str
    fit: int
    source: Parts


class ImageNames:
    """The paths of a project's media, which are relative to `root`, and lie in its folder `top`."""

    def __init__(self, root: Path, paths: Iterable[str], top: str = "") -> None:
        self._root = root.as_posix().rstrip("/") + "/"
        self._paths = set(paths)
        self._above_top = len(_telling(_parts(f"{top}/_"))) - 1

    def find(self, name: str, folders: Sequence[str], beside: str = "", is_label: bool = False) -> NameMatch:
        """The image at `name` in the first of these absolute folders, or else the one that fits best.

        The name may lack its suffix. `beside` is the annotation file's folder, and `is_label` says that
        the path is that file's own. Raises ValueError if there is no such image, or no best one.
        """
        if folders and (path := f"{folders[0]}/{name}".removeprefix(self._root)) in self._paths:
            return NameMatch(path, EXACT, ())  # the usual case
        written = name.replace("\\", "/")
        spellings = dict.fromkeys((name, written, written.strip()))
        for folder in folders:
            for spelling in spellings:
                if exact := self.at(posixpath.join(folder, spelling)):
                    return NameMatch(exact, EXACT, ())
        if _URL.match(written) and not self.with_stem(written):
            written = unquote(re.split("[?#]", written)[0])
        written = posixpath.normpath(written if self.with_stem(written) else written.strip())
        parts = _parts(written)
        if not self.with_stem(written):
            paths = self._before_renaming(parts)
            return NameMatch(_only(name, self._nearest(paths, beside) or paths), RENAMED, parts)
        length, paths, is_whole = self._longest_ending(parts)
        namesake = paths[0]
        if length == 1 and (is_label or len(_telling(parts)) == 1):
            paths = self._nearest(paths, beside)
        elif len(paths) > 1:
            paths = self._nearest(paths, beside) or paths
        if len(paths) > 1 and not _ABSOLUTE.match(written):
            longer, others, _ = self._longest_ending(_parts(f"{beside}/{written}"))
            paths = others if longer > length else paths
        if len(paths) <= _MOST_COMPARED:
            may_differ = is_label or (length > 1 and bool(_ABSOLUTE.match(written)))
            paths = [path for path in paths if not self._contradicts(parts, path, may_differ)]
            paths = [path for path in paths if not self._is_other_file(written, folders, path)]
            paths = _best_spelt(written, paths)
        if not paths:
            sought = f'named "{posixpath.basename(written)}" for its' if is_label else f'"{name}" in the'
            raise ValueError(f"there is no image {sought} folder. {namesake} belongs to another folder")
        start = "" if written.startswith("/") else beside
        return NameMatch(_only(name, paths), 2 * length + is_whole, (start, *parts[:-1]))

    def at(self, full: str) -> str | None:
        """The image at an absolute path."""
        before, _, path = posixpath.normpath(full).partition(self._root)
        return path if not before and path in self._paths else None

    def with_stem(self, stem: str, folder: str | None = None) -> Sequence[str]:
        """The images with this name, or this before their suffix, anywhere or in one absolute folder."""
        name = _parts(stem)[-1]
        paths = self._by_ending.get((name,), [])
        if folder is None:
            return paths
        inside = f"{folder}/".removeprefix(self._root)
        ending = _telling(_parts(inside + name))
        paths = self._by_whole.get(ending[self._above_top :], [])
        return [path for path in paths if posixpath.dirname(self._root + path) == folder]

    def knows(self, name: str) -> bool:
        """Whether any image has this name, or had it before a tool changed it."""
        return bool(self.with_stem(name) or self._before_renaming(_parts(name)))

    def of_other_folders(self, matches: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Given one source's names with the images found, the folders that prove to hold other pictures.

        A lone `alice/` may be another name for the project's `bob/`, but not in a file that has `bob/` too,
        or that has the same names in `carol/`. Each folder is returned with the one that rules it out.
        """
        images: dict[tuple[str, str], set[str]] = defaultdict(set)
        for name, path in matches:
            images[folder_of(name), posixpath.dirname(self._root + path)].add(path)
        others: dict[str, str] = {}
        unproven = set(images)
        for spell in (_parts, _telling_folders):
            agreeing: dict[Parts, str] = {}
            differing = {}
            for pair in images:
                theirs, ours = spell(pair[0]), spell(pair[1])
                start = len(theirs) - _common_ending(theirs, ours)
                agreeing |= {theirs[:at]: pair[0] for at in range(start, len(theirs))}
                if start and not _PLAIN_FOLDER.fullmatch(theirs[start - 1]):
                    differing[pair] = theirs[: start - 1]
            unproven &= differing.keys()
            others |= {pair[0]: agreeing[above] for pair, above in differing.items() if above in agreeing}
        claims = defaultdict(list)
        for pair in sorted(unproven):
            for path in images[pair] if pair[0] not in others else ():
                claims[path].append(pair[0])
        for pair in unproven:
            shared = [claims[path] for path in sorted(images[pair]) if len(claims[path]) > 1]
            if len(images[pair]) / 2 <= len(shared) < len(images[pair]):
                rival = next(folder for folder in shared[0] if folder != pair[0])
                others = {pair[0]: rival, rival: pair[0]} | others  # nothing says which of the two is ours
        return others

    def _longest_ending(self, parts: Parts) -> tuple[int, list[str], bool]:
        """How many parts agree at most, the images for which they do, and whether that is all their path."""
        ending = _telling(parts)
        while ending not in self._by_ending:
            ending = ending[1:]
        whole = self._by_whole.get(ending)
        return len(ending), whole or self._by_ending[ending], bool(whole)

    def _nearest(self, paths: list[str], beside: str) -> list[str]:
        """Those in the nearest folder around an annotation file that has any images. `paths` are sorted."""
        folder = beside.removeprefix(self._root) if beside.startswith(self._root) else ""
        while folder and folder not in self._folders:
            folder = posixpath.dirname(folder)
        if not folder:
            return paths
        return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]  # "0" follows "/"

    def _contradicts(self, parts: Parts, path: str, may_differ: bool) -> bool:
        """Judged by the last folders that differ, which if `may_differ` need a sign of being two things."""
        theirs, ours = _telling(parts)[:-1], _telling(_parts(self._root + path))[:-1]
        same = _common_ending(theirs, ours)
        if same == min(len(theirs), len(ours)):
            return False
        their_folder, our_folder = theirs[-same - 1], ours[-same - 1]
        is_above_top = same >= len(_telling(_parts(path))) - 1 - self._above_top
        splits = (
            _SPLIT.search(their_folder),
            (_SPLIT.fullmatch if is_above_top else _SPLIT.search)(our_folder),
        )
        if splits[0] and splits[1]:
            return splits[0][1] != splits[1][1]
        if is_above_top:
            return False  # the project's own folder may have had any name
        are_in_series = re.sub(r"\d+", "0", their_folder) == re.sub(r"\d+", "0", our_folder)
        is_elsewhere = their_folder in self._folder_names and their_folder not in ours
        return not may_differ or are_in_series or is_elsewhere

    def _is_other_file(self, written: str, folders: Sequence[str], path: str) -> bool:
        """Whether the path leads to a picture outside the project that is no copy of this one."""
        with suppress(OSError, ValueError):
            places = {posixpath.join(folder, written) for folder in folders}
            files = list(filter(os.path.isfile, places))  # a Path would cost more than the call
            return bool(files) and not any(filecmp.cmp(file, self._root + path) for file in files)
        return False

    def _before_renaming(self, parts: Parts) -> list[str]:
        name, is_upload = parts[-1], parts[:3] == ("", "data", "upload")
        found = _ROBOFLOW.fullmatch(name) or _LABEL_STUDIO.fullmatch(name)
        if is_upload or (found and (found.re is _ROBOFLOW or not _DATED.match(name))):
            return self._by_words.get(_words(found[1] if found else name), [])
        return []

    @cached_property
    def _by_ending(self) -> dict[Parts, list[str]]:
        index = defaultdict(list)
        for whole, path in self._spellings:
            for start in range(len(whole)):
                index[whole[start:]].append(path)
        return dict(index)

    @cached_property
    def _by_whole(self) -> dict[Parts, list[str]]:
        index = defaultdict(list)
        for whole, path in self._spellings:
            index[whole[self._above_top :]].append(path)
        return index

    @cached_property
    def _by_words(self) -> dict[str, list[str]]:
        """Roboflow turns signs into hyphens. Label Studio drops them, and accents that are stored apart."""
        index = defaultdict(list)
        for (*_, name), path in self._spellings:
            uploaded = (re.sub(r"[^-\w. ]", "", each) for each in (name, unicodedata.normalize("NFD", name)))
            for key in {_words(name), *map(_words, uploaded)}:
                index[key].append(path)
        return index

    @cached_property
    def _spellings(self) -> list[tuple[Parts, str]]:
        """Each path with its suffix and without, sorted by path."""
        spellings = []
        for path in sorted(self._paths):
            *folders, name = _telling(_parts(path))
            spellings += [((*folders, key), path) for key in (name, name.rpartition(".")[0])]
        return spellings

    @cached_property
    def _folders(self) -> set[str]:
        holders = {posixpath.dirname(path) for path in self._paths}
        return holders | {above.as_posix() for folder in holders for above in Path(folder).parents}

    @cached_property
    def _folder_names(self) -> set[str]:
        return {_parts(folder)[-1] for folder in self._folders}


def _best_spelt(written: str, paths: list[str]) -> list[str]:
    """A whole name beats a stem, then plain folders count too, and then the letter case."""
    if len(paths) < 2:
        return paths
    parts, start = _parts(written), posixpath.basename(written)
    ranks = [
        (ours[-1] == parts[-1], _common_ending(ours[:-1], parts[:-1]), ours[:-1] == parts[-len(ours) : -1])
        for ours in map(_parts, paths)
    ]
    paths = [path for path, rank in zip(paths, ranks, strict=True) if rank == max(ranks)]
    if len(set(map(_parts, paths))) > 1:
        return paths
    return [path for path in paths if posixpath.basename(path).startswith(start)] or paths


def _only(name: str, paths: Sequence[str]) -> str:
    if not paths:
        raise ValueError(f'there is no image "{name}" in the folder')
    if len(paths) > 1:
        listed = [*paths[:3], "others"] if len(paths) > 3 else paths
        raise ValueError(f'"{name}" could be {" or ".join(listed)}')
    return paths[0]


def _telling(parts: Parts) -> Parts:
    """The name, after those folders that tell one set of pictures from another."""
    return (*_without_plain(parts[:-1]), parts[-1])


@lru_cache(maxsize=1024)
def _without_plain(folders: Parts) -> Parts:
    return tuple(folder for folder in folders if not _PLAIN_FOLDER.fullmatch(folder))


def _telling_folders(path: str) -> Parts:
    return _telling(_parts(f"{path}/_"))[:-1]


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name).strip()


def folder_of(name: str) -> str:
    return posixpath.normpath(posixpath.dirname(name.replace("\\", "/").strip()))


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


@lru_cache(maxsize=64)  # one match asks for the same few many times
def _parts(path: str) -> Parts:
    return tuple(unicodedata.normalize("NFKC", path).casefold().split("/"))


@lru_cache(maxsize=1024)
def _common_ending(first: Parts, second: Parts) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))
