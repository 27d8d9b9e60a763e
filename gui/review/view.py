"""The Review workspace: pages of faces or of whole images, decided a page at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import takewhile

from PySide6.QtCore import QEvent, QObject, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QLabel, QScrollBar, QSlider, QWidget

from eyeline.core import Attribute, Cancelled, EyelineError, Face, Image
from eyeline.core.labelling.attribute_edits import next_value, value_operation
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.planning import Operation, Plan
from eyeline.core.labelling.review.queue import Item, ReviewQueue, Stage
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Tile
from eyeline.gui.review.controls import ReviewControls
from eyeline.gui.review.grid import ReviewGrid
from eyeline.gui.review.listing import Listing
from eyeline.gui.review.tiles import tile_of
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.state.many import MenuRequest, Picked, Scope
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Soon, button, column, described, keep_keys, plain_label, row, tooltip

Key = tuple[int, str]  # an item's image id and face id

_WHOLE_IMAGE_IN_CROPS = 2.6  # how much wider its tile is
_MOST_FOLLOWED = 500  # images of an edit
_NOUNS: dict[Stage, str] = {"proposals": "proposal", "labels": "label", "images": "image"}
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
        self._editor = editor
        self.listing = Listing(session, runner, proposals, self)
        self.page: list[Item] = []
        self._shown: ReviewQueue | None = None
        self._start, self._size, self._is_editing, self._has_chosen = 0, 0, False, False
        self._struck: set[Key] = set()
        self._frames: dict[Key, Face | None] = {}  # of the crops that a drag must not move
        self._identifying = TaskSlot(session.tasks)
        self._soon = Soon(self, 30, self._show_page)
        self._build()
        self._keys = self._own_keys()
        self.setFocusProxy(self.gallery)
        self.gallery.installEventFilter(self)
        self.gallery.customContextMenuRequested.connect(self._offer_menu)
        self.gallery.tile_opened.connect(self._open)
        self.gallery.dragged.connect(self._save_drag)
        self.gallery.wheeled.connect(self._turn)
        self.scroller.valueChanged.connect(self._go_to)
        self.zoom.valueChanged.connect(lambda _: self._soon.ask())
        self.controls.chosen.connect(self._start_afresh)
        self.listing.changed.connect(self._show_page)
        self.listing.edited.connect(self._follow_edit)
        session.document.resetting.connect(self._reset)

    def _build(self) -> None:
        self.controls = ReviewControls(self._session, self.listing)
        self.gallery = described(ReviewGrid(self._editor, lambda n: self.page[n].is_proposal), "Review grid")
        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.scroller = described(QScrollBar(), "Place in the list")
        self.zoom = described(
            QSlider(Qt.Orientation.Horizontal), "Tile size", "The size of the tiles (+ and -)"
        )
        self.zoom.setRange(96, 480)
        self.zoom.setPageStep(40)
        self.zoom.setValue(160)
        self.zoom.setFixedWidth(110)
        self.how, self.summary = theme.styled(plain_label(), "quiet"), plain_label()
        self.previous = button("Previous", "Previous page (A)", partial(self._turn, -1), "Previous page")
        self.next = button("Skip", "Leave this page undecided (D)", self._skip, "Next page")
        self.accept_page = theme.styled(button("Accept page", clicked=self._decide_page), "primary")
        tip = "A crop cannot show a face that was missed, so no image is done until you have seen it whole"
        self.to_whole = button("Look at the whole images", tip, self.controls.stages["images"].click)
        self.message = theme.styled(plain_label(centred=True), "heading")
        middle = row(None, theme.styled(self.to_whole, "primary"), None)
        column(None, self.message, middle, None, on=self.gallery.viewport(), spacing=12)
        self.strike = QAction("Strike out, or take that back\tX", self)
        self.strike.triggered.connect(self._strike)
        self.open = QAction("Open on the canvas\tEnter", self)
        self.open.triggered.connect(lambda: self._open(self.gallery.current_tile))
        keep_keys(self.zoom, self.previous, self.next, self.accept_page, self.to_whole)
        grid = row(self.gallery, self.scroller, grow=self.gallery, spacing=0)
        ends = QLabel("Size"), self.zoom, self.previous, self.next, self.accept_page
        texts = column(self.summary, self.how, spacing=0)
        for label in (self.summary, self.how):  # a second line would change how many tiles fit
            label.setWordWrap(False)
            label.setMinimumWidth(1)
        column(self.controls, grid, row(texts, *ends, grow=texts), grow=grid, on=self)

    @property
    def queue(self) -> ReviewQueue | tuple[()]:
        return self.listing.queue or ()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.listing.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.gallery.cancel_drag()
            self.listing.set_active(False)

    # Keys

    def _own_keys(self) -> dict[str, Callable[[], object]]:
        zoom = self.zoom
        larger = partial(zoom.triggerAction, zoom.SliderAction.SliderPageStepAdd)
        return {
            **dict.fromkeys(("A", "PgUp"), self.previous.click),
            **dict.fromkeys(("D", "PgDown"), self.next.click),
            **dict.fromkeys(("+", "Shift++", "="), larger),
            "-": partial(zoom.triggerAction, zoom.SliderAction.SliderPageStepSub),
            "W": self.accept_page.click,
            "X": self._strike,
            "/": self.controls.filter.setFocus,
            "U": lambda: self._on_selected(on_faces.turn_over()),
            "I": lambda: self._on_selected(on_faces.set_ignored(not all(f.ignored for f in self._faces))),
            "Y": lambda: self._on_selected(on_faces.accept_pose()),
            "F": self._toggle_flag,
            **dict.fromkeys(("Del", "Backspace"), lambda: self._on_selected(on_faces.delete())),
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
                return partial(self._step_attribute, attribute)
        return None

    def _step_attribute(self, attribute: Attribute) -> None:
        """All that are selected take the value that comes after the first one's."""
        project, selected = self._session.document.project, self._selected
        if attribute.is_typed:
            self._session.messages.say(f"To set {attribute.name}, right-click and choose Attributes.")
        elif project and selected:
            values = project.image_attributes(selected[0].image)
            if attribute.holder == "face" and self._faces:
                values = self._faces[0].attributes
            self._on_selected(value_operation(attribute, next_value(attribute, values.get(attribute.name))))

    def _toggle_flag(self) -> None:
        project, layer = self._session.document.project, self._session.layers.labels
        if project and layer:
            are_flagged = all(project.marks(layer, item.image).flagged for item in self._selected)
            self._on_selected(on_images.set_flagged(not are_flagged))

    # Pages

    def _reset(self) -> None:
        self._start, self._has_chosen, self._struck, self._frames = 0, False, set(), {}
        self._shown, self.page = None, []
        self.gallery.set_tiles(0, self._tile)

    def _start_afresh(self) -> None:
        self._has_chosen = True
        self._go_to(0)
        self.gallery.setFocus()

    def _go_to(self, start: int) -> None:
        left, self._start, self._frames = {item.image.id for item in self.page}, start, {}
        self.listing.leave_page(left)
        self._show_page()

    def _turn(self, pages: int) -> None:
        queue, start = self.queue, self._start
        if pages > 0 and start + len(self.page) < len(queue):
            # Corrected proposals leave the queue with their page.
            self._go_to(start + sum(item.id not in self.listing.kept_ids for item in self.page))
        elif pages < 0 and start and queue:
            self._go_to(start - (1 if queue[start - 1].has_small_faces else self._fit(is_alone=False)))

    def _skip(self) -> None:
        if self.listing.batch and self._start + len(self.page) >= len(self.queue):
            self._start = 0
            self.listing.next_batch()
        else:
            self._turn(1)

    def _fit(self, is_alone: bool) -> int:
        """Sizes the tiles, and gives how many a page takes."""
        is_whole = self.listing.stage == "images"
        side = round(self.zoom.value() * (_WHOLE_IMAGE_IN_CROPS if is_whole else 1))
        self.gallery.fill_with(100_000 if is_alone else side, is_whole)
        return self.gallery.capacity

    def _show_page(self) -> None:
        queue, gallery = self.queue, self.gallery
        if self._has_only_labels():
            self._has_chosen = True
            self.controls.set_stage("labels")
            return
        if self.listing.queue is not None and not 0 <= self._start < len(queue):
            self._start = 0
        start, size_before = self._start, gallery.picture_size
        size = self._fit(is_alone=start < len(queue) and queue[start].has_small_faces)
        ahead = [queue[place] for place in range(start, min(start + 2 * size, len(queue)))]
        page = ahead[:1] + list(takewhile(lambda item: not item.has_small_faces, ahead[1:size]))
        before, self._shown = self._shown, self.listing.queue
        is_same = before and queue and (before.source, before.order) == (queue.source, queue.order)
        if not (is_same and page == self.page and (size_before, self._size) == (gallery.picture_size, size)):
            self._set_page(page)
            gallery.crops.want(gallery.crop_key(self._tile_of(item)) for item in ahead)
        self._size = size
        self._show_place()

    def _has_only_labels(self) -> bool:
        """A folder that is labelled throughout opens on its labels, and not on an empty page."""
        project, queue = self._session.document.project, self.listing.queue
        if self._has_chosen or self.listing.is_busy or not project:
            return False
        if not self._session.layers.may_propose:
            return True
        self._has_chosen = queue is not None and bool(self._session.images.all)
        return self._has_chosen and queue is not None and not queue and project.has_faces(queue.source.layer)

    def _set_page(self, page: list[Item]) -> None:
        gallery = self.gallery
        selected = {_key(item) for item in self._selected}
        current = None if gallery.current_tile is None else _key(self.page[gallery.current_tile])
        is_same_images = [item.image for item in page] == [item.image for item in self.page]
        self.page, keys = page, [_key(item) for item in page]
        gallery.set_tiles(len(page), self._tile)
        if page:  # X and Enter need a tile
            gallery.set_current_tile(keys.index(current) if current in keys else 0)
        if still := [number for number, key in enumerate(keys) if key in selected]:
            gallery.select_tiles(still)
        if (
            (project := self._session.document.project)
            and self.listing.stage != "labels"
            and not is_same_images
        ):
            # An image's first edit must read its picture, which W would otherwise wait for.
            images = list({item.image for item in page})
            self._identifying.start(lambda task: [*map(project.identify_ahead, task.each(images))], failed=id)

    def _show_place(self) -> None:
        queue, listing, stage = self.queue, self.listing, self.listing.stage
        end = self._start + len(self.page)
        with QSignalBlocker(self.scroller):
            self.scroller.setRange(0, max(0, len(queue) - 1) if len(queue) > len(self.page) else 0)
            self.scroller.setPageStep(max(1, len(self.page)))
            self.scroller.setValue(self._start)
        self.previous.setEnabled(bool(self.page) and self._start > 0)
        self.next.setEnabled(bool(listing.batch) or end < len(queue))
        self.accept_page.setText(_DECIDING[stage][0])
        described(self.accept_page, *_DECIDING[stage]).setEnabled(bool(self.page) and not listing.is_busy)
        self.how.setText(_HOW[stage] if self.page else "")
        self.message.setText("" if self.page else listing.why_empty())
        self.message.setVisible(not self.page)
        is_finished = listing.queue is not None and not (listing.queue.unfiltered or listing.is_busy)
        self.to_whole.setVisible(is_finished and stage == "proposals")
        parts = []
        if queue and self.page:
            counted = count_of(len(queue), _NOUNS[stage]) + (" in this batch" if listing.batch else "")
            parts.append(f"{self._start + 1:,} to {end:,} of {counted}.")
            if hidden := queue.unfiltered - len(queue):
                parts.append(f"The filter leaves out {hidden:,}.")
        for why, count in listing.queue.left_out.most_common() if listing.queue is not None else ():
            parts.append(f"Left out {count:,}: {why[0].lower()}{why[1:]}")
        self.summary.setText(text := " ".join(parts))
        self.summary.setToolTip(tooltip(text) if text else "")

    def _tile(self, number: int) -> Tile:
        return self._tile_of(self.page[number])

    def _tile_of(self, item: Item) -> Tile:
        assert self._shown is not None
        return tile_of(self._shown, item, _key(item) in self._struck, self._frames.get(_key(item)))

    def _follow_edit(self, image_ids: Collection[int]) -> None:
        """An undo goes to the page on which it took effect."""
        queue = self.listing.queue
        if self._is_editing or not (queue and self.isVisible()) or len(image_ids) > _MOST_FOLLOWED:
            return
        self._frames = {}
        is_here = any(item.image.id in image_ids for item in self.page)
        if not is_here and (place := queue.first_place_on(image_ids)) is not None:
            self._go_to(place)

    # Edits

    @property
    def _selected(self) -> list[Item]:
        return [self.page[number] for number in self.gallery.selected_tiles]

    @property
    def _faces(self) -> list[Face]:
        return [face for item in self._selected for face in item.faces]

    def _scope(self, title: str, items: Iterable[Item]) -> Scope:
        return Scope(title, partial(_picked, items), self.listing.stage)

    def _offer_menu(self, at: QPoint) -> None:
        queue, selected, noun = self.queue, self._selected, _NOUNS[self.listing.stage]
        if not (queue and selected) or self.listing.is_busy:
            return
        struck, others = set(self._struck), []
        # What is struck out must not be accepted with the rest.
        note = ", less those struck out" if struck else ""
        if len(selected) < len(self.page) < len(queue):
            kept = [item for item in self.page if _key(item) not in struck]
            others.append(self._scope(f"This page{note}", kept))
        if len(selected) < len(queue):
            title = f"All {count_of(len(queue), noun)}{' that pass' if queue.order.where else ''}{note}"
            others.append(self._scope(title, (item for item in queue if _key(item) not in struck)))
        chosen = self._scope(count_of(len(selected), f"selected {noun}"), selected)
        where = self.gallery.viewport().mapToGlobal(at)
        self._session.many.request_menu(MenuRequest(where, chosen, others, [self.strike, self.open]))

    def _strike(self) -> None:
        keys = {_key(item) for item in self._selected}
        self._struck = self._struck - keys if keys <= self._struck else self._struck | keys
        self.gallery.viewport().update()

    def _open(self, number: int | None) -> None:
        if number is None:
            return
        item, session = self.page[number], self._session
        session.images.show(item.image)
        self.opened.emit()
        if item.id:
            session.selection.reveal(item.faces[0])
        session.messages.say("G goes back to Review.")

    def _save_drag(self, number: int, title: str, face: Face) -> None:
        """Through the canvas's own image and selection, so that all follows as it would there."""
        item, session = self.page[number], self._session
        self._frames[_key(item)] = self._tile(number).frame
        session.images.show(item.image)
        session.selection.select(face)
        if session.selection.editable != item.faces[0]:
            session.messages.say("That face has just changed. Look at it again.")
            self.listing.take_results()
            return
        if item.is_proposal:
            self.listing.kept_ids.add(item.id)
        self._is_editing = True
        self._editor.change_selected(title, lambda _: face)
        self._is_editing = False

    def _on_selected(self, operation: Operation) -> None:
        if operation.noun != "image" and self.listing.stage == "images":
            self._session.messages.say("Enter opens the image, where a face can be selected.")
        elif selected := self._selected:
            self._frames = {}
            self.listing.kept_ids.update(item.id for item in selected if item.is_proposal)
            self._perform(operation, selected)

    def _decide_page(self) -> None:
        gallery, stage = self.gallery, self.listing.stage
        crops = [gallery.crops.peek(gallery.crop_key(self._tile_of(item))) for item in self.page]
        seen = [item for number, item in enumerate(self.page) if number in gallery.painted]
        unreadable = sum(isinstance(crop, EyelineError) for crop in crops)
        if len(seen) + unreadable < len(self.page):
            self._session.messages.say("Wait until the whole page is on show.")
            return
        struck = [item for item in seen if _key(item) in self._struck]
        if stage == "images":
            plan = self._perform(on_images.decide({item.image.id for item in struck}), seen)
        else:
            plan = self._perform(on_faces.decide({_key(item) for item in struck}), seen)
        if not plan:
            return
        self._session.messages.say(_outcome(stage, plan, len(struck), unreadable))
        self._struck -= set(map(_key, struck))
        self._move_on(len(seen) - len(struck) + unreadable if stage == "labels" else unreadable)

    def _move_on(self, staying: int) -> None:
        """Past those of the page that stay in the queue."""
        if self._start + staying < len(self.queue) or not staying:
            self._go_to(self._start + staying)
        else:
            self._session.messages.say("That was the last page.")
        self.listing.take_results()

    def _perform(self, operation: Operation, items: list[Item]) -> Plan | None:
        self._is_editing = True
        try:
            return self._editor.perform_on(self._scope("", items), operation, self)
        except Cancelled:
            return None
        finally:
            self._is_editing = False


def _key(item: Item) -> Key:
    return item.image.id, item.id


def _picked(items: Iterable[Item]) -> Picked:
    faces: dict[Image, list[Face]] = defaultdict(list)
    for item in items:
        faces[item.image] += item.faces
    return Picked(list(faces), {image.id: some for image, some in faces.items()})


def _outcome(stage: Stage, plan: Plan, struck: int, unreadable: int) -> str:
    said = {
        "proposals": f"Accepted {count_of(plan.accepted, 'proposal')} and rejected {struck:,}.",
        "labels": f"Deleted {count_of(plan.changed, 'label')}." if struck else "",
        "images": f"Marked {count_of(plan.changed - struck, 'image')} done and flagged {struck:,}.",
    }[stage]
    skipped = plan.skipped | ({"Its picture cannot be read.": unreadable} if unreadable else {})
    return f"{said} {plan._replace(unchanged=0, skipped=skipped).left_out}".strip()
