"""Which rows of a table of pairs a figure may rest on.

An estimator is not graded on its own answers, so independent and assisted labels are scored apart. A face's
eyes and its pose each have their own source, so one face can count in both.
"""

from functools import cached_property

import numpy as np

from eyeline.core.evaluation.measures import Measure
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.face_table import Column, Mask, Table


class EligiblePairs:
    """A table of pairs, seen through either its independent labels or its assisted ones."""

    def __init__(self, table: Table, assisted: bool = False) -> None:
        self.table = table
        self.assisted = assisted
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
        """Where the column, such as `true_yaw` or `roll_error`, has a value that counts."""
        if column not in self._rows:
            self._rows[column] = self.labels(column) & ~np.isnan(self[column])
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
        whole = ~np.isnan(self["true_roll"] + self["true_yaw"] + self["true_pitch"])
        return np.asarray(self.labels(measure.column) & whole)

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
        return np.asarray(self["done"] & (self["image_assisted"] == self.assisted))

    @cached_property
    def false_positives(self) -> Mask:
        return self.precision_images & self.has(Outcome.FALSE_POSITIVE)

    @cached_property
    def true_positives(self) -> Mask:
        """The matches that precision counts: those on the same images as the false positives."""
        return self.precision_images & self.has(Outcome.MATCHED)
