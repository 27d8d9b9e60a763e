"""Which face the pose controls act on, and their edits."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from eyeline.core.face import Face, new_face_id
from eyeline.core.labelling.pose import has_pose, with_angles, with_pose_of
from eyeline.core.labelling.proposals import accepted
from eyeline.core.labelling.scene import Scene
from eyeline.core.matching import match_faces
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.session import Session

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


def posed_face(session: Session) -> Face | None:
    """The selected face, or the label that it estimates. An image's only face needs no selecting."""
    scene = session.faces.scene
    if face := session.selection.face:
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
    scene = session.faces.scene
    own = face if scene.is_proposal(face) else None
    for run, estimate in (
        (session.layers.run, estimate_for(scene, face)),
        (session.layers.proposal_run, own),
    ):
        if run and estimate and has_pose(estimate):
            return estimate, run.estimator or run.name
    return None


def change_pose(editor: Editor, title: str, change: Callable[[Face], Face]) -> None:
    if face := posed_face(editor.session):
        if not (editor.session.selection.face and editor.session.selection.face.id == face.id):
            editor.session.selection.select(face)
        editor.change_selected(title, change)


def set_angles(editor: Editor, angles: dict[str, float]) -> None:
    session = editor.session

    def changed(face: Face) -> Face:
        shown = estimated_pose(session, face)
        if session.faces.scene.is_proposal(face) and session.layers.proposal_run and has_pose(face):
            face = with_pose_of(face, face, session.layers.proposal_run.estimator)
        return with_angles(face, angles, shown[1] if shown else "")

    change_pose(editor, "set pose", changed)


def accept_pose(window: "Workspace") -> None:
    """An estimate that has no label becomes one."""
    session = window.session
    face = posed_face(session)
    if not face:
        session.messages.say("Select a face first: press Tab.")
    elif not (found := estimated_pose(session, face)):
        session.messages.say("The current run has no pose for this face. Run rvm-tree or eyenet.")
    elif session.faces.scene.is_editable(face):
        change_pose(window.editor, "accept pose", lambda label: with_pose_of(label, *found))
    elif session.layers.labels and session.images.current:
        label = replace(with_pose_of(accepted(*found), *found), id=new_face_id())
        change = FaceChange(session.layers.labels.id, session.images.current.id, None, label)
        if session.edits.apply(Edit("accept pose", [change])):
            session.selection.select(label)
