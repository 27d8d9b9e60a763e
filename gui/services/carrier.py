"""Carries the selected face through the clip, and redoes what follows from a corrected key frame."""

from concurrent.futures import wait
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from eyeline.core import Edit, Face, Layer
from eyeline.core.labelling.carrying import (
    Carried,
    carry,
    carry_again,
    changed_pose,
    corrected_key,
    rename_track,
)
from eyeline.core.wording import count_of
from eyeline.gui.services.player import Player
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task

_REDOING = "Redoing the carried frames around the correction…"


class _Redo(NamedTuple):
    face: Face
    layer: Layer
    task: Task


class Carrier(QObject):
    """A redo runs behind further corrections of its face. Anything else waits for it, so none is lost."""

    def __init__(self, session: Session, player: Player, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._player, self._parent = session, player, parent
        self.tracks = player.tracks
        self._redo: _Redo | None = None
        session.document.work_due.connect(self._finish_redo)
        session.edits.applied.connect(self._redo_around)
        session.edits.applied.connect(self._interpolate_around)

    def carry(self, direction: int) -> None:
        session, frames, scene = self._session, self._player.frames, self._session.faces.scene
        project, layer, image, face = (
            session.document.project,
            scene.layer,
            scene.image,
            session.selection.face,
        )
        if face not in scene.labels:
            face = scene.labels[0] if len(scene.labels) == 1 else None
        if not (project and layer and image and face and self._player.is_on_clip):
            session.messages.say("Label a face in this frame and select it, then carry it.")
            return
        self._player.pause()
        self._finish_redo()
        carried = session.tasks.wait_for(
            lambda task: carry(project, layer, frames, image, face, direction, task),
            "Carrying the eyes. Cancel keeps the frames done so far.",
            self._parent,
        )
        if session.edits.apply(carried.edit(project, layer)):
            if carried.stopped_at:
                session.images.show(carried.stopped_at)
            session.messages.say(f"Carried to {count_of(len(carried.faces), 'frame')}.{carried.ending}")

    def name_person(self, name: str) -> bool:
        """Rename the selected face's whole track. False if it has none."""
        session = self._session
        project, layer, face = session.document.project, session.layers.labels, session.selection.face
        if not (project and layer and face and face.person and name and self._player.is_on_clip):
            return False
        self._finish_redo()
        session.edits.apply(rename_track(project, layer, self._player.frames, face.person, name))
        return True

    def _corrected(self, edit: Edit | None) -> Face | None:
        image = self._session.images.current
        return corrected_key(edit, image) if edit and image and self._player.is_on_clip else None

    def _redo_around(self, edit: Edit) -> None:
        session, frames, face = self._session, self._player.frames, self._corrected(edit)
        project, layer, image = session.document.project, session.layers.labels, session.images.current
        if not (project and layer and image and face):
            return
        if self._redo:
            self._redo.task.abandon()
            session.edits.history.merge_last()
        task = session.tasks.start(
            lambda task: carry_again(project, layer, frames, image, face, task),
            done=lambda _: self._finish_redo(),
            failed=lambda _: self._finish_redo(),
        )
        self._redo = _Redo(face, layer, task)
        session.messages.say(_REDOING)

    def _interpolate_around(self, edit: Edit) -> None:
        session, place, change = self._session, self._player.place, changed_pose(edit)
        project, layer, image = session.document.project, session.layers.labels, session.images.current
        if not (project and layer and image and change and change.image_id == image.id) or place is None:
            return
        labels, face = self.tracks.current(layer), change.after or change.before
        if face and labels.faces["interpolated"].any():
            from eyeline.core.labelling.tracks.interpolating import interpolate_again  # SciPy is slow to load

            again = interpolate_again(project, labels, face, place)
            if again.changes and session.edits.apply(again):
                session.edits.history.merge_last()
                session.messages.say(f"Redid {count_of(len(again.changes), 'interpolated pose')}.")

    def _finish_redo(self, coming: Edit | None = None) -> None:
        session, redo, face = self._session, self._redo, self._corrected(coming)
        if not (redo and session.document.project) or (face and face.id == redo.face.id):
            return
        self._redo = None
        redo.task.drop_callbacks()
        if not wait([redo.task.outcome], 0.05).done:
            session.tasks.wait(redo.task, _REDOING, self._parent)
        carried: Carried = redo.task.outcome.result()
        edit = carried.edit(session.document.project, redo.layer)
        if edit.changes and session.edits.apply(edit):
            session.edits.history.merge_last()
        session.messages.say(f"Redid {count_of(len(edit.changes), 'carried frame')}.{carried.ending}")
