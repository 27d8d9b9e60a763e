"""Which face the pose controls act on, and their edits."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from eyeline.core.face import Face, new_face_id
from eyeline.core.labelling.pose import has_pose, with_angles, with_pose_of
from eyeline.core.labelling.proposals import accepted
from eyeline.core.matching import match_faces
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.gui.services.editor import Editor
from eyeline.gui.state.scene import Scene
from eyeline.gui.state.session import Session

if TYPE_CHECKING:
    from eyeline.gui.app.window import MainWindow


def posed_face(session: Session) -> Face | None:
    """The selected face, or the label that it estimates. An image's only face needs no selecting."""
    scene = session.scene
    if face := session.selected:
        return scene.truth_of.get(face.id, face) if not scene.is_editable(face) else face
    faces = [*scene.labels, *scene.proposals] or scene.estimates
    return faces[0] if len(faces) == 1 else None


def estimate_for(scene: Scene, face: Face) -> Face | None:
    """The current run's estimate of a label or a proposal, or the face itself if it is one."""
    return (
        match_faces([face], scene.estimates)[0].estimate
        if scene.is_proposal(face)
        else scene.estimate_of(face)
    )


def estimated_pose(session: Session, face: Face) -> tuple[Face, str] | None:
    """The current run's pose for the face, or the proposal's own, with the name of its estimator."""
    scene = session.scene
    own = face if scene.is_proposal(face) else None
    for run, estimate in ((session.run, estimate_for(scene, face)), (session.proposal_run, own)):
        if run and estimate and has_pose(estimate):
            return estimate, run.estimator or run.name
    return None


def change_pose(editor: Editor, title: str, change: Callable[[Face], Face]) -> None:
    if face := posed_face(editor.session):
        if not (editor.session.selected and editor.session.selected.id == face.id):
            editor.session.select(face)
        editor.change_selected(title, change)


def set_angles(editor: Editor, angles: dict[str, float]) -> None:
    session = editor.session

    def changed(face: Face) -> Face:
        shown = estimated_pose(session, face)
        if session.scene.is_proposal(face) and session.proposal_run and has_pose(face):
            face = with_pose_of(face, face, session.proposal_run.estimator)
        return with_angles(face, angles, shown[1] if shown else "")

    change_pose(editor, "set pose", changed)


def accept_pose(window: "MainWindow") -> None:
    """An estimate that has no label becomes one."""
    session = window.session
    face = posed_face(session)
    if not face:
        session.message.emit("Select a face first: press Tab.")
    elif not (found := estimated_pose(session, face)):
        session.message.emit("The current run has no pose for this face. Run rvm-tree or eyenet.")
    elif session.scene.is_editable(face):
        change_pose(window.editor, "accept pose", lambda label: with_pose_of(label, *found))
    elif session.label_layer and session.image:
        label = replace(with_pose_of(accepted(*found), *found), id=new_face_id())
        change = FaceChange(session.label_layer.id, session.image.id, None, label)
        if session.apply(Edit("accept pose", [change])):
            session.select(label)
