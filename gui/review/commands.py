"""What the user does to the items on the grid: a drag, a key, the context menu, or deciding the page."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtGui import QAction

from eyeline.core import Attribute, Cancelled, EyelineError, Face, Filter, Image
from eyeline.core.labelling.attribute_edits import next_value, value_operation
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.planning import Operation, Plan
from eyeline.core.labelling.review.queue import NOUNS, Item, Stage
from eyeline.core.wording import count_of
from eyeline.gui.review.grid import ReviewGrid
from eyeline.gui.review.listing import Listing
from eyeline.gui.review.pages import Pages, key_of
from eyeline.gui.services.editor import Editor
from eyeline.gui.state.many import MenuRequest, Picked, Scope


class Commands(QObject):
    opened = Signal()  # a face is now current and selected, and the canvas should come into sight

    def __init__(self, editor: Editor, listing: Listing, pages: Pages, grid: ReviewGrid) -> None:
        super().__init__(grid)
        self._editor, self._listing, self._pages, self._grid = editor, listing, pages, grid
        self._session, self._say = editor.session, editor.session.messages.say
        self._is_editing = False
        self._own = [QAction("Strike out, or take that back\tX", self), QAction("Open in Label\tEnter", self)]
        self._own[0].triggered.connect(pages.strike_selected)
        self._own[1].triggered.connect(lambda: self._open(grid.current_tile))
        grid.customContextMenuRequested.connect(self._offer_menu)
        grid.tile_opened.connect(self._open)
        grid.dragged.connect(self._save_drag)
        listing.edited.connect(self._follow_undo)

    # The selected items

    def on_selected(self, operation: Operation) -> None:
        if operation.noun != "image" and self._listing.stage == "images":
            self._say("Enter opens the image, where a face can be selected.")
        elif selected := self._selected:
            self._pages.release_crops()
            self._listing.kept_ids.update(item.id for item in selected if item.is_proposal)
            self._perform(operation, selected)

    def toggle_ignored(self) -> None:
        self.on_selected(on_faces.set_ignored(not all(face.ignored for face in self._faces)))

    def toggle_flag(self) -> None:
        project, layer = self._session.document.project, self._session.layers.labels
        if project and layer:
            are_flagged = all(project.marks(layer, item.image).flagged for item in self._selected)
            self.on_selected(on_images.set_flagged(not are_flagged))

    def step_attribute(self, attribute: Attribute) -> None:
        """All that are selected take the value that comes after the first one's."""
        project, selected = self._session.document.project, self._selected
        if attribute.is_typed:
            self._say(f"To set {attribute.name}, right-click and choose Attributes.")
        elif project and selected:
            values = project.image_attributes(selected[0].image)
            if attribute.holder == "face" and self._faces:
                values = self._faces[0].attributes
            self.on_selected(value_operation(attribute, next_value(attribute, values.get(attribute.name))))

    @property
    def _selected(self) -> list[Item]:
        """What is struck out is not accepted with the rest, so it counts only if nothing else is selected."""
        return self._unstruck(selected := self._pages.selected) or selected

    @property
    def _faces(self) -> list[Face]:
        return [face for item in self._selected for face in item.faces]

    def _unstruck(self, items: Iterable[Item]) -> list[Item]:
        return [item for item in items if key_of(item) not in self._pages.struck]

    def _offer_menu(self, at: QPoint) -> None:
        queue, page, struck = self._pages.queue, self._pages.items, set(self._pages.struck)
        selected, noun, others = self._selected, NOUNS[self._listing.stage], []
        if not (queue and selected) or self._listing.is_busy:
            return

        def scope(title: str, items: Iterable[Item], leaves_out: object) -> Scope:
            return self._scope(f"{title}, less those struck out" if leaves_out else title, items)

        if len(self._pages.selected) < len(page) < len(queue):
            others.append(scope("This page", kept := self._unstruck(page), len(kept) < len(page)))
        if len(self._pages.selected) < len(queue):
            title = f"All {count_of(len(queue), noun)}{' that pass' if queue.order.where else ''}"
            others.append(scope(title, (item for item in queue if key_of(item) not in struck), struck))
        title = count_of(len(self._pages.selected), f"selected {noun}")
        chosen = scope(title, selected, len(selected) < len(self._pages.selected))
        where = self._grid.viewport().mapToGlobal(at)
        self._session.many.request_menu(MenuRequest(where, chosen, others, self._own))

    # One item

    def _open(self, number: int | None) -> None:
        if number is None:
            return
        item, session = self._pages.items[number], self._session
        session.images.show(item.image)
        self.opened.emit()
        if item.id:
            session.selection.reveal(item.faces[0])
        self._say("G goes back to Review.")

    def _save_drag(self, number: int, title: str, face: Face) -> None:
        """Through the canvas's own image and selection, so that all follows as it would there."""
        item, session = self._pages.items[number], self._session
        self._pages.hold_crop(number)
        session.images.show(item.image)
        session.selection.select(face)
        if session.selection.editable != item.faces[0]:
            self._say("That face has just changed. Look at it again.")
            self._listing.take_results()
            return
        if item.is_proposal:
            self._listing.kept_ids.add(item.id)
        self._is_editing = True
        self._editor.change_selected(title, lambda _: face)
        self._is_editing = False

    # The page

    def decide_page(self) -> None:
        grid, page, stage = self._grid, self._pages.items, self._listing.stage
        crops = [grid.crops.peek(grid.crop_key(grid.tile(number))) for number in range(len(page))]
        seen = [item for number, item in enumerate(page) if number in grid.painted]
        unreadable = sum(isinstance(crop, EyelineError) for crop in crops)
        if len(seen) + unreadable < len(page):
            self._say("Wait until the whole page is on show.")
            return
        struck = [item for item in seen if key_of(item) in self._pages.struck]
        if stage == "images":
            plan = self._perform(on_images.decide({item.image.id for item in struck}), seen)
        else:
            plan = self._perform(on_faces.decide(set(map(key_of, struck))), seen)
        if not plan:
            return
        self._say(_outcome(stage, plan, len(struck), unreadable))
        self._pages.unstrike(struck)
        self._move_on(len(seen) - len(struck) + unreadable if stage == "labels" else unreadable)

    def _move_on(self, staying: int) -> None:
        """Past those of the page that stay in the queue."""
        if self._pages.start + staying < len(self._pages.queue) or not staying:
            self._pages.go_to(self._pages.start + staying)
        else:
            self._say("That was the last page.")
        self._listing.take_results()

    def _scope(self, title: str, items: Iterable[Item]) -> Scope:
        project, against = self._session.document.project, self._listing.against
        if project and self._listing.stage == "images":
            where = Filter.parse(project, self._listing.order.where)
            return Scope.of_images(title, (item.image for item in items), where)
        run = against if against and against.is_run else None
        return Scope(title, partial(_picked, items), self._listing.stage, run)

    def _perform(self, operation: Operation, items: list[Item]) -> Plan | None:
        self._is_editing = True
        try:
            return self._editor.perform_on(self._scope("", items), operation, self._grid)
        except Cancelled:
            return None
        finally:
            self._is_editing = False

    def _follow_undo(self, image_ids: Collection[int]) -> None:
        if self._grid.isVisible() and not self._is_editing:
            self._pages.go_to_edit(image_ids)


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
