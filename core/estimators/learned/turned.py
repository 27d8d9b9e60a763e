"""The box of a turned head, whose eyes are too near each other to give one."""

import math
from dataclasses import replace

from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.face import CENTRE_BELOW_EYES, SIDES, SIZE_PER_IPD, Face
from eyeline.core.geometry.frame import Complexes
from eyeline.core.geometry.plane import midpoint, offset

_FORESHORTENED = 0.75  # of the eye distance that the rest of the face suggests


def with_turned_box(face: Face, layout: Layout, points: Complexes, profile: Face | None) -> Face:
    """`points` are the layout's. `profile` is `eyenet`'s face there, if that is a profile."""
    if not (layout.eyes and (eyes := face.visible_eyes)):
        return face
    if profile:
        _, size, tilt = profile.box
    else:
        frame = layout.frame_of(points)
        right, left = (layout.shape[eye].mean() for eye in layout.eyes)
        size, tilt = float(SIZE_PER_IPD * abs(left - right) * frame.size), frame.tilt
    if face.size >= _FORESHORTENED * size:
        return face
    for side in SIDES:
        if profile and (ours := face.eye(side)) and (theirs := profile.eye(side)):
            face = face.with_eye(side, ours._replace(visible=theirs.visible))
    # A label with no box of its own is matched only within two of its eye distances.
    x, y = offset(midpoint(*eyes), tilt, down=min(CENTRE_BELOW_EYES * size, math.dist(*eyes)))
    return replace(face, x=x, y=y, size=size, roll=tilt, own_box=True)  # two visible eyes keep their own roll
