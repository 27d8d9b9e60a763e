"""How a turned head, a typed angle or an accepted estimate becomes a face's pose."""

from dataclasses import replace
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Face, Origin, Source, new_face_id
from eyeline.core.labelling.head_fit import HeadFit
from eyeline.core.labelling.proposals import accepted, as_shown_in, unposed
from eyeline.core.labelling.scene import Scene
from eyeline.core.matching import match_faces

LIMITS = {"yaw": 180.0, "pitch": 90.0, "roll": 180.0}
NO_ESTIMATE = "The current run has no pose for this face. Run rvm-tree or eyenet."
SIDES_SWAPPED = "No head fits. Left and right may be swapped, which U mends."


def posed_face(scene: Scene, selected: Face | None) -> Face | None:
    """The selected face, or the label that it estimates. An image's only face needs no selecting."""
    if selected:
        return selected if scene.is_editable(selected) else scene.truth_of.get(selected.id, selected)
    faces = [*scene.labels, *scene.proposals] or scene.estimates
    return faces[0] if len(faces) == 1 else None


def estimate_for(scene: Scene, face: Face) -> Face | None:
    """The run's estimate of a label or a proposal, or the face itself if it is one."""
    if scene.is_proposal(face):
        return match_faces([face], scene.estimates)[0].estimate
    return scene.estimate_of(face)


def estimated_pose(scene: Scene, face: Face) -> tuple[Face, str] | None:
    """The run's pose for the face, or else a proposal's own, with the name of its estimator."""
    own = face if scene.is_proposal(face) else None
    found = (scene.run, estimate_for(scene, face)), (scene.proposal_run, own)
    return next(((e, run.estimator or run.name) for run, e in found if run and e and e.has_pose), None)


def with_angles_in(scene: Scene, face: Face, angles: dict[str, float]) -> Face:
    """As `with_angles`, but assisted if the scene shows an estimated pose for the face."""
    shown = estimated_pose(scene, face)
    if scene.is_proposal(face) and scene.proposal_run and face.has_pose:
        face = with_pose_of(face, face, scene.proposal_run.estimator)
    return with_angles(face, angles, shown[1] if shown else "")


def label_from(scene: Scene, estimate: Face, estimator: str) -> Face:
    """A new label with the estimate's pose, and those of its points that the layer has."""
    label = accepted(as_shown_in(scene.scheme, estimate), estimator)
    return replace(with_pose_of(label, estimate, estimator), id=new_face_id())


def with_angles(face: Face, angles: dict[str, float], seen: str = "") -> Face:
    """Set some of yaw, pitch and roll. `seen` names an estimator whose pose for this face was on show."""
    source = face.pose_source.after_edit() if face.pose_source else CLICKED
    if seen and not face.has_pose:
        source = Source(Origin.ACCEPTED, seen, edited=True)  # no independent check on it
    bounded: dict[str, Any] = {name: min(max(v, -LIMITS[name]), LIMITS[name]) for name, v in angles.items()}
    return replace(face, pose_source=source, **bounded)


def with_pose_of(face: Face, estimate: Face, estimator: str) -> Face:
    """The estimate's yaw and pitch, and its roll too where the face has none of its own.

    A profile's three angles mean something only together, so there only two visible eyes keep their roll.
    """
    is_whole = estimate.profile_share and estimate.roll is not None
    roll = estimate.roll if face.roll is None or is_whole else face.roll
    source = Source(Origin.ACCEPTED, estimator)
    return replace(face, yaw=estimate.yaw, pitch=estimate.pitch, roll=roll, pose_source=source)


def with_fitted_pose(face: Face, fit: HeadFit) -> Face:
    """The pose is as independent as the points that it was fitted to."""
    if fit.is_from_behind:
        raise EyelineError(SIDES_SWAPPED)
    roll = face.roll if face.visible_eyes else fit.roll
    return replace(face, yaw=fit.yaw, pitch=fit.pitch, roll=roll, pose_source=face.eyes_source or CLICKED)


def without_pose(face: Face) -> Face:
    """Two eyes still give a roll, and a profile with two stays the same way up."""
    is_kept_up = face.profile_share and face.right_eye and face.left_eye
    face = unposed(face) if is_kept_up else replace(face, yaw=None, pitch=None, roll=None)
    return replace(face, pose_source=None)
