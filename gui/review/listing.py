"""Keeps the review's queue in step with the project, and has the proposals computed."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QObject, Signal

from eyeline.core import DEFAULT_ESTIMATOR, Layer, Progress
from eyeline.core.labelling.review.queue import Order, ReviewQueue, Source, Stage
from eyeline.core.labelling.teaching.proposers import REVIEW_BATCH, LiveProposer, RunProposer
from eyeline.core.wording import count_of
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, TaskSlot
from eyeline.gui.widgets.builders import Soon

_MOST_READ_AT_ONCE = 150  # images
_SECONDS_WORTH_WAITING = 10
_MS_BETWEEN_LOOKS = 500  # at a run's new results


class Listing(QObject):
    """Edits show at once. A run's results wait for `take_results`, so that no page changes under the user."""

    changed = Signal()  # the queue, or what `why_empty` says
    edited = Signal(object)  # the ids of images, after `changed`

    def __init__(self, session: Session, runner: Runner, proposals: Proposals, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._runner, self._proposals = session, runner, proposals
        self._task, self._batching = TaskSlot(session.tasks), TaskSlot(session.tasks)
        self._recovery = Recovery(self, self._refresh, lambda _: self.changed.emit())
        self._soon = Soon(self, _MS_BETWEEN_LOOKS, self.take_results)
        self._is_active = False
        self.stage: Stage = "proposals"
        self.order = Order()
        self._reset()
        session.document.resetting.connect(self._reset)
        session.layers.changed.connect(self._refresh)
        session.images.all_changed.connect(lambda: self._follow(Changed()))
        session.edits.written.connect(self._follow)
        runner.progressed.connect(self._follow_run)

    def _reset(self) -> None:
        self._recovery.reset()
        self._latest: ReviewQueue | None = None
        self.queue: ReviewQueue | None = None  # the latest, unless that is waiting for more proposals
        self.kept_ids: set[str] = set()  # of proposals that were corrected on this page, and so are labels
        self._against_id: int | None = None
        self._is_outdated = self._has_started = False
        self._edited: set[int] = set()  # image ids, like the next
        self._found: set[int] = set()
        self._in_work: set[int] = set()
        self._coming: tuple[Source, Order] | None = None
        # A model that keeps learning proposes a batch of images at a time. These are their ids.
        self.batch: set[int] | None = None
        self._passed: set[int] = set()
        self._progress = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._task or self._batching)

    @property
    def has_more_coming(self) -> bool:
        return self.stage == "proposals" and bool(self._found or self._runner.progress)

    @property
    def against(self) -> Layer | None:
        return next((each for each in self.comparable if each.id == self._against_id), None)

    @property
    def comparable(self) -> list[Layer]:
        layers = self._session.layers
        own = layers.proposal_run if self.stage == "proposals" else layers.labels
        return [each for each in layers.visible if self.stage != "images" and not (own and own.id == each.id)]

    def show(self, stage: Stage, order: Order, against: Layer | None) -> None:
        is_new_stage = stage != self.stage
        self.stage, self.order, self._against_id = stage, order, against.id if against else None
        if is_new_stage:
            self.kept_ids = set()
            self._start_proposing()
        self.take_results()

    def set_active(self, is_active: bool) -> None:
        """While it is out of sight, it only notes what has changed."""
        self._is_active = is_active
        self._proposals.set_paused(is_active)
        if is_active:
            self._start_proposing()
            self._refresh()
        elif self._batching:
            self._batching.abandon()
            self.batch = None

    def take_results(self) -> None:
        self._edited, self._found = self._edited | self._found, set()
        self._refresh(must_arrange=True)

    def leave_page(self, image_ids: Collection[int]) -> None:
        """Corrected proposals leave the queue with it."""
        if self.kept_ids:
            self.kept_ids = set()
            self._edited.update(image_ids)
            self._refresh()

    def why_empty(self) -> str:
        layers, queue = self._session.layers, self.queue
        if not self._session.document.project:
            return "Open a folder to review it."
        if self._recovery.problem:
            return self._recovery.problem
        if self.stage == "proposals":
            if not layers.may_propose:
                return "Proposals are off. Leave blind mode, and tick Estimate > Propose labels."
            if self._batching:
                return f"Looking for faces: {self._progress:,.0f} so far…"
            if not self._proposals.proposer:
                return "Nothing proposes these points yet. See the Learning panel."
            if progress := self._runner.progress:
                return f"Looking for faces: {progress.done:,} of {count_of(progress.total, 'image')}…"
        if queue is None or self._task:
            return f"Reading: {self._progress:,.0f} images so far…" if self._progress else "Reading…"
        if queue.unfiltered and self.batch and self.stage == "proposals":
            return f"None of this batch of {queue.unfiltered:,} passes the filter. Skip brings the next."
        if queue.unfiltered:
            return f"None of the {queue.unfiltered:,} passes the filter."
        return {
            "proposals": "No proposal is left to review.",
            "labels": f'"{queue.source.layer.name}" has no label to review.',
            "images": "No image is left to finish.",
        }[self.stage]

    # Proposals

    def next_batch(self) -> None:
        if not isinstance(proposer := self._proposals.proposer, LiveProposer):
            return
        self._passed |= self.batch or set()
        self.batch, self.queue, self._progress = set(), None, 0
        self._task.abandon()
        task = self._batching.start(partial(proposer.review_batch, set(self._passed)), self._take_batch)
        task.on_progress = self._show_progress
        self.changed.emit()

    def _start_proposing(self) -> None:
        is_wanted = self._is_active and self.stage == "proposals" and self._session.layers.may_propose
        proposer = self._proposals.proposer if is_wanted else None
        self._has_started = proposer is not None
        if isinstance(proposer, LiveProposer):
            if not (self.batch and self.queue and self.queue.source.stage == "proposals"):
                self.batch, self._passed = None, set()
                self.next_batch()
            return
        self._batching.abandon()
        self._is_outdated |= self.batch is not None
        self.batch = None
        if isinstance(proposer, RunProposer) and not self._runner.progress:
            if proposer.chosen:
                self._runner.start_like(proposer.chosen, is_shown=False)
            else:
                self._runner.start(DEFAULT_ESTIMATOR, is_shown=False)

    def _take_batch(self, batch: set[int]) -> None:
        self.batch, self._is_outdated = batch | (self.batch or set()), True
        if self._passed and not self.batch:  # only what was skipped is left
            self._passed = set()
            self.next_batch()
            return
        self._session.layers.reload()
        if run := self._session.layers.proposal_run:
            self._session.edits.announce(Changed({run.id}))

    # The queue

    def _source(self) -> Source | None:
        layers = self._session.layers
        run = None if self.stage == "labels" else layers.proposal_run
        if not layers.labels or (self.stage == "proposals" and not run):
            return None
        return Source(self.stage, layers.labels, run, self.against)

    def _follow(self, changed: Changed) -> None:
        source = self._source()
        is_edit = source is not None and changed.touches(source.layer)
        if not (is_edit or (source and any(map(changed.touches, (source.proposal_run, source.against))))):
            # It may be of a layer that was on show before, and is chosen again before the next look.
            self._is_outdated |= self._latest is not None and self._latest.source != source
        elif changed.image_ids is None:
            self._is_outdated = True
            self._task.abandon()
            self._refresh()
        elif is_edit:
            if self._is_active and self.batch is not None:  # an undo may reach back into an earlier batch
                self.batch = self.batch | set(changed.image_ids)
            self._edited.update(changed.image_ids)
            self._refresh()
            self.edited.emit(changed.image_ids)
        else:
            self._found.update(changed.image_ids)
            if not self.queue:
                self._soon.ask()

    def _follow_run(self) -> None:
        if self._runner.progress:
            if not self.queue:
                self.changed.emit()
        elif not self.queue or self.stage == "labels":
            self.take_results()
        else:
            self.changed.emit()

    def _refresh(self, must_arrange: bool = False) -> None:
        session, source, latest = self._session, self._source(), self._latest
        project, images = session.document.project, session.images.all
        if not self._is_active:
            return
        if not self._has_started and self.stage == "proposals" and images:
            self._start_proposing()
        if not (project and source) or self._batching:
            self._task.abandon()
            self.queue = None
            self._replace(None)
        elif self._task and self._coming == (source, self.order):
            if self.queue and self.queue.source == source and 0 < len(self._edited) <= _MOST_READ_AT_ONCE:
                self.queue = self.queue.updated([*map(session.images.by_id, self._edited)], self.kept_ids)
        elif latest is None or latest.source != source or self._is_outdated:
            self._start(source, None)
        elif len(self._edited) > _MOST_READ_AT_ONCE or latest.order != self.order or self._task:
            self._start(source, latest)
        else:
            if has_news := bool(self._edited):
                latest = latest.updated([*map(session.images.by_id, self._edited)], self.kept_ids)
                self._latest, self._edited = latest, set()
            if not latest.is_arranged or (must_arrange and has_news):
                self._start(source, latest)
            else:
                self._offer(latest)
        self.changed.emit()
        if self.batch and self.queue is not None and not (self.queue.unfiltered or self.is_busy):
            self.next_batch()

    def _start(self, source: Source, base: ReviewQueue | None) -> None:
        session, order, kept = self._session, self.order, set(self.kept_ids)
        project, images, batch = session.document.project, session.images.all, self.batch
        assert project
        if self.queue is not None and self.queue.source != source:
            self.queue = None
        # Until the task has ended, whatever replaces it must read everything that this one would have.
        ids, self._edited = self._edited | (self._in_work if self._task else set()), set()
        self._coming, self._in_work, self._is_outdated = (source, order), ids, base is None
        if base is None:
            self._found = set()

        def work(progress: Progress) -> ReviewQueue:
            among = images if batch is None else [image for image in images if image.id in batch]
            if base is None:
                return ReviewQueue.read(project, source, order, among, progress, kept)
            changed = [image for image in among if image.id in ids]
            return base.updated(changed, kept, progress).arranged(order, among, progress)

        self._progress = 0.0
        self._task.start(work, self._take, self._fail).on_progress = self._show_progress

    def _show_progress(self, done: float, total: float) -> None:
        self._progress = done
        if not self.queue:
            self.changed.emit()

    def _take(self, queue: ReviewQueue) -> None:
        self._recovery.reset()
        self._replace(queue)
        self._is_outdated = False
        if self._found and not (self.queue or self._runner.progress):
            self.take_results()
        else:
            self._refresh()

    def _replace(self, queue: ReviewQueue | None) -> None:
        if self._latest is not None:
            self._session.tasks.discard(self._latest.held)
        self._latest = queue

    def _offer(self, queue: ReviewQueue) -> None:
        """A first page waits for the end of a short run, and in a long one until it can be filled."""
        run = self._runner.progress if self.stage == "proposals" else None
        is_filling = run and (len(queue) < REVIEW_BATCH or (run.seconds_left or 0) < _SECONDS_WORTH_WAITING)
        self.queue = None if is_filling and not self.queue else queue
        if self._found and not self.queue:
            self._soon.ask()

    def _fail(self, error: Exception) -> None:
        self.queue, self._is_outdated = None, True
        self._recovery.failed("The list cannot be read for now.", error)
