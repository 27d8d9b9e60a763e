"""The cascade: a tree of machines, in which each node's yaw picks the child that looks closer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.kernels import Halves, Singles, as_stored
from eyeline.core.estimators.rvm_tree.machine import Machine, fit_machine
from eyeline.core.estimators.rvm_tree.projection import Projection, fit_projection
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.geometry.plane import Floats
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.threads import one_blas_thread

OUTPUTS = ("yaw", "pitch", "roll")  # the order in model files, and of every triple in this package


class Place(NamedTuple):
    """A node's place in the tree. It takes the faces that its parent puts between `low` and `high` yaw."""

    parent: int  # -1 for the root
    low: float
    high: float
    faces: int


def levels_of(places: list[Place]) -> list[int]:
    """How far each node is below the root."""
    levels: list[int] = []
    for place in places:
        levels.append(levels[place.parent] + 1 if levels else 0)
    return levels


@dataclass(frozen=True, eq=False)
class Node:
    place: Place
    projection: Projection | None
    machine: Machine

    def predict(self, features: Singles) -> tuple[Singles, Singles]:
        return self.machine.predict(self.projection(features) if self.projection else features)


class Step(NamedTuple):
    """What one node on the path predicted, and the tree's answer had it stopped there."""

    node: int
    angles: Singles
    deviations: Singles
    answer: Singles


class TrainingSet(NamedTuple):
    """One row a crop. `faces` numbers the face that it shows, and `groups` the person or video."""

    features: Halves
    angles: Floats
    faces: Indices
    groups: Indices


@dataclass(frozen=True, eq=False)
class Tree:
    """The nodes are listed parents first."""

    settings: Settings
    nodes: list[Node]
    trained_on: frozenset[str] | None = None  # the keys of the pictures, if they are known

    @property
    def levels(self) -> list[int]:
        return levels_of([node.place for node in self.nodes])

    def path(self, features: Singles) -> list[Step]:
        """From the root to the last node, whose `answer` is the tree's."""
        steps: list[Step] = []
        index: int | None = 0
        while index is not None:
            angles, deviations = self.nodes[index].predict(features)
            answer = angles
            if steps and self.settings.blend:
                answer = (steps[-1].answer + angles) / 2
            steps.append(Step(index, angles, deviations, answer))
            index = self._child(index, float(answer[0]))
        return steps

    def _child(self, parent: int, yaw: float) -> int | None:
        own = self.nodes[parent].place
        yaw = min(max(yaw, own.low), own.high)
        for index, node in enumerate(self.nodes):
            if node.place.parent == parent and node.place.low <= yaw <= node.place.high:
                return index
        return None


def grow_tree(data: TrainingSet, settings: Settings, progress: Progress = UNWATCHED) -> Tree:
    yaws = data.angles[:, 0]
    nodes: list[Node] = []

    def grow(place: Place, rows: Indices, level: int, start: float, end: float) -> None:
        """Progress runs from `start` to `end` over this node and all below it."""
        middle = start + (end - start) / (1 + 1.5 * (settings.depth - level))
        index = len(nodes)
        nodes.append(_fit_node(place, data, rows, settings, progress.part(start, middle)))
        if level == settings.depth:
            return
        margin = settings.overlap * float(nodes[index].machine.noise[0]) ** 0.5
        children = []
        for low, high in _ranges(place, yaws[rows], settings):
            # Past the outermost ranges there is no sibling, so they take everything.
            below = -np.inf if low == nodes[0].place.low else low - margin
            above = np.inf if high == nodes[0].place.high else high + margin
            own = np.flatnonzero((below <= yaws) & (yaws <= above))
            faces = len(np.unique(data.faces[own]))
            if faces >= settings.min_faces and len(own) < len(rows):
                children.append((Place(index, low, high, faces), own))
        marks = np.linspace(middle, end, len(children) + 1)
        for (child, own), span in zip(children, pairwise(marks), strict=True):
            grow(child, own, level + 1, *span)

    # A few wild labels should not stretch every range.
    low, high = np.percentile(yaws, [0.5, 99.5]).tolist()
    # The steps are too small to share, and BLAS threads that wait for a busy core make them ten times slower.
    import scipy.linalg  # noqa: F401 - its own BLAS must be loaded to be limited

    with one_blas_thread():
        grow(Place(-1, low, high, len(np.unique(data.faces))), np.arange(len(yaws)), 1, 0.0, 1.0)
    progress.report(100, 100)
    return Tree(settings, nodes)


def _ranges(place: Place, yaws: Floats, settings: Settings) -> Iterator[tuple[float, float]]:
    is_root = place.parent < 0
    edges = np.linspace(place.low, place.high, (2 if is_root else settings.branching) + 1).tolist()
    if is_root and settings.root_split == "zero" and place.low < 0 < place.high:
        edges[1] = 0.0
    return pairwise(edges if np.ptp(yaws) > 0 and place.low < place.high else [])


def _fit_node(place: Place, data: TrainingSet, rows: Indices, settings: Settings, progress: Progress) -> Node:
    progress.report(0, 1)
    features = data.features if len(rows) == len(data.features) else data.features[rows]
    angles, projection = data.angles[rows], None
    if settings.directions:
        groups = data.groups[rows]
        if len(np.unique(groups)) < 3:
            groups = data.faces[rows]
        projection, unseen = fit_projection(features, angles, groups, settings.directions, settings.seed)
    inputs, kernel, width = as_stored(unseen if projection else features), settings.kernel, settings.width
    machine = fit_machine(inputs, angles, kernel, width, settings.max_vectors, settings.seed, progress)
    return Node(place, projection, replace(machine, axes=as_stored(machine.axes)))
