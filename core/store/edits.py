"""Edits: the only way that labels change. Each carries what it replaces, so it can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from eyeline.core.face import Face
from eyeline.core.store.records import Layer, Marks


class FaceChange(NamedTuple):
    """Adds a face when `before` is None, and removes it when `after` is None."""

    layer_id: int
    image_id: int
    before: Face | None
    after: Face | None


class MarksChange(NamedTuple):
    layer_id: int
    image_id: int
    before: Marks
    after: Marks


class LayerChange(NamedTuple):
    """Adds, renames or removes a layer. A layer that still holds something is not removed."""

    before: Layer | None
    after: Layer | None


Change = FaceChange | MarksChange | LayerChange


@dataclass(frozen=True)
class Edit:
    """One undo step. The title completes "Undo ...", such as "move eye"."""

    title: str
    changes: Sequence[Change]

    def inverted(self) -> "Edit":
        swapped = [c._replace(before=c.after, after=c.before) for c in reversed(self.changes)]  # type: ignore[arg-type]
        return Edit(self.title, swapped)

    @cached_property
    def image_ids(self) -> set[int]:
        return {change.image_id for change in self.changes if not isinstance(change, LayerChange)}

    @cached_property
    def layer_ids(self) -> set[int] | None:
        """The layers whose contents change, or None if the layers themselves do."""
        ids = {None if isinstance(change, LayerChange) else change.layer_id for change in self.changes}
        return None if None in ids else cast(set[int], ids)
