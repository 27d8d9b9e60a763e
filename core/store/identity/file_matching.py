"""Which file is which: the rule for the picture that a label belongs to.

A label belongs to the pixels that it was made on. Among the files that came or changed since the last scan,
a row of the media table takes, in this order:

1. the file at its own path, if that has the same pixels;
2. another file with those pixels, unless that is a copy which was there before;
3. whatever is at its own path, on which its labels are unconfirmed.

Unconfirmed labels look for their own pixels among the same files, by 1 and 2.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from eyeline.core.files.folder import is_video
from eyeline.core.store.identity.content import MediaFile, read_each
from eyeline.core.store.identity.media_rows import Known


class Matching:
    """Gives each row its place, and each picture that unconfirmed labels wait for the file that returned it.

    `files` are those that came or changed, and `rows` those whose file is not as it was.
    """

    def __init__(
        self,
        files: Mapping[str, MediaFile],
        rows: Sequence[Known],
        labelled: Collection[int],
        awaited: Sequence[Known],
    ) -> None:
        self.places: dict[Known, MediaFile] = {}
        self._free, self._paths = dict(files), files.keys()
        self._residents = {row.path: row for row in rows if not row.missing}
        rows = sorted(rows, key=lambda row: (row.id not in labelled, row.missing))
        self._stay([row for row in rows if row.content.is_known and row.path in files])
        self._move([row for row in rows if row not in self.places], labelled)
        returning = {
            file.path: file for row, file in self.places.items() if row.missing and row.id not in labelled
        }
        self.returned = self._find(awaited, self._free | returning, thorough=awaited)
        owners = {file.path: row.id for row, file in self.returned.items()}
        for row in sorted(rows, key=lambda row: row.missing):
            if row not in self.places and row.path in self._free and owners.get(row.path, row.id) == row.id:
                self.places[row] = self._free.pop(row.path)

    def _stay(self, rows: list[Known]) -> None:
        by_file = {self._free[row.path]: row for row in rows}
        read_each(by_file, lambda file: file.shift_from(by_file[file].content))
        for row in rows:
            if row.path in self._free and self._free[row.path].shift_from(row.content) is not None:
                self.places[row] = self._free.pop(row.path)

    def _move(self, rows: list[Known], labelled: Collection[int]) -> None:
        # Files that hold nothing are followed too, so that a copy that moves is not taken for a return.
        sought = [row for row in rows if row.content.is_known or not (row.missing or row.path in self._free)]
        for was_missing in (False, True):
            some = [row for row in sought if row.missing == was_missing]
            self.places |= self._find(some, self._free, [row for row in some if row.id in labelled])

    def _find(
        self, sought: Sequence[Known], free: dict[str, MediaFile], thorough: Sequence[Known]
    ) -> dict[Known, MediaFile]:
        """Takes each file that it finds out of `free`.

        Files of the same length are tried first. Only the `thorough` are then sought with other metadata.
        """
        if all(row.missing for row in sought):
            own = {row.path for row in sought}
            candidates = [f for f in free.values() if f.path in own or not self._is_only_touched(f)]
        else:
            candidates = list(free.values())
        lengths = {row.content.bytes for row in sought}
        found = self._pair(sought, [file for file in candidates if file.stamp.bytes in lengths], free)
        if rest := [row for row in thorough if row not in found and row.content.picture]:
            sides = {tuple(sorted(row.content.picture[1:3])) for row in rest if row.content.picture}
            has_video = any(is_video(row.path) for row in rest)
            alike = [
                file
                for file in candidates
                if file.path in free and (has_video if file.is_video else tuple(file.sides or ()) in sides)
            ]
            found |= self._pair(rest, alike, free)
        return found

    def _pair(
        self, sought: Sequence[Known], files: list[MediaFile], free: dict[str, MediaFile]
    ) -> dict[Known, MediaFile]:
        """Among identical files, the one with the same date wins, and then the one with the nearest path."""
        keys = dict(zip(files, read_each(files, _keys_for(sought)), strict=True))
        files = sorted(files, key=lambda file: file.path)
        found: dict[Known, MediaFile] = {}
        deepest = max((row.path.count("/") + 1 for row in sought), default=0) if files else -1
        for same_date in (True, False):
            for depth in range(deepest, -1, -1):
                waiting = [row for row in sought if row not in found and (depth or row.content.is_known)]
                index: dict[Hashable, _Alike] = defaultdict(_Alike)
                for file in files if waiting else ():
                    for key in keys[file] if file.path in free else ():
                        index[key, same_date and file.stamp.modified, _ending(file.path, depth)].add(file)
                for row in waiting:
                    date, ending = same_date and row.stamp.modified, _ending(row.path, depth)
                    alike = filter(None, (index.get((key, date, ending)) for key in _keys_of(row)))
                    firsts = (
                        file for each in alike for file in each.firsts(free, partial(self._may_take, row))
                    )
                    if best := _nearest(row, firsts):
                        found[row] = free.pop(best.path)
        return found

    def _may_take(self, row: Known, file: MediaFile) -> bool:
        """Nothing is recorded of a file that holds nothing, so a copy can only be told by signs.

        It had the row's name and length, and it has another date than the row's file, which is gone.
        """
        resident = self._residents.get(file.path)
        was_copy = (
            resident is not None
            and not (resident.content.is_known or row.missing or row.path in self._paths)
            and (resident.stamp.bytes, _ending(resident.path, 1)) == (row.stamp.bytes, _ending(row.path, 1))
            and file.stamp.modified != row.stamp.modified
        )
        return file.is_video == is_video(row.path) and not was_copy

    def _is_only_touched(self, file: MediaFile) -> bool:
        resident = self._residents.get(file.path)
        return bool(resident and not resident.content.is_known and resident.stamp[:2] == file.stamp[:2])


class _Alike:
    """Copies of one picture, added in the order of their paths. A blank frame may have thousands."""

    def __init__(self) -> None:
        self._by_depth: dict[int, deque[MediaFile]] = {}

    def add(self, file: MediaFile) -> None:
        self._by_depth.setdefault(file.path.count("/"), deque()).append(file)

    def firsts(self, free: Container[str], may_take: Callable[[MediaFile], bool]) -> Iterator[MediaFile]:
        """The first that can be taken at each depth of folder."""
        for files in self._by_depth.values():
            while files and files[0].path not in free:
                files.popleft()
            yield from islice((file for file in files if file.path in free and may_take(file)), 1)


def _keys_of(row: Known) -> Iterator[Hashable]:
    if row.content.fingerprint:
        yield row.content.fingerprint
    if row.content.picture:
        yield row.content.picture.digest
    if not row.content.is_known:
        yield row.stamp[:2]


def _keys_for(sought: Sequence[Known]) -> Callable[[MediaFile], list[Hashable]]:
    """Gives a file's keys, reading no more of it than these rows can be compared with."""
    fingerprints = {row.content.fingerprint for row in sought if row.content.fingerprint}
    lengths = {row.content.bytes for row in sought if row.content.fingerprint}
    has_pictures = any(row.content.picture for row in sought)

    def keys(file: MediaFile) -> list[Hashable]:
        if file.stamp.bytes in lengths and file.fingerprint in fingerprints:
            return [file.stamp[:2], file.fingerprint]
        return [file.stamp[:2], file.picture.digest] if has_pictures and file.picture else [file.stamp[:2]]

    return keys


def _ending(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[-depth:]) if depth else ()


def _nearest(row: Known, files: Iterable[MediaFile]) -> MediaFile | None:
    return min(
        files, key=lambda file: (abs(file.path.count("/") - row.path.count("/")), file.path), default=None
    )
