"""Reading a project's layers into tables of pairs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import Kind, value_text
from eyeline.core.evaluation.clusters import Clusters
from eyeline.core.evaluation.pairs import ImageStates, pair_table
from eyeline.core.evaluation.shared_points import SharedPoints
from eyeline.core.face_table import Column, Table, joined
from eyeline.core.progress import Progress
from eyeline.core.scheme import Scheme
from eyeline.core.store.face_tables import count_faces, read_table
from eyeline.core.store.filters import Field, Filter, ImageFacts, image_facts
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Training

# Read in pieces, so that the project stays free for other threads, and points take little memory.
_IMAGES_AT_ONCE = 900
_POINTS_AT_ONCE = 200_000


class Scope(NamedTuple):
    """Which points are scored, which true faces count, and what they are grouped by."""

    schemes: tuple[Scheme, ...] = ()  # of the scored layers
    points: SharedPoints | None = None
    where: Filter = Filter()
    by: Field | None = None
    clusters: Clusters = Clusters()

    @property
    def groups_faces(self) -> bool:
        return self.by is not None and self.by.attribute.holder == "face"

    def points_of(self, index: int) -> SharedPoints | None:
        return self.points if self.points and self.schemes[index] in self.points.places else None


def takes_places_from(truth: Layer, parameters: Mapping[str, object]) -> bool:
    """Whether a run is given the true faces. Asking its estimator for the parameter would load it."""
    # An estimator with `labels` may not use them, and says so on each face that does.
    return any(value == truth.name for key, value in parameters.items() if key != "labels")


def read_pairs(
    project: Project,
    truth: Layer,
    layers: Sequence[Layer],
    images: Sequence[Image],
    scope: Scope,
    progress: Progress,
) -> list[Table]:
    by_id, facts = {image.id: image for image in images}, {}
    ids = np.array(sorted(by_id), np.int64)
    if scope.where.on_images or (scope.by and not scope.groups_faces):
        facts = {each.image.id: each for each in image_facts(project, truth, images)}
    pieces = [
        _read_piece(project, truth, layers, piece, scope, by_id, facts)
        for piece in progress.each(_pieces(project, [truth, *layers], ids, scope.points))
    ]
    return [joined(tables) for tables in zip(*pieces, strict=True)]


def _pieces(
    project: Project, layers: Sequence[Layer], ids: Column, points: SharedPoints | None
) -> list[list[int]]:
    starts = np.arange(_IMAGES_AT_ONCE, len(ids), _IMAGES_AT_ONCE)
    if points:
        counts = count_faces(project, layers, ids.tolist())
        so_far = np.cumsum([counts.get(each, 0) for each in ids.tolist()]) * max(map(len, points.places))
        starts = np.union1d(starts, 1 + np.flatnonzero(np.diff(so_far // (len(layers) * _POINTS_AT_ONCE))))
    return [piece.tolist() for piece in np.split(ids, starts)]


def _read_piece(
    project: Project,
    truth: Layer,
    layers: Sequence[Layer],
    ids: list[int],
    scope: Scope,
    images: Mapping[int, Image],
    facts: dict[int, ImageFacts],
) -> list[Table]:
    where, by, points = scope.where, scope.by, scope.points
    with_faces = bool(where.on_faces) or scope.groups_faces
    truths, done, _, unconfirmed = read_table(
        project, truth, ids, points.truth if points else None, with_faces
    )
    estimates, processed, failed, trained = [], set(ids), set(), set()
    for index, layer in enumerate(layers):
        scheme = scope.schemes[index] if scope.points_of(index) else None
        faces, finished, errors, to_confirm = read_table(project, layer, ids, scheme)
        faces["borrowed"] |= takes_places_from(truth, layer.parameters)
        training = project.training_of(layer, ids)
        trained |= {each for each, state in training.items() if state is Training.YES}
        estimates.append((faces, scheme, [each for each in training if each not in trained]))
        # A second annotator has been to an image once it holds a label.
        processed &= finished | set(faces["image"].tolist())
        failed |= errors
        unconfirmed |= to_confirm
    failed |= {each for each in ids if images[each].missing} - processed  # no run can get to them

    if not any(layer.is_run for layer in (truth, *layers)):  # no estimator is graded, so every label counts
        for faces in (truths, *(each[0] for each in estimates)):
            _count_as_independent(faces)
    true_faces = truths.pop("face", ())
    filtered = {each for holds in where.on_images for each in ids if not holds(facts[each])}
    truths["filtered"] = np.isin(truths["image"], list(filtered))
    if where.on_faces:
        truths["filtered"] |= ~np.array(list(map(where.passes, true_faces)), bool)
        filtered = set(ids)
    sets = done - filtered, processed - failed, failed, unconfirmed, filtered, trained
    shared = [np.array(sorted(each), np.int64) for each in sets]
    tables = [
        pair_table(truths, faces, ImageStates._make([*shared, np.array(unknown, np.int64)]), points, scheme)
        for faces, scheme, unknown in estimates
    ]
    for table in tables:
        table |= scope.clusters.columns(table, truths, images)
    if by:
        values = _values(by, true_faces if scope.groups_faces else [facts[each] for each in ids])
        for table in tables:
            if scope.groups_faces:
                table["by"] = np.full(len(table["image"]), values[-1], values.dtype)
                table["by"][table["has_truth"]] = values[:-1]
            else:
                table["by"] = values[np.searchsorted(ids, table["image"])]
    return tables


def _count_as_independent(faces: Table) -> None:
    faces["was_assisted"] = faces["assisted"] | faces["pose_assisted"]
    for name in ("assisted", "roll_assisted", "pose_assisted"):
        faces[name] = np.zeros(len(faces["image"]), bool)


def _values(by: Field, subjects: Sequence[object] | Column) -> Column:
    """With one more at the end, which is not set."""
    values = [*map(by.read, subjects), None]
    if by.attribute.kind is Kind.NUMBER:
        return np.array([None if isinstance(value, str) else value for value in values], float)
    return np.array(list(map(value_text, values)), object)
