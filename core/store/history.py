"""Unlimited undo and redo. A step moves between the stacks only once it is safely written."""

from collections.abc import Callable

from eyeline.core.store.edits import Edit


class History:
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
