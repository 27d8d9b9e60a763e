"""Running an estimator over a project's images, and storing the results as they come."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from eyeline.core.estimators.base import Context
from eyeline.core.estimators.executor import execute
from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR
from eyeline.core.estimators.runs import estimator_of, run_for, source_layer
from eyeline.core.estimators.work import Question, RunWorker, Workload, estimate_image
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result

_SECONDS_BETWEEN_SAVES = 0.1


class OnShow(NamedTuple):
    """An image that goes first and in this process, so that its faces appear as they are found."""

    image: Image
    load: Callable[[Image], Pixels]
    on_face: Callable[[Face], None]


def pending_images(project: Project, run: Layer, images: Iterable[Image] | None = None) -> list[Image]:
    """What the run has still to process. Images that failed are tried again."""
    images = project.catch_up(images)
    # Labels may have changed since, so a run that takes its faces from them starts afresh.
    marks = {} if source_layer(project, run) else project.all_marks(run)
    return [i for i in images if not i.missing and not (i.id in marks and marks[i.id].done)]


def run_estimator(
    project: Project,
    estimator: str | Layer = DEFAULT_ESTIMATOR,
    settings: Mapping[str, object] | None = None,
    images: Iterable[Image] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = UNWATCHED,
    on_start: Callable[[Layer, int], object] = lambda run, pending: None,
    on_stored: Callable[[Sequence[Result]], object] = lambda results: None,
    on_show: OnShow | None = None,
) -> Layer:
    """Compute what a run lacks for these images (by default all), and give the run.

    `estimator` is a name, which with `settings` finds or adds the run, or else the run itself. The work goes
    to `jobs` processes (by default one a core), or to the Dask cluster at `scheduler`. Finished images are
    kept if it is cancelled, and a later call goes on from there.
    """
    if isinstance(estimator, Layer) and settings:
        raise ValueError("A run has its own settings. Name an estimator to give others.")
    run = estimator if isinstance(estimator, Layer) else run_for(project, estimator, settings)
    pending, source = pending_images(project, run, images), source_layer(project, run)
    done, total, saved_at = 0, len(pending), 0.0
    finished: list[Result] = []
    on_start(run, total)

    def question(image: Image) -> Question:
        if source and project.marks(source, image).review:
            refusal = f'{image}: its faces in "{source.name}" are unconfirmed (see `eyeline confirm`)'
            return Question(image, refusal=refusal)
        return Question(image, [project.faces(source, image) if source else None])

    def store() -> None:
        if finished:
            results = project.store_results(run, finished)
            finished.clear()
            on_stored(results)

    if on_show and (first := next((image for image in pending if image.id == on_show.image.id), None)):
        _, faces, refusal = question(first)
        # An image that failed before may crash this process, so it goes to a worker.
        if not refusal and not project.marks(run, first).error:
            context = Context(on_show.on_face, progress, faces[0])
            finished.append(estimate_image(estimator_of(run), first, on_show.load, context, project.root))
            store()
            pending.remove(first)
            done += 1
    if pending:
        workload = Workload(RunWorker, project.root, run, run.estimator)
        try:
            with closing(execute(workload, project, pending, question, jobs, scheduler)) as stream:
                for results in stream:
                    finished += results
                    done += len(results)
                    progress.report(done, total)
                    if finished and time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                        store()
                        saved_at = time.monotonic()
        finally:
            store()
    return run


def run_batch(
    project: Project, run: Layer, images: Iterable[Image] | None = None, jobs: int | None = None
) -> None:
    """The short form of `run_estimator` for a run from `run_for`."""
    run_estimator(project, run, images=images, jobs=jobs)
