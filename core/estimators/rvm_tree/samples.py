"""Labelled faces as crops, and crops as a tree's training set."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.features import (
    CROP_SIDE,
    PERTURBATION,
    CropBox,
    crop_of,
    feature_count,
    features_of,
)
from eyeline.core.estimators.rvm_tree.settings import DETECTORS, Settings
from eyeline.core.estimators.rvm_tree.tree import TrainingSet
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.matching import match_faces
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.threads import core_count, opencv_threads
from eyeline.core.wording import unconfirmed_text

Load = Callable[[Image], Pixels]

MIN_FACES = 20
_SHIFT, _SCALING = 0.025, 0.04  # standard deviations, as shares of the size
_MAX_TURN = 30.0  # a detector that is further off has failed, so its crop is no use for training
_BATCH = 32


class Labelled(NamedTuple):
    image: Image
    face: Face


class _Identified(Labelled):
    """It unpacks as a pair, and keeps its picture's key when a caller cuts or joins lists."""

    key: str | None = None


class PoseLabels(list[Labelled]):
    """A list that also says what was left out of it."""

    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Samples:
    """Every array has one row a crop."""

    labelled: list[Labelled]
    crops: Pixels
    angles: Floats  # the roll is what remains in the crop
    faces: Indices  # into `labelled`
    is_scored: NDArray[np.bool_]  # at most one crop a face: the one that a run would make
    notes: list[str]


def pose_labels(
    project: Project, layer: Layer, images: Iterable[Image] | None = None, where: str | None = None
) -> PoseLabels:
    """The faces that have a yaw and a pitch, pass the filter, and are neither ignored nor unconfirmed."""
    counts, wanted = project.face_counts(layer), Filter.parse(project, where)
    images, notes = wanted.narrow(project, layer, images)
    images = project.catch_up([image for image in images if image.id in counts])
    faces, unconfirmed = project.all_faces(layer), project.unconfirmed_ids(layer)
    posed = [
        _Identified(image, face)
        for image in images
        for face in filter(wanted.passes, faces.get(image.id, ()))
        if face.yaw is not None and face.pitch is not None and not face.ignored and not image.missing
    ]
    keys = project.picture_keys({image for image, _ in posed})
    for each in posed:
        each.key = keys.get(each.image.id)
    labels = PoseLabels(each for each in posed if each.image.id not in unconfirmed)
    if left_out := [image.id for image, _ in posed if image.id in unconfirmed]:
        notes.append(f"Left out: {unconfirmed_text(len(left_out), len(set(left_out)))}.")
    labels.notes = notes
    return labels


def notes_on(labelled: Sequence[Labelled]) -> list[str]:
    return list(labelled.notes) if isinstance(labelled, PoseLabels) else []


def picture_keys(labelled: Iterable[Labelled]) -> frozenset[str] | None:
    """None unless they all came from `pose_labels`."""
    keys = [each.key if isinstance(each, _Identified) else None for each in labelled]
    return frozenset(filter(None, keys)) if all(keys) else None


def require_enough(
    count: int, needed: int = MIN_FACES, work: str = "Training", notes: Sequence[str] = ()
) -> None:
    if count < needed:
        lack = f"{work} needs at least {needed} faces with yaw and pitch, and has {count}."
        raise EyelineError(" ".join([*notes, lack, f"Label or import {needed - count} more."]))


def cut_samples(
    labelled: Sequence[Labelled], load: Load, settings: Settings, progress: Progress = UNWATCHED
) -> Samples:
    """Crop each face as `settings` asks. An image that cannot be read is left out, with a note."""
    notes = notes_on(labelled)
    require_enough(len(labelled), notes=notes)
    by_image: dict[Image, list[int]] = {}
    for index, (image, _) in enumerate(labelled):
        by_image.setdefault(image, []).append(index)
    local = threading.local()

    def cut(image: Image) -> list[tuple[int, Pixels, float, bool]]:
        try:
            pixels = load(image)
        except ImageError as error:
            notes.append(f"Skipped {error}")
            return []
        found: list[Face] = []
        if settings.boxes != "labels":
            if not hasattr(local, "detector"):
                local.detector = DETECTORS[settings.detector]()
            found = local.detector.estimate(pixels).faces
        pairs = match_faces([labelled[index].face for index in by_image[image]], found)
        views = []
        for index, (_, detected) in zip(by_image[image], pairs, strict=False):
            face = labelled[index].face
            for order, box in enumerate(_boxes(face, detected, settings, index)):
                remaining = 0.0 if face.roll is None else wrap(face.roll - box.roll)
                views.append((index, crop_of(pixels, box), remaining, order == 0))
        return views

    images = list(by_image)
    rows = []
    with opencv_threads(1), ThreadPoolExecutor(core_count()) as pool:
        for start in range(0, len(images), _BATCH):
            progress.report(start, len(images))
            rows += [view for views in pool.map(cut, images[start : start + _BATCH]) for view in views]
    faces = np.array([row[0] for row in rows], np.intp)
    usable = len(np.unique(faces))
    if usable < len(labelled):
        missed = " or were missed by the detector" if settings.boxes == "detector" else ""
        notes.append(
            f"{len(labelled) - usable} of {len(labelled)} faces could not be read{missed}, and are left out."
        )
        require_enough(usable, notes=[*notes_on(labelled), notes[-1]])
    crops = np.array([row[1] for row in rows]).reshape(-1, CROP_SIDE, CROP_SIDE)
    angles = np.array([(labelled[i].face.yaw, labelled[i].face.pitch, roll) for i, _, roll, _ in rows], float)
    return Samples(list(labelled), crops, angles, faces, np.array([row[3] for row in rows]), notes)


def training_set(
    samples: Samples, settings: Settings, groups: Indices, progress: Progress = UNWATCHED
) -> TrainingSet:
    """The crops in order, and then their mirror images. `groups` has one entry a labelled face."""
    count, sides = len(samples.crops), 1 + settings.mirror
    features = np.empty((sides * count, feature_count(settings)), np.float16)
    for row in range(len(features)):
        progress.report(row, len(features))
        crop = samples.crops[row % count]
        features[row] = features_of(crop if row < count else crop[:, ::-1], settings)
    angles = np.vstack([samples.angles, samples.angles * (-1, 1, -1)][:sides])
    faces = np.tile(samples.faces, sides)
    return TrainingSet(features, angles, faces, groups[faces])


def learnable(data: TrainingSet, chosen: NDArray[np.bool_] | bool = True) -> TrainingSet:
    """The chosen rows, less those that a detector turned the wrong way."""
    rows = (np.abs(data.angles[:, 2]) <= _MAX_TURN) & chosen
    require_enough(len(np.unique(data.faces[rows])), MIN_FACES // 2)
    return data if rows.all() else TrainingSet._make(column[rows] for column in data)


def _boxes(face: Face, detected: Face | None, settings: Settings, index: int) -> list[CropBox]:
    """The boxes that a run would use, and then their jittered copies."""
    originals = [(face, CropBox.of_label(face, settings.seed))] if settings.boxes != "detector" else []
    if detected:
        originals.append((detected, CropBox.of_estimate(detected)))
    boxes = [box for _, box in originals]
    random = np.random.default_rng([settings.seed, index])
    for copy in range(settings.copies if originals else 0):
        source, box = originals[(index + copy) % len(originals)]
        across, down, growth = random.normal(0, (_SHIFT, _SHIFT, _SCALING)).tolist()
        if face.roll is not None:
            box = CropBox.at_roll(source, face.roll + random.uniform(-PERTURBATION, PERTURBATION))
        x, y, size, roll = box
        boxes.append(CropBox(x + across * size, y + down * size, size * (1 + growth), roll))
    return boxes
