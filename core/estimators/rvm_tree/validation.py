"""Cross-validation: every figure is from faces that the tree was not trained on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import parameter
from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.features import features_of
from eyeline.core.estimators.rvm_tree.people import PEOPLE_SOURCES, people_of
from eyeline.core.estimators.rvm_tree.samples import (
    MIN_FACES,
    Labelled,
    Samples,
    learnable,
    notes_on,
    require_enough,
    training_set,
)
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.estimators.rvm_tree.tree import Progress, grow_tree, part_of
from eyeline.core.geometry.plane import Floats, wrap

SPLITS = ("folds", "75/25", "25/75")


@dataclass(frozen=True)
class Plan:
    split: str = parameter(
        "folds", "Test on each fold in turn, or train and test once on these shares.", choices=SPLITS
    )
    folds: int = parameter(4, "The number of folds.", 2, 100)
    people: str = parameter(
        "column",
        "Who is who: the faces' person column, each folder, or a pattern in the file name.",
        choices=PEOPLE_SOURCES,
    )
    pattern: str = parameter("", r"A regular expression that finds the person, such as person(\d\d).")
    shuffled: bool = parameter(False, "Shuffle faces as the paper does, so a person can be on both sides.")
    chunk: int = parameter(
        0, "Validate within sets of this many faces; the paper has 5000. 0 is one set.", 0, 10**7
    )


class Folds(NamedTuple):
    """Faces are numbered as they are listed."""

    splits: list[tuple[Indices, Indices]]  # those to train on, and those to test
    groups: Indices
    notes: list[str]


class Validation(NamedTuple):
    """Errors are estimate minus label, as faces x (yaw, pitch, roll), and NaN without a roll label."""

    errors: Floats  # one such array for each depth, from the root alone to the whole tree
    deviations: Floats  # the same shape
    baseline: Floats  # of answering the training faces' mean pose
    nodes: Floats  # in the tree, cut at each depth: the mean over the folds
    vectors: Floats


def plan_folds(labelled: Sequence[Labelled], plan: Plan, seed: int = 0) -> Folds:
    """Quick, so that a plan that cannot work is refused before any image is read."""
    count = len(labelled)
    parts = plan.folds if plan.split == "folds" else 4
    training_parts = 1 if plan.split == "25/75" else parts - 1
    needed = max(parts, math.ceil(MIN_FACES * parts / training_parts))
    require_enough(count, needed, "This cross-validation", notes_on(labelled))
    if 0 < plan.chunk < needed:
        raise EyelineError(f"A chunk must hold at least {needed} faces, not {plan.chunk}.")
    groups, notes = _groups(labelled, plan)
    random = np.random.default_rng(seed)
    # The last chunk takes the remainder.
    chunk = plan.chunk or count
    splits = []
    for faces in np.split(random.permutation(count), chunk * np.arange(1, count // chunk)):
        folds = _deal(groups[faces], parts, random)
        for fold in range(parts if plan.split == "folds" else 1):
            is_tested = (folds == fold) != (plan.split == "25/75")
            splits.append((faces[~is_tested], faces[is_tested]))
    if accepted := sum(bool(f.pose_source and not f.pose_source.is_independent) for _, f in labelled):
        notes.append(
            f"{accepted:,} of the poses came from an estimator, so the errors are against its answers."
        )
    return Folds(splits, groups, notes)


def cross_validate(
    samples: Samples, folds: Folds, settings: Settings, progress: Progress = lambda share: None
) -> Validation:
    data = training_set(samples, settings, folds.groups, part_of(progress, 0, 0.05))
    paths, tested, baseline, sizes = [], [], [], []
    marks = np.linspace(0.05, 1, len(folds.splits) + 1)
    for number, (training, testing) in enumerate(folds.splits):
        part = learnable(data, np.isin(data.faces, training))
        tree = grow_tree(part, settings, part_of(progress, marks[number], marks[number + 1]))
        levels = np.array(tree.levels)[:, None] <= np.arange(settings.depth)
        sizes.append([levels.sum(axis=0), [len(node.machine.vectors) for node in tree.nodes] @ levels])
        mean_pose = part.angles.mean(axis=0)
        for row in np.flatnonzero(samples.is_scored & np.isin(samples.faces, testing)):
            steps = tree.path(features_of(samples.crops[row], settings))
            steps += steps[-1:] * (settings.depth - len(steps))
            paths.append([(step.answer, step.deviations) for step in steps])
            tested.append(row)
            baseline.append(mean_pose)
    if not tested:
        raise EyelineError("None of the faces that were set aside for testing could be cropped.")
    truth = samples.angles[tested]
    truth[[samples.labelled[face].face.roll is None for face in samples.faces[tested]], 2] = np.nan
    answers, deviations = np.array(paths, float).transpose(2, 1, 0, 3)
    nodes, vectors = np.mean(sizes, axis=0)
    return Validation(wrap(answers - truth), deviations, wrap(np.array(baseline) - truth), nodes, vectors)


def _groups(labelled: Sequence[Labelled], plan: Plan) -> tuple[Indices, list[str]]:
    count = len(labelled)
    if plan.shuffled:
        return np.arange(count), [
            "Faces are shuffled: a person can be on both sides, which flatters the figures."
        ]
    groups, unknown = people_of(labelled, "pattern" if plan.pattern else plan.people, plan.pattern)
    if not unknown:
        return groups, [f"{groups.max() + 1:,} people or videos are kept apart."]
    return groups, [
        f"The person is unknown for {unknown:,} of {count:,} faces, so one person may be on both sides, "
        "which flatters the figures. Name people in the person column, by folder or by a file-name pattern."
    ]


def _deal(groups: Indices, parts: int, random: np.random.Generator) -> Indices:
    """Each face's fold. Whole groups go to the emptiest fold, largest first."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < parts:
        advice = f"Use {len(sizes)} folds" if len(sizes) > 1 else "Name the people in another way"
        raise EyelineError(
            f"Splitting in {parts} needs {parts} people or videos, and the labels have {len(sizes)}. "
            f"{advice}, or shuffle the faces."
        )
    order = random.permutation(len(sizes))
    filled, folds = [0] * parts, np.empty(len(sizes), np.intp)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        folds[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += sizes[group]
    return folds[members]
