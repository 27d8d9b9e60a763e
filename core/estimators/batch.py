"""Running an estimator over many images. OpenCV and the networks release the GIL, so threads serve."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

import cv2

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import Context, Estimator
from eyeline.core.estimators.runs import estimator_of, source_layer
from eyeline.core.face import Face
from eyeline.core.images import Pixels
from eyeline.core.store.project import Project, Result
from eyeline.core.store.records import Image, Layer

_SECONDS_BETWEEN_SAVES = 0.2


def pending_images(project: Project, run: Layer, images: Iterable[Image] | None = None) -> list[Image]:
    """What the run has still to process. Images that failed are tried again."""
    # Labels may have changed since, so a run that takes its faces from them starts afresh.
    marks = {} if source_layer(project, run) else project.all_marks(run)
    images = project.images() if images is None else images
    return [i for i in images if not i.missing and not (i.id in marks and marks[i.id].done)]


def estimate_image(
    estimator: Estimator, image: Image, load: Callable[[Image], Pixels], context: Context | None = None
) -> Result:
    """One image's result. A failure becomes the result's error, so that the other images go on."""
    try:
        pixels = load(image)
        started = time.perf_counter()
        faces, trace = estimator.estimate(pixels, context or Context())
    except Cancelled:
        raise
    except EyelineError as error:
        return Result(image, error=str(error))
    except Exception as error:
        cause = " ".join(str(error).split())
        return Result(image, error=f"{image.path}: the estimator failed ({type(error).__name__}: {cause})")
    return Result(image, faces, trace, time.perf_counter() - started)


def run_batch(
    project: Project,
    run: Layer,
    images: Iterable[Image] | None = None,
    jobs: int | None = None,
    on_stored: Callable[[Sequence[Result]], None] = lambda results: None,
    on_face: Callable[[Image, Face], None] = lambda image, face: None,
    cancel: threading.Event | None = None,
    load: Callable[[Image], Pixels] | None = None,
) -> None:
    """Process the pending images on `jobs` threads (by default one a core), storing results as they come.

    Setting `cancel` raises Cancelled. Finished images are kept then too, and a later call goes on from there.
    """
    pending = pending_images(project, run, images)
    if not pending:
        return
    jobs = min(jobs or core_count(), len(pending))
    stop = threading.Event()
    source = source_layer(project, run)
    local = threading.local()

    def work(image: Image) -> Result:
        if not hasattr(local, "estimator"):
            local.estimator = estimator_of(run)
        given = project.faces(source, image) if source else None
        context = Context(lambda face: on_face(image, face), stop, given)
        return estimate_image(local.estimator, image, load or project.pixels, context)

    finished: list[Result] = []

    def store() -> None:
        if results := finished.copy():
            project.store_results(run, results)
            finished.clear()
            on_stored(results)

    queue = iter(pending)
    running: set[Future[Result]] = set()
    saved = 0.0
    with opencv_threads(1 if len(pending) > 1 else core_count()), ThreadPoolExecutor(jobs) as pool:
        try:
            while running := running | {pool.submit(work, i) for i in islice(queue, 4 * jobs - len(running))}:
                done, running = wait(running, 0.05, FIRST_COMPLETED)
                finished.extend(future.result() for future in done)
                if cancel and cancel.is_set():
                    raise Cancelled
                if finished and time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    store()
                    saved = time.monotonic()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
            store()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
