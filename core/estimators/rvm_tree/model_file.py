"""A trained tree as the arrays of a model file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from eyeline.core.estimators.model_files import Arrays, ModelFormat, keys_as_array, keys_from
from eyeline.core.estimators.rvm_tree.features import feature_count
from eyeline.core.estimators.rvm_tree.kernels import Singles
from eyeline.core.estimators.rvm_tree.machine import Machine
from eyeline.core.estimators.rvm_tree.projection import Projection
from eyeline.core.estimators.rvm_tree.settings import Settings, settings_from
from eyeline.core.estimators.rvm_tree.tree import Node, Place, Tree
from eyeline.core.files.atomic_write import WriteReport
from eyeline.resources import RESOURCES

SHIPPED_MODEL = RESOURCES / "models" / "rvm-tree" / "model.npz"
_VERSION = 2  # covers the crop and the features too: a model means nothing with other ones

# Each letter is a length: features, directions, relevance vectors and angles.
_MACHINE = {
    "vectors": "vd",
    "centring": "v",
    "weights": "va",
    "offset": "a",
    "noise": "a",
    "axes": "vv",
    "spreads": "va",
}
_PROJECTION = {"matrix": "fd", "origin": "d"}
_HALF_PRECISION = ("vectors", "axes", "matrix")


def save_model(tree: Tree, file: Path) -> WriteReport:
    """It replaces any earlier model, since a tree does not know its project, but no other kind of file."""
    return FORMAT.save(tree, file)


def load_model(file: Path = SHIPPED_MODEL) -> Tree:
    return FORMAT.load(file)


def _arrays_of(tree: Tree) -> dict[str, Any]:
    arrays: dict[str, Any] = {
        "settings": json.dumps(asdict(tree.settings)),
        "places": [node.place for node in tree.nodes],
    }
    if tree.trained_on is not None:
        arrays["trained_on"] = keys_as_array(tree.trained_on)
    for index, node in enumerate(tree.nodes):
        parts = {name: getattr(node.machine, name) for name in _MACHINE}
        for name, array in (parts | (node.projection._asdict() if node.projection else {})).items():
            arrays[f"{index}.{name}"] = array.astype(np.float16) if name in _HALF_PRECISION else array
    return arrays


def _tree_from(arrays: Arrays) -> Tree:
    settings = settings_from(json.loads(str(arrays["settings"])))
    nodes = []
    for index, (parent, low, high, faces) in enumerate(arrays["places"].tolist()):
        if parent not in (range(index) if index else [-1]) or not low <= high:
            raise ValueError("its nodes do not form a tree")
        nodes.append(_node_from(arrays, index, Place(int(parent), low, high, int(faces)), settings))
    if not nodes:
        raise ValueError("it has no nodes")
    if "trained_on" not in arrays:  # as in every file of version 1
        return Tree(settings, nodes)
    return Tree(settings, nodes, keys_from(arrays["trained_on"]))


def _node_from(arrays: Arrays, index: int, place: Place, settings: Settings) -> Node:
    lengths = {"a": 3, "f" if settings.directions else "d": feature_count(settings)}

    def read(shapes: dict[str, str]) -> dict[str, Singles]:
        parts = {name: arrays[f"{index}.{name}"].astype(np.float32) for name in shapes}
        for name, array in parts.items():
            sides = zip(shapes[name], array.shape, strict=False)
            fits = array.ndim == len(shapes[name]) and all(lengths.setdefault(s, n) == n for s, n in sides)
            is_negative = name in ("noise", "spreads") and (array < 0).any()
            if not fits or is_negative or not np.isfinite(array).all():
                raise ValueError(f"the {name} of node {index} have the wrong shape or impossible values")
        return parts

    projection = Projection(**read(_PROJECTION)) if settings.directions else None
    return Node(place, projection, Machine(settings.kernel, settings.width, **read(_MACHINE)))


FORMAT = ModelFormat("rvm-tree", _VERSION, "places", _arrays_of, _tree_from)
