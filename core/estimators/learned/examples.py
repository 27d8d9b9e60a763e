"""The labelled images of a layer, as a learner takes them."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import Face
from eyeline.core.geometry.frame import Complexes, as_complex
from eyeline.core.matching import match_faces
from eyeline.core.points import VISIBLE
from eyeline.core.scheme import Scheme
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.core.wording import count_of, unconfirmed_text

FEWEST_FACES, MOST_FACES, MOST_EMPTY_IMAGES = 3, 1000, 200

Mask = NDArray[np.bool_]


class Label(NamedTuple):
    face: Face
    points: Complexes  # the scheme's, with NaN for one that is absent or that nobody has placed
    is_seen: Mask

    @staticmethod
    def of(face: Face, scheme: Scheme) -> "Label":
        given, points = face.points_in(scheme), np.full(len(scheme), np.nan, np.complex128)
        placed = given.placed
        points[placed] = as_complex(given.xy[placed])
        return Label(face, points, (given.states == VISIBLE) & ~np.isnan(points))

    @property
    def key(self) -> bytes:
        return self.points.tobytes() + self.is_seen.tobytes()


class Example(NamedTuple):
    image: Image
    labels: tuple[Label, ...]
    is_done: bool = False  # so whatever has no label is no face
    unsure: tuple[Face, ...] = ()  # faces that are not learned from
    rejected: tuple[Face, ...] = ()
    picture: str = ""  # from `Project.picture_keys`


class Examples(NamedTuple):
    examples: list[Example]
    notes: list[str]  # what was left out

    @property
    def faces(self) -> int:
        return sum(len(example.labels) for example in self.examples)


def can_align(points: Complexes) -> bool:
    known = points[~np.isnan(points)]
    return bool(len(known) and (known != known[0]).any())


def read_examples(
    project: Project,
    layer: Layer,
    images: Iterable[Image] | None = None,
    where: str | None = None,
    preferred: Collection[int] = (),
) -> Examples:
    """Beyond the limits, the images whose ids are `preferred` are taken first, and then a fixed sample."""
    wanted, counts, marks = Filter.parse(project, where), project.face_counts(layer), project.all_marks(layer)
    images, notes = wanted.narrow(project, layer, images)
    telling = {id_ for id_, each in marks.items() if each.done or each.rejected_ids} | counts.keys()
    images = project.catch_up([image for image in images if image.id in telling])
    if changed := [counts.get(i.id, 0) for i in images if i.id in marks and marks[i.id].review]:
        notes.append(f"Left out: {unconfirmed_text(sum(changed), len(changed))}.")
    left_out: Counter[str] = Counter(
        {"on missing images": sum(counts.get(i.id, 0) for i in images if i.missing)}
    )
    images = [i for i in images if not (i.missing or marks.get(i.id, Marks()).review)]
    images.sort(
        key=lambda image: (image.id not in preferred, zlib.crc32(str(image).encode(errors="replace")))
    )
    examples, room, empty = [], MOST_FACES, 0
    for image in images:
        if not room and image.id in counts:
            left_out[f"beyond the limit of {MOST_FACES:,}"] += counts[image.id]
            continue
        labels, unsure, faces = [], [], project.faces(layer, image)
        for face in faces:
            label = Label.of(face, layer.scheme)
            reasons = {
                "marked as ignored": face.ignored,
                "that the filter leaves out": not wanted.passes(face),
                "with fewer than two points": not can_align(label.points),
                f"beyond the limit of {MOST_FACES:,}": not room,
            }
            if reason := next(filter(reasons.get, reasons), None):
                left_out[reason] += 1
                unsure.append(face)
            else:
                labels.append(label)
                room -= 1
        own = marks.get(image.id, Marks())
        if labels or ((own.done or own.rejected_ids) and (empty := empty + 1) <= MOST_EMPTY_IMAGES):
            rejected = _rejected(project, image, own, faces)
            examples.append(Example(image, tuple(labels), own.done, tuple(unsure), rejected))
    notes += [f"Left out: {count_of(count, 'face')} {why}." for why, count in left_out.items() if count]
    if empty > MOST_EMPTY_IMAGES:
        notes.append(f"Left out: {count_of(empty - MOST_EMPTY_IMAGES, 'more image')} without faces.")
    keys = project.picture_keys(example.image for example in examples)
    return Examples([each._replace(picture=keys.get(each.image.id, "")) for each in examples], notes)


def _rejected(project: Project, image: Image, marks: Marks, labels: Sequence[Face]) -> tuple[Face, ...]:
    """One that has been labelled since was a face after all, with poor points."""
    if not (ids := marks.rejected_ids):
        return ()
    runs = [layer for layer in project.layers() if layer.is_run]
    faces = [face for run in runs for face in project.faces(run, image) if face.id in ids]
    return tuple(face for face in faces if not any(all(pair) for pair in match_faces(labels, [face])))
