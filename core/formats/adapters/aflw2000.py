"""AFLW2000-3D and 300W-LP: a MATLAB file beside each image, with 68 points and a pose."""

import re
from math import degrees, dist
from pathlib import Path
from typing import Any

import numpy as np

from eyeline.core.face import PROFILE_YAW, SIZE_PER_IPD
from eyeline.core.formats.annotation_files import FormatError, checked_numbers, number, read_head
from eyeline.core.formats.base import Format, text_like
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import face_with
from eyeline.core.geometry.conventions import AFLW2000_MOST_DEGREES, Convention
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import built_in_scheme

_ORIGIN = 1  # MATLAB counts pixels from 1
_POSE_PARA = Convention.parse("aflw2000,pitch,yaw,roll,radians")
_FORESHORTENED = 0.9
_COPY = re.compile(r"_Flip/|_0*[1-9][0-9]?$")  # 300W-LP numbers a photo's copies, and the original is 0


def _load(file: Path) -> dict[str, Any]:
    from scipy.io import loadmat  # it takes half a second to load

    if not read_head(file):
        raise FormatError(file, "the file is empty.")
    try:
        return dict(loadmat(str(file), variable_names=("Pose_Para", "pt3d_68", "pt2d", "pts_2d")))
    except Exception as error:  # SciPy raises many types for a damaged file
        raise FormatError(file, f"a damaged or cut-off MATLAB file ({error}).") from error


def _points(file: Path, data: dict[str, Any]) -> Floats:
    """In 300W-LP, `pt2d` belongs to the original photo, and each copy's own points are in another file."""
    name = f"{file.stem}_pts.mat"
    own = file.parent.parent / "landmarks" / file.parent.name / name, file.with_name(name)
    if "pt3d_68" in data:
        points = np.transpose(data["pt3d_68"])
    elif found := next(filter(Path.is_file, own), None):
        points = _load(found)["pts_2d"]
    elif _COPY.search(f"{file.parent.name}/{file.stem}"):
        raise ValueError(
            f"it is a turned copy, and its points' file landmarks/{file.parent.name}/{name} is missing"
        )
    else:
        points = np.transpose(data.get("pt2d", ()))
    if np.shape(points) not in ((68, 3), (68, 2)):
        raise ValueError("it has no 68 points in pt3d_68, pts_2d or pt2d")
    return checked_numbers(points, "a point") - _ORIGIN


def _read(context: ImportContext) -> None:
    data = _load(context.file)
    context.has_fixed_angles = True
    if "pts_2d" in data and "Pose_Para" not in data:
        name, folder = context.file.name.replace("_pts.", "."), context.file.parent
        poses = folder.parent.parent / folder.name / name, folder / name
        if not any(file != context.file and file in context.files for file in poses):
            raise FormatError(context.file, f"it has only points. Import {name}, which has their pose too.")
        return
    with context.at():
        entry = context.namesake()
        angles = [number(angle, "an angle") for angle in np.ravel(data["Pose_Para"])[:3]]
        scheme, points = built_in_scheme("ibug68"), _points(context.file, data)
        right, left = (points[list(eye)].mean(axis=0) for eye in (scheme.right_eye, scheme.left_eye))
        yaw, pitch, roll = _POSE_PARA.to_ours(angles)
        is_extreme = max(abs(degrees(angle)) for angle in angles) > AFLW2000_MOST_DEGREES
        details = {"yaw": yaw, "pitch": pitch, "ignored": is_extreme}
        states = np.full(len(scheme), VISIBLE)
        if abs(yaw) > PROFILE_YAW:  # the nose hides the far eye
            states[list(scheme.right_eye if yaw > 0 else scheme.left_eye)] = HIDDEN
        if dist(right[:2], left[:2]) < _FORESHORTENED * dist(right, left):
            details |= {"own_box": True, "size": SIZE_PER_IPD * dist(right, left)}
        entry.faces.append(face_with(Points.of(scheme, points[:, :2], states), None, details).with_roll(roll))
        if is_extreme:
            context.warn(f"an angle is beyond ±{AFLW2000_MOST_DEGREES}°, so the face is marked as ignored")


_recognises = text_like("MATLAB ")
FORMAT = Format("aflw2000", "AFLW2000 or 300W-LP .mat files", [".mat"], _recognises, _read, per_image=True)
