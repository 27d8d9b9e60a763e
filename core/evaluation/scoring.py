"""Figures in one call: for a layer of a project, or for plain lists of faces."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.evaluation.clusters import Clusters
from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import TOLERANCE, Figures, figures_of
from eyeline.core.evaluation.pairs import ImageStates, pair_table
from eyeline.core.evaluation.shared_points import SharedPoints, shared_points
from eyeline.core.face import Face
from eyeline.core.face_table import Table, table_of
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Training
from eyeline.core.wording import HOW_TO_CONFIRM, count_of

Faces = Sequence[Sequence[Face]]


class ImageOrigin(NamedTuple):
    """What a project knows of the images that lists of faces are on, in the same order."""

    images: Sequence[Image]
    clusters: Clusters
    training: Sequence[Training]
    is_borrowed: bool = False  # the estimator was given the true faces


def score_layer(
    project: Project,
    layer: Layer,
    truth: Layer | None = None,
    images: Iterable[Image] | None = None,
    tolerance: float = TOLERANCE,
    *,
    where: str | None = None,
    normaliser: str | None = None,
    failure_limit: float | None = None,
) -> Figures:
    """A run or a label layer against `truth`, by default the project's labels."""
    return Evaluation.load(
        project,
        [layer],
        truth,
        images,
        tolerance,
        where=where,
        normaliser=normaliser,
        failure_limit=failure_limit,
    ).figures()


def score_by(
    project: Project, layer: Layer, by: str, truth: Layer | None = None, **options: Any
) -> dict[str, Figures]:
    """Figures for each value of an attribute, or each bin of a number. Options are those of `score_layer`."""
    groups = Evaluation.load(project, [layer], truth, by=by, **options).groups
    return {group.label: each.figures() for group, each in groups.items()}


def score_faces(
    truths: Faces,
    estimates: Faces,
    done: bool | Sequence[bool] = True,
    tolerance: float = TOLERANCE,
    *,
    normaliser: str | None = None,
    failure_limit: float | None = None,
    origin: ImageOrigin | None = None,
) -> Figures:
    """A list of faces for each image. `done` says whether every face is labelled, for all or for each."""
    points = shared_points(_scheme_of(truths), [_scheme_of(estimates)], normaliser, failure_limit)
    table = pair_faces(truths, estimates, done, points, origin)
    return figures_of(EligiblePairs(table, points=points), tolerance)


def pair_faces(
    truths: Faces,
    estimates: Faces,
    done: bool | Sequence[bool] = True,
    points: SharedPoints | None = None,
    origin: ImageOrigin | None = None,
) -> Table:
    """The table of pairs behind `score_faces`, with images numbered from 0."""
    if len(truths) != len(estimates):
        raise ValueError(f"There are labels for {len(truths)} images and estimates for {len(estimates)}.")
    images = np.arange(len(truths))
    is_done = np.broadcast_to(np.array(done, bool), images.shape)
    origin = origin or ImageOrigin([Image(n, "") for n in images.tolist()], Clusters(), [])
    trained, unknown = (
        np.flatnonzero(np.equal(origin.training, t)) for t in (Training.YES, Training.UNKNOWN)
    )
    states = ImageStates(images[is_done], images, images[:0], images[:0], images[:0], trained, unknown)
    true_scheme, scheme = (points.truth, _scheme_of(estimates)) if points else (None, None)
    true_faces = table_of(truths, true_scheme)
    found = table_of(estimates, scheme)
    found["borrowed"] |= origin.is_borrowed
    pairs = pair_table(true_faces, found, states, points, scheme)
    return pairs | origin.clusters.columns(pairs, true_faces, dict(enumerate(origin.images)))


def _scheme_of(faces_by_image: Faces) -> Scheme:
    """That of the first points, as for a layer."""
    return next((face.points.scheme for faces in faces_by_image for face in faces if face.points), EYES)


def labelled_images(project: Project, truth: Layer, images: Iterable[Image] | None = None) -> list[Image]:
    """The images with a label, or marked done. At least one must be confirmed."""
    ids = project.face_counts(truth).keys() | project.done_ids(truth)
    labelled = [image for image in (project.images() if images is None else images) if image.id in ids]
    if not labelled:
        raise EyelineError(
            f'There are no labels in "{truth.name}" to score against. '
            "Click eyes in the window, or use `eyeline import`."
        )
    if project.unconfirmed_ids(truth).issuperset(image.id for image in labelled):
        raise EyelineError(
            f'The only labels in "{truth.name}" are unconfirmed, on {count_of(len(labelled), "image")} '
            f"that changed. {HOW_TO_CONFIRM}"
        )
    return labelled
