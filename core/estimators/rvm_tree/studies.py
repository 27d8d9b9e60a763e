"""The paper's studies: cross-validation repeated over one setting, as a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.rvm_tree.kernels import KERNELS
from eyeline.core.estimators.rvm_tree.samples import Labelled, cut_samples
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.estimators.rvm_tree.tree import ANGLES, Progress, part_of
from eyeline.core.estimators.rvm_tree.validation import Plan, Validation, cross_validate, plan_folds
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats
from eyeline.core.store.records import Image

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
_FIGURES = ("mae", "std", "within_5", "within_10", "within_deviation")
HEADINGS = ("Yaw", "Pitch", "Roll", "Yaw < 5°", "Yaw < 10°", "Nodes", "Vectors")


class Row(NamedTuple):
    """The arrays are faces x (yaw, pitch, roll). The baseline has no deviations and no nodes."""

    label: str
    errors: Floats
    deviations: Floats | None = None
    nodes: float = 0.0
    vectors: float = 0.0

    def sizes(self, angle: str) -> Floats:
        """The absolute errors, for the faces that have this angle."""
        errors = self.errors[:, ANGLES.index(angle)]
        return np.abs(errors[~np.isnan(errors)])

    def figures(self, angle: str) -> dict[str, float] | None:
        """`std` is that of the absolute error, as in the paper."""
        if not len(sizes := self.sizes(angle)):
            return None
        figures = {"mae": sizes.mean(), "std": sizes.std()}
        figures |= {f"within_{limit}": (sizes < limit).mean() for limit in (5, 10)}
        if self.deviations is not None:
            is_covered = np.abs(self.errors) <= self.deviations
            figures["within_deviation"] = is_covered[:, ANGLES.index(angle)].sum() / len(sizes)
        return {name: float(value) for name, value in figures.items()}

    def cells(self, digits: int = 1) -> list[str]:
        """Text under HEADINGS."""
        figures = [self.figures(angle) for angle in ANGLES]
        errors = [f"{f['mae']:.{digits}f} ± {f['std']:.1f}" if f else "–" for f in figures]
        shares = [f"{(self.sizes('yaw') < limit).mean():.0%}" for limit in (5, 10)]
        counts = [f"{self.nodes:.3g}", f"{self.vectors:.0f}"] if self.nodes else ["–", "–"]
        return errors + shares + counts


class Study(NamedTuple):
    name: str
    rows: list[Row]
    notes: list[str]

    @property
    def caption(self) -> str:
        return f"Mean absolute error ± its deviation, in degrees, on {len(self.rows[0].errors):,} test faces."

    def as_rows(self) -> list[list[Any]]:
        """A header and one row of numbers for each setting and angle, for a spreadsheet."""
        rows: list[list[Any]] = [[self.name, "angle", *_FIGURES, "nodes", "vectors"]]
        for row, angle in product(self.rows, ANGLES):
            if figures := row.figures(angle):
                rows.append([row.label, angle, *map(figures.get, _FIGURES), row.nodes, row.vectors])
        return rows

    def as_dict(self) -> dict[str, Any]:
        rows = [
            {"label": row.label, "faces": len(row.errors), "nodes": row.nodes, "vectors": row.vectors}
            | {angle: row.figures(angle) for angle in ANGLES}
            for row in self.rows
        ]
        return {"version": 1, "study": self.name, "notes": self.notes, "rows": rows}


def run_study(
    name: str,
    labelled: Sequence[Labelled],
    load: Callable[[Image], Pixels],
    settings: Settings,
    plan: Plan,
    progress: Progress = lambda share: None,
) -> Study:
    """Every row is measured on the same crops and the same folds. `single` is plain cross-validation."""
    if name not in STUDIES:
        raise EyelineError(f'There is no study "{name}". Choose from: {", ".join(STUDIES)}.')
    folds = plan_folds(labelled, plan, settings.seed)
    samples = cut_samples(labelled, load, settings, part_of(progress, 0, 0.15))
    progress = part_of(progress, 0.15, 1)
    # A tree cut short is the shallower tree, so one tree answers for every depth.
    if name == "single":
        result = cross_validate(samples, folds, settings, progress)
        rows = [Row("mean pose", result.baseline), _row("single", result, 0), _row("tree", result)]
    elif name == "depth":
        depth = max(_DEEPEST, settings.depth)
        result = cross_validate(samples, folds, replace(settings, depth=depth), progress)
        rows = [_row(str(level + 1), result, level) for level in range(depth)]
    else:
        key = "cells" if name == "grid" and settings.features == "gradients" else name
        rows, values = [], _VALUES[key]
        for number, value in enumerate(values):
            share = part_of(progress, number / len(values), (number + 1) / len(values))
            rows.append(
                _row(str(value), cross_validate(samples, folds, replace(settings, **{key: value}), share))
            )
    return Study(name, rows, folds.notes + samples.notes)


def _row(label: str, result: Validation, level: int = -1) -> Row:
    sizes = float(result.nodes[level]), float(result.vectors[level])
    return Row(label, result.errors[level], result.deviations[level], *sizes)
