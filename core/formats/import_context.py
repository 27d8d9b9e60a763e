"""What a format's reader works with: it finds images, adds faces and notes the rows that it cannot place."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.face import IMPORTED, Eye, Face
from eyeline.core.files.folder import is_video
from eyeline.core.files.stamps import stamp_at
from eyeline.core.formats.base import FormatError, Problem
from eyeline.core.formats.details import marks_from
from eyeline.core.formats.files import number
from eyeline.core.formats.frames import FrameNames
from eyeline.core.formats.names import ImageNames, Match
from eyeline.core.geometry.plane import Point
from eyeline.core.store.identity.content import MediaFile, Shift
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Marks

# What code meets in a document whose structure is not as its format says.
MALFORMED = (KeyError, IndexError, TypeError, AttributeError)
_SIZES_SAMPLED = 1000  # where a format declares no sizes, opening every image would be most of the work


@dataclass
class Entry:
    """What the files say about one image."""

    image: Image
    name: str
    file: Path
    place: int | str
    fit: int
    faces: list[Face] = field(default_factory=list)
    done: bool | None = None  # None leaves it to the format
    marks: Marks = field(default_factory=Marks)
    damaged: bool = False  # a row was lost, so not every face is marked

    def take_marks(self, details: Mapping[str, Any]) -> None:
        if details and any(marks := marks_from(details)):
            self.marks = Marks._make(old or new for old, new in zip(self.marks, marks, strict=True))
            self.done = self.marks.done or self.done


class Reading:
    """One import's files, read one after another. `file` is the present one."""

    def __init__(
        self,
        project: Project,
        folder: Path,
        columns: Mapping[str, str],
        tick: Callable[[], None],
        first_frame: int | None = None,
    ) -> None:
        self.project = project
        self.columns = columns
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self.labels: set[str] = set()  # every name that a point or a box had
        self.notes: dict[str, Any] = {}  # for a reader to keep things between files
        self.images = [image for image in project.images(under=folder, sampled=False) if not image.missing]
        self.names = ImageNames(project.root, (image.path for image in self.images))
        self.frames = FrameNames(project.root, self.images, first_frame)
        self._folder = folder.as_posix()
        self._tick = tick
        self._by_place = {(image.path, image.frame): image for image in self.images}
        self._entries: dict[tuple[int, tuple[str, ...]], Entry] = {}
        self._sizes: dict[int, tuple[int, int]] = {}
        self._shifts: dict[str, Shift] = {}
        self.start(folder)

    def start(self, file: Path) -> None:
        self.file = file
        self.is_version_1 = False  # of our own formats, which showed some videos otherwise
        self._beside = file.parent.as_posix()
        self._matches: dict[str, Match] = {}
        self._place: int | str = ""
        self._current: Entry | None = None

    def at(self, place: int | str = "", entry: Entry | None = None) -> "Reading":
        """`with reading.at(line):` turns a failure in the block into a problem at that line."""
        self._place, self._current = place, entry
        self._tick()
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> bool:
        if isinstance(error, FormatError) or not isinstance(error, (ValueError, EyelineError, *MALFORMED)):
            return False
        self.problems.append(Problem(self.file, self._place, reason_of(error)))
        if self._current:
            self._current.damaged = True
        return True

    def warn(self, reason: str) -> None:
        self.warnings.append(Problem(self.file, self._place, reason))

    def entry(self, name: str, frame: int | None = None, beside: bool = False) -> Entry:
        """The named image. The path starts at the folder or, if `beside`, first at the annotation file."""
        if not (match := self._matches.get(name)):
            folders = (self._beside, self._folder) if beside else (self._folder, self._beside)
            try:
                match = self._matches[name] = self.names.find(name, folders)
            except ValueError:
                if place := self.frames.exported(name, folders):
                    return self._frame_entry(*place)
                raise
        shift = self._shift_from_version_1(match.path) if self.is_version_1 else None
        frame = shift.frame(frame) if shift else frame
        if not (
            image := self._by_place.get((match.path, frame))
            or self._by_place.get((match.path, frame or None))
        ):
            raise ValueError(
                f"{match.path} needs a frame" if frame is None else f"{name} has no frame {frame}"
            )
        key = image.id, match.spelling
        if not (entry := self._entries.get(key)):
            entry = self._entries[key] = Entry(image, name, self.file, self._place, match.fit)
        self._current = entry
        return entry

    def _shift_from_version_1(self, path: str) -> Shift | None:
        if is_video(path) and path not in self._shifts:
            self._shifts[path] = self._media_file(path).shift_from_version_1()
        return self._shifts.get(path)

    def _move_from_version_1(self, path: str, shift: Shift) -> None:
        entries = [entry for entry in self._entries.values() if entry.image.path == path]
        shift = self._media_file(path).with_resizings(shift, {entry.image.frame or 0 for entry in entries})
        for entry in entries:
            entry.faces = [shift.face(face, entry.image.frame) for face in entry.faces]
        if not shift.is_still:
            reason = f"{path} is shown otherwise than in Eyeline 0.1.0, so its faces were moved to match"
            self.warnings.append(Problem(self.file, "", reason))

    def _media_file(self, path: str) -> MediaFile:
        return MediaFile(self.project.root, path, stamp_at(self.project.root, path))

    def has(self, name: str) -> bool:
        """Whether an image has exactly this path from the folder."""
        return self.names.at(f"{self._folder}/{name}") is not None

    def namesake(self, stem: str | None = None) -> Entry:
        """The image that the present file is named after: beside it, or else wherever it fits best."""
        stem = stem or self.file.stem
        if all(map(is_video, self.names.with_stem(stem))):
            own_name = f"{self._beside}/{self.file.stem}"
            if place := self.frames.exported(own_name, [self._folder]) or self.frames.numbered(self.file):
                return self._frame_entry(*place)
        beside = self.names.with_stem(stem, self._beside)
        if len(beside) > 1:
            beside = [path for path in beside if path.rpartition("/")[2].startswith(stem)]
        if len(beside) == 1:
            return self.entry(f"{self.project.root.as_posix()}/{beside[0]}")
        if not self.names.with_stem(stem):
            raise ValueError(f'there is no image named "{stem}" in the folder')
        return self.entry(f"{self._beside}/{stem}")

    def _frame_entry(self, video: str, frame: int) -> Entry:
        return self.entry(f"{self.project.root.as_posix()}/{video}", frame)

    def unmentioned(self) -> list[Image]:
        mentioned = {image_id for image_id, _ in self._entries}
        return [image for image in self.images if image.id not in mentioned]

    def size_of(self, image: Image) -> tuple[int, int]:
        if image.id not in self._sizes:
            self._sizes[image.id] = self.project.size_of(image)
        return self._sizes[image.id]

    def check_size(self, entry: Entry, width: object, height: object) -> None:
        """Report a declared size that is not the image's."""
        if not width or not height:
            return
        try:
            real = self.size_of(entry.image)
        except ImageError as error:
            self.warn(str(error))
            return
        if (number(width, "the width"), number(height, "the height")) != real:
            self.warn(f"{entry.name} is declared as {width} × {height} but is {real[0]} × {real[1]}")

    def check_place(self, entry: Entry) -> None:
        """Report faces that seem to be in other units, or for another copy of the image."""
        if not entry.faces or (entry.image.id not in self._sizes and len(self._sizes) >= _SIZES_SAMPLED):
            return
        with suppress(ImageError):
            width, height = self.size_of(entry.image)
            for face in entry.faces:
                reach = face.size / 2
                if not (-reach <= face.x <= width + reach and -reach <= face.y <= height + reach):
                    reason = f"a face lies outside {entry.image.path}, which is {width} × {height}"
                elif face.size < 2:
                    reason = (
                        f"a face on {entry.image.path} is under 2 pixels in size. Values must be in pixels"
                    )
                else:
                    continue
                self.warnings.append(Problem(entry.file, entry.place, reason))
                break

    def entries(self) -> list[Entry]:
        """One for each image. Where different paths led to the same image, only a best fit counts."""
        while self._shifts:
            self._move_from_version_1(*self._shifts.popitem())
        claims = defaultdict(list)
        for entry in self._entries.values():
            claims[entry.image.id].append(entry)
        kept = []
        for rivals in claims.values():
            best, *others = sorted(rivals, key=lambda entry: -entry.fit)
            if others and others[0].fit == best.fit:
                others.append(best)
            else:
                kept.append(best)
            for other in others:
                if other is not best and _is_respelling(other, best):
                    best.faces += other.faces
                    continue
                rival = next(entry for entry in rivals if entry is not other)
                reason = f'"{other.name}" and "{rival.name}" both lead to {best.image.path}'
                self.problems.append(Problem(other.file, other.place, reason))
        return kept


def reason_of(error: BaseException) -> str:
    if isinstance(error, KeyError):
        return f'"{error.args[0]}" is missing'
    if isinstance(error, MALFORMED):
        return "its structure is not as the format says"
    return str(error).rstrip(".")


def imported_face(right: Point, left: Point, origin: float = 0.0) -> Face:
    """`origin` is the file's coordinate for the centre of the first pixel."""
    right_eye, left_eye = (Eye(x - origin, y - origin) for x, y in (right, left))
    return Face(right_eye=right_eye, left_eye=left_eye, eyes_source=IMPORTED)


def mean_point(points: Sequence[Point]) -> Point:
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)


def _is_respelling(entry: Entry, exact: Entry) -> bool:
    """Whether one file wrote the same path in two ways, as a sheet filled in by several people does."""
    theirs, ours = (e.name.replace("\\", "/").strip().casefold() for e in (entry, exact))
    is_absolute = theirs.startswith("/") or ":/" in theirs
    return exact.fit > entry.fit and (theirs == ours or (is_absolute and theirs.endswith(f"/{ours}")))
