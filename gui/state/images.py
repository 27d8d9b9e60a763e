"""The project's images, and which of them is on show."""

from bisect import bisect_left
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from eyeline.core import Image
from eyeline.core.files.folder import natural_key
from eyeline.gui.state.document import Document


class Indexed(NamedTuple):
    """Images in order, with what finds them. For a large folder, make it off the GUI thread."""

    images: list[Image]
    places: dict[int, int]  # by image id
    starts: list[int]  # the first place of each file, and then the number of images
    has_frames: bool

    @staticmethod
    def of(images: list[Image]) -> "Indexed":
        starts = [n for n, i in enumerate(images) if i.frame is None or not n or images[n - 1].path != i.path]
        places = {image.id: n for n, image in enumerate(images)}
        return Indexed(images, places, [*starts, len(images)], any(i.frame is not None for i in images))


class Images(QObject):
    all_changed = Signal()  # `all`, or the files behind them
    listed_changed = Signal()
    entering = Signal()  # for parts: `current` is new, and no view has heard yet
    current_changed = Signal()
    shown = Signal()  # last, and also when the same image is shown again

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._reset()
        document.resetting.connect(self._reset)
        document.was_reset.connect(self.all_changed)
        document.was_reset.connect(self.current_changed)

    def _reset(self) -> None:
        self.all: list[Image] = []
        self.listed: list[Image] = []  # those that pass the list's filters, which is what A and D follow
        self.chosen: list[Image] = []  # selected in the list
        self.current: Image | None = None
        self.previous: Image | None = None
        self.is_same_clip = False  # as the previous image
        self.all_indexed = self.listed_indexed = Indexed.of([])

    def set_all(self, images: list[Image] | Indexed) -> None:
        self.all_indexed = images if isinstance(images, Indexed) else Indexed.of(images)
        self.all = self.all_indexed.images
        self.set_listed(self.all_indexed)
        self.all_changed.emit()
        self.show((self.current and self._successor(self.current)) or next(iter(self.listed), None))

    def set_listed(self, indexed: Indexed) -> None:
        self.listed, self.listed_indexed = indexed.images, indexed
        self.listed_changed.emit()

    def set_chosen(self, images: list[Image]) -> None:
        self.chosen = images

    def row_of(self, image: Image | None) -> int | None:
        return self.listed_indexed.places.get(image.id) if image else None

    def by_id(self, image_id: int) -> Image:
        assert self._document.project
        place = self.all_indexed.places.get(image_id)
        return self._document.project.image_by_id(image_id) if place is None else self.all[place]

    def neighbours(self, *steps: int) -> list[Image]:
        """The listed images that many places from the current one, where there are any."""
        before = after = self.row_of(self.current)
        if before is None or after is None:  # filtered out, so it lies between two rows
            before = bisect_left(self.listed, _order(self.current), key=_order) if self.current else 0
            after = before - 1
        rows = (after + step if step > 0 else before + step for step in steps)
        return [self.listed[row] for row in rows if 0 <= row < len(self.listed)]

    def show(self, image: Image | None) -> None:
        if image != self.current:
            self._document.finish_input()
            self.previous, self.current = self.current, image
            clip = self._clip_name(image)
            self.is_same_clip = clip is not None and clip == self._clip_name(self.previous)
            self.entering.emit()
            self.current_changed.emit()
        self.shown.emit()

    def _successor(self, image: Image) -> Image | None:
        """The image after a scan, or the one that has taken its place."""
        if image.id in self.all_indexed.places:
            return self.by_id(image.id)
        namesakes = (other for other in self.all if other.path == image.path)
        return min(namesakes, key=lambda other: abs((other.frame or 0) - (image.frame or 0)), default=None)

    def _clip_name(self, image: Image | None) -> str | None:
        project = self._document.project
        return project.sampling.clip_name(image) if project and image else None


def _order(image: Image) -> tuple[str, int]:
    return natural_key(image.path), image.frame or 0
