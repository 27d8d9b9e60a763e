"""What an import has read about one image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from eyeline.core.face import Face
from eyeline.core.formats.details import marks_from
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.store.records import NO_MARKS, Image, Marks


class StatedPose(NamedTuple):
    """A face's rotation in the file's own numbers."""

    values: tuple[float, ...]  # yaw, pitch and roll, with NaN for a missing one; or another form's
    convention: Convention
    is_assumed: bool  # neither the file nor the user has named the convention

    @property
    def is_as_read(self) -> bool:
        """Whether they are angles that the face has as they stand."""
        return self.is_assumed and self.convention is OURS


class Doubt(Enum):
    """Why labels may be for another picture than the project's. `checking/doubts.py` settles it."""

    SUFFIX = auto()
    LISTED_TWICE = auto()
    SIZE = auto()


@dataclass(eq=False)
class ImportedImage:
    """What the files say about one image."""

    image: Image
    name: str
    file: Path
    place: int | str
    fit: int
    faces: list[Face] = field(default_factory=list)
    placeless: list[Face] = field(default_factory=list)  # rows with angles alone: their boxes mean nothing
    done: bool | None = None  # None leaves it to the format
    marks: Marks = NO_MARKS
    attributes: dict[str, Any] = field(default_factory=dict)
    is_answered: bool = True  # False if all that the file says of it had to be dropped
    damaged: bool = False  # a row was lost, so not every face is marked
    declared_size: str | None = None  # such as `640x480`, if it is not the real one

    def take_marks(self, details: Mapping[str, Any]) -> None:
        """Its other details are attributes."""
        if not details:
            return
        marks, attributes = marks_from(details)
        self.attributes |= attributes
        if any(marks):
            both = zip(self.marks, marks, strict=True)
            self.marks = Marks._make(old or new for old, new in both) if any(self.marks) else marks
            self.done = self.marks.done or self.done
