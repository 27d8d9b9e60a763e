"""Decoding the frames around the one on show, so that a step never waits for a key frame's whole group."""

from contextlib import suppress

from PySide6.QtCore import QObject

from eyeline.core.errors import ImageError
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets.builders import Soon

_REST_MS = 250
_WIDEST_STEP = 24  # frames; a wider one would pass over most of what is decoded


class ReadAhead(QObject):
    """While the user steps it reads in that direction, and at rest in both."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._task = session, TaskSlot(session.tasks)
        self._step = 0  # 1 after a step on, -1 after one back, and 0 after a jump
        self._rest = Soon(self, _REST_MS, lambda: self._read(self._step or 1, -(self._step or 1)))
        session.images.entering.connect(self._stop)
        session.document.resetting.connect(self._stop)
        session.pictures.changed.connect(self._start)

    def _stop(self) -> None:
        self._task.abandon()
        self._rest.stop()

    def _start(self) -> None:
        images = self._session.images
        project = self._session.document.project
        if not project or project.sampling.every > _WIDEST_STEP:
            return
        if self._session.pictures.current and images.current and images.current.frame is not None:
            self._step = next((step for step in (1, -1) if images.neighbours(-step) == [images.previous]), 0)
            self._rest.start()
            if self._step:
                self._read(self._step)

    def _read(self, *steps: int) -> None:
        project, image = self._session.document.project, self._session.images.current

        def read(task: Task) -> None:
            for step in steps:
                with suppress(ImageError):  # a damaged frame is reported when it is shown
                    assert project and image
                    project.media.read_ahead(image, step, task)

        if project and image:
            self._task.start(read)
