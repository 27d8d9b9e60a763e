"""A few of an import's images, with the faces that eyenet finds on them."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.geometry.plane import midpoint, scaling, similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.progress import Progress
from eyeline.core.store.project import Project

_TAGGED_IMAGES, _TAGS_READ, _LABELS_EACH = 4, 500, 12
_SIDE, _SMALLEST_FACE = 512, 20  # pixels, of the reduced copy
_SECONDS = 0.6  # of processor time
_MOST_PIXELS_DECODED = 13_000_000  # only a JPEG can be read at a reduced size
# Shares of a found face's size, and a ratio of sizes, within which a label is that face.
_EYES_WITHIN, _CENTRE_WITHIN, _SIZE_WITHIN = 0.1, 0.25, 1.6
_SAME_SCENE = 0.7  # the correlation of two pictures

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Seen:
    size: tuple[int, int]
    tag: int  # its EXIF orientation
    labels: list[Face]  # as they were read
    found: list[Face]
    grey: NDArray[np.uint8]  # the reduced copy
    neighbours: tuple[list[Face], list[Face]]  # the labels of the images before and after it in the file
    declared_size: str | None  # if the file gives another than the real one

    @property
    def is_blank(self) -> bool:
        return not np.ptp(self.grey)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Items from all over the list. Any first few of them are far apart too."""
    steps = (int((0.5 + step * 0.618034) % 1 * len(items)) for step in range(3 * count if items else 0))
    return [items[at] for at in dict.fromkeys([*steps, *range(min(count, len(items)))])][:count]


class Looker:
    """Looks at as many images as there is time for, in all its calls together."""

    def __init__(self, project: Project, progress: Progress, share_of_time: float = 1) -> None:
        self._project, self._progress = project, progress
        self._end = time.process_time() + share_of_time * _SECONDS
        self._longest = 0.0

    def look_at(self, entries: list[ImportedImage], most: int) -> Iterator[Seen]:
        """Photos with an orientation tag come first, since they may be few."""
        tags = {at: _tag_of(self._project, entries[at]) for at in spread(range(len(entries)), _TAGS_READ)}
        tagged = [at for at, tag in tags.items() if tag != 1][:_TAGGED_IMAGES]
        for at in list(dict.fromkeys([*tagged, *tags]))[:most]:
            self._progress.check()
            if (before := time.process_time()) + self._longest > self._end:
                return
            with suppress(EyelineError):  # the import reports images that cannot be read
                image = entries[at].image
                width, height = size = self._project.size_of(image)
                if width * height <= _MOST_PIXELS_DECODED or image.path.lower().endswith((".jpg", ".jpeg")):
                    last, own, following = (_largest(entries[(at + n) % len(entries)]) for n in (-1, 0, 1))
                    grey = to_grey(self._project.pixels(image, _SIDE))
                    found = _faces_on(grey, entries[at], max(size))
                    yield Seen(size, tags[at], own, found, grey, (last, following), entries[at].declared_size)
            took = time.process_time() - before
            self._longest = max(self._longest, took) if self._longest else took / 2  # the first loads eyenet


def one_of_each_scene(sample: list[Seen]) -> list[Seen]:
    """Pictures from a camera that stood still repeat the same evidence, and blank ones hold none."""
    scenes: dict[Seen, NDArray[np.float64]] = {}
    for seen in sample:
        small = cv2.resize(seen.grey, (16, 16), interpolation=cv2.INTER_AREA).astype(float).ravel()
        small = (small - small.mean()) / (small.std() or 1)
        likeness = (small @ other / len(small) for each, other in scenes.items() if each.size == seen.size)
        if small.any() and max(likeness, default=0) < _SAME_SCENE:
            scenes[seen] = small
    return list(scenes)


def _largest(entry: ImportedImage) -> list[Face]:
    return sorted(entry.faces, key=lambda face: -face.size)[:_LABELS_EACH]


def _tag_of(project: Project, entry: ImportedImage) -> int:
    with suppress(EyelineError):
        return project.orientation_of(entry.image)
    return 1


def _faces_on(grey: NDArray[np.uint8], entry: ImportedImage, side: int) -> list[Face]:
    from eyeline.core.estimators.eyenet.estimator import Eyenet, EyenetParameters

    if not np.ptp(grey):
        return []
    # The smallest faces take most of the time, and say least.
    smallest = _SMALLEST_FACE if len(entry.faces) > 2 else max(_SMALLEST_FACE, max(grey.shape) // 14)
    faces = Eyenet(EyenetParameters(min_face=smallest)).estimate(grey).faces
    return [face.transformed(scaling(side / max(grey.shape))) for face in faces]


def symmetry(label: Face, seen: Seen, if_too_small: float = 1) -> float:
    """Up to 1, how like its mirror image the picture is about the label's eyes. Any animal's face is."""
    face = label.transformed(scaling(max(seen.grey.shape) / max(seen.size)))
    assert face.visible_eyes
    if face.size < _SMALLEST_FACE:
        return if_too_small
    matrix = similarity(midpoint(*face.visible_eyes), (11.5, 7), -(face.roll or 0), 30 / face.size)
    # Slopes across the face, which uneven light and level stripes hardly change.
    slopes = np.diff(warp(seen.grey, matrix, (24, 22)).astype(float), axis=1)
    slopes -= slopes.mean(axis=1, keepdims=True)
    slopes = np.sign(slopes) * np.sqrt(np.abs(slopes))
    return float(-(slopes * slopes[:, ::-1]).sum() / ((slopes**2).sum() + slopes.size))


def misfit(label: Face, found: Face) -> float:
    """Under 1 if the label is on this face, with its eyes where the face has them."""
    pairs = [(ours, theirs) for side in SIDES if (ours := label.eye(side)) and (theirs := found.eye(side))]
    if distances := [math.dist(ours.point, theirs.point) for ours, theirs in pairs if ours.visible]:
        return max(distances) / found.size / _EYES_WITHIN
    away = math.dist(label.centre, found.centre) / found.size / _CENTRE_WITHIN
    return max(away, abs(math.log(label.size / found.size, _SIZE_WITHIN)))
