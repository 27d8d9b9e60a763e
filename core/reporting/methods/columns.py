"""The figures in the table of methods, a column at a time.

A mean error is on the faces for which every method has one, so that missing hard faces cannot lower it. A
share is of all the true faces, and a miss counts as wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.evaluation.metrics import count, intervals_of, is_within
from eyeline.core.evaluation.pairs import Outcome, angle_errors
from eyeline.core.evaluation.significance import Interval, mean_interval, rate_interval
from eyeline.core.face_table import Column, Mask
from eyeline.core.geometry.conventions import AFLW2000, YAW_PITCH_ROLL, Convention
from eyeline.core.store.project import Project


class Cell(NamedTuple):
    value: float | None = None
    interval: Interval | None = None


class MethodColumn(NamedTuple):
    """A cell for each method, in the column's unit."""

    key: str  # in the CSV's header
    title: str
    unit: str
    cells: Sequence[Cell]
    decimals: int = 2
    higher_is_better: bool = False
    faces: int | None = None  # that a mean error is on

    @property
    def best(self) -> list[bool]:
        """Values that print alike share it. A value that stands alone is not the best."""
        shown = [None if value is None else round(value, self.decimals) for value, _ in self.cells]
        known = [value for value in shown if value is not None]
        best = (max if self.higher_is_better else min)(known, default=None)
        return [len(known) > 1 and value == best for value in shown]

    def value_text(self, row: int) -> str:
        value = self.cells[row].value
        return "–" if value is None else f"{value:z.{self.decimals}f}"

    def interval_text(self, row: int) -> str:
        return "–".join(f"{end:z.{self.decimals}f}" for end in self.cells[row].interval or ())


def pose_columns(evaluation: Evaluation, convention: Convention) -> list[MethodColumn]:
    """The mean of the three angles is given for the methods that have all three."""
    by_layer = [_angle_errors(pairs, convention) for pairs in evaluation.pairs_by_layer]
    errors = [_on_common_faces(each) for each in zip(*by_layer, strict=True)]
    columns = [
        _mean_column(evaluation, angle, angle.capitalize(), "°", each)
        for angle, each in zip(YAW_PITCH_ROLL, errors, strict=True)
    ]
    means = [_mean_of_means(np.array(angles)) for angles in zip(*errors, strict=True)]
    return [*columns, _mean_column(evaluation, "mean", "Mean", "°", means)._replace(faces=None)]


def geodesic_columns(evaluation: Evaluation) -> list[MethodColumn]:
    return [_error_column(evaluation, "geodesic", "geodesic", "Geodesic", "°")]


def point_columns(evaluation: Evaluation) -> list[MethodColumn]:
    if not evaluation.scope.points:
        return []
    found = [evaluation.figures(index).points for index in range(len(evaluation.layers))]
    failures = [_percent(each.failure_rate, each.failure_interval) if each else Cell() for each in found]
    areas = [Cell(each.auc if each else None) for each in found]
    return [
        _error_column(evaluation, "nme", "nme", "NME", "%"),
        MethodColumn("failures", "Failures", "%", failures, decimals=1),
        MethodColumn("auc", "AUC", "", areas, decimals=3, higher_is_better=True),
    ]


def eye_columns(evaluation: Evaluation) -> list[MethodColumn]:
    def within(key: str, limit: float) -> MethodColumn:
        cells = [
            _percent(
                getattr(evaluation.figures(index).eyes, key),
                rate_interval(pairs, is_within(pairs["eye_error"], limit), pairs.measurable(MEASURES["eye"])),
            )
            for index, pairs in enumerate(evaluation.pairs_by_layer)
        ]
        return MethodColumn(f"eyes_{key}", f"Within {limit:.0%}", "%", cells, 1, higher_is_better=True)

    mean = _error_column(evaluation, "eye_error", "eye_error", "Eye error", "%", scale=100)
    return [mean, within("within_005", 0.05), within("within_010", 0.1)]


def detection_columns(evaluation: Evaluation) -> list[MethodColumn]:
    found = [
        (evaluation.figures(i), intervals_of(pairs)) for i, pairs in enumerate(evaluation.pairs_by_layer)
    ]
    return [
        MethodColumn(
            key,
            title,
            "%",
            [Cell() if f.borrowed else _percent(getattr(f, key), i.get(key)) for f, i in found],
            1,
            True,
        )
        for key, title in (("precision", "Precision"), ("recall", "Recall"), ("f1", "F1"))
    ]


def time_column(project: Project, evaluation: Evaluation) -> MethodColumn:
    """The median over the scored images of an image's time over its true faces. Imported runs have none."""
    pairs = evaluation.pairs
    images, faces = np.unique(pairs["image"][pairs["has_truth"]], return_counts=True)
    scored = np.isin(images, pairs["image"][scored_faces(pairs)])
    cells = []
    for layer in evaluation.layers:
        seconds = project.seconds(layer) if layer.estimator else {}
        times = np.array([seconds.get(image) for image in images[scored].tolist()], float) / faces[scored]
        known = times[~np.isnan(times)]
        cells.append(Cell(1000 * float(np.median(known)) if len(known) else None))
    return MethodColumn("ms_per_face", "Time", "ms", cells, decimals=1)


def scored_faces(pairs: EligiblePairs) -> Mask:
    """A face's pose can be independent while its eyes are assisted."""
    return np.asarray(pairs.labels() | pairs.rows("true_yaw") | pairs.rows("true_roll"))


def missed_faces(pairs: EligiblePairs) -> int:
    return count(scored_faces(pairs) & pairs.has(Outcome.MISSED))


def beyond_aflw2000(pairs: EligiblePairs) -> Mask:
    """The true faces with a whole pose that AFLW2000's protocol leaves out."""
    true = np.column_stack([pairs[f"true_{angle}"] for angle in YAW_PITCH_ROLL])
    return np.asarray(np.isnan(angle_errors(true, true, AFLW2000)[:, 0]) & ~np.isnan(true.sum(axis=1)))


def _error_column(
    evaluation: Evaluation, column: str, key: str, title: str, unit: str, scale: float = 1
) -> MethodColumn:
    errors = [scale * _errors(pairs, column) for pairs in evaluation.pairs_by_layer]
    return _mean_column(evaluation, key, title, unit, _on_common_faces(errors))


def _errors(pairs: EligiblePairs, column: str) -> Column:
    """For each true face, in the same order for every layer. NaN where it has none that counts."""
    return np.asarray(np.where(pairs.rows(column), np.abs(pairs[column]), np.nan)[pairs["has_truth"]])


def _angle_errors(pairs: EligiblePairs, convention: Convention) -> Sequence[Column]:
    """Of the convention's yaw, pitch and roll."""
    if convention.keeps_angles_apart:
        return [_errors(pairs, f"{YAW_PITCH_ROLL[meant]}_error") for meant in convention.meanings]
    true, estimated = (np.column_stack([pairs[side + a] for a in YAW_PITCH_ROLL]) for side in ("true_", ""))
    errors = np.where(pairs.rows("geodesic")[:, None], angle_errors(true, estimated, convention), np.nan)
    return list(np.abs(errors[pairs["has_truth"]]).T)


def _on_common_faces(errors: Sequence[Column]) -> list[Column]:
    """A method that has no such errors at all takes no face from the others."""
    lacking = np.isnan(errors)
    is_common = ~lacking[~lacking.all(axis=1)].any(axis=0)
    return [np.where(is_common, each, np.nan) for each in errors]


def _mean_of_means(errors: Column) -> Column:
    """Each face's part in the mean of the rows' means, for rows that may have different faces.

    Where every face is in every row, this is the face's own mean.
    """
    known = ~np.isnan(errors)
    if not known.any(axis=1).all():
        return np.full(errors.shape[1], np.nan)
    means, is_used = np.nanmean(errors, axis=1, keepdims=True), known.any(axis=0)
    weights = is_used.sum() / known.sum(axis=1, keepdims=True)
    return np.where(is_used, (means + weights * np.nan_to_num(errors - means)).mean(axis=0), np.nan)


def _mean_column(
    evaluation: Evaluation, key: str, title: str, unit: str, errors: Sequence[Column]
) -> MethodColumn:
    clusters = evaluation.pairs.clusters(evaluation.pairs["has_truth"])

    def cell(values: Column) -> Cell:
        if not (known := ~np.isnan(values)).any():
            return Cell()
        among = None if clusters is None else clusters[known]
        return Cell(float(values[known].mean()), mean_interval(values[known], among))

    faces = max(count(~np.isnan(each)) for each in errors)
    return MethodColumn(key, title, unit, list(map(cell, errors)), faces=faces)


def _percent(share: float | None, interval: Interval | None) -> Cell:
    return Cell() if share is None else Cell(100 * share, interval and (100 * interval[0], 100 * interval[1]))
