"""Estimates offered as labels. A proposal never replaces or duplicates a label."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face, Origin, Source
from eyeline.core.geometry.frame import as_complex, box_around
from eyeline.core.matching import match_faces
from eyeline.core.points import ABSENT
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.edits import Change, Edit, FaceChange, LayerChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks

BLIND_LAYER = "blind sample"

_SAME_POINT = 0.15  # in face sizes


class Proposal(NamedTuple):
    image: Image
    face: Face


def unlabelled(labels: Sequence[Face], estimates: Sequence[Face]) -> list[Face]:
    """The estimates that no label accounts for."""
    accepted_ids = {label.id for label in labels}
    fresh = [estimate for estimate in estimates if estimate.id not in accepted_ids]
    estimate_ids = {estimate.id for estimate in estimates}
    pairs = match_faces([label for label in labels if label.id not in estimate_ids], fresh)
    # A profile's two eyes, or the first few points of a face, give a box that is too small to be matched.
    unmatched = [label for label, estimate in pairs if label and not estimate]
    left = [estimate for label, estimate in pairs if estimate and not label]
    return [estimate for estimate in left if not any(_has_points_of(label, estimate) for label in unmatched)]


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
    shown = []
    for face in estimates:
        if face.points and face.count_outside(scheme):
            face = replace(face, points=None if scheme == EYES else face.points.in_scheme(scheme))
        if not scheme.right_eye and (face.right_eye or face.left_eye):
            face = replace(face, right_eye=None, left_eye=None, roll=None)
        if scheme.right_eye or face.points:
            shown.append(face)
    return shown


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
    rejected = set(marks.rejected.split())
    return [] if marks.done else [face for face in unlabelled(labels, estimates) if face.id not in rejected]


def accepted(proposal: Face, estimator: str) -> Face:
    """The label that a proposal becomes. It keeps the id, so accepting twice adds nothing.

    A proposal shows no yaw or pitch, so they are kept only if the user has given them a source.
    """
    label = replace(proposal, confidence=None, eyes_source=Source(Origin.ACCEPTED, estimator))
    return label if proposal.pose_source else replace(label, yaw=None, pitch=None)


def with_rejected(marks: Marks, proposals: Iterable[Face]) -> Marks:
    return marks._replace(rejected=" ".join(sorted({*marks.rejected.split(), *(p.id for p in proposals)})))


def review_queue(project: Project, layer: Layer, run: Layer) -> list[Proposal]:
    """Every open proposal in the project, least certain first."""
    labels, marks, estimates = project.all_faces(layer), project.all_marks(layer), project.all_faces(run)
    queue = [
        Proposal(image, face)
        for image in project.images()
        if image.id in estimates and not image.missing
        for face in open_proposals(
            labels.get(image.id, []),
            marks.get(image.id, Marks()),
            shown_in(layer.scheme, estimates[image.id]),
        )
    ]
    return sorted(queue, key=lambda proposal: proposal.face.confidence or 0.0)


def review_edit(
    project: Project, layer: Layer, run: Layer, accept: Iterable[Proposal], reject: Iterable[Proposal] = ()
) -> Edit:
    """One step that decides proposals on many images, leaving out any that has been labelled meanwhile.

    It marks no image done, since crops cannot show a face that was missed.
    """
    changes: list[Change] = []
    for image, face in accept:
        labels, marks = project.faces(layer, image), project.marks(layer, image)
        # By its id, since a live run may have moved it a little after it was shown.
        if any(face.id == each.id for each in open_proposals(labels, marks, project.faces(run, image))):
            changes.append(FaceChange(layer.id, image.id, None, accepted(face, run.estimator or run.name)))
    rejected: dict[Image, list[Face]] = {}
    for image, face in reject:
        rejected.setdefault(image, []).append(face)
    for image, faces in rejected.items():
        marks = project.marks(layer, image)
        changes.append(MarksChange(layer.id, image.id, marks, with_rejected(marks, faces)))
    return Edit("review proposals", changes)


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
