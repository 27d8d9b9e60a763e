"""The rvm-tree paper's studies. Every figure is from faces that the tree was not trained on."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import Value
from eyeline.core.estimators.rvm_tree.features import features_of
from eyeline.core.estimators.rvm_tree.kernels import KERNELS
from eyeline.core.estimators.rvm_tree.samples import (
    Labelled,
    Load,
    Samples,
    cut_samples,
    learnable,
    training_set,
)
from eyeline.core.estimators.rvm_tree.settings import ESTIMATOR, Settings
from eyeline.core.estimators.rvm_tree.tree import OUTPUTS, grow_tree
from eyeline.core.evaluation.studies.folds import FoldPlan, Folds, plan_folds
from eyeline.core.evaluation.studies.plan import Study
from eyeline.core.evaluation.studies.result import HeldOutErrors, StudyResult, Trial
from eyeline.core.geometry.plane import wrap
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.wording import profiles_text

STUDIES = {
    "single": "Single machine against the tree",
    "kernel": "Kernel",
    "width": "Kernel width",
    "grid": "Grid size",
    "depth": "Depth",
    "branching": "Branching factor",
    "features": "Features",
}
_VALUES: dict[str, Sequence[Any]] = {
    "kernel": KERNELS,
    "width": (3, 6, 9, 13, 20, 30, 50),
    "grid": (5, 10, 15, 20, 25),
    "cells": (3, 5, 7, 9, 12),
    "branching": (2, 3, 4, 5),
    "features": ("grid", "gradients"),
}
_DEEPEST = 4


class _Tested(NamedTuple):
    held_out: HeldOutErrors
    nodes: float = 0.0  # the mean over the folds
    vectors: float = 0.0

    def trial(self, value: Value) -> Trial:
        measures = {"nodes": self.nodes or None, "vectors": self.vectors if self.nodes else None}
        for angle in OUTPUTS:
            measures |= {f"tested_{angle}_{key}": figure for key, figure in self.held_out.of(angle).items()}
        return Trial(value, self.held_out, measures)


def chart_names(study: str) -> tuple[str, str]:
    """The errors, and beside them what the paper shows or what the setting costs."""
    return "errors", {"single": "distribution", "depth": "nodes", "branching": "nodes"}.get(study, "vectors")


def cross_validate(
    name: str,
    labelled: Sequence[Labelled],
    load: Load,
    settings: Settings,
    plan: FoldPlan,
    progress: Progress = UNWATCHED,
) -> StudyResult:
    """Every trial is measured on the same crops and the same folds. `single` is plain cross-validation."""
    if name not in STUDIES:
        raise EyelineError(f'There is no study "{name}". Choose from: {", ".join(STUDIES)}.')
    folds = plan_folds(labelled, plan, settings.seed)
    samples = cut_samples(labelled, load, settings, progress.part(0, 0.15))
    progress = progress.part(0.15, 1)
    tested: dict[Value, _Tested] = {}
    if name == "single":
        baseline, *depths = _test_folds(samples, folds, settings, progress)
        tested |= {"mean pose": baseline, "single": depths[0], "tree": depths[-1]}
    elif name == "depth":
        deep = replace(settings, depth=max(_DEEPEST, settings.depth))
        tested.update(enumerate(_test_folds(samples, folds, deep, progress)[1:], 1))
    else:
        key = "cells" if name == "grid" and settings.features == "gradients" else name
        for number, value in enumerate(values := _VALUES[key]):
            share = progress.part(number / len(values), (number + 1) / len(values))
            tested[value] = _test_folds(samples, folds, replace(settings, **{key: value}), share)[-1]
    errors = next(iter(tested.values())).held_out.errors
    notes, faces = folds.notes + samples.notes, len(errors)
    if profiles := int(np.isnan(errors[:, OUTPUTS.index("pitch")]).sum()):
        notes.append(f"Left out: {profiles_text(profiles)}.")
    rows = [
        {"label": str(value), "faces": faces, "nodes": nodes, "vectors": vectors}
        | {angle: held_out.of(angle) or None for angle in OUTPUTS}
        for value, (held_out, nodes, vectors) in tested.items()
    ]
    return StudyResult(
        Study(ESTIMATOR, asdict(settings), "model" if name == "single" else name, tuple(tested)),
        [each.trial(value) for value, each in tested.items()],
        STUDIES[name],
        chart_names(name),
        f"Mean absolute error ± its deviation, in degrees, on {faces:,} test faces.",
        notes,
        {"version": 1, "study": name, "notes": notes, "rows": rows},
    )


def _test_folds(samples: Samples, folds: Folds, settings: Settings, progress: Progress) -> list[_Tested]:
    """The training faces' mean pose, and then each depth: a tree cut short is the shallower tree."""
    data = training_set(samples, settings, folds.groups, progress.part(0, 0.05))
    paths, tested, baseline, sizes = [], [], [], []
    marks = np.linspace(0.05, 1, len(folds.splits) + 1)
    for number, (training, testing) in enumerate(folds.splits):
        part = learnable(data, np.isin(data.faces, training))
        tree = grow_tree(part, settings, progress.part(marks[number], marks[number + 1]))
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
    truth[[samples.labelled[face].face.is_profile for face in samples.faces[tested]], 1:] = np.nan
    answers, deviations = np.array(paths, float).transpose(2, 1, 0, 3)
    nodes, vectors = np.mean(sizes, axis=0)
    depths = map(
        _Tested, map(HeldOutErrors, wrap(answers - truth), deviations), nodes.tolist(), vectors.tolist()
    )
    return [_Tested(HeldOutErrors(wrap(np.array(baseline) - truth))), *depths]
