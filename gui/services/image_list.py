"""Which images the list shows, and the status of each."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Signal

from eyeline.core import EyelineError, Filter, Image, Layer, Marks, Project
from eyeline.core.attributes import Values
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.state.images import Indexed

UNCONFIRMED = "Unconfirmed"
_MOST_READ_AT_ONCE = 100
_MOST_FILTERED_AT_ONCE = 5000
_NO_MARKS = Marks()


@dataclass
class Statuses:
    """Each mapping is by image id."""

    counts: dict[int, int] = field(default_factory=dict)
    marks: dict[int, Marks] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    done: set[int] = field(default_factory=set)
    unconfirmed: set[int] = field(default_factory=set)  # in any layer
    cut_off: Collection[str] = ()  # paths of videos
    image_values: dict[int, Values] = field(default_factory=dict)
    face_values: dict[int, list[Values]] = field(default_factory=dict)

    def values_of(self, image: Image) -> list[Values]:
        return [self.image_values.get(image.id, {}), *self.face_values.get(image.id, ())]

    def marks_of(self, image: Image) -> Marks:
        return self.marks.get(image.id, _NO_MARKS)


FILTERS: dict[str, Callable[[Statuses, Image], object]] = {
    "All": lambda statuses, image: True,
    "Not done": lambda statuses, image: image.id not in statuses.done,
    "Done": lambda statuses, image: image.id in statuses.done,
    "With labels": lambda statuses, image: statuses.counts.get(image.id),
    "Without labels": lambda statuses, image: not statuses.counts.get(image.id),
    "Flagged": lambda statuses, image: statuses.marks_of(image).flagged,
    UNCONFIRMED: lambda statuses, image: image.id in statuses.unconfirmed,
    "Missing or unreadable": lambda statuses, image: image.missing or image.id in statuses.errors,
}


class ImageList(QObject):
    """An edit never removes an image from the list. Choosing the filter again does."""

    rows_changed = Signal()
    statuses_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self._session, self._images = session, session.images
        self._task, self._searching = TaskSlot(session.tasks), TaskSlot(session.tasks)
        self._filtering = TaskSlot(session.tasks)
        self._reset()
        session.document.changed.connect(self._reset)
        session.images.all_changed.connect(self._list_again)
        session.layers.changed.connect(self._follow_layers)
        session.edits.written.connect(self._update)
        session.pictures.changed.connect(self._note_picture)

    @property
    def is_busy(self) -> bool:
        return bool(self._task) or self.is_narrowing

    @property
    def is_narrowing(self) -> bool:
        """Whether what is listed may not be what the search and the filter ask for yet."""
        is_narrowed = self.filter != "All" or self._passing is not None
        return bool(self._searching or self._filtering or (self._task and is_narrowed))

    def set_search(self, text: str) -> None:
        """Plain words, or a filter. Text that is a mistaken filter is searched for as words."""
        self.search = text
        self._search()

    def set_filter(self, name: str) -> None:
        self.filter = name
        self._must_show_listed = True
        self._filter()

    def note_unreadable(self, image: Image, reason: str) -> None:
        self._unreadable[image.id] = self.statuses.errors[image.id] = reason
        self.statuses_changed.emit()

    def _reset(self) -> None:
        self.search, self.filter = "", "All"
        self.search_problem = ""
        self.conditions = Filter()  # of the search
        self._passing: set[int] | None = None  # the ids, while the search is a filter
        self.statuses = Statuses()
        self._unreadable: dict[int, str] = {}
        self._layers: tuple[Layer | None, Layer | None] = None, None
        self._must_show_listed = False
        self._listed = Indexed.of([])

    @property
    def _listed_current(self) -> Image | None:
        """It stays in the list when an edit has made it fail the filter."""
        image = self._images.current
        return image if image and image.id in self._listed.places else None

    def _list_again(self) -> None:
        for image_id in self._unreadable:
            self.statuses.errors.pop(image_id, None)
        self._unreadable = {}
        self._note_picture()
        self._filter(keep := self._listed_current)
        if self._passing is not None:
            self._search(keep)

    def _search(self, keep: Image | None = None) -> None:
        project, layer, images = self._session.document.project, self._layers[0], self._images.all

        def take(passing: set[int] | None) -> None:
            self._passing = passing
            self._filter(keep)

        self._searching.abandon()
        self.search_problem, self.conditions = "", Filter()
        if project and layer and Filter.is_meant_by(self.search):
            try:
                wanted = self.conditions = Filter.parse(project, self.search)
                self._searching.start(lambda _: {i.id for i in wanted.images(project, layer, images)}, take)
                return
            except EyelineError as error:
                self.search_problem = str(error)
        take(None)

    def _filter(self, keep: Image | None = None) -> None:
        everything, name = self._images.all_indexed, self.filter
        words = "" if self._passing is not None else self.search.casefold().replace("\\", "/")
        narrow = partial(_narrowed, everything, self.statuses, name, self._passing, words, keep)
        self._filtering.abandon()
        if name == "All" and self._passing is None and not words:
            self._take_listed(everything)
        elif len(everything.images) <= _MOST_FILTERED_AT_ONCE:
            self._take_listed(narrow())
        else:
            self._filtering.start(lambda _: narrow(), self._take_listed)

    def _take_listed(self, listed: Indexed) -> None:
        self._listed = listed
        if listed is not self._images.listed_indexed:
            self._images.set_listed(listed)
        self.rows_changed.emit()
        self._show_listed()

    def _show_listed(self) -> None:
        images = self._images
        if self._task or self._filtering:
            return
        if self._must_show_listed and images.listed and images.row_of(images.current) is None:
            images.show(images.listed[0])
        self._must_show_listed = False

    def _note_picture(self) -> None:
        image, error = self._images.current, self._session.pictures.error
        if image and error and not image.missing:
            self.note_unreadable(image, error)

    def _follow_layers(self) -> None:
        if self._layers != (layers := (self._session.layers.labels, self._session.layers.run)):
            self._layers = layers
            self._read_all()

    def _update(self, changed: Changed) -> None:
        project, (labels, run) = self._session.document.project, self._layers
        if project and changed.image_ids is not None and len(changed.image_ids) <= _MOST_READ_AT_ONCE:
            self._note_unconfirmed(project.unconfirmed_ids(among=changed.image_ids), changed.image_ids)
        elif self.statuses.unconfirmed or any(
            changed.touches(x) and not x.estimator for x in self._session.layers.all
        ):
            self._read_all()
        if not (project and labels and (changed.touches(labels) or changed.touches(run))):
            return
        if changed.image_ids is None or (changed.touches(labels) and self._task):
            self._read_all()
        elif not changed.touches(labels) and run:
            self._note_failures(project.failures(run, changed.image_ids), changed)
        elif len(changed.image_ids) > _MOST_READ_AT_ONCE:
            self._read_all()
        else:
            for image in map(self._images.by_id, changed.image_ids):
                faces = project.faces(labels, image)
                self.statuses.counts[image.id] = len(faces)
                self.statuses.face_values[image.id] = [face.attributes for face in faces]
                if changed.is_shared:
                    self.statuses.image_values[image.id] = project.image_attributes(image)
                marks = self.statuses.marks[image.id] = project.marks(labels, image)
                (self.statuses.done.add if marks.done else self.statuses.done.discard)(image.id)
            self.statuses_changed.emit()

    def _note_unconfirmed(self, unconfirmed: set[int], among: Collection[int]) -> None:
        if unconfirmed != self.statuses.unconfirmed.intersection(among):
            self.statuses.unconfirmed = self.statuses.unconfirmed.difference(among) | unconfirmed
            self.statuses_changed.emit()

    def _note_failures(self, failures: dict[int, str], changed: Changed) -> None:
        mended = self.statuses.errors.keys() & set(changed.image_ids or ())
        for image_id in mended:
            del self.statuses.errors[image_id]
        self.statuses.errors |= failures
        if mended or failures:
            self.statuses_changed.emit()

    def _read_all(self) -> None:
        project, (labels, run) = self._session.document.project, self._layers
        self._task.abandon()
        if project and labels:
            self._task.start(lambda _: _read(project, labels, run), self._take)

    def _take(self, statuses: Statuses) -> None:
        self.statuses = statuses
        statuses.errors |= self._unreadable
        if self.filter != "All":
            self._filter(keep=None if self._must_show_listed else self._listed_current)
        if Filter.is_meant_by(self.search):
            self._search(keep=self._listed_current)
        self._show_listed()
        self.statuses_changed.emit()


def _narrowed(
    everything: Indexed, statuses: Statuses, name: str, ids: set[int] | None, words: str, keep: Image | None
) -> Indexed:
    images, passes = everything.images, FILTERS[name]
    if name != "All":
        images = [image for image in images if passes(statuses, image) or image == keep]
    if ids is not None:
        images = [image for image in images if image.id in ids or image == keep]
    if words:
        images = [
            image
            for image in images
            if words in image.path.casefold() or words in statuses.marks_of(image).note.casefold()
        ]
    return Indexed.of(images)


def _read(project: Project, labels: Layer, run: Layer | None) -> Statuses:
    marks = project.all_marks(labels)
    done = {image_id for image_id, each in marks.items() if each.done}
    counts, errors = project.face_counts(labels), project.failures(run) if run else {}
    values = project.all_image_attributes(), project.all_face_attributes(labels)
    return Statuses(counts, marks, errors, done, project.unconfirmed_ids(), project.cut_off_videos(), *values)
