"""Points that cannot be where a file puts them."""

import numpy as np

from eyeline.core.face import Face


def may_have_sentinel(face: Face) -> bool:
    eyes = face.right_eye, face.left_eye
    return any(eye and (eye.x < 0 or eye.y < 0 or eye.x == eye.y) for eye in eyes)


def stray_point(face: Face, width: int, height: int) -> tuple[float, float] | None:
    """A visible eye must be in the picture. A chin or an ear may be a little past one of its edges."""
    for eye in (face.right_eye, face.left_eye):
        if eye and eye.visible:
            is_inside = -1 < eye.x <= width and -1 < eye.y <= height
            if not is_inside or eye.x == eye.y in (999, 9999):
                return eye.point
    if face.points:
        xy = face.points.xy
        past = np.maximum(-0.5 - xy, xy - (width, height))
        if (past > 0).any():
            is_stray = (past.min(axis=1) > 0) | (past.max(axis=1) > max(width, height) / 2)
            for place in np.flatnonzero(is_stray).tolist():
                if (point := face.points[place]) and point.visible:
                    return point.point
    return None
