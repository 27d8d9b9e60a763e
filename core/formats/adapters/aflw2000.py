"""AFLW2000-3D and 300W-LP: a MATLAB file beside each image, with 68 points and a pose."""

from math import degrees, dist

import numpy as np

from eyeline.core.face import SIZE_PER_IPD
from eyeline.core.formats.annotation_files import FormatError, checked_numbers, number, read_head
from eyeline.core.formats.base import Format, text_like
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import face_with
from eyeline.core.points import Points
from eyeline.core.scheme import built_in_scheme

_ORIGIN = 1  # MATLAB counts pixels from 1
_MOST_DEGREES = 99  # the set's usual protocol leaves out poses beyond this
_FORESHORTENED = 0.9


def _read(context: ImportContext) -> None:
    # These take half a second to load.
    from scipy.io import loadmat
    from scipy.spatial.transform import Rotation

    from eyeline.core.geometry.rotations import angles_of

    if not read_head(context.file):
        raise FormatError(context.file, "the file is empty.")
    try:
        data = loadmat(str(context.file), variable_names=("Pose_Para", "pt3d_68", "pt2d"))
    except Exception as error:  # SciPy raises many types for a damaged file
        raise FormatError(context.file, f"a damaged or cut-off MATLAB file ({error}).") from error
    with context.at():
        entry = context.namesake()
        angles = [number(angle, "an angle") for angle in np.ravel(data["Pose_Para"])[:3]]
        points = np.asarray(data.get("pt3d_68", data.get("pt2d", ())), dtype=float)
        if points.shape not in ((3, 68), (2, 68)):
            raise ValueError("it has no 68 points in pt3d_68 or pt2d")
        scheme, points = built_in_scheme("ibug68"), checked_numbers(points.T, "a point") - _ORIGIN
        right, left = (points[list(eye)].mean(axis=0) for eye in (scheme.right_eye, scheme.left_eye))
        _, yaw, pitch = angles_of(Rotation.from_euler("XYZ", -np.array(angles)))
        is_extreme = max(abs(degrees(angle)) for angle in angles) > _MOST_DEGREES
        details = {"yaw": yaw, "pitch": pitch, "ignored": is_extreme}
        if dist(right[:2], left[:2]) < _FORESHORTENED * dist(right, left):
            details |= {"own_box": True, "size": SIZE_PER_IPD * dist(right, left)}
        entry.faces.append(face_with(Points.of(scheme, points[:, :2]), None, details))
        if is_extreme:
            context.warn(f"an angle is beyond ±{_MOST_DEGREES}°, so the face is marked as ignored")


_recognises = text_like("MATLAB ")
FORMAT = Format("aflw2000", "AFLW2000 or 300W-LP .mat files", [".mat"], _recognises, _read, per_image=True)
