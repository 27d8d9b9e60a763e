"""Turns the user's clicks and keys into edits of the current image. The rules are in `core.labelling`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from eyeline.core import EYES, Edit, EyelineError, Face, Filter, Point, Progress, Scene, Side, confirmation
from eyeline.core.geometry.plane import offset
from eyeline.core.labelling import clicks, editing, pose
from eyeline.core.labelling.confirmation import describe
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.planning import Needs, Operation, Plan, Subject, plan_edit, plan_on
from eyeline.core.labelling.points import placing
from eyeline.gui.services.point_editor import PointEditor
from eyeline.gui.services.session import Session
from eyeline.gui.state.many import Scope
from eyeline.gui.widgets.builders import ask


def inside(point: Point, size: tuple[int, int]) -> Point:
    """The nearest point of a picture of this width and height."""
    return min(max(point[0], -0.5), size[0] - 0.5), min(max(point[1], -0.5), size[1] - 0.5)


class Editor(QObject):
    first_eye_changed = Signal()
    up_unknown = Signal(object)  # a Face that may be upside down; the answer goes to `add_clicked`
    face_clicked = Signal()  # a new face has had its last click
    proposals_accepted = Signal(int)
    first_eye: Point | None = None
    _last_click: Point | None = None
    _unfinished_id = ""  # of the new face whose points are being clicked

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self.session, self._selection, self._say = session, session.selection, session.messages.say
        self.points = PointEditor(session, self.change_selected, self.perform, self._finish_face)
        session.images.current_changed.connect(self._set_first_eye)
        session.selection.changed.connect(self._forget_unfinished)

    @property
    def _scene(self) -> Scene:
        return self.session.faces.scene

    # New faces

    @property
    def is_placing(self) -> bool:
        """Whether the next click carries on with a face, even if it lands on another point."""
        return bool(self.first_eye) or self._selection.next_point is not None

    def click(self, point: Point, upright_roll: float, least_apart: float) -> None:
        """The first eye waits for the second. A double click counts once."""
        scheme, last, self._last_click = self._scene.scheme, self._last_click, point
        if point != self.inside_picture(point):
            self.cancel()
        elif self._selection.next_point is not None:
            if not last or math.dist(last, point) >= least_apart:
                self.points.place(point)
        elif not scheme.right_eye:
            self.add_clicked(placing.face_from_point(scheme, 0, point))
        elif not (first := self.first_eye):
            self._selection.select(None)
            self._set_first_eye(point)
        elif math.dist(first, point) >= least_apart:
            self._set_first_eye()
            estimates = [*self._scene.proposals, *self._scene.estimates]
            face, is_up_known = clicks.oriented_face(first, point, upright_roll, estimates)
            if is_up_known:
                self.add_clicked(face)
            else:
                self.up_unknown.emit(face)

    def add_clicked(self, face: Face) -> None:
        if self._add(face):
            self._unfinished_id = face.id
            is_laid_down = (
                self._selection.face and self._selection.face.points_in(self._scene.scheme).untouched
            )
            if not (self.is_placing or is_laid_down):
                self._finish_face()

    def _add(self, face: Face) -> bool:
        scheme = self._scene.scheme
        face, next_point = placing.started(face, scheme)
        if is_saved := self.apply(editing.add_face(self._scene, face)):
            self._selection.select(face, points=[] if next_point is None else [next_point])
        return is_saved

    def _finish_face(self) -> None:
        if self._unfinished_id:
            self._unfinished_id = ""
            self.face_clicked.emit()

    def _forget_unfinished(self) -> None:
        if not (self._selection.face and self._selection.face.id == self._unfinished_id):
            self._unfinished_id = ""

    def add_box(self, centre: Point, size: float, upright_roll: float) -> None:
        """With an eye clicked just before, this makes a profile."""
        face = clicks.face_from_box(centre, size, self.first_eye, upright_roll)
        self._set_first_eye()
        self._add(face)

    def cancel(self) -> None:
        self._set_first_eye()
        self._selection.select(None)

    def undo(self) -> None:
        self._last_click = None
        if self.first_eye:
            self._set_first_eye()
        else:
            self.session.edits.undo()

    def inside_picture(self, point: Point) -> Point:
        picture = self.session.pictures.current
        return inside(point, (picture.width, picture.height)) if picture else point

    def _set_first_eye(self, point: Point | None = None) -> None:
        self.first_eye = point
        self.first_eye_changed.emit()

    # The selected face

    def change_selected(self, title: str, change: Callable[[Face], Face]) -> bool:
        scene, face = self._scene, self._selection.editable
        if not face:
            return False
        try:
            edit = editing.change_face(scene, title, face, change(face))
        except EyelineError as error:
            self._say(str(error))
            self._selection.end_preview()
            return False
        return self.apply(edit, accepted=int(scene.is_proposal(face)))

    def set_details(self, title: str, **details: Any) -> None:
        self.change_selected(title, lambda face: replace(face, **details))

    def nudge(self, across: float, down: float, upright_roll: float) -> None:
        """Along the image's own axes, whichever are nearest to the view's."""
        x, y = offset((0.0, 0.0), 90 * round(upright_roll / 90), across, down)
        step = round(x, 6), round(y, 6)
        if self._selection.points:
            self.points.move(step)
        else:
            self.change_selected("nudge", lambda face: clicks.shifted(face, self._selection.eye, step))

    def turn_over(self) -> None:
        self.perform(on_faces.turn_over())

    def set_hidden(self, side: Side, hidden: bool) -> None:
        title = "hide eye" if hidden else "show eye"
        self.change_selected(title, lambda face: clicks.with_eye_hidden(face, side, hidden))

    def toggle_hidden(self, pointed_at: Point | None = None) -> None:
        face, side = self._selection.face, self._selection.eye
        if self._selection.points:
            self.points.toggle_hidden(pointed_at and self.inside_picture(pointed_at))
        elif face and side and (eye := face.eye(side)):
            self.set_hidden(side, eye.visible)
        elif self._scene.scheme == EYES:
            self._say("Choose an eye first: click it, or press 1 or 2.")
        else:
            self._say("Choose a point first: click it, or step to it with the comma and full stop keys.")

    def toggle_ignored(self) -> None:
        if face := self._selection.editable:
            self.perform(on_faces.set_ignored(not face.ignored))

    def delete(self) -> None:
        """The selected points, or the face if none is selected."""
        self._last_click = None
        if self._selection.points:
            self.points.remove()
        elif self.perform(on_faces.delete()):
            self._selection.select(None)

    # Its pose

    @property
    def posed_face(self) -> Face | None:
        return pose.posed_face(self._scene, self._selection.face)

    def change_pose(self, title: str, change: Callable[[Face], Face]) -> None:
        if face := self.posed_face:
            if face is not self._selection.face:
                self._selection.select(face)
            self.change_selected(title, change)

    def set_angles(self, angles: dict[str, float]) -> None:
        self.change_pose("set pose", lambda face: pose.with_angles_in(self._scene, face, angles))

    def accept_pose(self) -> None:
        """An estimate that has no label becomes one."""
        if not (face := self.posed_face):
            self._say("Select a face first: press Tab.")
        elif not (found := pose.estimated_pose(self._scene, face)):
            self._say(pose.NO_ESTIMATE)
        elif self._scene.is_editable(face):
            if face is not self._selection.face:
                self._selection.select(face)
            self.perform(on_faces.accept_pose())
        else:
            label = pose.label_from(self._scene, *found)
            if self.apply(editing.scene_edit(self._scene, "accept pose", [(None, label)])):
                self._selection.select(label)

    # Proposals and the image as a whole

    def reject(self) -> None:
        """The selected proposal, or all of them if none is selected."""
        face, scene = self._selection.face, self._scene
        rejected = [face] if face and scene.is_proposal(face) else scene.proposals
        if self.perform(on_faces.reject(), rejected):
            self._selection.select(None)

    def finish_image(self, accept: bool) -> bool:
        """Whether to move on. An image that cannot be shown is passed over, and is not done."""
        self.session.document.save_text()
        if not self.session.pictures.current:
            return bool(self.session.pictures.error)
        if self.points.show_untouched():
            return False
        scene = self._scene
        return self.apply(editing.finish_image(scene, accept), len(scene.proposals) if accept else 0)

    def toggle_done(self) -> None:
        if self._scene.marks.done:
            self.perform(on_images.mark_not_done())
        elif not self.points.show_untouched():
            self.apply(editing.finish_image(self._scene))

    def toggle_flagged(self) -> None:
        self.perform(on_images.set_flagged(not self._scene.marks.flagged))

    def set_marks(self, title: str, **marks: Any) -> None:
        self.apply(editing.scene_edit(self._scene, title, marks=self._scene.marks._replace(**marks)))

    def confirm(self) -> None:
        """The layers on show, since nobody has checked the others."""
        project, scene = self.session.document.project, self._scene
        if not (project and scene.image and self.session.pictures.current):
            return
        shown = filter(None, [scene.layer, scene.run, *(layer for layer, _ in scene.others)])
        if self.apply(edit := confirmation(project, list(shown), [scene.image])):
            rest = confirmation(project, None, [scene.image])
            more = f" Show and check {describe(project, rest)} too." if rest.changes else ""
            self._say(("Confirmed." if edit.changes else "Nothing on show is unconfirmed.") + more)

    # Any operation

    def perform(self, operation: Operation, faces: Sequence[Face] | None = None) -> bool:
        """On the current image, or on these faces of it, by default the selected one."""
        project, scene = self.session.document.project, self._scene
        if faces is None:
            faces = [face] if (face := self._selection.editable) else []
        if not (project and scene.image and (faces or operation.noun == "image")):
            return False
        values = project.image_attributes(scene.image) if Needs.VALUES in operation.needs else {}
        plan = plan_on(operation, [Subject(scene, faces, values)])
        if plan.skipped:
            self._say(" ".join(plan.skipped))
        return self.apply(plan.edit, plan.accepted) and not plan.skipped

    def perform_on(self, scope: Scope, operation: Operation, parent: QWidget) -> Plan | None:
        """As one undo step, saying what was done and skipped. None if it was declined or not saved."""
        project, layers = self.session.document.project, self.session.layers
        layer, run, proposal_run = layers.labels, scope.run or layers.visible_run, layers.proposal_run
        if not project:
            return None

        def planned(progress: Progress) -> Plan:
            images, faces, where = scope.pick()
            if operation.noun == "image" and scope.holds == "images":
                where = Filter()  # it narrows their faces, and the images are those that the user saw listed
            return plan_edit(
                project,
                operation,
                images,
                layer=layer,
                where=where,
                faces=faces,
                run=run,
                proposal_run=proposal_run,
                progress=progress,
            )

        self.session.document.finish_input()
        plan = self.session.tasks.wait_for(planned, "Reading…", parent, is_often_quick=True)
        if plan.question and not ask(parent, plan.question, plan.left_out):
            return None
        if not self.apply(plan.edit, plan.accepted):
            return None
        self._say(plan.summary())
        return plan

    def apply(self, edit: Edit, accepted: int = 0) -> bool:
        """`accepted` counts the proposals that the edit makes labels of."""
        if (is_saved := self.session.edits.apply(edit)) and accepted:
            self.proposals_accepted.emit(accepted)
        return is_saved
