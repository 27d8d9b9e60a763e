"""The one way to spread a workload's images over workers. A worker that crashes costs only its image."""

from bisect import bisect
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import groupby

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.work import Answer, Question, Workload
from eyeline.core.estimators.workers.cluster import STILLS_PER_PIECE, cluster_answers
from eyeline.core.estimators.workers.processes import local_answers
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Result
from eyeline.core.threads import core_count


def execute(
    workload: Workload[Answer],
    project: Project,
    images: Sequence[Image],
    question: Callable[[Image], Question],
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
) -> Generator[list[Answer | Result]]:
    """Answers as they come, or an empty list after a short wait. Closing it stops the workers.

    A crash gives a Result with an error. Unless `threads` is given, the workers share the `jobs` cores.
    """
    parts = pieces(project, images, STILLS_PER_PIECE if scheduler else 1)
    questions = (list(map(question, part)) for part in parts)
    if not all(recipe.is_portable for recipe in workload.recipes):
        if scheduler:
            raise EyelineError(
                f"{workload.name} cannot be pickled, so a cluster needs it as FILE.py:FUNCTION."
            )
        worker = workload.start()
        return ([worker(each)] for piece in questions for each in piece)
    if scheduler:
        return cluster_answers(workload, questions, scheduler)
    cores = jobs or core_count()
    workers = max(1, min(cores, len(images)))
    return local_answers(workload, questions, workers, threads or cores // workers)


def pieces(project: Project, images: Iterable[Image], stills: int) -> Iterator[list[Image]]:
    """Stills go `stills` to a piece. A video is cut at key frames, so no worker decodes another's frames."""
    for video, group in groupby(images, lambda image: None if image.frame is None else image.path):
        members = list(group)
        if video:
            yield from _sections(project, members)
        else:
            yield from (members[start : start + stills] for start in range(0, len(members), stills))


def _sections(project: Project, frames: list[Image]) -> Iterator[list[Image]]:
    starts = index.section_starts if (index := project.media.clip_index(frames[0])) else []
    return (list(group) for _, group in groupby(frames, lambda image: bisect(starts, image.frame or 0)))
