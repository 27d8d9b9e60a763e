"""Batches for the eye network: right eyes, which mirrored left eyes also look like."""

import cmath

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, EYE_SPAN, standardise
from eyeline.core.geometry.frame import Frame
from training.eyenet.close_ups import CloseUps
from training.eyenet.sampler import Batch
from training.eyenet.store import POINTS, Grey, Store

MARKS = [POINTS.index(name) for name in ("right_eye", "right_eye_outer", "right_eye_inner")]
NARROW, WIDE = 0.15, 0.24  # lid gaps
CLOSED_BY_US = 0.09
_SIZE = EYE_PIXELS / EYE_SPAN
_ROWS, _COLUMNS = np.mgrid[:EYE_PIXELS, :EYE_PIXELS].astype(np.float32)


class EyePatches(CloseUps):
    widest_yaw = 55

    def __init__(self, store: Store, seed: int) -> None:
        super().__init__(store, seed)
        chances = self.chances * np.where(store.labels["lid_gaps"].mean(axis=1) < NARROW, 2, 1)
        self.chances = chances / chances.sum()

    def batch(self, count: int) -> Batch:
        rng = self.rng
        images = np.empty((count, EYE_PIXELS, EYE_PIXELS), np.uint8)
        points, gaps = np.empty((count, 3), np.complex64), np.empty(count, np.float32)
        for index in range(count):
            subject = self.subject()
            marks, gaps[index] = subject.label["points"][MARKS], subject.label["lid_gaps"][0]
            axis = cmath.exp(complex(rng.gauss(0, 0.08), rng.gauss(0, 0.09)))
            view = Frame(complex(marks[0]) + self.shift(0.012 if rng.random() < 0.6 else 0.03), axis)
            image = self.close_up(subject, view)
            points[index] = view.from_image(marks)
            if gaps[index] > WIDE and rng.random() < CLOSED_BY_US:
                share = min(1, rng.uniform(0.5, 1.6))
                image, drop = lid_lowered(image, points[index], gaps[index], share)
                points[index, 0] += 1j * drop
                gaps[index] *= 1 - share
            if rng.random() < 0.14:
                self.covers.glasses(image, subject.seen_in(image, view, _SIZE), are_dark=False)
            images[index] = self.worn(image)
        return {
            "image": standardise(images),
            "points": np.stack([points.real, points.imag], 2),
            "lid_gap": gaps,
        }


def lid_lowered(image: Grey, marks: NDArray[np.complex64], gap: float, share: float) -> tuple[Grey, float]:
    """With the upper lid drawn down by this share, and how far the eye's centre drops, in face sizes."""
    centre, outer, inner = ((EYE_PIXELS - 1) / 2 * (1 + 1j) + marks * _SIZE).tolist()
    middle, half = (outer + inner) / 2, (inner - outer) / 2
    along = (_COLUMNS[0] - middle.real) / max(abs(half.real), 1)
    line = middle.imag + along * half.imag
    opening = np.clip(1 - (along / 1.15) ** 2, 0, 1) * 2.25 * gap * abs(half)
    upper, lower = line - 0.66 * opening - 0.6, line + 0.34 * opening
    drop = share * opening
    # Above the lashes the skin stretches, and the lashes come down over what lies below them.
    stretched = _ROWS - drop * np.clip((_ROWS - upper + 6) / (drop + 4.5), 0, 1)
    rows = np.where(upper + drop + 0.9 > _ROWS, stretched, _ROWS).astype(np.float32)
    lowest = float(np.interp(centre.real, _COLUMNS[0], (upper + drop + lower) / 2))
    return np.asarray(cv2.remap(image, _COLUMNS, rows, cv2.INTER_LINEAR)), share * 0.5 * max(
        lowest - centre.imag, 0
    ) / _SIZE
