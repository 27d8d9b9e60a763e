"""Unlimited undo and redo. A step moves between the stacks only once it is safely written."""

from collections.abc import Callable

from eyeline.core.store.edits import Edit


class History:
    def __init__(self, write: Callable[[Edit], None]) -> None:
        self._write = write
        self.undoable: list[Edit] = []
        self.redoable: list[Edit] = []

    def apply(self, edit: Edit, joining: Edit | None = None) -> Edit:
        """An edit that follows from `joining` shares its step, if that is still the last one."""
        self._write(edit)
        if joining and self.undoable and self.undoable[-1] is joining:
            self.undoable[-1] = Edit(joining.title, [*joining.changes, *edit.changes])
        else:
            self.undoable.append(edit)
        self.redoable.clear()
        return edit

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
