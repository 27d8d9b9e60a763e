"""A few of an import's images, with the faces that eyenet finds on them."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face
from eyeline.core.formats.import_context import ImportedImage
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.geometry.plane import midpoint, scaling, similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.progress import Progress
from eyeline.core.store.project import Project

_IMAGES, _TAGGED_IMAGES, _TAGS_READ, _LABELS_EACH = 12, 4, 500, 12
_SIDE, _SMALLEST_FACE = 512, 20  # pixels, of the reduced copy
_SECONDS = 0.7  # of processor time
_MOST_PIXELS_DECODED = 13_000_000  # only a JPEG can be read at a reduced size
# Shares of a found face's size, and a ratio of sizes, within which a label is that face.
_EYES_WITHIN, _CENTRE_WITHIN, _SIZE_WITHIN = 0.1, 0.25, 1.6

Item = TypeVar("Item")


@dataclass(frozen=True)
class Seen:
    size: tuple[int, int]
    tag: int  # its EXIF orientation
    labels: list[Face]  # as they were read
    found: list[Face]
    grey: NDArray[np.uint8]  # the reduced copy


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Items from all over the list. Any first few of them are far apart too."""
    steps = (int((0.5 + step * 0.618034) % 1 * len(items)) for step in range(3 * count if items else 0))
    return [items[at] for at in dict.fromkeys([*steps, *range(min(count, len(items)))])][:count]


def look_at(project: Project, entries: list[ImportedImage], progress: Progress) -> Iterator[Seen]:
    """As many as there is time for. Photos with an orientation tag come first, since they may be few."""
    start, longest = time.process_time(), 0.0
    tags = {entry: _tag_of(project, entry) for entry in spread(entries, _TAGS_READ)}
    tagged = [entry for entry, tag in tags.items() if tag != 1][:_TAGGED_IMAGES]
    for count, entry in enumerate(list(dict.fromkeys([*tagged, *tags]))[:_IMAGES]):
        progress.check()
        if (before := time.process_time()) - start + longest > _SECONDS:
            return
        with suppress(EyelineError):  # the import reports images that cannot be read
            width, height = size = project.size_of(entry.image)
            if width * height <= _MOST_PIXELS_DECODED or entry.image.path.lower().endswith((".jpg", ".jpeg")):
                labels = sorted(entry.faces, key=lambda face: -face.size)[:_LABELS_EACH]
                grey = to_grey(project.pixels(entry.image, _SIDE))
                yield Seen(size, tags[entry], labels, _faces_on(grey, entry, max(size)), grey)
        took = time.process_time() - before
        longest = max(longest, took) if count else took / 2  # the first also loads the networks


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


def symmetry(label: Face, seen: Seen) -> float:
    """Up to 1, how like its mirror image the picture is about the label's eyes. Any animal's face is.

    A label that is too small to tell gets 1.
    """
    face = label.transformed(scaling(max(seen.grey.shape) / max(seen.size)))
    assert face.visible_eyes
    if face.size < _SMALLEST_FACE:
        return 1.0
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
