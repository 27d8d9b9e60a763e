"""Work off the GUI thread. Callbacks run on the GUI thread."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from eyeline.core.errors import Cancelled

T = TypeVar("T")


class Task:
    """The handle that a piece of work gets, and that its starter keeps."""

    def __init__(self, post: Callable[["Task", Callable[[], object]], None]) -> None:
        self.cancel = threading.Event()
        self.is_abandoned = False
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        self._post = post

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """Have the GUI thread make a call."""
        self._post(self, lambda: call(*arguments))

    def check(self) -> None:
        """Raises Cancelled in the work if it has been stopped."""
        if self.cancel.is_set():
            raise Cancelled

    def progress(self, done: int, total: int) -> None:
        """Report progress from the work, which raises Cancelled there if the user has stopped it."""
        self.check()
        self.post(self.on_progress, done, total)

    def abandon(self) -> None:
        """Cancel, and drop every callback that has not run yet."""
        self.is_abandoned = True
        self.cancel.set()


def _reraise(error: Exception) -> None:
    """Leaves the message to the application's exception hook."""
    if not isinstance(error, Cancelled):
        raise error


class Tasks(QObject):
    _posted = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._threads: dict[Task, threading.Thread] = {}
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Task], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[Exception], object] = _reraise,
    ) -> Task:
        """Run `work` on a thread of its own, then call `done` or `failed` (also with Cancelled)."""
        task = Task(self._posted.emit)

        def run() -> None:
            try:
                task.post(done, work(task))
            except Exception as error:
                task.post(failed, error)
            self._posted.emit(None, lambda: self._threads.pop(task, None))

        self._threads[task] = threading.Thread(target=run, daemon=True)
        self._threads[task].start()
        return task

    def wait_for(
        self, work: Callable[[Task], T], title: str, parent: QWidget | None, cancellable: bool = True
    ) -> T:
        """Run `work` behind a modal progress dialog, and return its result or raise what it raised."""
        dialog = QProgressDialog(title, "Cancel", 0, 0, parent)
        dialog.setWindowTitle("Eyeline")
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
        dialog.setAutoReset(False)
        loop = QEventLoop()
        outcome: dict[str, Any] = {}

        def finish(**how: object) -> None:
            outcome.update(how)
            loop.quit()

        def show_progress(done: int, total: int) -> None:
            dialog.setMaximum(total)
            dialog.setValue(done)

        task = self.start(work, lambda result: finish(result=result), lambda error: finish(error=error))
        task.on_progress = show_progress
        if cancellable:
            dialog.canceled.connect(task.cancel.set)
        else:
            dialog.setCancelButton(None)
            dialog.canceled.connect(dialog.show, Qt.ConnectionType.QueuedConnection)
        dialog.show()
        loop.exec()
        dialog.blockSignals(True)
        dialog.hide()
        dialog.deleteLater()
        if "result" not in outcome:
            raise outcome.get("error", Cancelled())
        return outcome["result"]  # type: ignore[no-any-return]

    def abandon_all(self) -> None:
        """Stop everything and wait for it, as before a project closes."""
        threads, self._threads = self._threads, {}
        for task in threads:
            task.abandon()
        for thread in threads.values():
            thread.join()

    def _deliver(self, task: Task | None, call: Callable[[], object]) -> None:
        if not (task and task.is_abandoned):
            call()
