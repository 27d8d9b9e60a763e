"""Lists a project's folder in the background, and notices what other programs change."""

import time

from eyeline.core import Cancelled, Project, SaveError
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.state.images import Indexed

POLL_SECONDS = 0.5
SCAN_SECONDS = 3  # only a scan notices a file that was edited in place
_REST_PER_SECOND_OF_WORK = 5
_REST_PER_SECOND_OF_SCANNING = 50


class Watcher:
    """It polls, since change notices do not reach network drives and run out on deep folders."""

    def __init__(self, session: Session, project: Project, task: Task) -> None:
        self._session, self._project, self._task = session, project, task
        self._scans_listed: int | None = None
        self._is_behind = False
        self._said: set[str] = set()
        self._next_scan = 0.0

    def run(self) -> None:
        """A failure is said once, and the step is tried again until it works."""
        failing, rest = set(), 0.0
        while not self._task.cancelled.wait(rest):
            started = time.monotonic()
            for step in (self._scan, self._list, self._identify, self._project.back_up_if_due):
                try:
                    step()
                    failing.discard(step)
                except Cancelled:
                    raise
                except Exception as error:
                    if step not in failing:
                        self._report(error, can_recover=step == self._scan)
                    failing.add(step)
            rest = min(60, max(POLL_SECONDS, _REST_PER_SECOND_OF_WORK * (time.monotonic() - started)))

    def _report(self, error: Exception, can_recover: bool) -> None:
        if can_recover and isinstance(error, SaveError):
            self._task.post(self._session.edits.recover, error)
        else:
            self._task.post(self._session.messages.say, f"{str(error).rstrip('.')}. Eyeline keeps trying.")

    def _scan(self) -> None:
        project, image, started = self._project, self._session.images.current, time.monotonic()
        project.database.check_present()
        if started >= self._next_scan or project.needs_scan() or (image and not project.is_current(image)):
            project.scan(self._task)
            now = time.monotonic()
            self._next_scan = now + min(
                300, max(SCAN_SECONDS, _REST_PER_SECOND_OF_SCANNING * (now - started))
            )

    def _list(self) -> None:
        """Any thread may have scanned, and any program may have written."""
        session, project, post = self._session, self._project, self._task.post
        scans, is_first = project.scans, self._scans_listed is None
        self._is_behind |= project.database.changed_elsewhere()
        if scans != self._scans_listed or self._is_behind:
            if (images := project.images()) != session.images.all or scans != self._scans_listed:
                post(session.images.set_all, Indexed.of(images))
            if scans or not is_first:
                post(session.edits.announce, Changed())
            self._scans_listed, self._is_behind = scans, False
        if notices := [notice for notice in project.notices() if notice not in self._said]:
            self._said.update(notices)
            post(session.messages.say, " ".join(notices[:3]))

    def _identify(self) -> None:
        if (image := self._session.images.current) and self._session.pictures.current:
            self._project.identify_ahead(image)
