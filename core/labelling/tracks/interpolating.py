"""Giving a person's labels a pose between those that have one, along the shortest turn."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, PROFILE_YAW, Face
from eyeline.core.face_table import Column, Mask, Rows
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.geometry.rotations import rotation_of
from eyeline.core.labelling.carrying import INTERPOLATED
from eyeline.core.labelling.clicks import roll_follows_eyes
from eyeline.core.labelling.pose import without_pose
from eyeline.core.labelling.tracks.accepting import TrackEdit
from eyeline.core.labelling.tracks.tracks import Tracks
from eyeline.core.store.edits import Change, Edit, FaceChange
from eyeline.core.store.project import Project
from eyeline.core.wording import count_of

_BLENDED_OVER = 10.0  # degrees of yaw before a profile


def interpolate_pose(project: Project, labels: Tracks, name: str) -> TrackEdit:
    """A key frame has a yaw and a pitch that were not interpolated. No other pose is replaced."""
    if labels.layer.is_run:
        raise EyelineError(f'"{labels.layer.name}" is a run, and pose is interpolated in labels.')
    rows, faces = labels.rows_of(name), labels.faces
    if len(twice := labels.places[rows[1:]][np.diff(labels.places[rows]) == 0]):
        raise EyelineError(f'Two labels are named "{name}" in frame {twice[0]}. Rename one of them.')
    is_key = _is_key(labels, rows)
    keys, others = rows[is_key], rows[~is_key]
    if len(keys) < 2:
        raise EyelineError(f'"{name}" needs a yaw and a pitch in two frames, and has them in {len(keys)}.')
    has_part = np.isfinite(faces["yaw"][others]) | np.isfinite(faces["pitch"][others])
    has_part |= np.isfinite(faces["roll"][others]) & ~(faces["has_eye_line"] | faces["only_leans"])[others]
    has_part &= ~faces["interpolated"][others]
    is_between = _is_between(labels, keys, others)
    targets = others[~has_part & (is_between | faces["interpolated"][others])]
    first, last = labels.places[keys[[0, -1]]]
    left_out = {
        "with part of a pose of their own": int((has_part & is_between).sum()),
        "before the first key frame or after the last": int((~is_between).sum()),
        "frames without a label of this person": int(
            np.isin(np.arange(first, last, project.sampling.every), labels.places[rows], invert=True).sum()
        ),
    }
    count = count_of(int((is_between & ~has_part).sum()), "label")
    outcome = f'Interpolated the pose of "{name}" in {count}, between {count_of(len(keys), "key frame")}.'
    return TrackEdit(_edit(project, labels, keys, targets), outcome, left_out)


def interpolate_again(project: Project, labels: Tracks, face: Face, place: int) -> Edit:
    """Redo the interpolated poses on both sides of a label that has got another pose, or has gone."""
    name = face.person or labels.on_frame(labels.clip.frames[place].id).get(face.id)
    if name is None:  # a deleted label with no name, whose person is the one nearest in time and place
        apart = np.hypot(labels.faces["x"] - face.x, labels.faces["y"] - face.y) / face.size
        rows = np.flatnonzero(apart < 1)
        nearest = rows[np.lexsort([apart[rows], np.abs(labels.places[rows] - place)])]
        name = labels.names[labels.numbers[nearest[0]]] if len(nearest) else ""
    rows = labels.rows_of(name) if name in labels.names else np.zeros(0, np.intp)
    keys, targets = rows[_is_key(labels, rows)], rows[labels.faces["interpolated"][rows]]
    at, of_targets = labels.places[keys], labels.places[targets]
    start, end = at[at < place].max(initial=-1), at[at > place].min(initial=len(labels.clip.frames))
    return _edit(project, labels, keys, targets[(of_targets > start) & (of_targets < end)])


def _is_key(labels: Tracks, rows: Rows) -> Mask:
    faces = labels.faces
    return np.asarray(np.isfinite(faces["yaw"][rows] + faces["pitch"][rows]) & ~faces["interpolated"][rows])


def _is_between(labels: Tracks, keys: Rows, rows: Rows) -> Mask:
    at, places = labels.places[keys], labels.places[rows]
    return np.asarray((places > at.min(initial=len(labels.clip.frames))) & (places < at.max(initial=-1)))


def _edit(project: Project, labels: Tracks, keys: Rows, targets: Rows) -> Edit:
    """Targets that are not between two key frames lose their pose."""
    faces, layer = labels.faces, labels.layer
    poses = np.full((len(targets), 3), np.nan)
    if (is_between := _is_between(labels, keys, targets)).any():
        poses[is_between] = _poses(labels, keys, targets[is_between])
    stored = project.all_faces(layer, ids := faces["image"][targets].tolist())
    changes: list[Change] = []
    for image_id, face_id, pose in zip(ids, faces["id"][targets], poses.tolist(), strict=True):
        roll, yaw, pitch = (None if np.isnan(angle) else angle for angle in pose)
        for face in (each for each in stored.get(image_id, []) if each.id == face_id):
            keeps_roll = roll_follows_eyes(face) or (roll is None and face.right_eye and face.left_eye)
            own = face.roll if keeps_roll else roll
            posed = replace(face, roll=own, yaw=yaw, pitch=pitch, pose_source=INTERPOLATED)
            if (posed := without_pose(face) if yaw is None else posed) != face:
                changes.append(FaceChange(layer.id, image_id, face, posed))
    return Edit("interpolate pose", changes)


def _poses(labels: Tracks, keys: Rows, targets: Rows) -> Floats:
    """Roll, yaw and pitch. The roll is NaN where a key frame has none."""
    faces, places = labels.faces, labels.places
    following = places[keys].searchsorted(places[targets])
    before, after = keys[following - 1], keys[following]
    times = labels.clip.times[places] + 1e-6 * places  # frames can share a timestamp
    share = (times[targets] - times[before]) / (times[after] - times[before])
    start, end = (np.column_stack([faces[angle][rows] for angle in ANGLES]) for rows in (before, after))
    lacks_roll = np.isnan(start[:, 0] + end[:, 0])
    start[lacks_roll, 0] = end[lacks_roll, 0] = 0
    turn = (rotation_of(start).inv() * rotation_of(end)).as_rotvec()
    rotations = rotation_of(start) * Rotation.from_rotvec(turn * share[:, None])
    plain_roll = start[:, 0] + share * wrap(end[:, 0] - start[:, 0])
    own_roll = np.where(faces["has_eye_line"][targets] & ~lacks_roll, faces["roll"][targets], np.nan)
    poses = _angles(rotations.as_matrix(), plain_roll, own_roll)
    poses[lacks_roll, 0] = np.nan
    return poses


def _angles(matrices: Floats, plain_roll: Column, own_roll: Column) -> Floats:
    """Each rotation has two sets of angles, and this is the one whose roll is nearer to `plain_roll`.

    In a profile, roll and pitch trade places. There the pitch is the one that suits the label's `own_roll`.
    """
    roll = -np.degrees(np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0]))
    roll = plain_roll + wrap(2 * (roll - plain_roll)) / 2
    turned = np.degrees(np.arcsin(np.abs(matrices[:, 2, 0]).clip(max=1)))
    weight = np.clip((turned - PROFILE_YAW) / _BLENDED_OVER + 1, 0, 1)
    roll += weight * np.nan_to_num(wrap(2 * (own_roll - roll)) / 2)
    level = rotation_of(np.outer(-roll, (1, 0, 0))).as_matrix() @ matrices
    yaw, pitch = np.arctan2(level[:, 2, 0], level[:, 0, 0]), np.arctan2(level[:, 1, 2], level[:, 1, 1])
    return np.column_stack([wrap(roll), np.degrees(yaw), np.degrees(pitch)])
