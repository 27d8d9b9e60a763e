"""Which rows of a table of pairs a figure may rest on.

An estimator is not graded on its own answers, so independent and assisted labels are scored apart. A face's
eyes and its pose each have their own source, so one face can be on both sides.
"""

from functools import cached_property

import numpy as np

from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.table import Column, Mask, Table


class Scope:
    """A table of pairs, seen through either its independent labels or its assisted ones."""

    def __init__(self, pairs: Table, assisted: bool = False) -> None:
        self.pairs = pairs
        self.assisted = assisted
        self._labels: dict[tuple[str, ...], Mask] = {}
        self._rows: dict[str, Mask] = {}
        self._values: dict[str, Column] = {}

    def has(self, outcome: Outcome) -> Mask:
        return np.asarray(self.pairs["outcome"] == outcome.value)

    def labels(self, measure: str = "") -> Mask:
        """True faces, found or missed, whose label for this measure is of the scope's kind."""
        if measure.startswith(("geodesic", "aflw")):
            sources: tuple[str, ...] = ("roll_assisted", "pose_assisted")
        elif "roll" in measure:
            sources = ("roll_assisted",)
        else:
            sources = ("pose_assisted",) if "yaw" in measure or "pitch" in measure else ("assisted",)
        if sources not in self._labels:
            assisted = np.logical_or.reduce([self.pairs[source] for source in sources])
            self._labels[sources] = (self.pairs["outcome"] <= Outcome.MISSED.value) & (
                assisted == self.assisted
            )
        return self._labels[sources]

    def rows(self, measure: str) -> Mask:
        """Where the column, such as `true_yaw` or `roll_error`, has a value that counts."""
        if measure not in self._rows:
            self._rows[measure] = self.labels(measure) & ~np.isnan(self.pairs[measure])
        return self._rows[measure]

    def values(self, measure: str) -> Column:
        if measure not in self._values:
            self._values[measure] = self.pairs[measure][self.rows(measure)]
        return self._values[measure]

    @cached_property
    def matches(self) -> Mask:
        return self.labels() & self.has(Outcome.MATCHED)

    @cached_property
    def misses(self) -> Mask:
        return self.labels() & self.has(Outcome.MISSED)

    @cached_property
    def precision_images(self) -> Mask:
        """Rows of the done images on this side.

        One assisted label takes its whole image along: leaving out the match and keeping the image's false
        positives would lower the precision.
        """
        return np.asarray(self.pairs["done"] & (self.pairs["image_assisted"] == self.assisted))

    @cached_property
    def false_positives(self) -> Mask:
        return self.precision_images & self.has(Outcome.FALSE_POSITIVE)

    @cached_property
    def true_positives(self) -> Mask:
        """The matches that precision counts: those on the same images as the false positives."""
        return self.precision_images & self.has(Outcome.MATCHED)
