"""Whether a layer's labels call for a model of their own."""

from collections.abc import Iterable

import numpy as np

from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR
from eyeline.core.face import Face
from eyeline.core.matching import match_faces
from eyeline.core.points import VISIBLE
from eyeline.core.scheme import FIVE, Scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer

OFFER_AFTER_FACES = 3
_FEWEST_MISSES, _MISSED_SHARE = 2, 1 / 3
_OFF_THE_POINT = 0.1  # in face sizes


def reason_to_learn(project: Project, layer: Layer, image_ids: Iterable[int]) -> str:
    """From the labels on these images, and what `eyenet` has already found there. Empty if there is none."""
    labels = {
        id_: [face for face in faces if not face.ignored]
        for id_, faces in project.all_faces(layer, image_ids).items()
    }
    if sum(_has_unknown_points(f, layer.scheme) for own in labels.values() for f in own) >= OFFER_AFTER_FACES:
        return f"{DEFAULT_ESTIMATOR} does not know these points."
    runs = (each for each in project.layers() if each.estimator == DEFAULT_ESTIMATOR)
    if not (run := next(runs, None)):
        return ""
    misses = [
        not (estimate and _has_same_points(label, estimate))
        for image in project.images_by_id(list(labels))
        if project.marks(run, image).done and not project.marks(layer, image).review
        for label, estimate in match_faces(labels[image.id], project.faces(run, image))
        if label and (label.points_in(FIVE).states == VISIBLE).sum() > 1
    ]
    if len(misses) >= OFFER_AFTER_FACES and sum(misses) >= max(_FEWEST_MISSES, _MISSED_SHARE * len(misses)):
        return f"{DEFAULT_ESTIMATOR} misses {sum(misses)} of {len(misses)} labelled faces here."
    return ""


def _has_unknown_points(face: Face, scheme: Scheme) -> bool:
    placed = {scheme.keys[place] for place in face.points_in(scheme).placed.tolist()}
    return len(placed) > 1 and not placed <= set(FIVE.keys)


def _has_same_points(label: Face, estimate: Face) -> bool:
    ours, theirs = label.points_in(FIVE), estimate.points_in(FIVE)
    gaps = np.linalg.norm(ours.xy - theirs.xy, axis=1)[ours.states == VISIBLE]
    return not (gaps >= _OFF_THE_POINT * label.size).any()
