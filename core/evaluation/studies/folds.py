"""Splitting labelled faces into those to train on and those to test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import parameter
from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.people import people_of
from eyeline.core.estimators.rvm_tree.samples import MIN_FACES, Labelled, notes_on, require_enough
from eyeline.core.store.people import PATTERN_HELP, PEOPLE_SOURCES, SOURCE_HELP

SPLITS = ("folds", "75/25", "25/75")


@dataclass(frozen=True)
class FoldPlan:
    split: str = parameter(
        "folds",
        "Test on each fold in turn, or train and test once on these shares.",
        choices=SPLITS,
        main=True,
    )
    folds: int = parameter(4, "The number of folds.", 2, 100, main=True)
    people: str = parameter("column", SOURCE_HELP, choices=PEOPLE_SOURCES, main=True)
    pattern: str = parameter("", PATTERN_HELP)
    shuffled: bool = parameter(False, "Shuffle faces as the paper does, so a person can be on both sides.")
    chunk: int = parameter(
        0, "Validate within sets of this many faces; the paper has 5000. 0 is one set.", 0, 10**7
    )


class Folds(NamedTuple):
    """Faces are numbered as they are listed."""

    splits: list[tuple[Indices, Indices]]  # those to train on, and those to test
    groups: Indices
    notes: list[str]


def plan_folds(labelled: Sequence[Labelled], plan: FoldPlan, seed: int = 0) -> Folds:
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


def _groups(labelled: Sequence[Labelled], plan: FoldPlan) -> tuple[Indices, list[str]]:
    count = len(labelled)
    if plan.shuffled:
        note = "Faces are shuffled: a person can be on both sides, which flatters the figures."
        return np.arange(count), [note]
    groups, unknown = people_of(labelled, plan.people, plan.pattern)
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
