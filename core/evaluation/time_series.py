"""One face's angles through a clip, for plotting against time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.matching import match_faces


def follow(
    image_ids: Sequence[int],
    faces: Mapping[int, list[Face]],
    person: str = "",
    guide: Sequence[Face | None] = (),
) -> list[Face | None]:
    """In each frame: the named person, the face that matches `guide`, or the nearest to the last."""
    followed: list[Face | None] = []
    last = next((face for face in guide if face), None)
    for place, image_id in enumerate(image_ids):
        here = faces.get(image_id, [])
        if person:
            face = next((each for each in here if each.person == person), None)
        elif guide and (truth := guide[place]):
            face = match_faces([truth], here)[0].estimate
        elif last:
            centre = last.centre
            face = min(here, key=lambda each: math.dist(each.centre, centre), default=None)
        else:
            face = max(here, key=lambda each: each.size, default=None)
        followed.append(face)
        last = face or last
    return followed


def angles_through(followed: Sequence[Face | None]) -> Floats:
    """A row for each of roll, yaw and pitch, with NaN where there is none."""
    rows = [(face.roll, face.yaw, face.pitch) if face else (None,) * 3 for face in followed]
    return np.array(rows, dtype=float).reshape(-1, 3).T


def angles_by_layer(
    image_ids: Sequence[int], faces: Sequence[Mapping[int, list[Face]]], person: str = ""
) -> list[Floats]:
    """The first layer's faces are labels. The others' follow the labelled face where there is one."""
    truth = follow(image_ids, faces[0], person)
    truth = truth if any(truth) else follow(image_ids, faces[0])
    return [
        angles_through(truth),
        *(angles_through(follow(image_ids, each, guide=truth)) for each in faces[1:]),
    ]
