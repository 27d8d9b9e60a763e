"""Running an estimator over a project's images, and storing the results as they come."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from eyeline.core.estimators.angle_check import AngleCheck
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.executor import execute
from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR, Choice
from eyeline.core.estimators.runs import recipe_of, run_for
from eyeline.core.estimators.sources import finished_ids, source_of
from eyeline.core.estimators.work import Question, RunWorker, Workload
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
    finished = finished_ids(project, run)
    return [image for image in images if not image.missing and image.id not in finished]


def question_for(project: Project, run: Layer) -> Callable[[Image], Question]:
    """What asks the run's estimator about an image, with the faces that it is given."""
    source = source_of(project, run.estimator, run.parameters)

    def question(image: Image) -> Question:
        if source and not project.marks(source.layer, image).review:
            return Question(image, [project.faces(source.layer, image)])
        if source and source.is_needed:
            refusal = f'{image}: its faces in "{source.layer.name}" are unconfirmed (see `eyeline confirm`)'
            return Question(image, refusal=refusal)
        return Question(image, [None])

    return question


def run_estimator(
    project: Project,
    estimator: Choice | Layer = DEFAULT_ESTIMATOR,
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

    `estimator` is the run itself, or else with `settings` it finds or adds the run: a name, FILE.py:FUNCTION,
    MODEL.toml or a function. The work goes to `jobs` processes (by default one a core), or to the Dask
    cluster at `scheduler`. Finished images are kept if it is cancelled, and a later call goes on from there.
    """
    if isinstance(estimator, Layer) and settings:
        raise ValueError("A run has its own settings. Name an estimator to give others.")
    run = estimator if isinstance(estimator, Layer) else run_for(project, estimator, settings)
    pending, question = pending_images(project, run, images), question_for(project, run)
    recipe = recipe_of(project, run) if pending else None
    done, total, saved_at = 0, len(pending), 0.0
    finished: list[Result] = []
    on_start(run, total)
    if not recipe:
        return run
    check = AngleCheck(project, run)

    def store() -> None:
        if finished:
            results = finished.copy()
            finished.clear()
            check.see(results, are_last=done == total)
            on_stored(project.store_results(run, results))

    first = next((image for image in pending if image.id == on_show.image.id), None) if on_show else None
    # An image that failed before may crash this process, so it goes to a worker.
    if on_show and first and not project.marks(run, first).error:
        worker = RunWorker(project.root, [recipe.build()], project.media)
        finished.append(worker(question(first), Context(on_show.on_face, progress), on_show.load))
        pending.remove(first)
        done += 1
        store()
    if pending:
        workload = Workload(RunWorker, project.root, (recipe,), run.name)
        pending = check.sample_first(pending)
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
