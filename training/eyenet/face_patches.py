"""Batches for the refiner: roughly upright faces, and what the detector mistakes for them."""

import cmath
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet import patches
from eyeline.core.estimators.eyenet.patches import FACE_PIXELS, FACE_SPAN, cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.sampler import Batch, Sampler, Subject
from training.eyenet.store import MISTAKE, Grey, Store

NEGATIVE_SHARE = 0.28
EASY_MISTAKE = 0.015
"""How often a mistake that the refiner no longer makes is drawn, against one that it always makes."""
SMALLEST_FACE = 11
_FULL_SIZE = FACE_PIXELS / FACE_SPAN


class FacePatches(Sampler):
    tight_crop_share = 0.15

    def __init__(self, store: Store, seed: int) -> None:
        super().__init__(store, seed)
        mined = store.work / "mistakes.npy"
        self.mistakes = np.load(mined) if mined.exists() else self.random_places(50_000)
        self.hardness = self.mistakes["score"].astype(float) + EASY_MISTAKE
        self.next_mistakes: list[int] = []

    def random_places(self, count: int) -> NDArray[np.void]:
        """What stands in for mistakes until there is a detector to make them."""
        places = np.zeros(count, MISTAKE)
        x, y, log_size, tilt = self.numbers.uniform((30, 30, 2.5, 0), (226, 226, 4.3, math.tau), (count, 4)).T
        places["tile"] = self.numbers.integers(len(self.store.tiles), size=count)
        places["centre"], places["axis"], places["score"] = x + 1j * y, np.exp(log_size + 1j * tilt), 0.15
        return places

    def remember(self, mistakes: NDArray[np.int64], face_chances: NDArray[np.float32]) -> None:
        """Draw more often the mistakes that the refiner still makes."""
        mined = mistakes >= 0
        seen = mistakes[mined]
        self.hardness[seen] = 0.4 * self.hardness[seen] + 0.6 * (face_chances[mined] + EASY_MISTAKE)

    def batch(self, count: int) -> Batch:
        images = np.empty((count, FACE_PIXELS, FACE_PIXELS), np.uint8)
        labels = np.zeros(count, self.labels.dtype)
        labels["axis"] = 1
        views, covered = np.ones((count, 2), np.complex64), np.zeros((count, 5), np.float32)
        mistakes = np.full(count, -1)
        face = np.arange(count) >= count * NEGATIVE_SHARE
        for index in range(count):
            if not face[index] and self.rng.random() < 0.8:
                images[index], mistakes[index] = self.mistake()
                continue
            subject = self.subject()
            error = self.small_error() if face[index] else self.gross_error()
            view = Frame(complex(subject.label["centre"]), complex(subject.label["axis"])).holding(error)
            (images[index], covered[index]), labels[index], views[index] = (
                self.patch(subject, view),
                subject.label,
                view,
            )
        centre, axis = views.T
        points = (np.c_[labels["points"], labels["centre"]] - centre[:, None]) / axis[:, None]
        change = np.log(labels["axis"] / axis)
        across = labels["across"][:, 1:] * (abs(axis) / axis)[:, None]
        covered[:, :2] = np.where(
            covered[:, :2] > 0.5, 1, np.maximum(covered[:, :2], labels["eyes_covered"][:, None])
        )
        return {
            "image": patches.standardise(images),
            "face": face,
            "mistake": mistakes,
            "points": np.stack([points.real, points.imag], axis=2),
            "change": np.c_[change.real, change.imag],
            "directions": np.stack([across.real, across.imag, labels["depths"][:, 1:]], axis=2),
            "covered": np.nan_to_num(covered),
            "covered_weight": ~np.isnan(covered) & (face & (labels["point_weight"] > 0.1))[:, None],
            **{name: labels[name] * face for name in ("frame_weight", "point_weight", "pose_weight")},
        }

    def small_error(self) -> Frame:
        """How far off a frame is after the refiner's own first pass, or after the detector."""
        rng = self.rng
        shift, scale, turn = (0.025, 0.05, 0.07) if rng.random() < 0.58 else (0.08, 0.14, 0.33)
        return Frame(self.shift(shift), cmath.exp(complex(rng.gauss(0, scale), rng.gauss(0, turn))))

    def gross_error(self) -> Frame:
        rng = self.rng
        draw = rng.random()
        if draw < 0.55:
            turn = cmath.rect(math.exp(rng.gauss(0, 0.12)), math.pi + rng.triangular(-1.8, 1.8))
            return Frame(self.shift(0.08), turn)
        if draw < 0.8:
            return Frame(self.shift(0.28), self.turn() * rng.uniform(0.2, 0.42))
        return Frame(self.turn() * rng.uniform(0.62, 0.85), self.turn() * rng.uniform(0.35, 0.8))

    def behind(self, side: int, size: float) -> Grey:
        """Clutter, or a neighbour whose face is mostly out of the picture."""
        if self.rng.random() < 0.8:
            return self.wear.window(self.tile(), side)
        return self.photograph(
            self.subject(), Frame(self.turn() * self.rng.uniform(0.85, 1.1), 1), size, side
        )

    def patch(self, subject: Subject, view: Frame) -> tuple[Grey, list[float]]:
        """Photograph the face at some size and angle, then cut it out as the estimator would.

        With it comes how much of each of the five points is covered.
        """
        rng = self.rng
        sharp = rng.random() < 0.62
        size = _FULL_SIZE if sharp else self.log_uniform(SMALLEST_FACE, _FULL_SIZE)
        side = FACE_PIXELS if sharp else int(size * FACE_SPAN * 1.42) + 2
        turn = 1 if sharp else self.turn()
        shot = Frame(view.centre, view.axis / turn)
        image, covered = self.photograph(subject, shot, size, side), [0.0] * 5
        if rng.random() < (0.33 if size > 20 else 0.12) and abs(view.centre) < 0.2:
            if rng.random() < 0.3:  # against the light
                image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.25, 0.7))
            image = self.blend(image, self.behind(side, size), size / view.size * rng.uniform(0.58, 0.9))
        if (matte := self.dress(image, subject, shot, size)) is not None:
            places = subject.seen_in(image, shot, size).points[:5].tolist()
            covered = [cv2.getRectSubPix(matte, (1, 1), (at.real, at.imag)).item() / 255 for at in places]
        elif rng.random() < 0.03:
            image = self.wear.sketch(image, size)
        image = self.wear.degrade(self.wear.relight(image), size / 40)
        if not sharp:
            image = cut(image, Frame((side - 1) / 2 * (1 + 1j), size * turn), FACE_PIXELS, FACE_SPAN)
        return image, covered

    def mistake(self) -> tuple[Grey, int]:
        rng = self.rng
        if not self.next_mistakes:
            chances = self.hardness / self.hardness.sum()
            self.next_mistakes = self.numbers.choice(len(chances), 2000, p=chances).tolist()
        index = self.next_mistakes.pop()
        tile, centre, axis, _ = self.mistakes[index].tolist()
        change = cmath.exp(complex(rng.gauss(0, 0.06), rng.gauss(0, 0.1)))
        frame = Frame(centre + axis * self.shift(0.03), axis * change)
        side = min(int(frame.size * FACE_SPAN * 1.42) + 2, 120)
        span = max(side, frame.size * FACE_SPAN * 1.42)
        # Whole pixels are copied where they can be, so that mistakes are no softer than faces.
        corner = frame.centre - (side - 1) / 2 * (1 + 1j)
        centre = frame.centre - corner + complex(round(corner.real), round(corner.imag))
        image = cut(self.store.tiles[tile], Frame(centre, 1), side, span)
        seen = Frame((side - 1) / 2 * (1 + 1j), frame.axis * side / span)
        if (draw := rng.random()) < 0.025:
            image = self.wear.sketch(image, frame.size)
        elif draw < 0.11:
            self.decoy(image, seen.size, seen.axis / seen.size)
        image = self.wear.degrade(self.wear.relight(image), min(frame.size, 48) / 40)
        return cut(image, seen, FACE_PIXELS, FACE_SPAN)[:, :: rng.choice([1, -1])], index
