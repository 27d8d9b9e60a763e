"""The review grid: pages of proposals, least certain first, accepted a page at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QImage, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from eyeline.core import DEFAULT_ESTIMATOR
from eyeline.core.labelling.proposals import Proposal, frame_of, review_edit, review_queue
from eyeline.core.labelling.teaching.proposers import LiveProposer, RunProposer
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Gallery, Tile
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.tasks import Recovery, TaskSlot
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import button, column, described, plain_label, row

_MOST_NUMBERED = 12  # points
_ROOM_FOR_NUMBERS = 1.25
_HOW = (
    "Least certain first. X or a right click strikes out a false face. "
    "A double click or Enter opens one to correct it."
)


class ReviewView(QWidget):
    """It starts work when it is shown, and stops when it is hidden. With the focus, it takes its own keys."""

    opened = Signal()  # a face is now current and selected, and the canvas should come into sight

    def __init__(
        self, editor: Editor, runner: Runner, proposals: Proposals, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        session = self._session = editor.session
        self._editor, self._runner, self._proposals = editor, runner, proposals
        # A model that keeps learning proposes a batch of images at a time. These are their ids.
        self._batch: set[int] | None = None
        self._passed: set[int] = set()
        self._batching, self._is_away = TaskSlot(session.tasks), False
        self.queue: list[Proposal] = []
        self.page: list[Proposal] = []
        self._start = 0
        self._struck: set[str] = set()
        self._task = TaskSlot(session.tasks)
        self._is_deciding = False
        self.gallery = described(Gallery(session, side=156, framing=1.1, boxes=False), "Proposals")
        self.summary = plain_label()
        self._recovery = Recovery(self, self.reload, self.summary.setText)
        self.previous = button("Previous", "Previous page (A)", self._go_back, "Previous page")
        self.next = button("Skip", "Leave this page undecided (D)", self._skip, "Next page")
        tip = "Accept these faces, and reject those struck out (W)"
        self.accept_page = button("Accept page", tip, self._decide_page)
        self._keys: dict[int, Callable[[], object]] = {
            Qt.Key.Key_A: self.previous.click,
            Qt.Key.Key_D: self.next.click,
            Qt.Key.Key_W: self.accept_page.click,
            Qt.Key.Key_X: self._strike,
        }
        self.setFocusProxy(self.gallery)
        bottom = row(self.summary, self.previous, self.next, self.accept_page, grow=self.summary)
        column(plain_label(_HOW), self.gallery, bottom, grow=self.gallery, on=self)

        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.gallery.customContextMenuRequested.connect(self._strike)
        self.gallery.tile_opened.connect(self._open)
        self.gallery.installEventFilter(self)
        session.document.changed.connect(self._forget_batch)
        session.layers.changed.connect(self.reload)
        session.edits.written.connect(self._follow_labels)
        runner.progressed.connect(self._follow_run)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The window has the same keys, for the image on the canvas."""
        if not (isinstance(event, QKeyEvent) and event.key() in self._keys and not event.modifiers()):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._keys[event.key()]()
        return True

    def _forget_batch(self) -> None:
        self._batch, self._passed = None, set()

    def _start_work(self) -> None:
        proposer = self._proposals.proposer if self._session.layers.may_propose else None
        is_back, self._is_away = self._is_away, False
        if not isinstance(proposer, LiveProposer):
            self._batch = None
        elif not (is_back and self._batch):
            self._passed = set()
            self._next_batch()
        if isinstance(proposer, RunProposer) and proposer.chosen:
            self._runner.start_like(proposer.chosen, is_shown=False)
        elif isinstance(proposer, RunProposer):
            self._runner.start(DEFAULT_ESTIMATOR, is_shown=False)
        self.reload()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._proposals.set_paused(True)
        if not event.spontaneous():
            self._start_work()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._batching.abandon()
        self._proposals.set_paused(False)

    def _next_batch(self) -> None:
        if not isinstance(proposer := self._proposals.proposer, LiveProposer):
            return
        self._batch, self._start = set(), 0
        task = self._batching.start(partial(proposer.review_batch, set(self._passed)), self._take_batch)
        task.on_progress = lambda done, _: self.summary.setText(f"Looking for faces: {done:,.0f} so far…")
        self.reload()

    def _take_batch(self, batch: set[int]) -> None:
        self._batch = batch
        self._session.layers.reload()
        if run := self._session.layers.proposal_run:
            self._session.edits.announce(Changed({run.id}))
        if self._passed and not batch:  # only what was skipped is left
            self._passed = set()
            self._next_batch()

    def reload(self) -> None:
        project, layers = self._session.document.project, self._session.layers
        layer, run = layers.labels, layers.proposal_run
        self._task.abandon()
        is_computing = self._runner.progress or self._batching
        if self.isVisible() and project and layer and run and not is_computing:
            self._task.start(lambda _: review_queue(project, layer, run), self._take_queue, self._fail)
            self.accept_page.setEnabled(False)
        else:
            self._take([])

    def _go_back(self) -> None:
        self._show_page(self._start - self.gallery.capacity)

    def _skip(self) -> None:
        if self._batch and self._start + len(self.page) >= len(self.queue):
            self._passed |= self._batch
            self._next_batch()
        else:
            self._show_page(self._start + len(self.page))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, lambda: self._show_page(self._start))

    def _follow_labels(self, changed: Changed) -> None:
        if changed.touches(self._session.layers.labels) and not self._is_deciding:
            self.reload()

    def _follow_run(self) -> None:
        if not (self._runner.progress and self.queue):
            self.reload()

    def _fail(self, error: Exception) -> None:
        self._recovery.failed("The proposals cannot be listed for now.", error)

    def _take_queue(self, queue: list[Proposal]) -> None:
        self._take([each for each in queue if self._batch is None or each.image.id in self._batch])
        self._go_on_if_used_up()

    def _go_on_if_used_up(self) -> None:
        if self._batch and not self.queue:
            self._passed |= self._batch
            self._next_batch()

    def _take(self, queue: list[Proposal]) -> None:
        self._recovery.reset()
        self.queue = queue
        self._show_page(self._start)

    def _show_page(self, start: int) -> None:
        size = self.gallery.capacity
        self._start = max(0, start) if start < len(self.queue) else 0
        chosen = None if (at := self.gallery.current_tile) is None else self.page[at].face.id
        self.page = self.queue[self._start : self._start + size]
        self.gallery.set_tiles(len(self.page), lambda number: self._tile(self.page[number]))
        if self.page:  # X and Enter need a tile
            self.gallery.set_current_tile(
                next((n for n, p in enumerate(self.page) if p.face.id == chosen), 0)
            )
        ahead = self.queue[self._start : self._start + 2 * size]
        self.gallery.crops.want(self.gallery.crop_key(self._tile(proposal)) for proposal in ahead)
        self.previous.setEnabled(self._start > 0)
        self.next.setEnabled(bool(self._batch) or self._start + size < len(self.queue))
        self.accept_page.setEnabled(bool(self.page) and not self._task)
        self.summary.setText(self._summary())

    def _summary(self) -> str:
        if self.page:
            first, last = self._start + 1, self._start + len(self.page)
            shown = f"{first:,} to {last:,} of {count_of(len(self.queue), 'proposal')}"
            return f"{shown} in this batch" if self._batch else shown
        if not self._session.layers.may_propose:
            return "Proposals are off. Leave blind mode, and tick Estimate > Propose labels."
        if self._batching:
            return "Looking for faces…"
        if not self._proposals.proposer:
            return "Nothing proposes these points yet. See the Learning panel."
        if progress := self._runner.progress:
            return f"Looking for faces: {progress.done:,} of {count_of(progress.total, 'image')}…"
        return "No proposal is left to review."

    def _tile(self, proposal: Proposal) -> Tile:
        image, face = proposal
        caption = f"{face.confidence or 0:.2f}  {image}"
        scheme, frame = self._session.faces.scene.scheme, frame_of(face)
        marks: tuple[str, ...] = ()
        # Without eyes a crop is not turned upright, so only numbers show that two points have changed places.
        if not scheme.right_eye and len(scheme) <= _MOST_NUMBERED:
            marks = tuple(str(place + 1) for place in range(len(scheme)))
            frame = replace(frame, size=_ROOM_FOR_NUMBERS * frame.size)
        return Tile(image, ((face, theme.PROPOSAL, scheme),), caption, face.id in self._struck, frame, marks)

    def _strike(self, at: QPoint | None = None) -> None:
        number = self.gallery.current_tile
        if number is not None and (at is None or self.gallery.tile_rect(number).contains(at)):
            self._struck ^= {self.page[number].face.id}
            self.gallery.viewport().update()

    def _open(self, number: int) -> None:
        self._session.images.show(self.page[number].image)
        self._session.selection.reveal(self.page[number].face)
        self._is_away = True
        self.opened.emit()
        self._session.messages.say("Drag a point to correct and accept this face. G goes back to the grid.")

    def _decide_page(self) -> None:
        project, layers = self._session.document.project, self._session.layers
        if not (project and layers.labels and layers.proposal_run):
            return
        crops = [self.gallery.crops.get(self.gallery.crop_key(self._tile(each))) for each in self.page]
        if any(crop is None for crop in crops):
            return  # nobody has seen them yet
        seen = [proposal for proposal, crop in zip(self.page, crops, strict=True) if isinstance(crop, QImage)]
        accept = [proposal for proposal in seen if proposal.face.id not in self._struck]
        reject = [proposal for proposal in seen if proposal.face.id in self._struck]
        edit = review_edit(project, layers.labels, layers.proposal_run, accept, reject)
        self._is_deciding = True
        is_saved = self._editor.apply(edit, len(accept))
        self._is_deciding = False
        if is_saved:
            del self.queue[self._start : self._start + len(self.page)]
            self._show_page(self._start)
            self._go_on_if_used_up()
