"""Saving, undoing and redoing edits, and telling the views what was written."""

from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from eyeline.core import (
    EYES,
    AttributeChange,
    Edit,
    EyelineError,
    FaceChange,
    History,
    ImageChange,
    Layer,
    LayerChange,
    SaveError,
)
from eyeline.core.labelling.points.placing import points_resumed
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.state.state import State

_CHANGES_WRITTEN_AT_ONCE = 500  # more than this would hold the GUI thread


class Changed(NamedTuple):
    """What changed in the project file. None stands for "any"."""

    layer_ids: Collection[int] | None = None
    image_ids: Collection[int] | None = None
    is_shared: bool = False  # images' attributes, which every layer has

    @staticmethod
    def by(edit: Edit) -> "Changed":
        if edit.layer_ids is None:
            return Changed()
        return Changed(edit.layer_ids, edit.image_ids, any(isinstance(c, ImageChange) for c in edit.changes))

    def touches(self, layer: Layer | None) -> bool:
        return layer is not None and (self.is_shared or self.layer_ids is None or layer.id in self.layer_ids)


class Edits(QObject):
    written = Signal(object)  # a Changed, after any edit, undo, result or outside change
    applied = Signal(object)  # a new Edit, as opposed to an undo or redo

    def __init__(self, state: State, tasks: Tasks) -> None:
        super().__init__(state.document)
        self._state, self._tasks = state, tasks
        self.set_recovery(lambda error: False)
        self._reset()
        state.document.resetting.connect(self._reset)

    def _reset(self) -> None:
        project = self._state.document.project
        self.history = History(project.apply if project else lambda edit: None)

    def set_recovery(self, recover: Callable[[SaveError], bool]) -> None:
        """What to do about a failed write. It returns True to try again."""
        self.recover = recover

    def apply(self, edit: Edit) -> bool:
        """Save an edit as one undo step. False if it could not be saved, which the user has been told."""
        if edit.changes:
            self._state.document.finish_work(edit)
            undone = list(self.history.redoable)
            if not self._write(lambda: self.history.apply(edit), edit):
                return False
            for step in undone:
                self._tasks.discard(step.changes)
            self.applied.emit(edit)
        return True

    def undo(self) -> None:
        self._retrace("Undid", self.history.undoable, self.history.undo)

    def redo(self) -> None:
        self._retrace("Redid", self.history.redoable, self.history.redo)

    def announce(self, changed: Changed) -> None:
        """Tell the views about something that was written to the project file."""
        image = self._state.images.current
        if changed.layer_ids is None:
            self._state.layers.reload()
        elif image and (changed.image_ids is None or image.id in changed.image_ids):
            self._state.faces.reload()
        self.written.emit(changed)

    def _retrace(self, verb: str, steps: Sequence[Edit], take: Callable[[], Edit]) -> None:
        self._state.document.finish_input()
        if steps and (edit := self._write(take, steps[-1])):
            self._state.messages.say(f"{verb} {edit.title}.")
            self._go_to(edit)

    def _go_to(self, edit: Edit) -> None:
        """Show where it took effect, on the current image if that is one of its own."""
        images, layers, selection = self._state.images, self._state.layers, self._state.selection
        here = images.current.id if images.current and images.current.id in edit.image_ids else None
        changes = (change for change in edit.changes if not isinstance(change, LayerChange | AttributeChange))
        if not (first := list(islice(changes, _CHANGES_WRITTEN_AT_ONCE))):
            return
        change = next((each for each in first if each.image_id == here), first[0])
        layer_id = None if isinstance(change, ImageChange) else change.layer_id
        layer = next((layer for layer in layers.all if layer.id == layer_id), None)
        if layer and layer not in (layers.labels, layers.run):
            layers.choose(layer)
        images.show(images.by_id(here or change.image_id))
        if isinstance(change, FaceChange) and change.after and len(edit.changes) == 1:
            is_same = selection.face and selection.face.id == change.after.id
            scheme, before = self._state.faces.scene.scheme, change.before
            resumed = points_resumed(before, change.after, scheme) if before and scheme != EYES else None
            if resumed is not None:
                selection.select(change.after, points=resumed)
            elif is_same and selection.next_point is None:
                selection.select(change.after, selection.eye, selection.points)
            else:
                selection.select(change.after, selection.eye)

    def _is_quick(self, step: Edit) -> bool:
        """A new edit decodes each still that had none before, and one with a plan backs the project up."""
        project, images = self._state.document.project, self._state.images
        if len(step.changes) > _CHANGES_WRITTEN_AT_ONCE or (step.planned_on and not step.seen):
            return False
        seen = project.pictures_of(step.image_ids) if project and len(step.image_ids) > 1 else {}
        return sum(not s.content.picture and images.by_id(id_).frame is None for id_, s in seen.items()) <= 1

    def _write(self, take: Callable[[], Edit], step: Edit) -> Edit | None:
        def work(_: object = None) -> tuple[Edit, Changed]:
            edit = take()
            return edit, Changed.by(edit)

        while True:
            try:
                if self._is_quick(step):
                    edit, changed = work()
                else:
                    window = QApplication.activeWindow()
                    edit, changed = self._tasks.wait_for(work, "Saving…", window, False, is_often_quick=True)
                break
            except EyelineError as error:
                if not (isinstance(error, SaveError) and self.recover(error)):
                    self._state.selection.select(self._state.selection.face)  # takes back what a drag showed
                    self._state.messages.say(f"Not saved. {error}")
                    return None
        self.announce(changed)
        return edit
