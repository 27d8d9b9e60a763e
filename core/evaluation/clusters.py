"""Faces whose errors are alike, so that a bootstrap must take them together: a clip's, and a person's."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from eyeline.core.face_table import Column, Rows, Table
from eyeline.core.store.people import WhoIsWho
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.store.sampling import Sampling

_NOBODY = -1


@dataclass(frozen=True, eq=False)
class Clusters:
    """Numbers clips and people alike in every piece of a table."""

    sampling: Sampling = field(default_factory=Sampling)
    who: WhoIsWho = field(default_factory=WhoIsWho)
    _numbers: dict[str, int] = field(default_factory=lambda: defaultdict(itertools.count().__next__))

    @staticmethod
    def of(project: Project) -> "Clusters":
        """People are told apart as in the project's split."""
        return Clusters(project.sampling, WhoIsWho.of_split(project))

    def columns(self, pairs: Table, truths: Table, images: Mapping[int, Image]) -> Table:
        """The columns `clip` and `who` for a table of pairs, which was made from these true faces."""
        own = [images[image_id] for image_id in pairs["image"].tolist()]
        clip, who = np.full((2, len(own)), _NOBODY, np.int32)
        if self.sampling.numbered or any(image.frame is not None for image in own):
            clip[:] = self._numbered(name and f"file {name}" for name in map(self.sampling.clip_name, own))
        if self.who.rule or any(truths["person"]):
            names = np.full(len(own), "", object)
            names[pairs["has_truth"]] = truths["person"]
            who[:] = self._numbered(map(self.who.person, own, names.tolist()))
        return {"clip": clip, "who": who}

    def _numbered(self, names: Iterable[str | None]) -> list[int]:
        return [self._numbers[name] if name else _NOBODY for name in names]


def cluster_numbers(clip: Column, who: Column) -> Rows | None:
    """For each row, the first row of its cluster. None if no row has a clip or a person.

    A person who is in two clips joins them, and so do two people in one clip.
    """
    numbers = np.maximum(clip, who)
    if not len(rows := np.flatnonzero(numbers != _NOBODY)):
        return None
    numbers, both = numbers[rows], (clip != _NOBODY) & (who != _NOBODY)
    if both.any():
        from scipy.sparse import coo_array  # SciPy is slow to import
        from scipy.sparse.csgraph import connected_components

        side = int(numbers.max()) + 1
        links = coo_array((np.ones(np.count_nonzero(both), bool), (clip[both], who[both])), (side, side))
        numbers = connected_components(links, directed=False)[1][numbers]
    first = np.full(numbers.max() + 1, len(clip))
    np.minimum.at(first, numbers, rows)
    clusters = np.arange(len(clip))
    clusters[rows] = first[numbers]
    return clusters
