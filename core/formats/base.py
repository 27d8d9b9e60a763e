"""What a format is."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path

from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.export_context import ExportContext
from eyeline.core.formats.import_context import ImportContext


class Holds(Flag):
    """What a format can say beyond two visible eyes on a still image."""

    NOTHING = 0
    BOXES = auto()  # faces that lack an eye
    HIDDEN_EYES = auto()
    POINTS = auto()  # all those of the layer's scheme
    DETAILS = auto()  # pose, own size, confidence, person, ignored, note, sources and attributes
    MARKS = auto()  # an image's done mark, flag, note and attributes
    FRAMES = auto()
    FAILURES = auto()  # images that a run could not process
    OTHER_POINTS = auto()  # those that faces keep from other schemes
    STILLS = BOXES | HIDDEN_EYES | POINTS | DETAILS | MARKS
    EVERYTHING = STILLS | FRAMES | FAILURES | OTHER_POINTS


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    title: str
    suffixes: Sequence[str] = ()
    recognises: Callable[[Path, str], bool] | None = None  # given the file and the start of its text
    read: Callable[[ImportContext], None] | None = None
    write: Callable[[ExportContext], Iterable[OutputFile]] | None = None
    holds: Holds = Holds.NOTHING
    per_image: bool = False  # a folder of files rather than one file
    has_images: bool = False  # an export is a folder with pictures in it
    is_data_set: bool = False  # its files make sense only together, so a narrower export cannot join them
    marks_every_face: bool = False
    is_exact: bool = (
        False  # it leaves nothing to be misread, so an import is not checked against the pictures
    )
    unplaced: str = "row"  # what each of an import's problems is about

    @property
    def holds_angles(self) -> bool:
        """Whether its export has yaw and pitch. Crops and overlays are only pictures."""
        return Holds.DETAILS in self.holds and self.name not in ("crops", "overlays", "overlays-video")


def text_like(start: str | tuple[str, ...], pattern: str = "") -> Callable[[Path, str], bool]:
    """Recognises a text that has such a start, and the pattern soon after."""
    return lambda _, head: head.startswith(start) and bool(re.search(pattern, head))
