"""Batches for the mouth network: right corners, which mirrored left corners also look like."""

import cmath

import numpy as np

from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, standardise
from eyeline.core.geometry.frame import Frame
from training.eyenet.close_ups import CloseUps
from training.eyenet.sampler import Batch
from training.eyenet.store import POINTS

CORNER = POINTS.index("mouth_right")


class MouthPatches(CloseUps):
    widest_yaw = 68

    def batch(self, count: int) -> Batch:
        rng = self.rng
        images, points = np.empty((count, EYE_PIXELS, EYE_PIXELS), np.uint8), np.empty(count, np.complex64)
        for index in range(count):
            subject = self.subject()
            corner = complex(subject.label["points"][CORNER])
            axis = cmath.exp(complex(rng.gauss(0, 0.08), rng.gauss(0, 0.09)))
            view = Frame(corner + self.shift(0.018 if rng.random() < 0.6 else 0.035), axis)
            images[index], points[index] = self.worn(self.close_up(subject, view)), view.from_image(corner)
        return {"image": standardise(images), "points": np.c_[points.real, points.imag][:, None]}
