"""The one run of a model that keeps changing. Each result names the labels that its model had learned."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from eyeline.core.estimators.runs import LIVE_VERSION
from eyeline.core.face import Face
from eyeline.core.labelling.proposals import unlabelled
from eyeline.core.store.edits import Edit, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result, Training
from eyeline.core.wording import free_name

LEARNED = "learned"
_NAME, _TRACE_KEY = f"{LEARNED} (live)", "live"
_SAME_PLACE, _SAME_SIZE = 0.4, 2.0  # in face sizes, and as a ratio


class Making(NamedTuple):
    """What made a result."""

    stamp: str = ""  # of the labels
    faces: int = 0  # that the model had learned
    was_held: bool = False  # it kept the proposals of an earlier model, since they were on show
    is_whole: bool = True  # or else it was made for its proposals, and may lack the labelled faces


def is_live(run: Layer) -> bool:
    return run.estimator == LEARNED and run.version.startswith(LIVE_VERSION)


def find_live_run(layers: Sequence[Layer], labels: Layer) -> Layer | None:
    return next((run for run in layers if is_live(run) and run.version == _version(labels)), None)


def live_run(project: Project, labels: Layer) -> Layer:
    """It is added if the project lacks it, and follows the layer's scheme."""
    layers = project.layers()
    if run := find_live_run(layers, labels):
        if run.scheme != labels.scheme:
            project.apply(Edit("choose points", [LayerChange(run, replace(run, scheme=labels.scheme))]))
        return replace(run, scheme=labels.scheme)
    taken = {layer.name for layer in layers}
    name = free_name(_NAME, taken)
    return project.add_layer(
        Layer(name=name, is_run=True, estimator=LEARNED, version=_version(labels), scheme=labels.scheme)
    )


def making_of(trace: dict[str, Any] | None) -> Making:
    try:
        return Making(**(trace or {})[_TRACE_KEY])
    except (KeyError, TypeError):
        return Making()


def renewed(project: Project, run: Layer, layer: Layer, result: Result, making: Making) -> Result:
    """The result that takes the place of the stored one, and undoes nothing that was decided.

    A face takes the id of the earlier one on its spot. One that was accepted or rejected stays as it was,
    and so does every other if the result `was_held`, unless the new one has more of the layer's points.
    """
    image, faces = result.image, list(result.faces)
    labels, earlier = project.faces(layer, image), project.faces(run, image)
    rejected = set(project.marks(layer, image).rejected.split())
    staying = rejected if making.is_whole else rejected | {label.id for label in labels}
    kept = [
        face
        for face in earlier
        if face.id in staying or result.error or (making.was_held and not _is_outgrown(face, faces, layer))
    ]
    if not making.is_whole and result.training is Training.YES:  # they would only be drawn over the labels
        faces = unlabelled(labels, faces)
    free = [face for face in earlier if face not in kept]
    free += _rejected_elsewhere(project, run, image, rejected - {face.id for face in earlier})
    new_ids = {}
    for face in (face for face in faces if not any(_is_same_spot(face, other) for other in kept)):
        namesake = next((other for other in free if _is_same_spot(face, other)), None)
        new_ids[face.id] = namesake.id if namesake else face.id
        free = [other for other in free if other is not namesake]
    trace: dict[str, Any] = dict(result.trace or {}) | {_TRACE_KEY: making._asdict()}
    kept_ids, before = {face.id for face in kept}, project.trace(run, image) or {}
    trace["faces"] = [each for each in before.get("faces", ()) if each["id"] in kept_ids] + [
        each | {"id": new_ids[each["id"]]} for each in trace.get("faces", ()) if each["id"] in new_ids
    ]
    training = result.training
    if kept and training is not Training.YES:
        training = project.training_of(run, [image.id]).get(image.id, training)
    faces = kept + [replace(face, id=new_ids[face.id]) for face in faces if face.id in new_ids]
    return result._replace(faces=faces, trace=trace, training=training)


def _version(labels: Layer) -> str:
    return f"{LIVE_VERSION}{labels.id}"


def _rejected_elsewhere(project: Project, run: Layer, image: Image, ids: Collection[str]) -> list[Face]:
    others = [other for other in project.layers() if other.is_run and other.id != run.id] if ids else []
    return [face for other in others for face in project.faces(other, image) if face.id in ids]


def _is_outgrown(face: Face, newer: Sequence[Face], layer: Layer) -> bool:
    """Whether the model has learned points since, or the layer has taken others."""
    most = max((each.points_in(layer.scheme).count for each in newer), default=0)
    return face.points_in(layer.scheme).count < most


def _is_same_spot(a: Face, b: Face) -> bool:
    small, large = sorted((a.size, b.size))
    return math.dist(a.centre, b.centre) < _SAME_PLACE * large and large < _SAME_SIZE * small
