"""The disagreements of a merge as the rows of a table, however many there are."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, Qt

from eyeline.core.face_table import Rows
from eyeline.core.labelling.merging.layer_merge import Disagreement
from eyeline.gui.canvas.gallery import Index


def image_ids_of(disagreements: Sequence[Disagreement]) -> Rows:
    """For many, call it off the GUI thread."""
    return np.array([each.image.id for each in disagreements], np.intp)


class DisagreementRows(QAbstractListModel):
    """The worst come first."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.items: list[Disagreement] = []
        self._image_ids = image_ids_of([])

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return str(self.items[index.row()].image) if role == Qt.ItemDataRole.DisplayRole else None

    def set_items(self, items: list[Disagreement], image_ids: Rows) -> None:
        self.beginResetModel()
        self.items, self._image_ids = items, image_ids
        self.endResetModel()

    def places_on(self, image_ids: Collection[int]) -> list[int]:
        return [int(place) for place in np.flatnonzero(np.isin(self._image_ids, list(image_ids)))]

    def remove(self, place: int) -> None:
        self.beginRemoveRows(QModelIndex(), place, place)
        del self.items[place]
        self._image_ids = np.delete(self._image_ids, place)
        self.endRemoveRows()

    def add(self, item: Disagreement) -> int:
        """Gives its place."""
        place = bisect_left(self.items, -item.severity, key=lambda other: -other.severity)
        self.beginInsertRows(QModelIndex(), place, place)
        self.items.insert(place, item)
        self._image_ids = np.insert(self._image_ids, place, item.image.id)
        self.endInsertRows()
        return place
