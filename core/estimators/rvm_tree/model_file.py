"""A trained tree as a file: a NumPy .npz of plain arrays with a version, and never a pickle."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.rvm_tree.features import feature_count
from eyeline.core.estimators.rvm_tree.kernels import Singles
from eyeline.core.estimators.rvm_tree.machine import Machine
from eyeline.core.estimators.rvm_tree.projection import Projection
from eyeline.core.estimators.rvm_tree.settings import Settings, settings_from
from eyeline.core.estimators.rvm_tree.tree import Node, Place, Tree
from eyeline.core.files.atomic_write import Destination, WriteReport
from eyeline.core.store.destinations import destination
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.resources import RESOURCES

SHIPPED_MODEL = RESOURCES / "models" / "rvm-tree" / "model.npz"
FORMAT = "eyeline-rvm-tree"
VERSION = 2  # covers the crop and the features too: a model means nothing with other ones
MAX_MEGABYTES = 2000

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

Arrays = Mapping[str, NDArray[Any]]


def model_destination(
    project: Project, layer: Layer, file: Path, images: list[Image] | None = None, overwrite: bool = False
) -> Destination:
    """For a model that is trained on this layer. Its `check` refuses before the training."""
    return destination(project, file, FORMAT, [layer], images, overwrite)


def save_model(tree: Tree, file: Path) -> WriteReport:
    """It replaces any earlier model, since a tree does not know its project, but no other kind of file."""
    return destination(None, file, FORMAT, overwrite=_is_model(file)).write_file(model_bytes(tree))


def model_bytes(tree: Tree) -> bytes:
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "settings": json.dumps(asdict(tree.settings)),
        "places": [node.place for node in tree.nodes],
    }
    if tree.trained_on is not None:
        arrays["trained_on"] = np.array(sorted(tree.trained_on), "S")
    for index, node in enumerate(tree.nodes):
        parts = {name: getattr(node.machine, name) for name in _MACHINE}
        for name, array in (parts | (node.projection._asdict() if node.projection else {})).items():
            arrays[f"{index}.{name}"] = array.astype(np.float16) if name in _HALF_PRECISION else array
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()


def load_model(file: Path = SHIPPED_MODEL) -> Tree:
    """Threads share one copy of a model."""
    try:
        status = file.stat()
    except OSError as error:
        raise EyelineError(f"The model {file} cannot be read: {error.strerror}.") from error
    return _load(file, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)
def _load(file: Path, *_stamp: int) -> Tree:
    if not _is_model(file):
        raise EyelineError(f"{file} is not an rvm-tree model, or is cut off. `eyeline train` makes one.")
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MEGABYTES * 10**6:
                raise ValueError(f"it unpacks to over {MAX_MEGABYTES} MB")
            if str(arrays["format"]) != FORMAT:
                raise ValueError("it names another format")
            if (version := int(arrays["version"])) <= VERSION:
                return _tree_from(arrays)
    except Exception as error:  # zipfile, zlib and NumPy raise many types for a damaged file
        cause = " ".join(str(error).split()).strip("'.")
        raise EyelineError(f"The model {file} is damaged: {cause}.") from error
    raise EyelineError(f"The model {file} has version {version}, which needs a newer Eyeline.")


def _is_model(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return {"format.npy", "version.npy", "places.npy"} <= set(archive.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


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
    return Tree(settings, nodes, frozenset(map(bytes.decode, arrays["trained_on"].tolist())))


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
