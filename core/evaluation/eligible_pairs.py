"""Which rows of a table of pairs a figure may rest on.

An estimator is not graded on its own answers, so independent and assisted labels are scored apart. A face's
eyes and its pose each have their own source, so one face can count in both.
"""

from functools import cached_property

import numpy as np

from eyeline.core.evaluation.clusters import cluster_numbers
from eyeline.core.evaluation.measures import POINT, Measure
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.shared_points import SharedPoints
from eyeline.core.face_table import Column, Mask, Rows, Table


class EligiblePairs:
    """A table of pairs, seen through either its independent labels or its assisted ones.

    Where true faces are `chosen` by a value of theirs, there is no precision: a false positive has no value.
    """

    def __init__(
        self, table: Table, assisted: bool = False, points: SharedPoints | None = None, chosen: bool = False
    ) -> None:
        self.table, self.assisted, self.points, self.chosen = table, assisted, points, chosen
        self._labels: dict[tuple[str, ...], Mask] = {}
        self._rows: dict[str, Mask] = {}
        self._values: dict[str, Column] = {}

    def __getitem__(self, column: str) -> Column:
        return self.table[column]

    def has(self, outcome: Outcome) -> Mask:
        return np.asarray(self["outcome"] == outcome.value)

    def labels(self, column: str = "") -> Mask:
        """True faces, found or missed, whose label for this column is of the chosen kind."""
        if column.startswith(("geodesic", "aflw")):
            sources: tuple[str, ...] = ("roll_assisted", "pose_assisted")
        elif "roll" in column:
            sources = ("roll_assisted",)
        else:
            sources = ("pose_assisted",) if "yaw" in column or "pitch" in column else ("assisted",)
        if sources not in self._labels:
            assisted = np.logical_or.reduce([self[source] for source in sources])
            self._labels[sources] = (self["outcome"] <= Outcome.MISSED.value) & (assisted == self.assisted)
        return self._labels[sources]

    def rows(self, column: str) -> Mask:
        """Where the column, such as `true_yaw` or `roll_error`, has a value that counts.

        A profile's roll and pitch do not.
        """
        if column not in self._rows:
            self._rows[column] = self.labels(column) & ~np.isnan(self[column])
            if column in ("true_roll", "true_pitch"):
                self._rows[column] &= ~self["profile"]
        return self._rows[column]

    def values(self, column: str) -> Column:
        if column not in self._values:
            self._values[column] = self[column][self.rows(column)]
        return self._values[column]

    def measurable(self, measure: Measure) -> Mask:
        """The true faces, found or missed, that have the label for this kind of error."""
        if measure.signed:
            return self.rows(f"true_{measure.name}")
        if measure.name == "eye":
            return np.asarray(self.labels() & self["has_eyes"])
        if measure is POINT:
            return np.asarray(self.labels() & self["has_points"])
        whole = ~np.isnan(self["true_roll"] + self["true_yaw"] + self["true_pitch"])
        return np.asarray(self.labels(measure.column) & whole)

    def point_means(self, among: Mask | bool = True) -> tuple[Column, Column]:
        """Each shared point's mean error in percent, or NaN, and the number of faces that it rests on."""
        errors = self["point_errors"][self.rows("nme") & among].astype(np.float32)
        counts = len(errors) - np.isnan(errors).sum(axis=0)
        sums = np.fmax(errors, 0, out=errors).sum(axis=0, dtype=float)
        return sums / np.where(counts, counts, np.nan), counts

    def clusters(self, rows: Mask) -> Rows | None:
        """What an interval over these rows must resample together, or None if each face stands alone."""
        return None if self._clusters is None else self._clusters[rows]

    @cached_property
    def _clusters(self) -> Rows | None:
        return cluster_numbers(self["clip"], self["who"])

    @cached_property
    def borrowed(self) -> bool:
        """Whether estimates took their places from the labels, so that the layer found no face itself."""
        return bool(self["borrowed"].any())

    @cached_property
    def matches(self) -> Mask:
        return self.labels() & self.has(Outcome.MATCHED)

    @cached_property
    def misses(self) -> Mask:
        return self.labels() & self.has(Outcome.MISSED)

    @cached_property
    def precision_images(self) -> Mask:
        """Rows of the done images of the chosen kind.

        An image with one assisted label counts as assisted: leaving out the match and keeping the image's
        false positives would lower the precision.
        """
        is_possible = not (self.chosen or self.borrowed)
        return np.asarray(self["done"] & (self["image_assisted"] == self.assisted) & is_possible)

    @cached_property
    def knows_false_positives(self) -> bool:
        """Only a done image can show one."""
        is_scored = self["outcome"] <= Outcome.IGNORED.value
        return bool((self.precision_images & is_scored).any() or not (len(is_scored) or self.chosen))

    @cached_property
    def profiles(self) -> Mask:
        """The true faces whose roll or pitch is left out."""
        has_angle = [self.labels(name) & ~np.isnan(self[name]) for name in ("true_roll", "true_pitch")]
        return np.asarray(self["profile"] & (has_angle[0] | has_angle[1]))

    @cached_property
    def false_positives(self) -> Mask:
        return self.precision_images & self.has(Outcome.FALSE_POSITIVE)

    @cached_property
    def true_positives(self) -> Mask:
        """The matches that precision counts: those on the same images as the false positives."""
        return self.precision_images & self.has(Outcome.MATCHED)
