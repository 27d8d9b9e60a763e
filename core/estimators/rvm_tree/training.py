"""From labelled faces to a tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from eyeline.core.estimators.rvm_tree.people import people_of
from eyeline.core.estimators.rvm_tree.samples import (
    Labelled,
    Load,
    cut_samples,
    learnable,
    picture_keys,
    training_set,
)
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.estimators.rvm_tree.tree import Tree, grow_tree
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.wording import count_of


class Trained(NamedTuple):
    tree: Tree
    notes: list[str]

    @property
    def summary(self) -> str:
        nodes = self.tree.nodes
        vectors = sum(len(node.machine.vectors) for node in nodes)
        return (
            f"Trained on {nodes[0].place.faces:,} faces: {count_of(len(nodes), 'node')} "
            f"and {vectors:,} relevance vectors, {len(nodes[0].machine.vectors):,} at the root."
        )


def train(
    labelled: Sequence[Labelled], load: Load, settings: Settings, progress: Progress = UNWATCHED
) -> Trained:
    """For a project, `labelled` comes from `pose_labels` and `load` is its `pixels`."""
    cutting = 0.2 if settings.boxes == "labels" else 0.6
    samples = cut_samples(labelled, load, settings, progress.part(0, cutting))
    data = training_set(samples, settings, people_of(labelled).groups, progress.part(cutting, cutting + 0.05))
    notes = samples.notes
    del samples  # the crops are a quarter of the peak memory
    data = learnable(data)
    tree = grow_tree(data, settings, progress.part(cutting + 0.05, 1))
    trained_on = picture_keys(labelled[face] for face in set(data.faces.tolist()))
    return Trained(replace(tree, trained_on=trained_on), notes)
