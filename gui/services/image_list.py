"""Which images the list shows, and the status of each."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task

UNCONFIRMED = "Unconfirmed"
_MOST_READ_AT_ONCE = 100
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


class Listing(QObject):
    """An edit never filters an image out from under the user; choosing the filter again does."""

    rows_changed = Signal()
    statuses_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self._session = session
        self._task: Task | None = None
        self._reset()
        session.document.changed.connect(self._reset)
        session.images.all_changed.connect(self._list_again)
        session.layers.changed.connect(self._follow_layers)
        session.edits.written.connect(self._update)
        session.pictures.changed.connect(self._note_picture)

    def set_search(self, text: str) -> None:
        self.search = text
        self._filter()

    def set_filter(self, name: str) -> None:
        self.filter = name
        self._filter()
        self._enters_list = True
        if not self._task:
            self._enter_list()

    def note_unreadable(self, image: Image, reason: str) -> None:
        self._unreadable[image.id] = self.statuses.errors[image.id] = reason
        self.statuses_changed.emit()

    def _reset(self) -> None:
        self.search, self.filter = "", "All"
        self.statuses = Statuses()
        self._unreadable: dict[int, str] = {}
        self._layers: tuple[Layer | None, Layer | None] = None, None
        self._task, self._enters_list = None, False

    def _list_again(self) -> None:
        for image_id in self._unreadable:
            self.statuses.errors.pop(image_id, None)
        self._unreadable = {}
        self._note_picture()
        self._filter(keep=self._session.images.current)

    def _filter(self, keep: Image | None = None) -> None:
        session, statuses, passes = self._session, self.statuses, FILTERS[self.filter]
        images = session.images.all
        if self.filter != "All":
            images = [image for image in images if passes(statuses, image) or image == keep]
        if words := self.search.casefold().replace("\\", "/"):
            noted = {id_ for id_, marks in statuses.marks.items() if words in marks.note.casefold()}
            images = [image for image in images if words in image.path.casefold() or image.id in noted]
        if images is not session.images.listed:
            session.images.set_listed(images)
        self.rows_changed.emit()

    def _enter_list(self) -> None:
        session = self._session
        if (
            self._enters_list
            and session.images.listed
            and session.images.row_of(session.images.current) is None
        ):
            session.images.show(session.images.listed[0])
        self._enters_list = False

    def _note_picture(self) -> None:
        session = self._session
        if session.images.current and session.pictures.error and not session.images.current.missing:
            self.note_unreadable(session.images.current, session.pictures.error)

    def _follow_layers(self) -> None:
        if self._layers != (layers := (self._session.layers.labels, self._session.layers.run)):
            self._layers = layers
            self._read_all()

    def _update(self, written: Changed) -> None:
        project, (labels, run) = self._session.document.project, self._layers
        if project and written.image_ids is not None and len(written.image_ids) <= _MOST_READ_AT_ONCE:
            self._note_unconfirmed(project.unconfirmed_ids(among=written.image_ids), written.image_ids)
        elif self.statuses.unconfirmed or any(
            written.touches(x) and not x.estimator for x in self._session.layers.all
        ):
            self._read_all()
        if not (project and labels and (written.touches(labels) or written.touches(run))):
            return
        if written.image_ids is None or (written.touches(labels) and self._task):
            self._read_all()
        elif not written.touches(labels) and run:
            self._note_failures(project.failures(run, written.image_ids), written)
        elif len(written.image_ids) > _MOST_READ_AT_ONCE:
            self._read_all()
        else:
            for image in map(self._session.images.by_id, written.image_ids):
                self.statuses.counts[image.id] = len(project.faces(labels, image))
                marks = self.statuses.marks[image.id] = project.marks(labels, image)
                (self.statuses.done.add if marks.done else self.statuses.done.discard)(image.id)
            self.statuses_changed.emit()

    def _note_unconfirmed(self, unconfirmed: set[int], among: Collection[int]) -> None:
        if unconfirmed != self.statuses.unconfirmed.intersection(among):
            self.statuses.unconfirmed = self.statuses.unconfirmed.difference(among) | unconfirmed
            self.statuses_changed.emit()

    def _note_failures(self, failures: dict[int, str], written: Changed) -> None:
        mended = self.statuses.errors.keys() & set(written.image_ids or ())
        for image_id in mended:
            del self.statuses.errors[image_id]
        self.statuses.errors |= failures
        if mended or failures:
            self.statuses_changed.emit()

    def _read_all(self) -> None:
        project, (labels, run) = self._session.document.project, self._layers
        if self._task:
            self._task.abandon()
        if project and labels:
            self._task = self._session.tasks.start(lambda _: _read(project, labels, run), self._take)

    def _take(self, statuses: Statuses) -> None:
        self._task, self.statuses = None, statuses
        statuses.errors |= self._unreadable
        if self.filter != "All":
            self._filter(keep=None if self._enters_list else self._session.images.current)
        self._enter_list()
        self.statuses_changed.emit()


def _read(project: Project, labels: Layer, run: Layer | None) -> Statuses:
    marks = project.all_marks(labels)
    done = {image_id for image_id, each in marks.items() if each.done}
    return Statuses(
        project.face_counts(labels),
        marks,
        project.failures(run) if run else {},
        done,
        project.unconfirmed_ids(),
        project.cut_off_videos(),
    )
