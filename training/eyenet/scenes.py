"""Batches for the detector: clutter with several small faces at any angle."""

import cmath

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet import patches
from eyeline.core.geometry.frame import Frame
from training.eyenet.sampler import Batch, Sampler
from training.eyenet.store import TILE, Grey, halve

SCENE = 128
FACE_SIZES = (13.0, 44.0)
SMALLEST_COUNTED, LARGEST_HINTED = 12.5, 17.0
MOST_FACES = 9
_STEPS = (np.arange(SCENE // patches.DETECTOR_STRIDE) + 0.5) * patches.DETECTOR_STRIDE - 0.5
_CELLS = (_STEPS + 1j * _STEPS[:, None]).ravel().astype(np.complex64)
_QUARTERS = np.array([0, 1, 1j, 1 + 1j]) * SCENE / 2


class Scenes(Sampler):
    mask_share = 0.25

    def batch(self, count: int) -> Batch:
        """A fifth of the scenes each show four of the others at half their size, as the next octave would."""
        faces = np.zeros((count, 4 * MOST_FACES, 3), np.complex64)  # centre, axis and weight
        faces[:, :, 0], faces[:, :, 1] = -1000, 1
        fresh = count // 5 * 4
        scenes = [self.scene(placed) for placed in faces[:fresh]]
        for first, placed in zip(range(0, fresh, 4), faces[fresh:], strict=True):
            a, b, c, d = scenes[first : first + 4]
            scenes.append(halve(np.block([[a, b], [c, d]])))
            shrunk = faces[first : first + 4, :MOST_FACES] * (0.5, 0.5, 1)
            shrunk[:, :, 0] += _QUARTERS[:, None] - 0.25 - 0.25j
            placed[:] = shrunk.reshape(-1, 3)
        images = np.array([patches.local_contrast(scene) for scene in scenes])[:, None]
        parts = _targets(faces[:fresh, :MOST_FACES]), _targets(faces[fresh:])
        return {"image": images, **{key: np.concatenate([part[key] for part in parts]) for key in parts[0]}}

    def scene(self, placed: NDArray[np.complex64]) -> Grey:
        rng = self.rng
        view = Frame((TILE - 1) / 2 * (1 + 1j) + self.shift(14), self.turn() if rng.random() < 0.5 else 1)
        scene = patches.cut(self.tile(), view, SCENE, rng.uniform(100, 220))
        if rng.random() < 0.03:
            scene = self.wear.sketch(scene, 30)
        scene = cv2.copyMakeBorder(scene, 64, 64, 64, 64, cv2.BORDER_REPLICATE)
        taken: list[tuple[complex, float, float]] = []
        is_crowd, crowd_size = rng.random() < 0.25, self.log_uniform(15, 32)
        for _ in range(MOST_FACES if is_crowd else rng.choice([0, 1, 4, 7, 7])):
            size = crowd_size * rng.uniform(0.85, 1.2) if is_crowd else self.log_uniform(*FACE_SIZES)
            radius = size * (rng.uniform(0.7, 1.0) if is_crowd else rng.triangular(0.62, 1.3, 1.2))
            side = 2 * int(radius) + 3
            at = complex(rng.randint(3, SCENE - 4), rng.randint(3, SCENE - 4))
            if is_crowd and taken:
                beside = rng.choice(taken)[0] + self.turn() * size * rng.uniform(1.05, 1.8)
                at = complex(*(min(max(round(each), 3), SCENE - 4) for each in (beside.real, beside.imag)))
            if any(abs(at - other) < radius + 0.3 * other_size for other, other_size, _ in taken):
                continue
            region = scene[64 + int(at.imag) - side // 2 :, 64 + int(at.real) - side // 2 :][:side, :side]
            tilt = (
                self.turn()
                if rng.random() < (0.3 if is_crowd else 0.65)
                else cmath.rect(1, rng.gauss(0, 0.25))
            )
            if rng.random() < 0.13:
                # A disc with no face, so that a disc's edge says nothing.
                disc = self.wear.window(self.tile(), side).copy()
                if rng.random() < 0.5:
                    self.decoy(disc, size, tilt)
                region[:] = self.blend(disc, region, radius)
                continue
            subject, fraction = self.subject(), complex(rng.random() - 0.5, rng.random() - 0.5)
            axis = complex(subject.label["axis"]) / tilt
            view = Frame(complex(subject.label["centre"]) - fraction / size * axis, axis)
            face = self.photograph(subject, view, size, side)
            self.dress(face, subject, view, size)
            if (draw := rng.random()) < 0.02:
                face = self.wear.sketch(face, size)
            elif draw < 0.15 and size > 18:
                face = cv2.GaussianBlur(face, (0, 0), size * rng.uniform(0.02, 0.05))
            region[:] = self.blend(self.wear.relight(face), region, radius)
            placed[len(taken)] = at + fraction, size * tilt, subject.label["frame_weight"]
            taken.append((at, size, radius))
        scene = scene[64:-64, 64:-64]
        return self.wear.degrade(self.wear.relight(scene) if rng.random() < 0.3 else scene, 0.5)


def _targets(faces: NDArray[np.complex64]) -> Batch:
    offsets = faces[:, :, 0, None] - _CELLS
    nearest = (abs(offsets) / abs(faces[:, :, 1, None])).argmin(axis=1)
    offset = np.take_along_axis(offsets, nearest[:, None], 1)[:, 0]
    axis, weight = (np.take_along_axis(faces[:, :, column], nearest, 1) for column in (1, 2))
    size, distance = abs(axis), abs(offset)
    on_face = (np.maximum(abs(offset.real), abs(offset.imag)) <= 4.5) | (distance < 0.2 * size)
    elsewhere = distance > np.maximum(0.45 * size, 9)
    face, hint = on_face & (size >= SMALLEST_COUNTED), on_face & (size <= LARGEST_HINTED)
    offset, direction = offset / patches.DETECTOR_STRIDE, axis / size
    frame = [offset.real, offset.imag, np.log(size / patches.DETECTOR_UNIT), direction.real, direction.imag]
    return {
        "face": face,
        "counted": face | elsewhere | (size < 9),
        "hint": hint,
        "hint_counted": hint | elsewhere | (size > 24),
        "frame": np.stack(frame, 1),
        "weight": weight.real,
    }
