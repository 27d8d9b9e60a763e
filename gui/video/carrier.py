"""Carries the selected face through the clip, and redoes carried frames when a key frame is corrected."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from eyeline.core.face import Face
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.records import Image, Layer
from eyeline.core.video.carrying import Carried, carry, carry_again, is_carried
from eyeline.gui.session import Session
from eyeline.gui.tasks import Task
from eyeline.gui.video.player import Player
from eyeline.gui.widgets import count_of


class Carrier(QObject):
    def __init__(self, session: Session, player: Player, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._player, self._window = session, player, window
        self._redoing: dict[str, Task] = {}  # by the corrected face's id
        session.applied.connect(self._redo_around)

    def carry(self, direction: int) -> None:
        session, frames = self._session, self._player.frames
        project, layer, image, labels = (
            session.project,
            session.label_layer,
            session.image,
            session.scene.labels,
        )
        face = session.selected if session.selected in labels else labels[0] if len(labels) == 1 else None
        if not (project and layer and image and face and self._player.place is not None):
            session.message.emit("Label a face in this frame and select it, then carry it.")
            return
        self._player.pause()
        carried = session.tasks.wait_for(
            lambda task: carry(project, layer, frames, image, face, direction, task.progress),
            "Carrying the eyes. Cancel keeps the frames done so far.",
            self._window,
        )
        if session.apply(carried.edit(project, layer)):
            if carried.stopped_at:
                session.show(carried.stopped_at)
            session.message.emit(
                f"Carried to {count_of(len(carried.faces), 'frame')}.{_why_it_stopped(carried)}"
            )

    def _redo_around(self, edit: Edit) -> None:
        session, frames = self._session, self._player.frames
        project, layer, image = session.project, session.label_layer, session.image
        change = edit.changes[0]
        if not (project and layer and image and self._player.place is not None and len(edit.changes) == 1):
            return
        if not (isinstance(change, FaceChange) and change.image_id == image.id and change.before):
            return
        face = change.after
        if face and face.person and not is_carried(face) and _place(face) != _place(change.before):
            if earlier := self._redoing.get(face.id):
                earlier.abandon()
            self._redoing[face.id] = session.tasks.start(
                lambda task: carry_again(project, layer, frames, image, face, task.progress),
                lambda carried: self._finish_redo(edit, layer, image, face, carried),
            )

    def _finish_redo(self, cause: Edit, layer: Layer, image: Image, face: Face, carried: Carried) -> None:
        session = self._session
        del self._redoing[face.id]
        project = session.project
        # The correction may have been undone since.
        if project and _place(face) in map(_place, project.faces(layer, image)):
            edit = carried.edit(project, layer)
            if edit.changes and session.apply(edit, joining=cause):
                session.message.emit(
                    f"Redid {count_of(len(edit.changes), 'carried frame')}.{_why_it_stopped(carried)}"
                )


def _place(face: Face) -> tuple[object, ...]:
    return face.right_eye, face.left_eye, face.centre, face.size


def _why_it_stopped(carried: Carried) -> str:
    return f" Stopped at {carried.stopped_at}, because {carried.reason}." if carried.stopped_at else ""
