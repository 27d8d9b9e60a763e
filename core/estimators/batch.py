"""Running an estimator over a project's images, and storing the results as they come."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from eyeline.core.errors import Cancelled
from eyeline.core.estimators.cluster import STILLS_PER_PIECE, cluster_results
from eyeline.core.estimators.processes import local_results
from eyeline.core.estimators.runs import source_layer
from eyeline.core.estimators.work import pieces
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result
from eyeline.core.threads import core_count

_SECONDS_BETWEEN_SAVES = 0.1


def pending_images(project: Project, run: Layer, images: Iterable[Image] | None = None) -> list[Image]:
    """What the run has still to process. Images that failed are tried again."""
    images = project.catch_up(images)
    # Labels may have changed since, so a run that takes its faces from them starts afresh.
    marks = {} if source_layer(project, run) else project.all_marks(run)
    return [i for i in images if not i.missing and not (i.id in marks and marks[i.id].done)]


def run_batch(
    project: Project,
    run: Layer,
    images: Iterable[Image] | None = None,
    jobs: int | None = None,
    on_stored: Callable[[Sequence[Result]], None] = lambda results: None,
    cancel: threading.Event | None = None,
    scheduler: str | None = None,
) -> None:
    """Process the pending images in `jobs` processes (by default one a core), or on a Dask cluster.

    Setting `cancel` raises Cancelled. Finished images are kept then too, and a later call goes on from there.
    """
    pending = pending_images(project, run, images)
    if not pending:
        return
    work = pieces(project, run, pending, STILLS_PER_PIECE if scheduler else 1)
    if scheduler:
        stream = cluster_results(project.root, run, work, scheduler)
    else:
        cores = jobs or core_count()
        workers = min(cores, len(pending))
        stream = local_results(project.root, run, work, workers, cores // workers)
    finished: list[Result] = []

    def store() -> None:
        if finished:
            results = project.store_results(run, finished)
            finished.clear()
            on_stored(results)

    saved = 0.0
    try:
        with closing(stream):
            for results in stream:
                finished += results
                if cancel and cancel.is_set():
                    raise Cancelled
                if finished and time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    store()
                    saved = time.monotonic()
    finally:
        store()
