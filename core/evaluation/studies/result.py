"""What every study gives, whether it scores an estimator or cross-validates a model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.estimators.parameters import Value
from eyeline.core.estimators.rvm_tree.tree import OUTPUTS
from eyeline.core.evaluation.metrics import Figures
from eyeline.core.evaluation.studies.plan import Study
from eyeline.core.geometry.plane import Floats


class HeldOutErrors(NamedTuple):
    """Estimate minus label, as faces x (yaw, pitch, roll). It is NaN where an angle is not scored."""

    errors: Floats
    deviations: Floats | None = None  # that the model predicted

    def sizes(self, angle: str) -> Floats:
        """The absolute errors, for the faces that have this angle."""
        errors = self.errors[:, OUTPUTS.index(angle)]
        return np.abs(errors[~np.isnan(errors)])

    def of(self, angle: str) -> dict[str, float]:
        """Empty if no face has this angle. `std` is that of the absolute error, as in the paper."""
        if not len(sizes := self.sizes(angle)):
            return {}
        figures = {"mae": sizes.mean(), "std": sizes.std()}
        figures |= {f"within_{limit}": (sizes < limit).mean() for limit in (5, 10)}
        if self.deviations is not None:
            is_covered = np.abs(self.errors) <= self.deviations
            figures["within_deviation"] = is_covered[:, OUTPUTS.index(angle)].sum() / len(sizes)
        return {name: float(value) for name, value in figures.items()}


class Trial(NamedTuple):
    value: Value
    figures: Figures | HeldOutErrors
    measures: Mapping[str, float | None]  # the figures that the table and the charts show


class StudyResult(NamedTuple):
    study: Study
    trials: Sequence[Trial]
    axis: str  # what was varied, in words
    charts: Sequence[str]  # the names of those that suit it
    basis: str  # what the figures were measured on
    notes: Sequence[str]
    json: dict[str, Any]
