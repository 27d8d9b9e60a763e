"""Random training batches for the three networks."""

import cmath
import math
import random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet import patches
from eyeline.core.estimators.eyenet.outputs import MIRRORED_POINTS
from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.store import CANVAS, CLOSE_FRAME, FACE_FRAME, MISTAKE, TILE, Grey, Store
from training.eyenet.wear import Wear

Batch = dict[str, NDArray[np.generic]]

SCENE = 128
SCENE_FACE_SIZES = (13.0, 46.0)
NEGATIVE_SHARE = 0.3
EASY_MISTAKE = 0.015
"""How often a mistake that the refiner no longer makes is drawn, against one that it always makes."""


class Subject(NamedTuple):
    """One stored face, perhaps mirrored, with its label to match."""

    index: int
    mirrored: bool
    label: np.void

    def picture(self, pictures: Grey) -> Grey:
        return np.asarray(cv2.flip(pictures[self.index], 1)) if self.mirrored else pictures[self.index]


def with_mirror_images(labels: NDArray[np.void]) -> NDArray[np.void]:
    mirrored = labels.copy()
    mirrored["centre"], mirrored["axis"] = -labels["centre"].conj(), labels["axis"].conj()
    mirrored["points"] = -labels["points"][:, MIRRORED_POINTS].conj()
    mirrored["yaw"], mirrored["roll"] = -labels["yaw"], -labels["roll"]
    return np.stack([labels, mirrored])


class Sampler:
    tight_crop_share = 0.03
    """How often the photo ends just outside the face."""

    def __init__(self, store: Store, seed: int) -> None:
        self.store = store
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.wear = Wear(self.rng)
        self.labels = with_mirror_images(store.labels)
        self.chances = store.chances()
        self.queue: list[int] = []
        self.masks: dict[tuple[int, int], tuple[NDArray[np.float32], NDArray[np.float32]]] = {}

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
        frame = Frame(FACE_FRAME.to_image(view.centre), FACE_FRAME.axis * view.axis)
        shrink = 2 if size / view.size < 30 else 1
        canvas = subject.picture(self.store.small_faces if shrink == 2 else self.store.faces)
        if subject.label["source"] and self.rng.random() < 0.65:
            canvas = self.change_wall(canvas, subject)
        centre, axis = frame.shrunk(shrink)
        if self.rng.random() < self.tight_crop_share:
            left, top, right, bottom = (int(len(canvas) * self.rng.uniform(0.25, 0.34)) for _ in range(4))
            canvas, centre = canvas[top:-bottom, left:-right], centre - complex(left, top)
        return cut(canvas, Frame(centre, axis), side, side / size)

    def change_wall(self, canvas: Grey, subject: Subject) -> Grey:
        if self.store.mattes is None or not self.store.mattes[subject.index, CANVAS // 2, CANVAS // 2]:
            return canvas
        matte = cv2.resize(subject.picture(self.store.mattes), canvas.shape).astype(np.float32)
        wall = self.wear.window(self.tile(), len(canvas))
        if self.rng.random() < 0.5:
            wall = cv2.convertScaleAbs(cv2.blur(wall, (7, 7)), alpha=self.rng.uniform(0.05, 1))
        return np.asarray(cv2.blendLinear(self.wear.relight(canvas), wall, matte, 255 - matte))

    def blend(self, front: Grey, back: Grey, radius: float) -> Grey:
        """A soft disc of `front` over `back`."""
        key = (len(front), int(radius))
        if key not in self.masks:
            across = np.arange(key[0], dtype=np.float32) - (key[0] - 1) / 2
            inside = (key[1] + 1 - np.hypot(across[:, None], across)) / (0.16 * key[1] + 0.5)
            self.masks[key] = (inside.clip(0, 1), 1 - inside.clip(0, 1))
        return np.asarray(cv2.blendLinear(front, back, *self.masks[key]))

    def accessorise(self, image: Grey, subject: Subject, view: Frame, size: float) -> Grey:
        """Glasses, something in front or a drawing's look, for an image from `photograph`."""
        draw, label = self.rng.random(), subject.label
        middle = (len(image) - 1) / 2 * (1 + 1j)
        if draw < 0.12:
            self.wear.cover(image, middle, size, self.tile())
        elif draw < 0.18 and label["point_weight"] > 0.5 and size > 24:
            eyes = middle + (label["points"][:2] - view.centre) / view.axis * size
            self.wear.spectacles(image, eyes.tolist(), size)
        elif draw > 0.975:
            return self.wear.sketch(image, size)
        return image


class Scenes(Sampler):
    """For the detector: clutter with several small faces at any angle."""

    def batch(self, count: int) -> Batch:
        cells = SCENE // patches.DETECTOR_STRIDE
        images = np.empty((count, 1, SCENE, SCENE), np.float32)
        faces = np.zeros((count, 8, 3), np.complex64)
        faces[:, :, 0], faces[:, :, 1] = -1000, 1
        for image, placed in zip(images, faces, strict=True):
            image[0] = patches.local_contrast(self.scene(placed))
        steps = (np.arange(cells) + 0.5) * patches.DETECTOR_STRIDE - 0.5
        offsets = faces[:, :, 0, None] - (steps + 1j * steps[:, None]).ravel().astype(np.complex64)
        nearest = (abs(offsets) / abs(faces[:, :, 1, None])).argmin(axis=1)
        offset = np.take_along_axis(offsets, nearest[:, None], 1)[:, 0]
        axis, weight = (np.take_along_axis(faces[:, :, column], nearest, 1) for column in (1, 2))
        own_cell = np.maximum(abs(offset.real), abs(offset.imag)) <= 4.5
        face = own_cell | (abs(offset) < 0.2 * abs(axis))
        counted = face | (abs(offset) > np.maximum(0.45 * abs(axis), 9))
        offset, direction = offset / patches.DETECTOR_STRIDE, axis / abs(axis)
        log_size = np.log(abs(axis) / patches.DETECTOR_UNIT)
        frame = np.stack([offset.real, offset.imag, log_size, direction.real, direction.imag], 1)
        return {"image": images, "face": face, "counted": counted, "frame": frame, "weight": weight.real}

    def scene(self, placed: NDArray[np.complex64]) -> Grey:
        rng = self.rng
        view = Frame((TILE - 1) / 2 * (1 + 1j) + self.shift(14), self.turn() if rng.random() < 0.5 else 1)
        scene = cut(self.tile(), view, SCENE, rng.uniform(100, 200))
        if rng.random() < 0.03:
            scene = self.wear.sketch(scene, 30)
        scene = cv2.copyMakeBorder(scene, 64, 64, 64, 64, cv2.BORDER_REPLICATE)
        taken: list[tuple[complex, float, float]] = []
        for _ in range(rng.choice([1, 4, 8, 8, 8])):
            size = self.log_uniform(*SCENE_FACE_SIZES)
            radius = size * rng.uniform(0.6, 1.2)
            side = 2 * int(radius) + 3
            x, y = (rng.randint(3, SCENE - 4) for _ in range(2))
            if any(abs(complex(x, y) - at) < radius + 0.4 * other for at, other, _ in taken):
                continue
            region = scene[64 + y - side // 2 :, 64 + x - side // 2 :][:side, :side]
            if rng.random() < 0.12:
                # A disc with no face, so that a disc's edge says nothing.
                region[:] = self.blend(self.wear.window(self.tile(), side), region, radius)
                continue
            subject = self.subject()
            tilt = self.turn() if rng.random() < 0.65 else cmath.rect(1, rng.gauss(0, 0.3))
            fraction = complex(rng.random() - 0.5, rng.random() - 0.5)
            axis = complex(subject.label["axis"]) / tilt
            view = Frame(complex(subject.label["centre"]) - fraction / size * axis, axis)
            face = self.accessorise(self.photograph(subject, view, size, side), subject, view, size)
            if size > 20 and rng.random() < 0.12:
                face = cv2.GaussianBlur(face, (0, 0), size * rng.uniform(0.02, 0.05))
            region[:] = self.blend(self.wear.relight(face), region, radius)
            placed[len(taken)] = complex(x, y) + fraction, size * tilt, subject.label["frame_weight"]
            taken.append((complex(x, y), size, radius))
        scene = scene[64:-64, 64:-64]
        return self.wear.degrade(self.wear.relight(scene) if rng.random() < 0.3 else scene, 0.5)


class FacePatches(Sampler):
    """For the refiner: roughly upright faces, and what the detector mistakes for them."""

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
        x, y, log_size, tilt = self.numbers.uniform((30, 30, 2.7, 0), (226, 226, 4.3, math.tau), (count, 4)).T
        places["tile"] = self.numbers.integers(len(self.store.tiles), size=count)
        places["centre"], places["axis"], places["score"] = x + 1j * y, np.exp(log_size + 1j * tilt), 0.15
        return places

    def remember(self, mistakes: NDArray[np.int64], face_chances: NDArray[np.float32]) -> None:
        """Draw more often the mistakes that the refiner still makes."""
        mined = mistakes >= 0
        seen = mistakes[mined]
        self.hardness[seen] = 0.4 * self.hardness[seen] + 0.6 * (face_chances[mined] + EASY_MISTAKE)

    def batch(self, count: int) -> Batch:
        images = np.empty((count, patches.FACE_PIXELS, patches.FACE_PIXELS), np.uint8)
        labels = np.zeros(count, self.labels.dtype)
        labels["axis"] = 1
        views = np.ones((count, 2), np.complex64)
        mistakes = np.full(count, -1)
        face = np.arange(count) >= count * NEGATIVE_SHARE
        for index in range(count):
            if not face[index] and self.rng.random() < 0.78:
                images[index], mistakes[index] = self.mistake()
                continue
            subject = self.subject()
            error = self.small_error() if face[index] else self.gross_error()
            frame = Frame(complex(subject.label["centre"]), complex(subject.label["axis"]))
            view = Frame(frame.to_image(error.centre), frame.axis * error.axis)
            images[index], labels[index], views[index] = self.patch(subject, view), subject.label, view
        centre, axis = views.T
        points = (np.c_[labels["points"], labels["centre"]] - centre[:, None]) / axis[:, None]
        change = np.log(labels["axis"] / axis)
        roll = labels["roll"] - np.angle(axis, deg=True)
        return {
            "image": patches.standardise(images),
            "face": face,
            "mistake": mistakes,
            "points": np.stack([points.real, points.imag], axis=2),
            "change": np.c_[change.real, change.imag],
            "pose": np.c_[labels["yaw"], labels["pitch"], roll],
            **{name: labels[name] * face for name in ("frame_weight", "point_weight", "pose_weight")},
        }

    def small_error(self) -> Frame:
        """How far off a frame is after the refiner's own first pass, or after the detector."""
        rng = self.rng
        shift, scale, turn = (0.025, 0.05, 0.07) if rng.random() < 0.55 else (0.09, 0.15, 0.36)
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

    def patch(self, subject: Subject, view: Frame) -> Grey:
        """Photograph the face at some size and angle, then cut it out as the estimator would."""
        rng = self.rng
        full = patches.FACE_PIXELS / patches.FACE_SPAN
        sharp = rng.random() < 0.64
        size = full if sharp else self.log_uniform(14, full)
        side = patches.FACE_PIXELS if sharp else int(size * patches.FACE_SPAN * 1.42) + 2
        turn = 1 if sharp else self.turn()
        shot = Frame(view.centre, view.axis / turn)
        image = self.photograph(subject, shot, size, side)
        if rng.random() < 0.4 and abs(view.centre) < 0.2:
            radius = size / view.size * rng.uniform(0.58, 0.9)
            image = self.blend(image, self.wear.window(self.tile(), side), radius)
        image = self.accessorise(image, subject, shot, size)
        image = self.wear.degrade(self.wear.relight(image), size / 40)
        if sharp:
            return image
        frame = Frame((side - 1) / 2 * (1 + 1j), size * turn)
        return cut(image, frame, patches.FACE_PIXELS, patches.FACE_SPAN)

    def mistake(self) -> tuple[Grey, int]:
        rng = self.rng
        if not self.next_mistakes:
            chances = self.hardness / self.hardness.sum()
            self.next_mistakes = self.numbers.choice(len(chances), 2000, p=chances).tolist()
        index = self.next_mistakes.pop()
        tile, centre, axis, _ = self.mistakes[index].tolist()
        change = cmath.exp(complex(rng.gauss(0, 0.06), rng.gauss(0, 0.1)))
        frame = Frame(centre + axis * self.shift(0.03), axis * change)
        side = min(int(frame.size * patches.FACE_SPAN * 1.42) + 2, 120)
        span = max(side, frame.size * patches.FACE_SPAN * 1.42)
        # Whole pixels are copied where they can be, so that mistakes are no softer than faces.
        corner = frame.centre - (side - 1) / 2 * (1 + 1j)
        centre = frame.centre - corner + complex(round(corner.real), round(corner.imag))
        image = cut(self.store.tiles[tile], Frame(centre, 1), side, span)
        if rng.random() < 0.025:
            image = self.wear.sketch(image, frame.size)
        image = self.wear.degrade(self.wear.relight(image), min(frame.size, 48) / 40)
        frame = Frame((side - 1) / 2 * (1 + 1j), frame.axis * side / span)
        patch = cut(image, frame, patches.FACE_PIXELS, patches.FACE_SPAN)
        return patch[:, :: rng.choice([1, -1])], index


class EyePatches(Sampler):
    """For the eye network: right eyes, which mirrored left eyes also look like."""

    def __init__(self, store: Store, seed: int) -> None:
        super().__init__(store, seed)
        chances = self.chances * store.labels["point_weight"] ** 2 * store.labels["meshed"]
        self.chances = chances / chances.sum()

    def batch(self, count: int) -> Batch:
        rng, side = self.rng, patches.EYE_PIXELS
        images = np.empty((count, side, side), np.uint8)
        points = np.empty((count, 3), np.complex64)
        for index in range(count):
            subject = self.subject()
            while subject.label["yaw"] > 55:
                subject = self.subject()
            marks = subject.label["points"]
            axis = cmath.exp(complex(rng.gauss(0, 0.08), rng.gauss(0, 0.09)))
            centre = complex(marks[0]) + self.shift(0.012 if rng.random() < 0.6 else 0.03)
            frame = Frame(CLOSE_FRAME.to_image(centre), CLOSE_FRAME.axis * axis)
            image = cut(subject.picture(self.store.close_ups), frame, side, patches.EYE_SPAN)
            points[index] = (marks[0:6:2] - centre) / axis
            size = side / patches.EYE_SPAN
            if rng.random() < 0.12:
                eyes = (side - 1) / 2 * (1 + 1j) + (marks[:2] - centre) / axis * size
                self.wear.spectacles(image, eyes.tolist(), size)
            image = self.wear.relight(image)
            if rng.random() < 0.3:
                small = rng.randint(9, 26)
                image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
                images[index] = cv2.resize(self.wear.degrade(image, 0.5), (side, side))
            else:
                images[index] = self.wear.degrade(image, 1.0)
        return {"image": patches.standardise(images), "points": np.stack([points.real, points.imag], 2)}
