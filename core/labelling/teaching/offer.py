"""Whether a layer's labels call for a model of their own."""

import math
from collections.abc import Iterable

from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR
from eyeline.core.face import SIDES, Face
from eyeline.core.matching import match_faces
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer

OFFER_AFTER_FACES = 3
_FEWEST_MISSES, _MISSED_SHARE = 2, 1 / 3
_OFF_THE_EYE = 0.1  # in face sizes


def reason_to_learn(project: Project, layer: Layer, image_ids: Iterable[int]) -> str:
    """From the labels on these images, and what `eyenet` has already found there. Empty if there is none."""
    labels = {
        id_: [face for face in faces if not face.ignored]
        for id_, faces in project.all_faces(layer, image_ids).items()
    }
    if sum(_has_more_than_eyes(f, layer.scheme) for own in labels.values() for f in own) >= OFFER_AFTER_FACES:
        return f"{DEFAULT_ESTIMATOR} does not know these points."
    runs = (each for each in project.layers() if each.estimator == DEFAULT_ESTIMATOR)
    if not (layer.scheme.right_eye and (run := next(runs, None))):
        return ""
    misses = [
        not (estimate and _has_same_eyes(label, estimate))
        for image in project.images_by_id(list(labels))
        if project.marks(run, image).done and not project.marks(layer, image).review
        for label, estimate in match_faces(labels[image.id], project.faces(run, image))
        if label and label.visible_eyes
    ]
    if len(misses) >= OFFER_AFTER_FACES and sum(misses) >= max(_FEWEST_MISSES, _MISSED_SHARE * len(misses)):
        return f"{DEFAULT_ESTIMATOR} misses {sum(misses)} of {len(misses)} labelled faces here."
    return ""


def _has_more_than_eyes(face: Face, scheme: Scheme) -> bool:
    placed = {scheme.keys[place] for place in face.points_in(scheme).placed.tolist()}
    return len(placed) > 1 and not placed <= set(EYES.keys)


def _has_same_eyes(label: Face, estimate: Face) -> bool:
    pairs = ((label.eye(side), estimate.eye(side)) for side in SIDES)
    return all(a and b and math.dist(a.point, b.point) < _OFF_THE_EYE * label.size for a, b in pairs)
