"""Figures in one call: for a layer of a project, or for plain lists of faces."""

from collections.abc import Iterable, Sequence

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import TOLERANCE, Figures, figures_of
from eyeline.core.evaluation.pairs import ImageStates, pair_table
from eyeline.core.face import Face
from eyeline.core.face_table import Table, table_of
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.wording import HOW_TO_CONFIRM, count_of

Faces = Sequence[Sequence[Face]]


def score_layer(
    project: Project,
    layer: Layer,
    truth: Layer | None = None,
    images: Iterable[Image] | None = None,
    tolerance: float = TOLERANCE,
) -> Figures:
    """A run or a label layer against `truth`, by default the project's labels."""
    return Evaluation.load(project, [layer], truth, images, tolerance).figures()


def score_faces(
    truths: Faces, estimates: Faces, done: bool | Sequence[bool] = True, tolerance: float = TOLERANCE
) -> Figures:
    """A list of faces for each image. `done` says whether every face is labelled, for all or for each."""
    return figures_of(EligiblePairs(pair_faces(truths, estimates, done)), tolerance)


def pair_faces(truths: Faces, estimates: Faces, done: bool | Sequence[bool] = True) -> Table:
    """The table of pairs behind `score_faces`, with images numbered from 0."""
    if len(truths) != len(estimates):
        raise ValueError(f"There are labels for {len(truths)} images and estimates for {len(estimates)}.")
    images = np.arange(len(truths))
    is_done = np.broadcast_to(np.array(done, bool), images.shape)
    states = ImageStates(images[is_done], images, failed=images[:0], unconfirmed=images[:0])
    return pair_table(table_of(truths), table_of(estimates), states)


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
