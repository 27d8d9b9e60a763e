"""Runs estimators in the background, one job after another."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from eyeline.core import Cancelled, Face, Image, Layer, Project, Result, SaveError
from eyeline.core.estimators.batch import OnShow, run_estimator
from eyeline.core.estimators.runs import unchosen_files
from eyeline.core.labelling.teaching.live_run import is_live
from eyeline.core.labelling.teaching.proposers import LiveProposer
from eyeline.core.wording import count_of
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.learning.weights import may_start
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets.builders import ask, show_problem


class Job(NamedTuple):
    estimator: str
    settings: Mapping[str, object]
    images: Sequence[Image] | None  # None for all
    is_shown: bool
    live: LiveProposer | None = None  # in place of the estimator and its settings


class RunStatus(NamedTuple):
    name: str
    done: int = 0
    total: int = 0
    failed: int = 0
    started: float = 0.0
    traceback: str = ""  # of the first failure in a user's own function

    @property
    def seconds_left(self) -> float | None:
        return (time.monotonic() - self.started) / self.done * (self.total - self.done) if self.done else None


class Runner(QObject):
    progressed = Signal()  # `progress`, which is None when idle

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session.document)
        self._session, self._window = session, window
        self._jobs: deque[Job] = deque()
        self._task = TaskSlot(session.tasks)
        self._run: Layer | None = None
        self.progress: RunStatus | None = None
        self.set_live_lookup(lambda run: None)
        session.document.changed.connect(self._forget)

    def set_live_lookup(self, lookup: Callable[[Layer], LiveProposer | None]) -> None:
        """What gives the present model of a live run."""
        self._live_of = lookup

    def start(
        self,
        estimator: str,
        settings: Mapping[str, object] | None = None,
        images: Sequence[Image] | None = None,
        is_shown: bool = True,
    ) -> None:
        """Compute what the run lacks for these images (by default all), and make it the current run.

        The settings count as the user's own choice. For those of a stored run, use `start_like`.
        """
        if may_start(estimator, self._session.tasks, self._window):
            self._jobs.append(Job(estimator, settings or {}, images, is_shown))
            self._next()

    def start_like(self, run: Layer, images: Sequence[Image] | None = None, is_shown: bool = True) -> None:
        """With a stored run's estimator and parameters."""
        if live := self._live_of(run):
            self._jobs.append(Job(run.estimator, {}, images, is_shown, live))
            self._next()
        elif is_live(run):
            self._session.messages.say(f'"{run.name}" has no model now. See Estimate > Learn from my labels.')
        elif self.may_use(run, run.parameters):
            self.start(run.estimator, run.parameters, images, is_shown)

    def may_use(self, run: Layer, keys: Collection[str]) -> bool:
        """These parameters of a stored run. It asks about files that only the project names."""
        project = self._session.document.project
        if not (names := unchosen_files(project, run, keys) if project else []):
            return True
        return ask(
            self._window,
            f'"{run.name}" uses files that the project names:\n\n' + "\n".join(names),
            "Code or a model from someone else can do anything that you can. Go on only if you trust them.",
            "Use these files",
            is_final=True,
        )

    def cancel(self) -> None:
        self._jobs.clear()
        self._task.cancel()

    def cancel_run(self, run: Layer) -> None:
        """Stop the current job, with no message, if it is this run's."""
        if self._task and self._run and self._run.id == run.id:
            self._task.abandon()
            self._end()

    def _forget(self) -> None:
        self._jobs.clear()
        self._end()

    def _next(self) -> None:
        if self._jobs and not self._task and (project := self._session.document.project):
            job = self._jobs.popleft()
            self._report(RunStatus(job.estimator))
            self._task.start(
                partial(self._work, project, job), partial(self._finished, job), partial(self._failed, job)
            )

    def _work(self, project: Project, job: Job, task: Task) -> None:
        def on_start(run: Layer, total: int) -> None:
            task.post(self._begin, run, job.is_shown, total)

        if job.live:
            job.live.complete(job.images, task, on_start, partial(task.post, self._stored))
            return
        on_show = None
        if image := self._session.images.current:
            load = partial(self._session.pictures.pixels, project)
            on_show = OnShow(image, load, partial(task.post, self._found, image))
        run_estimator(
            project,
            job.estimator,
            job.settings,
            job.images,
            progress=task,
            on_start=on_start,
            on_stored=partial(task.post, self._stored),
            on_show=on_show,
        )

    def _begin(self, run: Layer, is_shown: bool, total: int) -> None:
        self._run = run
        self._report(RunStatus(run.name, total=total, started=time.monotonic()))
        if is_shown:
            self._session.layers.choose(run)
        else:
            self._session.layers.reload()

    def _found(self, image: Image, face: Face) -> None:
        if self._run:
            self._session.faces.add_early(self._run, image, face)

    def _stored(self, results: Sequence[Result]) -> None:
        if self._run:
            self._session.edits.announce(Changed({self._run.id}, {result.image.id for result in results}))
        if now := self.progress:
            failed = sum(bool(result.error) for result in results)
            traceback = now.traceback or next((r.error for r in results if "\n" in r.error), "")
            self._report(
                now._replace(done=now.done + len(results), failed=now.failed + failed, traceback=traceback)
            )

    def _finished(self, job: Job, _: None) -> None:
        if (now := self.progress) and (now.total or job.is_shown):
            failures = f" {now.failed:,} failed, and the list says why." if now.failed else ""
            outcome = f"processed {count_of(now.done, 'image')}" if now.total else "has these results already"
            hidden = " Blind mode hides them." if self._session.layers.blind else ""
            self._session.messages.say(f"{now.name} {outcome}.{failures}{hidden}")
            if now.traceback:
                first, details = now.traceback.split("\n", 1)
                summary = f"{now.name} failed on {count_of(now.failed, 'image')}, such as {first}"
                show_problem(self._window, summary, details)
        self._end()

    def _failed(self, job: Job, error: Exception) -> None:
        if isinstance(error, SaveError) and self._session.edits.recover(error):
            self._jobs.appendleft(job)
        self._end()
        if not isinstance(error, Cancelled | SaveError):
            self._session.layers.reload()  # a run that is stopped for its angles is deleted
            raise error
        self._session.messages.say("Stopped. Finished images are kept, and running again goes on from there.")

    def _end(self) -> None:
        self._run = None
        self._report(None)
        self._next()
        self._session.faces.drop_early()  # last, since it reads the project and can fail

    def _report(self, progress: RunStatus | None) -> None:
        self.progress = progress
        self.progressed.emit()
