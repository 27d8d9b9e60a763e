"""What the networks' batches share: drawing a stored face, and photographing it anew."""

import cmath
import math
import random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.covers import Covers, Sitter
from training.eyenet.matte import over
from training.eyenet.store import CANVAS, FACE_FRAME, LONDON, POINTING, Grey, Store, halve, mirror_images
from training.eyenet.wear import Wear

Batch = dict[str, NDArray[np.generic]]


class Subject(NamedTuple):
    """One stored face, perhaps mirrored, with its label to match."""

    index: int
    mirrored: bool
    label: np.void

    def picture(self, pictures: Grey) -> Grey:
        return np.asarray(cv2.flip(pictures[self.index], 1)) if self.mirrored else pictures[self.index]

    def seen_in(self, image: Grey, view: Frame, size: float) -> Sitter:
        """In an image that has `view` (in face units) at its middle, `size` pixels to the view's unit."""
        label, unit = self.label, size / view.axis
        origin = (len(image) - 1) / 2 * (1 + 1j) - view.centre * unit
        axis = complex(label["axis"]) * unit
        across = label["across"] * (unit * abs(axis) / abs(unit))
        return Sitter(origin + complex(label["centre"]) * unit, axis, across, origin + label["points"] * unit)


class Sampler:
    tight_crop_share = 0.03
    """How often the photo ends just outside the face."""
    mask_share = 0.16

    def __init__(self, store: Store, seed: int) -> None:
        self.store = store
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.wear = Wear(self.rng)
        self.covers = Covers(self.rng, self.tile)
        self.labels = np.stack([store.labels, mirror_images(store.labels)])
        self.chances = store.chances()
        self.queue: list[int] = []
        self.discs: dict[tuple[int, int], tuple[NDArray[np.float32], NDArray[np.float32]]] = {}

    def subject(self) -> Subject:
        if not self.queue:
            self.queue = self.numbers.choice(len(self.chances), 50_000, p=self.chances).tolist()
        index, mirrored = self.queue.pop(), self.rng.random() < 0.5
        return Subject(index, mirrored, self.labels[int(mirrored), index])

    def tile(self) -> Grey:
        return np.asarray(self.store.tiles[self.rng.randrange(len(self.store.tiles))])

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.rng.random())

    def turn(self) -> complex:
        return cmath.rect(1, self.rng.uniform(-math.pi, math.pi))

    def shift(self, spread: float) -> complex:
        return complex(self.rng.gauss(0, spread), self.rng.gauss(0, spread))

    def photograph(self, subject: Subject, view: Frame, size: float, side: int) -> Grey:
        """`side` pixels of the subject's canvas around `view` (in face units), `size` to a unit."""
        shrink = 2 if size / view.size < 34 else 1
        canvas = subject.picture(self.store.small_faces if shrink == 2 else self.store.faces)
        if subject.label["source"] in (LONDON, POINTING) and self.rng.random() < 0.7:
            canvas = self.change_wall(canvas, subject)
        if size / view.size < 18:
            canvas, shrink = halve(canvas), 4
        centre, axis = FACE_FRAME.holding(view).shrunk(shrink)
        if self.rng.random() < self.tight_crop_share:
            left, top, right, bottom = (int(len(canvas) * self.rng.uniform(0.25, 0.34)) for _ in range(4))
            canvas, centre = canvas[top:-bottom, left:-right], centre - complex(left, top)
        return cut(canvas, Frame(centre, axis), side, side / size)

    def change_wall(self, canvas: Grey, subject: Subject) -> Grey:
        if not self.store.mattes[subject.index, CANVAS // 2, CANVAS // 2]:
            return canvas
        wall = self.wear.window(self.tile(), len(canvas))
        if self.rng.random() < 0.5:
            wall = cv2.convertScaleAbs(cv2.blur(wall, (7, 7)), alpha=self.rng.uniform(0.05, 1))
        return over(
            self.wear.relight(canvas), wall, cv2.resize(subject.picture(self.store.mattes), canvas.shape)
        )

    def blend(self, front: Grey, back: Grey, radius: float) -> Grey:
        """A soft disc of `front` over `back`."""
        key = (len(front), int(radius))
        if key not in self.discs:
            across = np.arange(key[0], dtype=np.float32) - (key[0] - 1) / 2
            inside = (key[1] + 1 - np.hypot(across[:, None], across)) / (0.16 * key[1] + 0.5)
            self.discs[key] = (inside.clip(0, 1), 1 - inside.clip(0, 1))
        return np.asarray(cv2.blendLinear(front, back, *self.discs[key]))

    def dress(self, image: Grey, subject: Subject, view: Frame, size: float) -> Grey | None:
        """Draw things in front of a face from `photograph`, and return the matte of what they hide."""
        rng, covers = self.rng, self.covers
        has_mask, draw = rng.random() < self.mask_share, rng.random()
        if not (has_mask or draw < 0.27):
            return None
        sitter, is_placed = subject.seen_in(image, view, size), subject.label["point_weight"] > 0.1
        mattes = [covers.mask(image, sitter)] if has_mask and is_placed else []
        if draw < 0.07 or not is_placed:
            mattes.append(covers.anything(image, sitter))
        elif draw < 0.14:
            mattes.append(covers.cap(image, sitter))
        elif draw < 0.23:
            mattes.append(covers.glasses(image, sitter, are_dark=draw < (0.155 if has_mask else 0.19)))
        elif draw < 0.27 and not has_mask:
            mattes.append(covers.hand(image, sitter))
        return np.asarray(cv2.max(mattes[0], mattes[-1]))

    def decoy(self, image: Grey, size: float, tilt: complex) -> None:
        """A mask, a cap or dark glasses with no face, so that none of them passes for one."""
        sitter = self.subject().seen_in(image, Frame(0, 1 / tilt), size)
        if (draw := self.rng.random()) < 0.65:
            self.covers.mask(image, sitter)
        elif draw < 0.85:
            self.covers.cap(image, sitter)
        else:
            self.covers.glasses(image, sitter, are_dark=True)
