"""Runs estimators behind the window, one job after another."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from eyeline.core.errors import Cancelled, SaveError
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.batch import pending_images, run_batch
from eyeline.core.estimators.runs import estimator_of, run_for, source_layer
from eyeline.core.estimators.work import estimate_image, item_for
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result
from eyeline.core.wording import count_of
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task


class Job(NamedTuple):
    estimator: str
    settings: Mapping[str, object]
    images: Sequence[Image] | None  # None for all
    is_shown: bool


class Progress(NamedTuple):
    name: str
    done: int = 0
    total: int = 0
    failed: int = 0
    started: float = 0.0

    @property
    def seconds_left(self) -> float | None:
        return (time.monotonic() - self.started) / self.done * (self.total - self.done) if self.done else None


class Runner(QObject):
    progressed = Signal()  # `progress`, which is None when idle

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self._session = session
        self._jobs: deque[Job] = deque()
        self._task: Task | None = None
        self._run: Layer | None = None
        self.progress: Progress | None = None
        session.document.changed.connect(self._forget)

    def start(
        self,
        estimator: str,
        settings: Mapping[str, object] | None = None,
        images: Sequence[Image] | None = None,
        is_shown: bool = True,
    ) -> None:
        """Compute what the run lacks for these images (by default all), and make it the current run."""
        self._jobs.append(Job(estimator, settings or {}, images, is_shown))
        self._next()

    def cancel(self) -> None:
        self._jobs.clear()
        if self._task:
            self._task.cancel()

    def cancel_run(self, run: Layer) -> None:
        """Drop the job in hand, without a word, if it is this run's."""
        if self._task and self._run and self._run.id == run.id:
            self._task.abandon()
            self._end()

    def _forget(self) -> None:
        self._jobs.clear()
        self._end()

    def _next(self) -> None:
        if self._jobs and not self._task and (project := self._session.document.project):
            job = self._jobs.popleft()
            self._report(Progress(job.estimator))
            self._task = self._session.tasks.start(
                lambda task: self._work(task, project, job), self._finished, lambda e: self._failed(e, job)
            )

    def _work(self, task: Task, project: Project, job: Job) -> None:
        session = self._session
        run = run_for(project, job.estimator, job.settings)
        pending = pending_images(project, run, job.images)
        task.post(self._begin, run, job.is_shown, len(pending))
        # The image on show goes first, in this process, so that its faces appear as they are found.
        shown = session.images.current
        image = next((image for image in pending if shown and image.id == shown.id), None)
        item = image and item_for(project, source_layer(project, run), image)
        if image and item and not item.refusal and not project.marks(run, image).error:
            pending.remove(image)
            context = Context(
                lambda face: task.post(session.faces.add_early, run, image, face), task.cancelled, item.faces
            )
            result = estimate_image(
                estimator_of(run), image, partial(session.pictures.pixels, project), context
            )
            task.post(self._stored, run, project.store_results(run, [result]))
        run_batch(
            project, run, pending, on_stored=partial(task.post, self._stored, run), cancel=task.cancelled
        )

    def _begin(self, run: Layer, is_shown: bool, total: int) -> None:
        self._run = run
        self._report(Progress(run.name, total=total, started=time.monotonic()))
        if is_shown:
            self._session.layers.choose(run)
        else:
            self._session.layers.reload()

    def _stored(self, run: Layer, results: Sequence[Result]) -> None:
        self._session.edits.announce(Changed({run.id}, {result.image.id for result in results}))
        if now := self.progress:
            failed = sum(bool(result.error) for result in results)
            self._report(now._replace(done=now.done + len(results), failed=now.failed + failed))

    def _finished(self, _: None) -> None:
        if now := self.progress:
            failures = f" {now.failed:,} failed, and the list says why." * bool(now.failed)
            outcome = f"processed {count_of(now.done, 'image')}" if now.total else "has these results already"
            hidden = " Blind mode hides them." * self._session.layers.blind
            self._session.messages.say(f"{now.name} {outcome}.{failures}{hidden}")
        self._end()

    def _failed(self, error: Exception, job: Job) -> None:
        if isinstance(error, SaveError) and self._session.edits.recover(error):
            self._jobs.appendleft(job)
        self._end()
        if isinstance(error, Cancelled | SaveError):
            self._session.messages.say(
                "Stopped. Finished images are kept, and running again goes on from there."
            )
        else:
            raise error

    def _end(self) -> None:
        self._task = self._run = None
        self._report(None)
        self._next()
        self._session.faces.drop_early()  # last, since it reads the project and can fail

    def _report(self, progress: Progress | None) -> None:
        self.progress = progress
        self.progressed.emit()
