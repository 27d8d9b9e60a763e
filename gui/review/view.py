"""The Review workspace: its layout, its keys, and the words round the grid."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QLabel, QScrollBar, QSlider, QWidget

from eyeline.core.labelling.operations import on_faces
from eyeline.core.labelling.review.queue import NOUNS, Item, ReviewQueue, Stage
from eyeline.core.wording import count_of
from eyeline.gui.review.commands import Commands
from eyeline.gui.review.controls import ReviewControls
from eyeline.gui.review.grid import ReviewGrid
from eyeline.gui.review.listing import Listing
from eyeline.gui.review.pages import FIRST_SIDE, Pages
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.runner import Runner
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Soon, button, column, described, keep_keys, plain_label, row, tooltip

_DECIDING: dict[Stage, tuple[str, str]] = {
    "proposals": ("Accept page", "Accept these faces, and reject those struck out (W)"),
    "labels": ("Keep page", "Delete the labels that are struck out, and go on (W)"),
    "images": ("Mark page done", "Mark these images done, and flag those struck out (W)"),
}
_HOW: dict[Stage, str] = {
    "proposals": "Drag a point to correct it. X strikes out a false face, and Enter opens one.",
    "labels": "Drag a point to correct it. X strikes out a label, and Enter opens one. Right-click for more.",
    "images": "Is every face marked? Enter opens an image to add one, X strikes it out for later, "
    "and W marks the others done.",
}


class ReviewView(QWidget):
    """It starts work when it is shown, and stops when it is hidden. With the focus, it takes its own keys."""

    opened = Signal()  # a face is now current and selected, and the canvas should come into sight

    def __init__(
        self, editor: Editor, runner: Runner, proposals: Proposals, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        session = self._session = editor.session
        self._editor, self._has_chosen = editor, False
        self.listing = Listing(session, runner, proposals, self)
        self.controls = ReviewControls(session, self.listing)
        self.gallery = described(ReviewGrid(editor, lambda n: self.page[n].is_proposal), "Review grid")
        self._pages = Pages(session, self.listing, self.gallery)
        self.commands = Commands(editor, self.listing, self._pages, self.gallery)
        self._soon = Soon(self, 30, self._show_page)
        self._build()
        self._keys = self._own_keys()
        self.setFocusProxy(self.gallery)
        self.gallery.installEventFilter(self)
        self.gallery.wheeled.connect(self._pages.turn)
        self.scroller.valueChanged.connect(self._pages.go_to)
        self.zoom.valueChanged.connect(self._pages.set_side)
        self.zoom.valueChanged.connect(lambda _: self._soon.ask())
        self.controls.chosen.connect(self._start_afresh)
        self.commands.opened.connect(self.opened)
        self.listing.changed.connect(self._show_page)
        self._pages.changed.connect(self._show_place)
        session.document.resetting.connect(self._reset)

    def _build(self) -> None:
        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.scroller = described(QScrollBar(), "Place in the list")
        self.zoom = described(
            QSlider(Qt.Orientation.Horizontal), "Tile size", "The size of the tiles (+ and -)"
        )
        self.zoom.setRange(96, 480)
        self.zoom.setPageStep(40)
        self.zoom.setValue(FIRST_SIDE)
        self.zoom.setFixedWidth(110)
        self.how, self.summary = theme.styled(plain_label(), "quiet"), plain_label()
        self.previous = button("Previous", "Previous page (A)", lambda: self._pages.turn(-1), "Previous page")
        self.next = button("Skip", "Leave this page undecided (D)", self._pages.skip, "Next page")
        self.accept_page = theme.styled(button("Accept page", clicked=self.commands.decide_page), "primary")
        tip = "A crop cannot show a face that was missed, so no image is done until you have seen it whole"
        self.to_whole = button("Look at the whole images", tip, self.controls.stages["images"].click)
        self.message = theme.styled(plain_label(centred=True), "heading")
        middle = row(None, theme.styled(self.to_whole, "primary"), None)
        column(None, self.message, middle, None, on=self.gallery.viewport(), spacing=12)
        keep_keys(self.zoom, self.previous, self.next, self.accept_page, self.to_whole)
        grid = row(self.gallery, self.scroller, grow=self.gallery, spacing=0)
        ends = QLabel("Size"), self.zoom, self.previous, self.next, self.accept_page
        texts = column(self.summary, self.how, spacing=0)
        for label in (self.summary, self.how):  # a second line would change how many tiles fit
            label.setWordWrap(False)
            label.setMinimumWidth(1)
        column(self.controls, grid, row(texts, *ends, grow=texts), grow=grid, on=self)

    @property
    def page(self) -> list[Item]:
        return self._pages.items

    @property
    def queue(self) -> ReviewQueue | tuple[()]:
        return self._pages.queue

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            if self._editor.first_eye:  # or Ctrl+Z would take back a click that is out of sight
                self._editor.cancel()
            self.listing.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.gallery.cancel_drag()
            self.listing.set_active(False)

    # Keys

    def _own_keys(self) -> dict[str, Callable[[], object]]:
        zoom, commands = self.zoom, self.commands
        larger = partial(zoom.triggerAction, zoom.SliderAction.SliderPageStepAdd)
        return {
            **dict.fromkeys(("A", "PgUp"), self.previous.click),
            **dict.fromkeys(("D", "PgDown"), self.next.click),
            **dict.fromkeys(("+", "Shift++", "="), larger),
            "-": partial(zoom.triggerAction, zoom.SliderAction.SliderPageStepSub),
            "W": self.accept_page.click,
            "X": self._pages.strike_selected,
            "/": self.controls.filter.setFocus,
            "U": partial(commands.on_selected, on_faces.turn_over()),
            "I": commands.toggle_ignored,
            "Y": partial(commands.on_selected, on_faces.accept_pose()),
            "F": commands.toggle_flag,
            **dict.fromkeys(("Del", "Backspace"), partial(commands.on_selected, on_faces.delete())),
        }

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The window has the same keys, for the image on the canvas."""
        if event.type() == QEvent.Type.Resize:
            self._soon.ask()
        if not isinstance(event, QKeyEvent):
            return False
        name = QKeySequence(event.keyCombination()).toString().replace("Num+", "")
        if self.gallery.is_dragging:  # no key may change the page under it
            event.accept()
            if name == "Esc" and event.type() == QEvent.Type.KeyPress:
                self.gallery.cancel_drag()
            return True
        if not (act := self._keys.get(name) or self._attribute_key(name)):
            return False
        event.accept()
        may_repeat = name in ("A", "D", "PgUp", "PgDown")
        if event.type() == QEvent.Type.KeyPress and (may_repeat or not event.isAutoRepeat()):
            act()
        return True

    def _attribute_key(self, key: str) -> Callable[[], object] | None:
        project = self._session.document.project
        for attribute in project.attributes() if project and self.page else ():
            if attribute.shortcut and QKeySequence(attribute.shortcut).toString() == key:
                return partial(self.commands.step_attribute, attribute)
        return None

    # What is on show

    def _reset(self) -> None:
        self._has_chosen = False

    def _start_afresh(self) -> None:
        self._has_chosen = True
        self._pages.go_to(0)
        self.gallery.setFocus()

    def _show_page(self) -> None:
        if self._has_only_labels():
            self._has_chosen = True
            self.controls.set_stage("labels")
        else:
            self._pages.show()

    def _has_only_labels(self) -> bool:
        """A folder that is labelled throughout opens on its labels, and not on an empty page."""
        project, queue = self._session.document.project, self.listing.queue
        if self._has_chosen or self.listing.is_busy or not project:
            return False
        if not self._session.layers.may_propose:
            return True
        self._has_chosen = queue is not None and bool(self._session.images.all)
        return self._has_chosen and queue is not None and not queue and project.has_faces(queue.source.layer)

    def _show_place(self) -> None:
        queue, listing, stage, pages = self.queue, self.listing, self.listing.stage, self._pages
        with QSignalBlocker(self.scroller):
            self.scroller.setRange(0, max(0, len(queue) - 1) if len(queue) > len(self.page) else 0)
            self.scroller.setPageStep(max(1, len(self.page)))
            self.scroller.setValue(pages.start)
        self.previous.setEnabled(bool(self.page) and pages.start > 0)
        self.next.setEnabled(bool(listing.batch) or pages.end < len(queue))
        self.accept_page.setText(_DECIDING[stage][0])
        described(self.accept_page, *_DECIDING[stage]).setEnabled(bool(self.page) and not listing.is_busy)
        self.how.setText(_HOW[stage] if self.page else "")
        self.message.setText("" if self.page else listing.why_empty())
        self.message.setVisible(not self.page)
        is_finished = listing.queue is not None and not (listing.queue.unfiltered or listing.is_busy)
        self.to_whole.setVisible(is_finished and stage == "proposals")
        self.summary.setText(text := self._summary())
        self.summary.setToolTip(tooltip(text) if text else "")

    def _summary(self) -> str:
        queue, listing, pages, parts = self.queue, self.listing, self._pages, []
        if queue and self.page:
            counted = count_of(len(queue), NOUNS[listing.stage]) + (" in this batch" if listing.batch else "")
            span = f"{pages.start + 1:,} to {pages.end:,}" if len(self.page) > 1 else f"{pages.end:,}"
            more = " so far. New ones are sorted in after this page" if listing.has_more_coming else ""
            parts.append(f"{span} of {counted}{more}.")
            if hidden := queue.unfiltered - len(queue):
                parts.append(f"The filter leaves out {hidden:,}.")
        for why, count in listing.queue.left_out.most_common() if listing.queue is not None else ():
            parts.append(f"Left out {count:,}: {why[0].lower()}{why[1:]}")
        return " ".join(parts)
