"""Work off the GUI thread. Callbacks run on the GUI thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, cast

from PySide6.QtCore import QEventLoop, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QProgressDialog, QWidget
from shiboken6 import isValid

from eyeline.core import Cancelled, EyelineError, Progress
from eyeline.gui.services.garbage_collector import Discarder
from eyeline.gui.widgets.builders import Soon

T = TypeVar("T")

_STEPS = 1000
_SECONDS_WITHOUT_A_DIALOG = 0.02
_FIRST_PAUSE_MS, _LONGEST_PAUSE_MS = 500, 30_000


class Task(Progress):
    """The Progress that a piece of work gets, and the handle that its starter keeps."""

    def __init__(self, post: Callable[["Task", Callable[[], object]], None]) -> None:
        super().__init__(lambda done, total: self.post(self.on_progress, done, total))
        self.on_progress: Callable[[float, float], object] = lambda done, total: None  # on the GUI thread
        self.outcome: Future[Any] = Future()
        self.is_abandoned = False
        self._post = post

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """Have the GUI thread make a call."""
        self._post(self, lambda: call(*arguments))

    def drop_callbacks(self) -> None:
        self.is_abandoned = True

    def abandon(self) -> None:
        self.drop_callbacks()
        self.cancel()


def _reraise(error: Exception) -> None:
    """Leaves the message to the application's exception hook."""
    if not isinstance(error, Cancelled):
        raise error


class Tasks(QObject):
    _posted = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._threads: dict[Task, threading.Thread] = {}
        self.discard = Discarder(self).take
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
                task.outcome.set_result(result := work(task))
                task.post(done, result)
            except Exception as error:
                task.outcome.set_exception(error)
                task.post(failed, error)
            self._posted.emit(None, lambda: self._threads.pop(task, None))

        self._threads[task] = threading.Thread(target=run, daemon=True)
        self._threads[task].start()
        return task

    def wait_for(
        self,
        work: Callable[[Task], T],
        title: str,
        parent: QWidget | None,
        cancellable: bool = True,
        is_often_quick: bool = False,
    ) -> T:
        """Run `work` behind a modal progress dialog, and return its result or raise what it raised.

        Work that `is_often_quick` gets a moment to end first, so that no dialog flashes.
        """
        task = self.start(work, failed=lambda error: None)
        if not (is_often_quick and wait([task.outcome], _SECONDS_WITHOUT_A_DIALOG).done):
            self.wait(task, title, parent, cancellable)
        if task.is_abandoned:
            raise Cancelled
        return cast(T, task.outcome.result())

    def wait(self, task: Task, title: str, parent: QWidget | None, cancellable: bool = True) -> None:
        """Show a modal progress dialog until the task has ended."""
        dialog, loop = _ProgressDialog(title, parent, cancellable), QEventLoop()
        task.outcome.add_done_callback(lambda _: self._posted.emit(None, loop.quit))
        task.on_progress = dialog.show_progress
        dialog.canceled.connect(task.cancel)
        with _kept_alive(parent):
            dialog.show()
            loop.exec()
            if isValid(dialog):
                dialog.hide()
                dialog.deleteLater()
        if not task.outcome.done():  # the application is quitting
            task.abandon()
            raise Cancelled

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


class TaskSlot:
    """Holds one task at a time, and is true while that runs. Starting another abandons it."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._task: Task | None = None

    def __bool__(self) -> bool:
        return self._task is not None and not self._task.is_abandoned

    def start(
        self,
        work: Callable[[Task], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[Exception], object] = _reraise,
    ) -> Task:
        def end(call: Callable[[Any], object], outcome: object) -> None:
            self._task = None
            call(outcome)

        self.abandon()
        self._task = self._tasks.start(work, partial(end, done), partial(end, failed))
        return self._task

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def abandon(self) -> None:
        if self._task:
            self._task.abandon()


class Recovery(QObject):
    """Tries failed background work again after growing pauses, and tells the user once."""

    def __init__(self, parent: QObject, again: Callable[[], object], say: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.problem, self._pause_ms = "", _FIRST_PAUSE_MS
        self._say = say
        self._pause = Soon(self, _FIRST_PAUSE_MS, again)

    def failed(self, consequence: str, error: Exception) -> None:
        """Call it last: a fault of our own is raised, the first time, for the exception hook to show."""
        self._pause.start(self._pause_ms)
        self._pause_ms = min(2 * self._pause_ms, _LONGEST_PAUSE_MS)
        is_new, self.problem = not self.problem, f"{consequence} {error}"
        if is_new:
            self._say(self.problem)
            if not isinstance(error, EyelineError):
                raise error

    def reset(self) -> None:
        """After a success, or when the project changes."""
        self._pause.stop()
        self.problem, self._pause_ms = "", _FIRST_PAUSE_MS


class _ProgressDialog(QProgressDialog):
    """It stays up after Cancel until the work has ended, so that nothing behind it can be used meanwhile."""

    def __init__(self, title: str, parent: QWidget | None, cancellable: bool) -> None:
        super().__init__(title, "Cancel", 0, 0, parent)
        self.setWindowTitle("Eyeline")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setAutoReset(False)
        self.canceled.disconnect()  # Qt's own slot would hide it
        self.canceled.connect(lambda: self.setLabelText("Stopping…"))
        self._cancellable = cancellable
        if not cancellable:
            self.setCancelButton(None)

    def show_progress(self, done: float, total: float) -> None:
        if isValid(self):
            self.setMaximum(_STEPS if total else 0)
            self.setValue(int(_STEPS * done / total) if total else 0)

    def reject(self) -> None:
        if self._cancellable:
            self.canceled.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.reject()


@contextmanager
def _kept_alive(widget: QWidget | None) -> Iterator[None]:
    """A dialog that is closed meanwhile is deleted only after the code that waits in it has returned."""
    if not (widget and (window := widget.window()).testAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)):
        yield
        return
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    try:
        yield
    finally:
        if isValid(window):
            window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            if window.isHidden():
                window.deleteLater()
