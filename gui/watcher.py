"""Lists a project's folder behind the window, and notices what other programs change."""

import time
from contextlib import suppress

from PySide6.QtCore import QObject

from eyeline.core.errors import SaveError
from eyeline.core.store.project import Project
from eyeline.gui.session import Session, Written
from eyeline.gui.tasks import Task

POLL_SECONDS = 0.5
BACKUP_SECONDS = 600
_REST_PER_SECOND_OF_WORK = 5


class Watcher(QObject):
    """It polls, since change notices do not reach network drives and run out on deep folders."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._task: Task | None = None

    def start(self) -> None:
        if self._task:
            self._task.abandon()
        if project := self._session.project:
            self._task = self._session.tasks.start(lambda task: self._watch(task, project))

    def _watch(self, task: Task, project: Project) -> None:
        session = self._session
        is_listed, can_write, backed_up, rest = False, True, -float("inf"), 0.0
        while not task.cancel.wait(rest):
            started = time.monotonic()
            image, moved = session.image, False
            try:
                project.database.check_present()
                if not is_listed or project.needs_scan() or (image and not project.is_current(image)):
                    moved = project.scan()
                can_write = True
            except SaveError as error:
                if can_write:
                    task.post(session.recover, error)
                can_write = False
            elsewhere = project.database.changed_elsewhere()
            if moved or elsewhere or not is_listed:
                if (images := project.images()) != session.images or moved or not is_listed:
                    task.post(session.set_images, images)
                if is_listed or moved:
                    task.post(session.announce, Written())
            if not is_listed and (warnings := project.survey.warnings()):
                task.post(session.message.emit, " ".join(warnings[:3]))
            is_listed = True
            rest = max(POLL_SECONDS, _REST_PER_SECOND_OF_WORK * (time.monotonic() - started))
            if started - backed_up > BACKUP_SECONDS:
                backed_up = started
                with suppress(SaveError, OSError):  # the next edit reports a disk that is full or read-only
                    project.database.back_up()
