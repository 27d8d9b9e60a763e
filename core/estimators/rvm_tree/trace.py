"""The record of each face's path. It holds the tree's outline too, so it outlives the model file."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from eyeline.core.estimators.rvm_tree.features import CropBox
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.estimators.rvm_tree.tree import Place, Step, Tree
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap

TRACE_VERSION = 1
_FEATURE_SETTINGS = ("features", "grid", "cells")


class Visit(NamedTuple):
    """One node on a path. Each triple is yaw, pitch and roll on the image, in degrees."""

    node: int
    angles: list[float]
    deviations: list[float]
    answer: list[float]


class Walk(NamedTuple):
    """One face's way through the tree. Of `settings`, only those of the features are the model's."""

    settings: Settings
    places: list[Place]
    vectors: list[int]
    box: CropBox
    visits: list[Visit]


def write_trace(tree: Tree, walks: Iterable[tuple[Face, CropBox, list[Step]]]) -> dict[str, Any]:
    def visit(step: Step, box: CropBox) -> dict[str, Any]:
        angles, deviations, answer = step.angles.tolist(), step.deviations.tolist(), step.answer.tolist()
        angles[2], answer[2] = wrap(angles[2] + box.roll), wrap(answer[2] + box.roll)
        return Visit(step.node, *(_rounded(values) for values in (angles, deviations, answer)))._asdict()

    return {
        "version": TRACE_VERSION,
        "features": {name: getattr(tree.settings, name) for name in _FEATURE_SETTINGS},
        "places": [_rounded(node.place) for node in tree.nodes],
        "vectors": [len(node.machine.vectors) for node in tree.nodes],
        "faces": {
            face.id: {"box": list(box), "visits": [visit(step, box) for step in steps]}
            for face, box, steps in walks
        },
    }


def read_walk(trace: dict[str, Any] | None, face_id: str) -> Walk | None:
    """None unless this is an rvm-tree trace that holds the face."""
    if not trace or trace.get("version") != TRACE_VERSION or "places" not in trace:
        return None
    if not (face := trace["faces"].get(face_id)):
        return None
    places = [Place(*place) for place in trace["places"]]
    visits = [Visit(**visit) for visit in face["visits"]]
    return Walk(Settings(**trace["features"]), places, trace["vectors"], CropBox(*face["box"]), visits)


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, 4) for value in values]
