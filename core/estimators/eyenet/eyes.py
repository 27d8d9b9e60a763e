"""The third stage: each eye again, closer up."""

import math
from collections.abc import Sequence

import numpy as np

from eyeline.core.estimators.eyenet import networks, outputs
from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, EYE_SPAN, cut_patches, standardise
from eyeline.core.estimators.eyenet.refiner import Head
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pyramid import Pyramid

# Each eye is read at two scales, whose errors partly cancel.
_ZOOMS = (0.93, 1.07)
_REFINER_WEIGHT = 0.5
# People mark the pupil, drawn a little toward the middle of the eye's two corners.
_POINT_SHARES = np.array([0.76, 0.12, 0.12])


def sharpen_eyes(pyramid: Pyramid, head: Head) -> Head:
    """The head with its eyes placed by both networks, each trusted as far as it expects to be right."""
    rough = head.right_eye, head.left_eye
    frames = [Frame(eye, head.frame.axis * zoom) for eye in rough for zoom in _ZOOMS]
    places, errors = (each.reshape(2, -1).mean(axis=1) for each in _read_eyes(pyramid, frames))
    trust, rough_trust = errors**-2, _REFINER_WEIGHT * head.eye_error**-2
    right, left = ((places * trust + np.array(rough) * rough_trust) / (trust + rough_trust)).tolist()
    error = math.sqrt(np.mean((1 + _REFINER_WEIGHT) / (trust + rough_trust)))
    return head._replace(right_eye=right, left_eye=left, eye_error=error)


def _read_eyes(pyramid: Pyramid, frames: Sequence[Frame]) -> tuple[np.ndarray, np.ndarray]:
    """Places and expected errors in pixels. The later half are left eyes, which are read in a mirror."""
    batch = standardise(cut_patches(pyramid, frames, EYE_PIXELS, EYE_SPAN))
    left = slice(len(frames) // 2, None)
    batch[left] = batch[left, ..., ::-1]
    rows = networks.run("eye", batch).astype(float)
    x, y = (_POINT_SHARES @ rows[:, outputs.EYE_POINTS].reshape(-1, 3, 2)).T
    x[left] *= -1
    centres, axes = np.array(frames).T
    errors = np.exp(rows[:, outputs.EYE_LOG_ERROR]) * outputs.EYE_UNIT * abs(axes)
    return centres + (x + 1j * y) * outputs.EYE_UNIT * axes, errors
