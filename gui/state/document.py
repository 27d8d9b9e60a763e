"""The open project."""

from PySide6.QtCore import QObject, Signal

from eyeline.core import Edit, Project


class Document(QObject):
    """The other parts follow it in two steps, so that no view sees a mixture of two projects."""

    text_due = Signal()  # the last moment to save text that is being typed
    work_due = Signal(object)  # finish what an edit set off, before that Edit or with None before moving on
    closing = Signal()
    resetting = Signal()  # for parts: start afresh, in silence
    changed = Signal()  # opened or closed
    was_reset = Signal()  # for parts: emit your own signals
    project: Project | None = None

    def set_project(self, project: Project | None) -> None:
        """Take over an open project, closing the one before."""
        self.finish_input()
        self.closing.emit()
        if self.project:
            self.project.close()
        self.project = project
        self.resetting.emit()
        self.changed.emit()
        self.was_reset.emit()

    def save_text(self) -> None:
        self.text_due.emit()

    def finish_work(self, coming: Edit | None = None) -> None:
        self.work_due.emit(coming)

    def finish_input(self) -> None:
        self.save_text()
        self.finish_work()
