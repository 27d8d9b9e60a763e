"""What the user can do to the current image's labels. Each change is one undoable edit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face, Origin, Side, Source
from eyeline.core.geometry.plane import Point, offset
from eyeline.core.labelling import clicks
from eyeline.core.labelling.confirmation import confirmation, describe
from eyeline.core.labelling.proposals import accepted, unlabelled, with_rejected
from eyeline.core.store.edits import Change, Edit, FaceChange, MarksChange
from eyeline.core.store.records import Marks
from eyeline.gui.services.session import Session


class Editor(QObject):
    first_eye_changed = Signal()
    up_unknown = Signal(object)  # a Face that may be upside down; the answer goes to `add_clicked`
    face_clicked = Signal()
    proposals_accepted = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self.session = session
        self.first_eye: Point | None = None
        session.images.current_changed.connect(self._drop_first_eye)

    # New faces

    def click_eye(self, point: Point, upright_roll: float, least_apart: float) -> None:
        """The first click waits for the second. A double click counts once."""
        if point != self.inside_picture(point):
            self.cancel()
        elif not (first := self.first_eye):
            self.session.selection.select(None)
            self.first_eye = point
            self.first_eye_changed.emit()
        elif math.dist(first, point) >= least_apart:
            self._drop_first_eye()
            scene = self.session.faces.scene
            estimate = clicks.estimate_at(first, point, [*scene.proposals, *scene.estimates])
            up = estimate.roll if estimate and estimate.roll is not None else upright_roll
            face = clicks.face_from_clicks(first, point, up)
            if not estimate and clicks.is_near_vertical(first, point, up):
                self.up_unknown.emit(face)
            else:
                self.add_clicked(face)

    def add_clicked(self, face: Face) -> None:
        if self._add(face):
            self.face_clicked.emit()

    def add_box(self, centre: Point, size: float, upright_roll: float) -> None:
        """With an eye clicked just before, this makes a profile."""
        face = clicks.face_from_box(centre, size, self.first_eye, upright_roll)
        self._drop_first_eye()
        self._add(face)

    def cancel(self) -> None:
        self._drop_first_eye()
        self.session.selection.select(None)

    def undo(self) -> None:
        if self.first_eye:
            self._drop_first_eye()
        else:
            self.session.edits.undo()

    def inside_picture(self, point: Point) -> Point:
        picture = self.session.pictures.current
        if picture is None:
            return point
        return min(max(point[0], -0.5), picture.width - 0.5), min(max(point[1], -0.5), picture.height - 0.5)

    def _add(self, face: Face) -> bool:
        # Clicking over an estimator's eyes is no independent check on them.
        session = self.session
        shown = [
            (session.layers.proposal_run, session.faces.scene.proposals),
            (session.layers.run, session.faces.scene.estimates),
        ]
        for run, faces in [*shown, *(other for other in session.faces.scene.others if other[0].is_run)]:
            with_eyes = [each for each in faces if each.right_eye or each.left_eye]
            if run and len(unlabelled([face], with_eyes)) < len(with_eyes):
                face = replace(face, eyes_source=Source(Origin.ACCEPTED, run.estimator or run.name, True))
                break
        if is_saved := self._apply("add face", [(None, face)]):
            session.selection.select(face)
        return is_saved

    def _drop_first_eye(self) -> None:
        self.first_eye = None
        self.first_eye_changed.emit()

    # The selected face

    def select_at(self, point: Point) -> None:
        scene = self.session.faces.scene
        under = [face for face in scene.faces.values() if math.dist(face.centre, point) < 0.7 * face.size]
        self.session.selection.select(
            min(under, key=lambda f: (not scene.is_editable(f), math.dist(f.centre, point)), default=None)
        )

    def step_face(self, step: int) -> None:
        """Go through labels, proposals and unmatched estimates, from left to right."""
        session = self.session
        scene = session.faces.scene
        faces = [f for f in scene.faces.values() if scene.is_editable(f) or f.id not in scene.truth_of]
        ids = [face.id for face in sorted(faces, key=lambda face: face.centre)]
        if ids:
            now = session.selection.face
            place = ids.index(now.id) + step if now and now.id in ids else min(step, 0)
            session.selection.reveal(scene.faces[ids[place % len(ids)]])

    def change_selected(self, title: str, change: Callable[[Face], Face]) -> None:
        """Changing a proposal accepts it."""
        session = self.session
        face = session.selection.face and session.faces.scene.faces.get(session.selection.face.id)
        if not face or not session.faces.scene.is_editable(face):
            return
        try:
            after = change(face)
        except EyelineError as error:
            session.messages.say(str(error))
            session.selection.select(face, session.selection.eye)
            return
        if session.faces.scene.is_proposal(face):
            label = self._accepted(after)
            if after.eyes_source and label.eyes_source:
                label = replace(label, eyes_source=label.eyes_source.after_edit())
            if self._apply(title, [(None, label)]):
                self.proposals_accepted.emit(1)
        elif after != face:
            self._apply(title, [(face, after)])

    def set_details(self, title: str, **details: Any) -> None:
        self.change_selected(title, lambda face: replace(face, **details))

    def nudge(self, across: float, down: float, upright_roll: float) -> None:
        """Along the image's own axes, whichever are nearest to the view's."""
        x, y = offset((0.0, 0.0), 90 * round(upright_roll / 90), across, down)
        step = round(x, 6), round(y, 6)
        self.change_selected("nudge", lambda face: clicks.shifted(face, self.session.selection.eye, step))

    def turn_over(self) -> None:
        self.change_selected("turn face over", clicks.turned_over)

    def set_hidden(self, side: Side, hidden: bool) -> None:
        title = "hide eye" if hidden else "show eye"
        self.change_selected(title, lambda face: clicks.with_eye_hidden(face, side, hidden))

    def toggle_hidden(self) -> None:
        face, side = self.session.selection.face, self.session.selection.eye
        if face and side and (eye := face.eye(side)):
            self.set_hidden(side, eye.visible)
        else:
            self.session.messages.say("Choose an eye first: click it, or press 1 or 2.")

    def toggle_ignored(self) -> None:
        self.change_selected("ignore face", lambda face: replace(face, ignored=not face.ignored))

    def delete(self) -> None:
        face, scene = self.session.selection.face, self.session.faces.scene
        if face and scene.is_proposal(face):
            self.reject()
        elif face and scene.is_label(face):
            # Without the rejection, an accepted face would come straight back as a proposal.
            marks = with_rejected(scene.marks, [face]) if face.is_assisted else None
            if self._apply("delete face", [(scene.faces[face.id], None)], marks):
                self.session.selection.select(None)

    # Proposals and the image as a whole

    def reject(self) -> None:
        """The selected proposal, or all of them if none is selected."""
        face, scene = self.session.selection.face, self.session.faces.scene
        rejected = [face] if face and scene.is_proposal(face) else scene.proposals
        if self._apply("reject proposal", [], with_rejected(scene.marks, rejected)):
            self.session.selection.select(None)

    def finish_image(self, accept: bool) -> bool:
        """Mark it done, first accepting its proposals if asked. False while there is nothing to judge."""
        self.session.document.save_text()
        scene = self.session.faces.scene
        if not (self.session.pictures.current or self.session.pictures.error):
            return False
        if self.session.pictures.error:
            return True  # nobody has seen it, so it is passed over and not done
        faces = [(None, self._accepted(face)) for face in scene.proposals] if accept else []
        marks = scene.marks.confirmed()._replace(done=True)
        is_saved = self._apply("accept proposals" if faces else "mark done", faces, marks)
        if is_saved and faces:
            self.proposals_accepted.emit(len(faces))
        return is_saved

    def toggle_done(self) -> None:
        marks = self.session.faces.scene.marks
        self._apply(
            "mark done",
            [],
            marks._replace(done=False) if marks.done else marks.confirmed()._replace(done=True),
        )

    def confirm(self) -> None:
        """The layers on show, since nobody has checked the others."""
        session = self.session
        if not (
            session.document.project
            and session.images.current
            and session.layers.labels
            and session.pictures.current
        ):
            return
        shown = [
            session.layers.labels,
            session.layers.run,
            *(layer for layer, _ in session.faces.scene.others),
        ]
        layers = [layer for layer in shown if layer and not (layer.is_run and session.layers.blind)]
        edit = confirmation(session.document.project, layers, [session.images.current])
        if session.edits.apply(edit):
            rest = confirmation(session.document.project, None, [session.images.current])
            said = "Confirmed." if edit.changes else "Nothing on show is unconfirmed."
            more = f" Show and check {describe(session.document.project, rest)} too." if rest.changes else ""
            session.messages.say(said + more)

    def toggle_flagged(self) -> None:
        self.set_marks("flag image", flagged=not self.session.faces.scene.marks.flagged)

    def set_marks(self, title: str, **marks: Any) -> None:
        self._apply(title, [], self.session.faces.scene.marks._replace(**marks))

    def _accepted(self, proposal: Face) -> Face:
        run = self.session.layers.proposal_run
        return accepted(proposal, run.estimator if run else "")

    def _apply(
        self, title: str, faces: Sequence[tuple[Face | None, Face | None]], marks: Marks | None = None
    ) -> bool:
        session = self.session
        if not (session.layers.labels and session.images.current):
            return False
        key = session.layers.labels.id, session.images.current.id
        changes: list[Change] = [FaceChange(*key, before, after) for before, after in faces]
        if marks is not None and marks != session.faces.scene.marks:
            changes.append(MarksChange(*key, session.faces.scene.marks, marks))
        return session.edits.apply(Edit(title, changes))
