"""Layers of a project scored against one truth: all that the window, the command and the report show."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Any, Self

import numpy as np

from eyeline.core.evaluation.clusters import Clusters
from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.groups import Group, groups_of
from eyeline.core.evaluation.measures import GEODESIC, MEASURES, POINT, ROLL, YAW, Measure
from eyeline.core.evaluation.metrics import TOLERANCE, Figures, count, figures_of, intervals_of
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.reading import Scope, read_pairs
from eyeline.core.evaluation.shared_points import shared_points
from eyeline.core.evaluation.significance import Difference, differences_between
from eyeline.core.evaluation.suspects import suspect_reasons
from eyeline.core.face_table import Column, Mask, Table, replace_images, take
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import Scheme
from eyeline.core.store.face_tables import read_table
from eyeline.core.store.filters import Filter, field_named
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

_IMAGES_FOR_A_SHAPE = 100


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A table of pairs for each layer, on the images that every layer has processed.

    Lists show the first layer's faces, and the others are compared with it. It never changes, so any thread
    may read it.
    """

    truth: Layer
    layers: Sequence[Layer]
    tables: Sequence[Table]
    assisted: bool = False
    tolerance: float = TOLERANCE
    scope: Scope = field(default_factory=Scope)
    is_group: bool = False
    merged: Sequence[tuple[Layer, Layer]] = ()  # among these layers, each with one that was merged into it
    _figures: dict[int, Figures] = field(default_factory=dict, init=False)

    @classmethod
    def load(
        cls,
        project: Project,
        layers: Sequence[Layer],
        truth: Layer | None = None,
        images: Iterable[Image] | None = None,
        tolerance: float = TOLERANCE,
        progress: Progress = UNWATCHED,
        *,
        where: str | None = None,
        by: str | None = None,
        normaliser: str | None = None,
        failure_limit: float | None = None,
    ) -> Self:
        """`where` and `by` are judged on the truth. The defaults for points follow from its scheme."""
        truth, images = truth or project.layer(), project.catch_up(images)
        true_scheme, *schemes = _schemes(project, [truth, *layers])
        points = shared_points(true_scheme, schemes, normaliser, failure_limit)
        if points and not true_scheme.shape:
            labelled = list(project.face_counts(truth))
            some = labelled[:: 1 + len(labelled) // _IMAGES_FOR_A_SHAPE]
            points = points.with_shape_of(read_table(project, truth, some, true_scheme)[0])
        grouped_by = field_named(project, by) if by else None
        scope = Scope(tuple(schemes), points, Filter.parse(project, where), grouped_by, Clusters.of(project))
        tables = read_pairs(project, truth, layers, images, scope, progress)
        people = (layer for layer in (truth, *layers) if not layer.is_run)
        merged = [pair for pair in permutations(people, 2) if project.has_receipts(*pair)]
        return cls(truth, tuple(layers), tables, tolerance=tolerance, scope=scope, merged=merged)

    def updated(self, project: Project, image_ids: Iterable[int]) -> Self:
        """After an edit or new results on these images."""
        if not len(ids := np.unique(list(image_ids))):
            return self
        images = project.images_by_id(ids.tolist())
        fresh = read_pairs(project, self.truth, self.layers, images, self.scope, UNWATCHED)
        tables = zip(self.tables, fresh, strict=True)
        return replace(self, tables=[replace_images(old, ids, new) for old, new in tables])

    def has_schemes_of(self, project: Project) -> bool:
        """A run takes its scheme from its first points, and must then be loaded anew."""
        return tuple(_schemes(project, self.layers)) == self.scope.schemes

    @property
    def compares_people(self) -> bool:
        """Whether all the layers hold labels. Assisted labels then count like any others."""
        return "either_assisted" in self.tables[0]

    @property
    def assisted_included(self) -> int:
        """Between people: the faces in the figures on which either's label began as an estimate."""
        return count(self.pairs.labels() & self.pairs["either_assisted"]) if self.compares_people else 0

    @property
    def copies_included(self) -> int:
        """Between people: the faces in the figures whose two labels began as one, but not as an estimate."""
        if not self.compares_people:
            return 0
        pairs = self.pairs
        return count(pairs.matches & (pairs["truth_id"] == pairs["estimate_id"]) & ~pairs["either_assisted"])

    @property
    def measures(self) -> list[Measure]:
        return [measure for measure in MEASURES.values() if measure is not POINT or self.scope.points]

    @cached_property
    def main_measure(self) -> Measure:
        """The kind of error that ranks the faces and leads the figures: what most of them have."""
        counts = {m: count(self.pairs.rows(m.column)) for m in (GEODESIC, YAW, POINT, ROLL)}
        most = max(counts.values())
        return next((measure for measure, faces in counts.items() if 2 * faces > most), ROLL)

    @cached_property
    def pairs_by_layer(self) -> list[EligiblePairs]:
        chosen = bool(self.scope.where.on_faces) or (self.is_group and self.scope.groups_faces)
        return [
            EligiblePairs(table, self.assisted, self.scope.points_of(index), chosen)
            for index, table in enumerate(self.tables)
        ]

    @property
    def pairs(self) -> EligiblePairs:
        return self.pairs_by_layer[0]

    def figures(self, index: int = 0) -> Figures:
        if index not in self._figures:
            self._figures[index] = figures_of(self.pairs_by_layer[index], self.tolerance)
        return self._figures[index]

    @cached_property
    def differences(self) -> list[dict[str, Difference]]:
        """For each layer after the first."""
        return [differences_between(self.pairs, other) for other in self.pairs_by_layer[1:]]

    @cached_property
    def suspects(self) -> Column:
        return suspect_reasons(self.layers, self.tables)

    @cached_property
    def groups(self) -> dict[Group, "Evaluation"]:
        """An evaluation of its own for each value of `by`, or each bin of a number."""
        if self.is_group or not self.scope.by:
            return {}
        first = self.tables[0]
        values = [first["by"][first["outcome"] <= Outcome.MISSED.value]]
        if not self.scope.groups_faces:
            values += [table["by"][table["outcome"] == Outcome.FALSE_POSITIVE.value] for table in self.tables]

        def alone(group: Group) -> Evaluation:
            tables = [take(table, np.flatnonzero(self.rows_of(group, table))) for table in self.tables]
            return replace(self, tables=tables, is_group=True)

        return {group: alone(group) for group in groups_of(self.scope.by.attribute, np.concatenate(values))}

    def rows_of(self, group: Group, table: Table) -> Mask:
        return np.asarray(group.holds(table["by"]) & (table["has_truth"] | (not self.scope.groups_faces)))

    def as_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""

        def described(index: int) -> dict[str, Any]:
            layer, pairs, figures = (
                self.layers[index],
                self.pairs_by_layer[index],
                self.figures(index).as_dict(),
            )
            if self.is_group:
                return {"layer": layer.name, **figures, "intervals": intervals_of(pairs)}
            if pairs.points:
                means = [None if np.isnan(mean) else mean / 100 for mean in pairs.point_means()[0].tolist()]
                figures["points"]["by_point"] = dict(zip(pairs.points.names, means, strict=True))
            return {
                "layer": layer.name,
                "estimator": layer.estimator or None,
                "model": layer.version or None,
                "parameters": layer.parameters,
                **figures,
            }

        others = [
            described(index) | {"paired": {name: asdict(each) for name, each in differences.items()}}
            for index, differences in enumerate(self.differences, 1)
        ]
        scored = {**described(0), "compared": others}
        if self.is_group:
            return scored
        if self.compares_people:
            scored["assisted_included"] = self.assisted_included
        if self.scope.where.text:
            scored["where"] = self.scope.where.text
        if self.scope.by:
            groups = [{"value": group.label, **each.as_dict()} for group, each in self.groups.items()]
            scored["by"] = {"field": self.scope.by.attribute.name, "groups": groups}
        return {"version": 1, "truth": self.truth.name, **scored}


def _schemes(project: Project, layers: Sequence[Layer]) -> list[Scheme]:
    """As stored, since a Layer in hand may be older than its first points."""
    stored = {layer.id: layer for layer in project.layers()}
    return [stored.get(layer.id, layer).scheme for layer in layers]
