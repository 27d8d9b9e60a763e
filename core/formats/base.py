"""What a format is."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eyeline.core.errors import EyelineError

if TYPE_CHECKING:
    from eyeline.core.formats.export_context import Export
    from eyeline.core.formats.import_context import Reading


class FormatError(EyelineError):
    """A whole annotation file cannot be read."""

    def __init__(self, file: Path, reason: str, place: int | str = "") -> None:
        self.problem = Problem(file, place, reason)
        super().__init__(str(self.problem))


class Problem(NamedTuple):
    """`place` is a line number or, in JSON, an item such as `annotations[3]`."""

    file: Path
    place: int | str
    reason: str

    @property
    def where(self) -> str:
        return f"line {self.place}" if isinstance(self.place, int) else self.place

    def __str__(self) -> str:
        return f"{self.file.name}{', ' * bool(self.where)}{self.where}: {self.reason}"


class Holds(Flag):
    """What a format can say beyond two visible eyes on a still image."""

    NOTHING = 0
    BOXES = auto()  # faces that lack an eye
    HIDDEN_EYES = auto()
    DETAILS = auto()  # pose, own size, confidence, person, ignored, note and sources
    MARKS = auto()  # an image's done mark, flag and note
    FRAMES = auto()
    FAILURES = auto()  # images that a run could not process
    STILLS = BOXES | HIDDEN_EYES | DETAILS | MARKS
    EVERYTHING = STILLS | FRAMES | FAILURES


class Output(NamedTuple):
    """One file of an export. A path as its content is copied; `image` is set if it is of one image."""

    name: str
    content: str | bytes | Path
    image: str = ""


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    title: str
    suffixes: tuple[str, ...] = ()
    per_image: bool = False  # a folder of files rather than one file
    has_images: bool = False  # an export is a folder with pictures in it
    is_data_set: bool = False  # its files make sense only together, so a narrower export cannot join them
    marks_every_face: bool = False
    holds: Holds = Holds.NOTHING
    recognises: Callable[[Path, str], bool] | None = None  # given the file and the start of its text
    read: "Callable[[Reading], None] | None" = None
    write: "Callable[[Export], Iterable[Output]] | None" = None


@contextmanager
def without_collecting() -> Iterator[None]:
    """The garbage collector would spend a third of the time on a large file's objects, and free none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
