"""What proposals come from: a run of any estimator with points, or the model that follows the labels."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimator, Proposer, scheme_of
from eyeline.core.estimators.batch import question_for
from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR, create_estimator
from eyeline.core.estimators.runs import estimator_of, run_for
from eyeline.core.estimators.work import Load, RunWorker, estimate_image
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling.proposals import open_proposals
from eyeline.core.labelling.review.queue import Order, ReviewQueue, Source
from eyeline.core.labelling.teaching.live_run import Making, live_run, making_of, renewed
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import Scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks, Result

if TYPE_CHECKING:
    from eyeline.core.labelling.teaching.teacher import Taught

REVIEW_BATCH = 48  # proposals
_UNDER_CLICK = 0.7  # in face sizes


def can_propose(given: Scheme | None, wanted: Scheme) -> bool:
    """Whether faces with the given points have any to show in a layer of the wanted ones."""
    return bool(given and ((given.right_eye and wanted.right_eye) or max(given.places_in(wanted)) >= 0))


def check_proposer(project: Project, run: Layer, layer: Layer) -> None:
    """Raises EyelineError unless the run's estimator can be made, and gives points that the layer has."""
    if not (scheme := scheme_of(estimator_of(project, run))):
        raise EyelineError(f'"{run.name}" gives no eyes or points, so it cannot propose labels.')
    if not (can_propose(scheme, layer.scheme) or can_propose(run.scheme, layer.scheme)):
        raise EyelineError(f'"{run.name}" gives none of the points of "{layer.name}".')


class RunProposer:
    """Each result is computed once. Without a `chosen` run it is `eyenet`. One thread at a time renews."""

    def __init__(self, project: Project, chosen: Layer | None = None) -> None:
        self._project, self.chosen = project, chosen
        self._worker: RunWorker | None = None

    def run(self) -> Layer:
        return self.chosen or run_for(self._project, DEFAULT_ESTIMATOR)

    def is_due(self, run: Layer, image: Image, is_held: bool = False) -> bool:
        return self._project.marks(run, image) == Marks()

    def renew(
        self, run: Layer, image: Image, load: Load, progress: Progress, is_held: Callable[[], bool]
    ) -> None:
        project = self._project
        self._worker = self._worker or RunWorker(project.root, [self._new_estimator()], project.media)
        if not project.marks(run, image).done:
            result = self._worker(question_for(project, run)(image), Context(progress=progress), load)
            project.store_results(run, [result])

    def propose_at(self, pixels: Pixels, point: Point) -> Face | None:
        if isinstance(estimator := self._new_estimator(), Proposer):
            return estimator.propose_at(pixels, point)
        faces = estimator.estimate(pixels, Context()).faces
        under = [face for face in faces if math.dist(face.centre, point) < _UNDER_CLICK * face.size]
        return min(under, key=lambda face: math.dist(face.centre, point), default=None)

    def _new_estimator(self) -> Estimator:
        return estimator_of(self._project, self.chosen) if self.chosen else create_estimator()


class LiveProposer(NamedTuple):
    """A result of an earlier model is computed again when it is next needed."""

    project: Project
    taught: "Taught"

    def run(self) -> Layer:
        return live_run(self.project, self.taught.layer)

    def is_due(self, run: Layer, image: Image, is_held: bool = False) -> bool:
        """`is_held` if its proposals are on show, and must stay where they are."""
        project, taught = self.project, self.taught
        if project.marks(taught.layer, image).done:
            return False
        if (marks := project.marks(run, image)) == Marks():
            return True
        making = making_of(project.trace(run, image))
        if taught.waiting and making.faces > taught.learning.model.faces:
            return False  # it is from a fuller model, made before the project was opened again
        return making.stamp != taught.stamp or (making.was_held and not (is_held or marks.error))

    def renew(
        self, run: Layer, image: Image, load: Load, progress: Progress, is_held: Callable[[], bool]
    ) -> None:
        """`is_held` is asked last, since the user may start on the image meanwhile."""
        result = self._estimate(image, load, progress)
        self._store(run, result, was_held=is_held(), is_whole=False)

    def propose_at(self, pixels: Pixels, point: Point) -> Face | None:
        return self.taught.estimator().propose_at(pixels, point)

    def complete(
        self,
        images: Iterable[Image] | None = None,
        progress: Progress = UNWATCHED,
        on_start: Callable[[Layer, int], object] = lambda run, pending: None,
        on_stored: Callable[[Sequence[Result]], object] = lambda results: None,
    ) -> None:
        """As `run_estimator` does: this model's own results for these images, by default all."""
        project, run, whole = self.project, self.run(), self._making()
        current = {id_ for id_, trace in project.traces(run) if making_of(trace) == whole}
        current &= project.done_ids(run)
        pending = [i for i in project.catch_up(images) if not i.missing and i.id not in current]
        on_start(run, len(pending))
        for image in progress.each(pending):
            on_stored(self._store(run, self._estimate(image, project.pixels, progress)))

    def review_batch(self, passed: Collection[int] = (), progress: Progress = UNWATCHED) -> set[int]:
        """The ids of images with a few pages of this model's proposals, other than those `passed`.

        Images that earlier models were least sure of go first.
        """
        project, layer, run = self.project, self.taught.layer, self.run()
        done, batch, found = project.done_ids(layer), set(), 0
        queue = ReviewQueue.read(project, Source("proposals", layer, run), Order(by="confidence"))
        known = [item.image for item in queue]
        labelled = project.face_counts(layer)
        for image in dict.fromkeys([*known, *sorted(project.images(), key=lambda i: i.id in labelled)]):
            if image.missing or image.id in done or image.id in passed:
                continue
            if self.is_due(run, image):
                self.renew(run, project.catch_up([image])[0], project.pixels, progress, lambda: False)
            marks = project.marks(layer, image)
            if proposals := open_proposals(project.faces(layer, image), marks, project.faces(run, image)):
                batch.add(image.id)
                found += len(proposals)
            if found >= REVIEW_BATCH:
                break
            progress.report(found, REVIEW_BATCH)
        return batch

    def _estimate(self, image: Image, load: Load, progress: Progress) -> Result:
        context = Context(progress=progress)
        return estimate_image(self.taught.estimator(), image, load, context, self.project.root)

    def _making(self, **how: bool) -> Making:
        return Making(self.taught.stamp, self.taught.learning.model.faces, **how)

    def _store(self, run: Layer, result: Result, **how: bool) -> list[Result]:
        result = renewed(self.project, run, self.taught.layer, result, self._making(**how))
        return self.project.store_results(run, [result])
