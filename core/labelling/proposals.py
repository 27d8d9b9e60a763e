"""Estimates offered as labels. A proposal never replaces or duplicates a label."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from eyeline.core.attributes import without_openness
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face, Origin, Source
from eyeline.core.geometry.frame import as_complex, box_around
from eyeline.core.matching import Pair, match_each
from eyeline.core.points import ABSENT
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.edits import Change, Edit, LayerChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks

BLIND_LAYER = "blind sample"

_SAME_POINT = 0.15  # in face sizes


def unlabelled(labels: Sequence[Face], estimates: Sequence[Face]) -> list[Face]:
    """The estimates that no label accounts for."""
    return _unlabelled_on_each([(labels, estimates)])[0]


def _unlabelled_on_each(images: Iterable[tuple[Sequence[Face], Sequence[Face]]]) -> list[list[Face]]:
    def others(faces: Sequence[Face], namesakes: Sequence[Face]) -> Sequence[Face]:
        ids = {face.id for face in namesakes}
        return [face for face in faces if face.id not in ids] if ids else faces

    def left_over(pairs: list[Pair]) -> list[Face]:
        # A profile's two eyes, or the first few points of a face, give a box that is too small to be matched.
        unmatched = [label for label, estimate in pairs if label and not estimate]
        left = [estimate for label, estimate in pairs if estimate and not label]
        return [each for each in left if not any(_has_points_of(label, each) for label in unmatched)]

    # A label that was accepted has its proposal's id.
    return list(map(left_over, match_each([(others(a, b), others(b, a)) for a, b in images])))


def _has_points_of(label: Face, estimate: Face) -> bool:
    if math.dist(label.centre, estimate.centre) > estimate.size:
        return False
    schemes = [EYES, estimate.points.scheme] if estimate.points else [EYES]
    gaps = np.linalg.norm(
        np.vstack([label.points_in(s).xy - estimate.points_in(s).xy for s in schemes]), axis=1
    )
    gaps = gaps[~np.isnan(gaps)]
    return bool(len(gaps) and np.median(gaps) < _SAME_POINT * estimate.box.size)


def shown_in(scheme: Scheme, estimates: Iterable[Face]) -> list[Face]:
    """As proposals for a layer: with only its points, since accepting stores nothing that was not on show."""
    shown = (as_shown_in(scheme, face) for face in estimates)
    return [face for face in shown if scheme.right_eye or face.points]


def as_shown_in(scheme: Scheme, face: Face) -> Face:
    if face.points and face.count_outside(scheme):
        face = replace(face, points=None if scheme == EYES else face.points.in_scheme(scheme))
    if not scheme.right_eye and (face.right_eye or face.left_eye):
        face = replace(face, right_eye=None, left_eye=None, roll=None)
    return face


def frame_of(face: Face) -> Face:
    """A box that holds all of a proposal's points, such as ears, for a crop that it is judged by."""
    box = face.box
    if not face.points:
        return face
    xy = face.points.xy[face.points.states != ABSENT]
    axis = np.exp(1j * np.radians(box.tilt))
    own = np.append(as_complex(xy), [complex(*corner) for corner in box.corners]) / axis
    centre, sides = box_around(own)
    centre *= axis
    return Face(x=centre.real, y=centre.imag, size=max(sides.real, sides.imag), roll=box.tilt)


def open_proposals(labels: Sequence[Face], marks: Marks, estimates: Sequence[Face]) -> list[Face]:
    """What is left to decide on an image. A done image has all its faces, so it gets none."""
    return open_on_each([(labels, marks, estimates)])[0]


def open_on_each(images: Sequence[tuple[Sequence[Face], Marks, Sequence[Face]]]) -> list[list[Face]]:
    """As `open_proposals`, for many images."""
    left = _unlabelled_on_each(((), ()) if marks.done else (labels, found) for labels, marks, found in images)
    rejected = (set(marks.rejected.split()) for _, marks, _ in images)
    return [[f for f in faces if f.id not in ids] for faces, ids in zip(left, rejected, strict=True)]


def accepted(proposal: Face, estimator: str) -> Face:
    """The label that a proposal becomes. It keeps the id, so accepting twice adds nothing.

    A proposal shows no yaw or pitch, so they are kept only if the user has given them a source. Nor is
    the eyes' openness judged by accepting it.
    """
    source, attributes = Source(Origin.ACCEPTED, estimator), without_openness(proposal.attributes)
    label = replace(proposal, confidence=None, eyes_source=source, attributes=attributes)
    return label if proposal.pose_source else unposed(label)


def unposed(face: Face) -> Face:
    """Without yaw and pitch. A profile keeps its box and its up, which its roll alone does not give."""
    if face.profile_share:
        (x, y), size, _ = face.box
        face = replace(face, x=x, y=y, size=size, own_box=True, roll=face.tilt)
    return replace(face, yaw=None, pitch=None)


def with_rejected(marks: Marks, proposals: Iterable[Face]) -> Marks:
    return marks._replace(rejected=" ".join(sorted({*marks.rejected.split(), *(p.id for p in proposals)})))


def blind_sample(project: Project, count: int, seed: int | None = None) -> tuple[Layer, Edit]:
    """A label layer, and the edit that flags `count` more random images in it to be labelled blind."""
    existing = project.find_layer(BLIND_LAYER)
    if existing and existing.is_run:
        raise EyelineError(f'A run is named "{BLIND_LAYER}". Rename it first.')
    layer = existing or Layer(name=BLIND_LAYER, scheme=project.layer().scheme)
    taken = project.all_marks(layer)
    images = [image for image in project.images() if not image.missing and image.id not in taken]
    changes: list[Change] = [] if existing else [LayerChange(None, layer)]
    for image in random.Random(seed).sample(images, min(count, len(images))):
        changes.append(MarksChange(layer.id, image.id, Marks(), Marks(flagged=True)))
    return layer, Edit("draw a blind sample", changes)
