"""All that the window, the command line and the report say about a comparison, computed in one place."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from eyeline.core.evaluation.comparison import Comparison
from eyeline.core.evaluation.eligible_pairs import Scope
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.evaluation.metrics import TOLERANCE, Figures, figures_of
from eyeline.core.evaluation.significance import Paired, compare_paired
from eyeline.core.evaluation.suspects import suspect_reasons
from eyeline.core.face_table import Column


class Evaluation:
    """The first layer is the one in focus: lists show its faces, and the others are compared with it."""

    def __init__(self, comparison: Comparison, assisted: bool = False, tolerance: float = TOLERANCE) -> None:
        self.comparison = comparison
        self.truth, self.layers = comparison.truth, comparison.layers
        self.assisted, self.tolerance = assisted, tolerance
        self.scopes = [Scope(table, assisted) for table in comparison.tables]
        self.scope = self.scopes[0]
        self._figures: dict[int, Figures] = {}

    def figures(self, index: int = 0) -> Figures:
        if index not in self._figures:
            self._figures[index] = figures_of(self.scopes[index], self.tolerance)
        return self._figures[index]

    @cached_property
    def paired(self) -> list[list[Paired]]:
        """For each layer after the first, each measure that both give."""
        return [
            [p for measure in MEASURES.values() if (p := compare_paired(self.scope, other, measure))]
            for other in self.scopes[1:]
        ]

    @cached_property
    def suspects(self) -> Column:
        return suspect_reasons(self.comparison)

    def as_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""

        def described(index: int) -> dict[str, Any]:
            layer = self.layers[index]
            return {
                "layer": layer.name,
                "estimator": layer.estimator or None,
                "model": layer.version or None,
                "parameters": layer.parameters,
                **self.figures(index).as_dict(),
            }

        others = [
            described(index) | {"paired": {p.measure: asdict(p) for p in paired}}
            for index, paired in enumerate(self.paired, 1)
        ]
        return {"version": 1, "truth": self.truth.name, **described(0), "compared": others}
