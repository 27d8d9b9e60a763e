"""The review grid: pages of proposals, least certain first, accepted a page at a time."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QVBoxLayout

from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR
from eyeline.core.labelling.proposals import Proposal, review_edit, review_queue
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Gallery, Tile
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.tasks import Recovery, Task
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


class ReviewGrid(QDialog):
    def __init__(self, window: "Workspace") -> None:
        super().__init__(window)
        self.setWindowTitle("Review proposals")
        self.resize(1010, 640)
        self._window, self._session = window, window.session
        self.queue: list[Proposal] = []
        self.page: list[Proposal] = []
        self._start = 0
        self._struck: set[str] = set()
        self._task: Task | None = None
        self._is_deciding = False
        self._recovery = Recovery(self, self.reload, lambda problem: self.summary.setText(problem))
        self.gallery = described(Gallery(self._session, side=156, framing=1.1, boxes=False), "Proposals")
        self.summary = plain_label()
        self.previous = described(QPushButton("Previous"), "Previous page", "Previous page (A)")
        self.next = described(QPushButton("Skip"), "Next page", "Leave this page undecided (D)")
        self.accept_page = described(
            QPushButton("Accept page"), "Accept page", "Accept these faces, and reject those struck out (W)"
        )
        row = QHBoxLayout()
        row.addWidget(self.summary, 1)
        for button, key in ((self.previous, "A"), (self.next, "D"), (self.accept_page, "W")):
            button.setShortcut(QKeySequence(key))
            button.setAutoDefault(False)
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.addWidget(
            plain_label(
                "Least certain first. X or a right click strikes out a false face. "
                "A double click or Enter opens one to correct it."
            )
        )
        layout.addWidget(self.gallery, 1)
        layout.addLayout(row)

        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.gallery.customContextMenuRequested.connect(self._strike_at)
        self.gallery.tile_opened.connect(self._open)
        QShortcut(QKeySequence("X"), self, self._strike)
        QShortcut(QKeySequence("Ctrl+Z"), self, self._session.edits.undo)
        self.previous.clicked.connect(lambda: self._show_page(self._start - self.gallery.capacity))
        self.next.clicked.connect(lambda: self._show_page(self._start + len(self.page)))
        self.accept_page.clicked.connect(self._decide_page)
        self._session.document.changed.connect(self.close)
        self._session.layers.changed.connect(self.reload)
        self._session.edits.written.connect(self._follow_labels)
        window.runner.progressed.connect(self._follow_run)

    def reload(self) -> None:
        session = self._session
        project, layer, run = session.document.project, session.layers.labels, session.layers.proposal_run
        if self._task:
            self._task.abandon()
        self._task = None
        if (
            self.isVisible()
            and project
            and layer
            and run
            and not session.layers.blind
            and not self._window.runner.progress
        ):
            self._task = session.tasks.start(
                lambda _: review_queue(project, layer, run), self._take, self._fail
            )
            self.accept_page.setEnabled(False)
        else:
            self._take([])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, lambda: self._show_page(self._start))

    def _follow_labels(self, written: Changed) -> None:
        if written.touches(self._session.layers.labels) and not self._is_deciding:
            self.reload()

    def _follow_run(self) -> None:
        if not (self._window.runner.progress and self.queue):
            self.reload()

    def _fail(self, error: Exception) -> None:
        self._recovery.failed("The proposals cannot be listed for now.", error)

    def _take(self, queue: list[Proposal]) -> None:
        self._recovery.reset()
        self._task, self.queue = None, queue
        self._show_page(self._start)

    def _show_page(self, start: int) -> None:
        size = self.gallery.capacity
        self._start = max(0, start) if start < len(self.queue) else 0
        self.page = self.queue[self._start : self._start + size]
        self.gallery.set_tiles(len(self.page), lambda number: self._tile(self.page[number]))
        ahead = self.queue[self._start : self._start + 2 * size]
        self.gallery.crops.want(self.gallery.crop_key(self._tile(proposal)) for proposal in ahead)
        self.previous.setEnabled(self._start > 0)
        self.next.setEnabled(self._start + size < len(self.queue))
        self.accept_page.setEnabled(bool(self.page) and not self._task)
        self.summary.setText(self._summary())

    def _summary(self) -> str:
        if self.page:
            first, last = self._start + 1, self._start + len(self.page)
            return f"{first:,} to {last:,} of {count_of(len(self.queue), 'proposal')}"
        if self._session.layers.blind or not self._window.options["proposals"]:
            return "Proposals are off. Leave blind mode, and tick Estimate > Propose eyes."
        if progress := self._window.runner.progress:
            return f"Looking for faces: {progress.done:,} of {count_of(progress.total, 'image')}…"
        return "No proposal is left to review."

    def _tile(self, proposal: Proposal) -> Tile:
        image, face = proposal
        return Tile(
            image,
            ((face, theme.PROPOSAL),),
            f"{face.confidence or 0:.2f}  {image}",
            face.id in self._struck,
        )

    def _strike(self) -> None:
        if (number := self.gallery.current_tile) is not None:
            self._struck ^= {self.page[number].face.id}
            self.gallery.viewport().update()

    def _strike_at(self, position: QPoint) -> None:
        if (number := self.gallery.current_tile) is not None and self.gallery.tile_rect(number).contains(
            position
        ):
            self._strike()

    def _open(self, number: int) -> None:
        self._session.images.show(self.page[number].image)
        self._session.selection.reveal(self.page[number].face)
        self.hide()
        self._session.messages.say("Drag an eye to correct and accept this face. G goes back to the grid.")

    def _decide_page(self) -> None:
        session = self._session
        if not (session.document.project and session.layers.labels and session.layers.proposal_run):
            return
        crops = [self.gallery.crops.get(self.gallery.crop_key(self._tile(each))) for each in self.page]
        if any(crop is None for crop in crops):
            return  # nobody has seen them yet
        seen = [proposal for proposal, crop in zip(self.page, crops, strict=True) if isinstance(crop, QImage)]
        accept = [proposal for proposal in seen if proposal.face.id not in self._struck]
        reject = [proposal for proposal in seen if proposal.face.id in self._struck]
        edit = review_edit(
            session.document.project, session.layers.labels, session.layers.proposal_run, accept, reject
        )
        self._is_deciding = True
        is_saved = session.edits.apply(edit)
        self._is_deciding = False
        if is_saved:
            del self.queue[self._start : self._start + len(self.page)]
            self._show_page(self._start)
            self._window.editor.proposals_accepted.emit(len(accept))


def open_review(window: "Workspace") -> None:
    grid = window.findChild(ReviewGrid) or ReviewGrid(window)
    grid.show()
    grid.activateWindow()
    grid.gallery.setFocus()
    if window.options["proposals"] and not window.session.layers.blind:
        window.runner.start(DEFAULT_ESTIMATOR, is_shown=False)
    grid.reload()
