"""Keeps a model up to date with the label layer that is edited, once the user has asked for that."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from eyeline.core import EyelineError, Layer, Project
from eyeline.core.labelling.teaching.live_run import LEARNED, find_live_run
from eyeline.core.labelling.teaching.proposers import LiveProposer
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.learning.weights import has_weights, may_start
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import Soon

if TYPE_CHECKING:
    from eyeline.core.labelling.teaching.teacher import Taught, Teacher

_PAUSE_MS = 80  # lets the next picture be painted, and a held key repeat
_ON, _OFF = "on", "off"


class Teaching(QObject):
    """The user's answer is kept on this machine, and never in the project."""

    changed = Signal()
    started = Signal()  # by the user

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session.document)
        self._session, self._window = session, window
        self._task = TaskSlot(session.tasks)
        self._soon = Soon(self, _PAUSE_MS, self._update)
        self._reset()
        session.document.resetting.connect(self._reset)
        session.layers.changed.connect(self._follow_layer)
        session.edits.written.connect(self._follow_edit)
        session.images.all_changed.connect(self._outdate)
        session.selection.changed.connect(self._go_on)

    def _reset(self) -> None:
        self.is_on = self._is_outdated = False
        self.problem = ""  # why there is no model
        self._layer: Layer | None = None
        self._teachers: dict[int, Teacher] = {}  # by layer id, like the next
        self._taught: dict[int, Taught] = {}
        self.edited: set[int] = set()  # image ids, which go first where not all are learned

    @property
    def taught(self) -> "Taught | None":
        return self._taught.get(self._layer.id) if self.is_on and self._layer else None

    @property
    def teacher(self) -> "Teacher | None":
        return self._teachers.get(self._layer.id) if self.taught and self._layer else None

    @property
    def is_updating(self) -> bool:
        return self.is_on and (self._is_outdated or bool(self._task))

    @property
    def was_declined(self) -> bool:
        return self._answer() == _OFF

    def proposer_for(self, run: Layer) -> LiveProposer | None:
        """For a live run, if its model has been learned since the project was opened."""
        project = self._session.document.project
        taught = next((each for each in self._taught.values() if find_live_run([run], each.layer)), None)
        return LiveProposer(project, taught) if project and taught else None

    def start(self) -> None:
        if may_start(LEARNED, self._session.tasks, self._window):
            self._set_on(True)
            self._session.options.set("proposals", True)
            self.started.emit()

    def stop(self) -> None:
        self._set_on(False)

    def _set_on(self, is_on: bool) -> None:
        if (project := self._session.document.project) and self._layer:
            settings.remember(project.root, **{f"learning {self._layer.id}": _ON if is_on else _OFF})
            self._restart()

    def _answer(self) -> str:
        project, layer = self._session.document.project, self._layer
        return settings.recall(project.root, f"learning {layer.id}") if project and layer else ""

    def _follow_layer(self) -> None:
        if (layer := self._session.layers.labels) != self._layer or not layer:
            if layer and (taught := self._taught.get(layer.id)) and taught.layer.scheme != layer.scheme:
                del self._taught[layer.id]
            self._layer = layer
            self._restart()

    def _restart(self) -> None:
        self._task.abandon()
        self.is_on, self.problem = self._answer() == _ON and has_weights(), ""
        self._is_outdated = True
        self._go_on()
        self.changed.emit()

    def _follow_edit(self, changed: Changed) -> None:
        if self.is_on and changed.touches(self._layer):
            self.edited.update(changed.image_ids or ())
            self._outdate()

    def _outdate(self) -> None:
        if self.is_on:
            self._is_outdated = True
            self._soon.start()
            self.changed.emit()

    def _go_on(self) -> None:
        if self.is_on and self._is_outdated:
            self._soon.ask()

    def _update(self) -> None:
        session, layer = self._session, self._layer
        if self._task or not (self.is_on and layer and session.images.all):
            return
        # A face whose points are still being clicked is learned when it is whole.
        if (
            (project := session.document.project)
            and self._is_outdated
            and session.selection.next_point is None
        ):
            self._is_outdated = False
            work = partial(_update, project, self._teachers, layer, set(self.edited))
            self._task.start(work, self._updated, partial(self._failed, layer))

    def _updated(self, taught: "Taught") -> None:
        if not self.taught:
            self._session.messages.say(
                "Proposals now come from your labels. Shift+N finds an image to teach."
            )
        self._taught[taught.layer.id], self.problem = taught, ""
        self._is_outdated |= bool(taught.waiting)
        self._go_on()
        self.changed.emit()

    def _failed(self, layer: Layer, error: Exception) -> None:
        self._taught.pop(layer.id, None)
        is_new, self.problem = self.problem != str(error), str(error)
        if is_new:
            self._session.messages.say(self.problem)
        self._go_on()
        self.changed.emit()
        if is_new and not isinstance(error, EyelineError):
            raise error


def _update(
    project: Project, teachers: dict[int, "Teacher"], layer: Layer, edited: set[int], task: Task
) -> "Taught":
    from eyeline.core.labelling.teaching.teacher import Teacher  # off the GUI thread, and only when used

    return teachers.setdefault(layer.id, Teacher(project)).update(layer, edited, task)
