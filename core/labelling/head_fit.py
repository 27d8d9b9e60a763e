"""Yaw and pitch from a face's own points, by fitting a 3D head to them. No estimator takes part."""

from functools import cache
from typing import NamedTuple

import numpy as np

from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.rotations import angles_of, rotation_of
from eyeline.core.scheme import Scheme
from eyeline.resources import RESOURCES

_NEEDED = {"right_eye", "left_eye", "nose", "right_mouth", "left_mouth"}
# Seen from the side, a jaw is marked along the outline, which is no fixed place on the head.
_SLIDING = {f"ibug68:p{place}" for place in range(17)}
_CLICK_ERROR_CM = 0.25
_EXPRESSION_SPREAD = 0.4
_MOST_YAW = 120
_YAWS_TRIED = (-60, 0, 60)


class HeadFit(NamedTuple):
    roll: float
    yaw: float
    pitch: float
    residual: float  # the root mean square distance from each point to the head's, in pixels
    points: int

    @property
    def is_from_behind(self) -> bool:
        """Points whose sides are swapped fit only a head that is seen from behind."""
        return abs(self.pitch) > 90 or abs(self.yaw) > _MOST_YAW


class _Head(NamedTuple):
    scheme: Scheme
    mean: Floats  # in centimetres: x to its left, y up and z forward
    variations: Floats  # each one standard deviation of identity or expression


def fit_head(face: Face) -> HeadFit | None:
    """None unless the face has both eyes, the nose's tip and the mouth's corners. Hidden points count.

    Untouched ones do not, since a mean shape always looks straight ahead.
    """
    from scipy.optimize import least_squares  # slow to load

    head = _head()
    points = face.points_in(head.scheme)
    used = points.placed
    if not {head.scheme.keys[place] for place in used} >= _NEEDED:
        return None
    centre = points.xy[used].mean(axis=0)
    seen = (points.xy[used] - centre) * (1, -1)
    mean, variations = head.mean[used], head.variations[:, used]
    mean, variations = mean - mean.mean(axis=0), variations - variations.mean(axis=1, keepdims=True)
    pixels_per_cm = np.linalg.norm(seen) / np.linalg.norm(mean[:, :2])

    def misfit(pose: Floats) -> Floats:
        """For three angles and a scale: each point's error, and then how unusual a head that takes."""
        view = rotation_of(pose[:3]).as_matrix()[:2].T
        errors = (seen / (pixels_per_cm * pose[3]) - mean @ view).ravel() / _CLICK_ERROR_CM
        basis = (variations @ view).reshape(len(variations), -1) / _CLICK_ERROR_CM
        weights = np.linalg.solve(basis @ basis.T + np.eye(len(basis)), basis @ errors)
        return np.concatenate([errors - weights @ basis, weights])

    starts = [np.array([face.roll or 0.0, yaw, 0.0, 1.0]) for yaw in _YAWS_TRIED]
    fits = [least_squares(misfit, start, method="lm") for start in starts]  # type: ignore[operator]
    best = min(fits, key=lambda fit: fit.cost)
    roll, yaw, pitch = angles_of(rotation_of(best.x[:3])).tolist()
    errors = best.fun[: 2 * len(used)] * _CLICK_ERROR_CM * pixels_per_cm * best.x[3]
    return HeadFit(roll, yaw, pitch, float(np.sqrt(errors @ errors / len(used))), len(used))


@cache
def _head() -> _Head:
    with np.load(RESOURCES / "models" / "head" / "head.npz") as file:
        fixed = [place for place, key in enumerate(file["keys"].tolist()) if key not in _SLIDING]
        variations = np.concatenate([file["identity"], _EXPRESSION_SPREAD * file["expression"]])
        scheme = Scheme.named("head", keys := tuple(file["keys"][fixed].tolist()), keys=keys, mirror_pairs=())
        return _Head(scheme, file["mean"][fixed].astype(float), variations[:, fixed].astype(float))
