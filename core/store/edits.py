"""Edits: the only way that labels change. Each carries what it replaces, so it can be undone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from eyeline.core.attributes import Attribute, Values
from eyeline.core.face import Face
from eyeline.core.store.identity.content import Seen
from eyeline.core.store.records import Layer, Marks

LAST_LAYER = "A project needs one label layer. Add another before deleting this one."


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
    """Adds or removes a layer, or changes its name or scheme. One that holds something stays."""

    before: Layer | None
    after: Layer | None


class ImageChange(NamedTuple):
    """Sets an image's attributes, which all layers share."""

    image_id: int
    before: Values
    after: Values


class AttributeChange(NamedTuple):
    """Adds, changes or removes a definition. Values change only through their faces and images."""

    before: Attribute | None
    after: Attribute | None


LabelChange = FaceChange | MarksChange
Change = LabelChange | ImageChange | LayerChange | AttributeChange


class LayerState(NamedTuple):
    """Enough about the layer of this name to tell that its faces have changed."""

    name: str
    summary: tuple[object, ...]


@dataclass(frozen=True)
class Edit:
    """One undo step. The title completes "Undo ...", such as "move eye".

    An edit that merges faces into a layer gives the state that it was `planned_on`. It is then refused if the
    layer has changed, and the project is backed up before it: for good, if it gives a `backup_reason`.
    `seen` holds the picture that each image had when the edit was first applied, so that an undo or a redo
    can tell when it meets another.
    """

    title: str
    changes: Sequence[Change]
    planned_on: LayerState | None = None
    seen: dict[int, Seen] = field(default_factory=dict, compare=False)
    backup_reason: str = ""

    def inverted(self) -> "Edit":
        swapped = [c._replace(before=c.after, after=c.before) for c in reversed(self.changes)]  # type: ignore[arg-type]
        return Edit(self.title, swapped, seen=self.seen)

    @cached_property
    def image_ids(self) -> set[int]:
        return {
            change.image_id
            for change in self.changes
            if isinstance(change, (FaceChange, MarksChange, ImageChange))
        }

    @cached_property
    def layer_ids(self) -> set[int] | None:
        """The layers whose contents change, or None if layers or attributes are themselves redefined."""
        if any(isinstance(change, (LayerChange, AttributeChange)) for change in self.changes):
            return None
        return {change.layer_id for change in self.changes if isinstance(change, LabelChange)}


class History:
    """Unlimited undo and redo. A step moves between the stacks only once it is safely written."""

    def __init__(self, write: Callable[[Edit], None]) -> None:
        self._write = write
        self.undoable: list[Edit] = []
        self.redoable: list[Edit] = []

    def apply(self, edit: Edit) -> Edit:
        self._write(edit)
        self.undoable.append(edit)
        self.redoable.clear()
        return edit

    def merge_last(self) -> None:
        """Make the last two steps one, when the second follows from the first."""
        first, second = self.undoable[-2:]
        changes = [*first.changes, *second.changes]
        self.undoable[-2:] = [Edit(first.title, changes, seen=second.seen | first.seen)]

    def undo(self) -> Edit:
        """Returns the edit that was written to undo the last one."""
        inverse = self.undoable[-1].inverted()
        self._write(inverse)
        self.redoable.append(self.undoable.pop())
        return inverse

    def redo(self) -> Edit:
        self._write(self.redoable[-1])
        self.undoable.append(self.redoable.pop())
        return self.undoable[-1]
