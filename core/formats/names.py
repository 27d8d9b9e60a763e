"""Finding the image that an annotation file means, however it spells the path."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_ABSOLUTE = re.compile(r"/|\.\./|[a-z][a-z0-9+.-]*:/", re.IGNORECASE)
_EXACT = 1000

Parts = tuple[str, ...]


class Match(NamedTuple):
    """`fit` grows with the number of folders that agree."""

    path: str
    fit: int
    spelling: Parts


class ImageNames:
    """The paths of a project's media, which are relative to `root`."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._root = root.as_posix().rstrip("/") + "/"
        self._paths = set(paths)

    def find(self, name: str, folders: Iterable[str]) -> Match:
        """The image at `name` in the first of these absolute folders, or else the one that fits best.

        The name may lack its suffix. Raises ValueError if there is none, or no best one.
        """
        written = name.replace("\\", "/").strip()
        for folder in folders:
            for spelling in (name, written):
                if path := self.at(posixpath.join(folder, spelling)):
                    return Match(path, _EXACT, ())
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
            paths = [
                p for p in paths if posixpath.basename(p).startswith(posixpath.basename(written))
            ] or paths
        if len(paths) > 1:
            raise ValueError(f'"{name}" could be {" or ".join(paths[:3])}{" or others" * (len(paths) > 3)}')
        return Match(paths[0], best, parts)

    def at(self, full: str) -> str | None:
        """The image at an absolute path."""
        full = posixpath.normpath(full)
        return (
            path if full.startswith(self._root) and (path := full[len(self._root) :]) in self._paths else None
        )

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


def _parts(path: str) -> Parts:
    return tuple(unicodedata.normalize("NFKC", path).casefold().split("/"))


def _common_ending(first: Parts, second: Parts) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))
