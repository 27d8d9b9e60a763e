"""The tracks of the clip on show, and which of them the user follows."""

from concurrent.futures import wait
from typing import NamedTuple, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from eyeline.core import Face, Layer
from eyeline.core.labelling.tracks.clip import Clip
from eyeline.core.labelling.tracks.tracks import TrackCache, Tracks
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot


class Followed(NamedTuple):
    """A track is held by one of its faces, since further results can renumber the tracks."""

    layer: Layer
    image_id: int
    face: Face

    def name_in(self, tracks: Tracks | None) -> str:
        return self.face.person or (tracks.on_frame(self.image_id).get(self.face.id, "") if tracks else "")


class ClipTracks(QObject):
    """Nothing is linked until a view asks for it, or an estimate is selected."""

    changed = Signal()  # another track is followed, or its name has become known

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._task = session, TaskSlot(session.tasks)
        self.cache: TrackCache | None = None
        self.followed: Followed | None = None
        self._is_selected = self._stays_selected = False
        session.edits.written.connect(self._note_written)
        session.selection.changed.connect(self._follow_selection)
        session.images.entering.connect(self._leave)
        session.images.current_changed.connect(self._select_again)

    def set_clip(self, clip: Clip) -> None:
        project = self._session.document.project
        self._task.abandon()
        self.cache = TrackCache(project, clip) if project and clip.frames else None
        if not (self.followed and self.followed.image_id in clip.ids):
            self.followed, self._stays_selected = None, False
        self._follow_selection()

    def current(self, layer: Layer) -> Tracks:
        """Waits for them, behind a dialog if that takes long."""
        cache, tasks = self.cache, self._session.tasks
        assert cache
        task = tasks.start(lambda _: cache.current(layer), failed=lambda _: None)
        if not wait([task.outcome], 0.3).done:
            tasks.wait(task, "Linking the faces…", QApplication.activeWindow(), cancellable=False)
        return cast(Tracks, task.outcome.result())

    def name_of(self, face: Face) -> str:
        """The track of a face on show, if that is known yet."""
        found = self._on_show(face)
        return self._name(found) if found else face.person

    def _name(self, followed: Followed) -> str:
        return followed.name_in(self.cache.last_known(followed.layer) if self.cache else None)

    def _on_show(self, face: Face) -> Followed | None:
        scene = self._session.faces.scene
        layer = (
            scene.layer
            if scene.is_label(face)
            else scene.proposal_run
            if scene.is_proposal(face)
            else scene.run
        )
        return Followed(layer, scene.image.id, face) if self.cache and layer and scene.image else None

    def _note_written(self, changed: Changed) -> None:
        if self.cache and changed.layer_ids is not None and changed.image_ids is not None:
            self.cache.note_change(changed.layer_ids, changed.image_ids)
        elif self.cache:
            self.set_clip(self.cache.clip)

    def _follow_selection(self) -> None:
        face, before, cache = self._session.selection.chosen, self.followed, self.cache
        if not (cache and face and (now := self._on_show(face))):
            self._stays_selected &= not self._is_selected
            self._is_selected = False
            return
        was_selected, self._is_selected, self._stays_selected = self._is_selected, True, True
        self.followed, name = now, self._name(now)
        is_same_face = before and (before.image_id, before.face.id) == (now.image_id, face.id)
        is_same_track = before and before.layer == now.layer and self._name(before) == name
        if not (is_same_track and (name or is_same_face)):
            self.changed.emit()
        if now.layer.is_run and not name and not (is_same_face and was_selected):
            self._task.start(lambda _: cache.current(now.layer), lambda _: self.changed.emit())

    def _leave(self) -> None:
        self._is_selected = False
        self._stays_selected &= self._session.images.is_same_clip

    def _select_again(self) -> None:
        """A selected estimate's track stays selected from frame to frame, also across its gaps."""
        scene, followed = self._session.faces.scene, self.followed
        if not (self._stays_selected and self.cache and followed and followed.layer.is_run and scene.image):
            return
        if not self._session.selection.chosen and (tracks := self.cache.last_known(followed.layer)):
            name, here = followed.name_in(tracks), tracks.on_frame(scene.image.id)
            if face := next((each for each in scene.faces.values() if here.get(each.id) == name), None):
                self._session.selection.select(face)
