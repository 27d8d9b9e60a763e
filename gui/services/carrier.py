"""Carries the selected face through the clip, and redoes carried frames when a key frame is corrected."""

from concurrent.futures import Future, wait
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from eyeline.core.face import Face
from eyeline.core.labelling.carrying import Carried, carry, carry_again, is_carried
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.records import Layer
from eyeline.core.wording import count_of
from eyeline.gui.services.player import Player
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task

_REDOING = "Redoing the carried frames around the correction…"


class _Redo(NamedTuple):
    face: Face
    layer: Layer
    task: Task
    outcome: Future[Carried]


class Carrier(QObject):
    """A redo runs behind further corrections of its face. Anything else waits for it, so none is lost."""

    def __init__(self, session: Session, player: Player, window: QWidget) -> None:
        super().__init__(session.document)
        self._session, self._player, self._window = session, player, window
        self._redo: _Redo | None = None
        session.document.work_due.connect(self._settle)
        session.edits.applied.connect(self._redo_around)

    def carry(self, direction: int) -> None:
        session, frames = self._session, self._player.frames
        project, layer, image, labels = (
            session.document.project,
            session.layers.labels,
            session.images.current,
            session.faces.scene.labels,
        )
        face = (
            session.selection.face
            if session.selection.face in labels
            else labels[0]
            if len(labels) == 1
            else None
        )
        if not (project and layer and image and face and self._player.place is not None):
            session.messages.say("Label a face in this frame and select it, then carry it.")
            return
        self._player.pause()
        self._settle(None)
        carried = session.tasks.wait_for(
            lambda task: carry(project, layer, frames, image, face, direction, task.report),
            "Carrying the eyes. Cancel keeps the frames done so far.",
            self._window,
        )
        if session.edits.apply(carried.edit(project, layer)):
            if carried.stopped_at:
                session.images.show(carried.stopped_at)
            session.messages.say(
                f"Carried to {count_of(len(carried.faces), 'frame')}.{_why_it_stopped(carried)}"
            )

    def name_person(self, name: str) -> bool:
        """Rename the selected face's whole track. False if it has none."""
        session, face = self._session, self._session.selection.face
        project, layer = session.document.project, session.layers.labels
        if not (project and layer and face and face.person and name and self._player.place is not None):
            return False
        self._settle(None)
        faces = project.all_faces(layer, (frame.id for frame in self._player.frames))
        track = [(image_id, f) for image_id, here in faces.items() for f in here if f.person == face.person]
        session.edits.apply(
            Edit("name person", [FaceChange(layer.id, i, f, replace(f, person=name)) for i, f in track])
        )
        return True

    def _corrected(self, edit: Edit | None) -> Face | None:
        """The face that an edit makes a key frame of, or moves as one."""
        image = self._session.images.current
        change = edit.changes[0] if edit and len(edit.changes) == 1 else None
        if not (isinstance(change, FaceChange) and image and change.image_id == image.id and change.before):
            return None
        face = change.after
        is_key = face and face.person and not is_carried(face) and self._player.place is not None
        return face if face and is_key and _place(face) != _place(change.before) else None

    def _redo_around(self, edit: Edit) -> None:
        session, frames, face = self._session, self._player.frames, self._corrected(edit)
        project, layer, image = session.document.project, session.layers.labels, session.images.current
        if not (project and layer and image and face):
            return
        if self._redo:
            self._redo.task.abandon()
            session.edits.history.merge_last()
        outcome: Future[Carried] = Future()

        def work(task: Task) -> None:
            try:
                outcome.set_result(carry_again(project, layer, frames, image, face, task.report))
            except Exception as error:
                outcome.set_exception(error)

        self._redo = _Redo(face, layer, session.tasks.start(work, lambda _: self._settle(None)), outcome)
        session.messages.say(_REDOING)

    def _settle(self, coming: Edit | None) -> None:
        session, redo, face = self._session, self._redo, self._corrected(coming)
        if not (redo and session.document.project) or (face and face.id == redo.face.id):
            return
        self._redo, redo.task.is_abandoned = None, True

        def finish(task: Task) -> None:
            while not wait([redo.outcome], 0.05).done:
                if task.cancelled.is_set():
                    redo.task.cancel()

        if not wait([redo.outcome], 0.05).done:
            session.tasks.wait_for(finish, _REDOING, self._window)
        carried = redo.outcome.result()
        edit = carried.edit(session.document.project, redo.layer)
        if edit.changes and session.edits.apply(edit):
            session.edits.history.merge_last()
        session.messages.say(
            f"Redid {count_of(len(edit.changes), 'carried frame')}.{_why_it_stopped(carried)}"
        )


def _place(face: Face) -> tuple[object, ...]:
    return face.right_eye, face.left_eye, face.centre, face.size


def _why_it_stopped(carried: Carried) -> str:
    return f" Stopped at {carried.stopped_at}, because {carried.reason}." if carried.stopped_at else ""
