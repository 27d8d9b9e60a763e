"""Layers of a project scored against one truth: all that the window, the command and the report show."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.metrics import TOLERANCE, Figures, figures_of
from eyeline.core.evaluation.pairs import ImageStates, pair_table
from eyeline.core.evaluation.significance import Difference, differences_between
from eyeline.core.evaluation.suspects import suspect_reasons
from eyeline.core.face_table import Column, Table, joined, replace_images
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.face_tables import read_table
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

# Read in pieces, so that the project stays free for other threads.
_IMAGES_AT_ONCE = 900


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
    ) -> Self:
        truth, ids = truth or project.layer(), np.unique([image.id for image in project.catch_up(images)])
        return cls(truth, tuple(layers), _read(project, truth, layers, ids, progress), tolerance=tolerance)

    def updated(self, project: Project, image_ids: Iterable[int]) -> Self:
        """After an edit or new results on these images."""
        if not len(ids := np.unique(list(image_ids))):
            return self
        tables = zip(self.tables, _read(project, self.truth, self.layers, ids, UNWATCHED), strict=True)
        return replace(self, tables=[replace_images(old, ids, fresh) for old, fresh in tables])

    @cached_property
    def pairs_by_layer(self) -> list[EligiblePairs]:
        return [EligiblePairs(table, self.assisted) for table in self.tables]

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
            described(index) | {"paired": {name: asdict(each) for name, each in differences.items()}}
            for index, differences in enumerate(self.differences, 1)
        ]
        return {"version": 1, "truth": self.truth.name, **described(0), "compared": others}


def _read(
    project: Project, truth: Layer, layers: Sequence[Layer], ids: Column, progress: Progress
) -> list[Table]:
    pieces = []
    for start in progress.each(range(0, max(len(ids), 1), _IMAGES_AT_ONCE)):
        piece = ids[start : start + _IMAGES_AT_ONCE].tolist()
        truths, done, _, unconfirmed = read_table(project, truth, piece)
        estimates, processed, failed = [], set(piece), set()
        for layer in layers:
            faces, finished, errors, to_confirm = read_table(project, layer, piece)
            estimates.append(faces)
            # A second annotator has been to an image once it holds a label.
            processed &= finished | set(faces["image"].tolist())
            failed |= errors
            unconfirmed |= to_confirm
        failed |= project.missing_ids(piece) - processed  # no run can get to them
        sets = done, processed - failed, failed, unconfirmed
        states = ImageStates(*(np.array(sorted(each), np.int64) for each in sets))
        pieces.append([pair_table(truths, faces, states) for faces in estimates])
    return [joined(tables) for tables in zip(*pieces, strict=True)]
