"""Layers of a project scored against one truth, on the same faces."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eyeline.core.evaluation.pairs import ImageStates, pair_table
from eyeline.core.face_table import Column, Table, face_table, joined, replace_images
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

# Read in pieces, so that the project stays free for other threads.
_IMAGES_AT_ONCE = 900


@dataclass(frozen=True, eq=False)
class Comparison:
    """A table of pairs for each layer. Only images that every layer has processed count.

    It never changes: `updated` gives a new one, so any thread may read it.
    """

    truth: Layer
    layers: tuple[Layer, ...]
    tables: tuple[Table, ...]

    @classmethod
    def load(
        cls,
        project: Project,
        layers: Sequence[Layer],
        truth: Layer | None = None,
        images: Iterable[Image] | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> Self:
        """`check` is called between pieces, and may raise Cancelled."""
        truth = truth or project.layer()
        ids = [image.id for image in project.catch_up(images)]
        return cls(truth, tuple(layers), _read(project, truth, layers, np.unique(ids), check))

    def updated(self, project: Project, image_ids: Iterable[int]) -> Self:
        """After an edit or new results on these images."""
        ids = np.unique(list(image_ids))
        if not len(ids):
            return self
        fresh = _read(project, self.truth, self.layers, ids, lambda: None)
        tables = (replace_images(old, ids, new) for old, new in zip(self.tables, fresh, strict=True))
        return replace(self, tables=tuple(tables))


def _read(
    project: Project, truth: Layer, layers: Sequence[Layer], ids: Column, check: Callable[[], None]
) -> tuple[Table, ...]:
    pieces = []
    for start in range(0, max(len(ids), 1), _IMAGES_AT_ONCE):
        check()
        piece = ids[start : start + _IMAGES_AT_ONCE].tolist()
        truths, done, _, unconfirmed = _read_layer(project, truth, piece)
        estimates, processed, failed = [], set(piece), set()
        for layer in layers:
            faces, finished, errors, to_confirm = _read_layer(project, layer, piece)
            estimates.append(faces)
            # A second annotator has been to an image once it holds a label.
            processed &= finished | set(faces["image"].tolist())
            failed |= errors
            unconfirmed |= to_confirm
        failed |= project.missing_ids(piece) - processed  # no run can get to them
        sets = done, processed - failed, failed, unconfirmed
        states = ImageStates(*(np.array(sorted(each), np.int64) for each in sets))
        pieces.append([pair_table(truths, faces, states) for faces in estimates])
    return tuple(joined(tables) for tables in zip(*pieces, strict=True))


def _read_layer(project: Project, layer: Layer, ids: list[int]) -> tuple[Table, set[int], set[int], set[int]]:
    """Its faces, and the images that are done, that failed and that are unconfirmed."""
    where = f"WHERE layer = ? AND image IN ({','.join('?' * len(ids))})"
    faces = project.database.read(f"SELECT * FROM face {where} ORDER BY image, id", layer.id, *ids)
    marks = project.database.read(f"SELECT image, done, error, review FROM marks {where}", layer.id, *ids)
    done, failed, unconfirmed = ({row[0] for row in marks if row[column]} for column in (1, 2, 3))
    return face_table(faces), done, failed, unconfirmed
