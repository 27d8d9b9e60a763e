"""How a turned head, a typed angle or an accepted estimate becomes a face's pose."""

from dataclasses import replace
from typing import Any

from eyeline.core.face import CLICKED, Face, Origin, Source

LIMITS = {"yaw": 180.0, "pitch": 90.0, "roll": 180.0}


def has_pose(face: Face) -> bool:
    return face.yaw is not None or face.pitch is not None


def with_angles(face: Face, angles: dict[str, float], seen: str = "") -> Face:
    """Set some of yaw, pitch and roll. `seen` names an estimator whose pose for this face was on show."""
    source = face.pose_source.after_edit() if face.pose_source else CLICKED
    if seen and not has_pose(face):
        source = Source(Origin.ACCEPTED, seen, edited=True)  # no independent check on it
    bounded: dict[str, Any] = {name: min(max(v, -LIMITS[name]), LIMITS[name]) for name, v in angles.items()}
    return replace(face, pose_source=source, **bounded)


def with_pose_of(face: Face, estimate: Face, estimator: str) -> Face:
    """The estimate's yaw and pitch, and its roll too where the face has none of its own."""
    roll = estimate.roll if face.roll is None else face.roll
    source = Source(Origin.ACCEPTED, estimator)
    return replace(face, yaw=estimate.yaw, pitch=estimate.pitch, roll=roll, pose_source=source)


def without_pose(face: Face) -> Face:
    """Two eyes still give a roll."""
    return replace(face, yaw=None, pitch=None, roll=None, pose_source=None)
