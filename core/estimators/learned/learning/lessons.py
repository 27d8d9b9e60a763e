"""An example as lessons, each learned and taken back by itself: every face, and the rest of the image."""

import zlib
from collections.abc import Container, Hashable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.learned.examples import Example
from eyeline.core.estimators.learned.guide import Match, faces_by_eyenet, lies_on, match_of
from eyeline.core.estimators.learned.heads.ridge import Rows
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.learning.looks import Known, Look, Teacher
from eyeline.core.estimators.learned.stages import Stages
from eyeline.core.estimators.learned.windows import mean_side
from eyeline.core.geometry.frame import Complexes
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.pyramid import Pyramid

# Later faces get fewer looks, which by then add little.
_FACES_WITH_FOUR_LOOKS, _FACES_WITH_TWO_LOOKS = 16, 200
_MOST_MISTAKES = 4  # of one image


class TaughtFace(NamedTuple):
    shape: Complexes  # in its own frame
    tilt: float
    share: float  # its size over the geometric mean of its picture's sides
    matches: tuple[Match | None, Match | None] | None  # on the picture and its negative, if they were sought


class Lesson(NamedTuple):
    key: Hashable
    example: Example
    rows: list[Rows]  # filled as its looks are taken
    face: TaughtFace | None = None
    mistakes: int = 0


def keys_of(example: Example) -> list[Hashable]:
    """Of the image's lesson and then of each face's. A key changes with whatever its lesson depends on."""
    picture, faces = (example.image.id, example.image.revision), [label.key for label in example.labels]
    unsure, rejected = (tuple(face.box for face in each) for each in (example.unsure, example.rejected))
    return [(picture, *faces, unsure, rejected, example.is_done), *((picture, face) for face in faces)]


def plan_lessons(
    layout: Layout,
    stages: Stages,
    example: Example,
    pixels: Pixels,
    learned: Container[Hashable],
    earlier: int,
) -> Iterator[tuple[Lesson, list[Look]]]:
    """The faces that are not `learned` yet, and last the image. `earlier` counts the faces that are."""
    image_key, *face_keys = keys_of(example)
    random = np.random.default_rng(zlib.crc32(b"".join(label.key for label in example.labels)))
    teacher = Teacher(layout, stages, Pyramid(pixels), random)
    by_eyenet = cache(partial(faces_by_eyenet, pixels))  # on the picture, or on its negative
    is_early = earlier < _FACES_WITH_TWO_LOOKS
    labels = {key: label for key, label in zip(face_keys, example.labels, strict=True) if layout.holds(label)}
    shapes = {key: layout.completed(label) for key, label in labels.items()}
    frames = {key: layout.frame_of(points) for key, points in shapes.items()}
    for number, key in enumerate((key for key in labels if key not in learned), earlier):
        points, frame, matches = shapes[key], frames[key], None
        if is_early:
            matches = match_of(layout, points, by_eyenet(False)), match_of(layout, points, by_eyenet(True))
        share = frame.size / mean_side(teacher.picture)
        face = TaughtFace(frame.from_image(points), frame.tilt, share, matches)
        count = 4 if number < _FACES_WITH_FOUR_LOOKS else 2 if number < _FACES_WITH_TWO_LOOKS else 1
        yield Lesson(key, example, [], face), list(teacher.face(points, layout.seen(labels[key]), count))
    others = [*example.unsure, *(label.face for label in example.labels if not layout.holds(label))]
    known = Known(list(frames.values()), [layout.frame_on(face) for face in others], example.is_done)
    mistakes = list(example.rejected)
    if example.is_done and is_early:
        marked = [*known.faces, *known.unsure]
        mistakes += [face for face in by_eyenet(False) if not any(lies_on(face, each) for each in marked)]
    looks = [teacher.mistake(layout.frame_on(face)) for face in mistakes[:_MOST_MISTAKES]]
    if (frames and is_early) or (example.is_done and not frames):
        looks += teacher.whole(known)
    if frames:
        looks.append(teacher.sizes(known))
    yield Lesson(image_key, example, [], mistakes=len(mistakes)), looks
