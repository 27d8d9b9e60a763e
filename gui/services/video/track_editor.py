"""Accepting a track, interpolating pose, and going to the least certain frames."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QWidget

from eyeline.core import EyelineError, Image, Layer
from eyeline.core.labelling.tracks.accepting import TrackEdit, accept_track
from eyeline.core.labelling.tracks.interpolating import interpolate_pose
from eyeline.core.labelling.tracks.tracks import Tracks, unprocessed
from eyeline.core.labelling.tracks.uncertain import APART, Uncertain, least_certain
from eyeline.gui.services.session import Session
from eyeline.gui.services.video.clip_tracks import ClipTracks


class TrackEditor:
    def __init__(
        self, session: Session, tracks: ClipTracks, pause: Callable[[], None], parent: QWidget
    ) -> None:
        self._session, self._tracks, self._pause, self._parent = session, tracks, pause, parent
        self._visited: list[Uncertain] = []
        self._visited_in: object = None
        self._caveat = ""

    @property
    def _frames(self) -> list[Image]:
        return self._tracks.cache.clip.frames if self._tracks.cache else []

    def selected_track(self) -> tuple[Tracks, str] | None:
        """That of the selected estimate, the selected label's estimate, or the frame's only estimate."""
        self._pause()
        scene, face = self._session.faces.scene, self._session.selection.face
        run, faces = (
            (scene.run, scene.estimates) if scene.estimates else (scene.proposal_run, scene.proposals)
        )
        if face and scene.is_proposal(face):
            run = scene.proposal_run
        elif face:
            face = scene.estimate_of(face)
        elif len(faces) == 1:
            face = faces[0]
        if run and face and scene.image:
            tracks = self._tracks.current(run)
            if name := tracks.on_frame(scene.image.id).get(face.id):
                return tracks, name
        self._session.messages.say(
            "Run an estimator on the clip and select one of its faces, then accept its track."
        )
        return None

    def caveat(self, run: Tracks) -> str:
        """Proposals alone make a run of only the frames that have been on show."""
        assert self._session.document.project
        lacking = unprocessed(self._session.document.project, run)
        return f"{lacking} Shift+R runs it on the rest." if lacking and run.layer.estimator else lacking

    def accept(self, run: Tracks, name: str, first: int, last: int, person: str, with_pose: bool) -> None:
        """Raises EyelineError, for the dialog to show."""
        project, labels = self._session.document.project, self._labels()
        assert project
        self._apply(
            self._session.tasks.wait_for(
                lambda task: accept_track(
                    project, labels, run, name, first, last, person=person, with_pose=with_pose, progress=task
                ),
                "Accepting the track…",
                self._parent,
            )
        )

    def interpolate(self) -> None:
        session = self._session
        project, scene, face = session.document.project, session.faces.scene, session.selection.face
        if not (face and scene.is_label(face)):
            face = scene.labels[0] if len(scene.labels) == 1 else None
        labels = self._labels()
        if not (project and face and scene.image and (name := labels.on_frame(scene.image.id).get(face.id))):
            session.messages.say("Select a confirmed label of the person whose pose is to be interpolated.")
            return
        try:
            self._apply(
                session.tasks.wait_for(
                    lambda _: interpolate_pose(project, labels, name), "Interpolating…", self._parent, False
                )
            )
        except EyelineError as error:
            session.messages.say(str(error))

    def next_uncertain(self) -> None:
        """The least certain frame that has not been visited. After the last, it starts again."""
        project, layer = self._session.document.project, self._uncertain_run()
        if not (project and layer):
            return
        labels, run = self._labels(), self._tracks.current(layer)
        self._caveat = f" {self.caveat(run)}".rstrip()
        seen = run.clip.times[[each.place for each in self._visited]]
        ranked = least_certain(project, labels, run)
        if found := next(
            (u for u in ranked if (np.abs(seen - run.clip.times[u.place]) >= APART).all()), None
        ):
            self._visited.append(found)
            self._show_uncertain()
        else:
            further = "further " if self._visited else ""
            self._visited = []
            self._session.messages.say(
                f'"{layer.name}" has no {further}uncertain frame in this clip.{self._caveat}'
            )

    def previous_uncertain(self) -> None:
        if self._uncertain_run() and self._visited:
            self._visited = self._visited[:-1] or self._visited
            self._show_uncertain()

    def _uncertain_run(self) -> Layer | None:
        layers = self._session.layers
        if not (run := layers.visible_run):
            hint = "Blind mode hides estimates." if layers.blind else "Run an estimator on the clip first."
            self._session.messages.say(hint)
        elif (key := (run.id, self._frames[0], len(self._frames))) != self._visited_in:
            self._visited, self._visited_in = [], key
        return run

    def _show_uncertain(self) -> None:
        session, found = self._session, self._visited[-1]
        self._pause()
        session.images.show(self._frames[found.place])
        if face := session.faces.scene.faces.get(found.face_id):
            session.selection.reveal(face)
        session.messages.say(f"Least certain {len(self._visited)}: {found.reason}.{self._caveat}")

    def _labels(self) -> Tracks:
        self._pause()
        self._session.document.finish_input()
        assert self._session.layers.labels
        return self._tracks.current(self._session.layers.labels)

    def _apply(self, made: TrackEdit) -> None:
        if self._session.edits.apply(made.edit):
            self._session.messages.say(made.summary())
