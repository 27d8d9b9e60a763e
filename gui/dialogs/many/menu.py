"""The context menu for a selection, a filter or a stretch of frames."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from eyeline.core import DEFAULT_ESTIMATOR, EYES, Attribute, Cancelled, EyelineError, Image, Kind
from eyeline.core.attributes import Holder, Value
from eyeline.core.labelling.attribute_edits import value_operation
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.planning import Operation
from eyeline.gui.dialogs.confirm import confirm_all, move_to_copies
from eyeline.gui.dialogs.formats.export import ExportDialog
from eyeline.gui.dialogs.many.questions import ask_angles, ask_move, ask_points, ask_step, ask_text
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.runner import Runner
from eyeline.gui.state.many import MenuRequest, Picked, Scope
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import plain_label

T = TypeVar("T")


def show_menu(request: MenuRequest, editor: Editor, runner: Runner, parent: QWidget) -> None:
    menu = QMenu(parent)
    menu.addActions(list(request.own))
    menu.addSeparator()
    if request.chosen:
        menu.addAction(_heading(request.chosen.title, menu))
        _Commands(request.chosen, editor, runner, parent).fill(menu)
        menu.addSeparator()
    for scope in request.others:
        _Commands(scope, editor, runner, parent).fill(menu.addMenu(_plain(scope.title)))
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(request.at)


def _heading(text: str, menu: QMenu) -> QWidgetAction:
    """A disabled entry would be too faint for what says how much is changed."""
    label, heading = theme.styled(plain_label(text), "heading"), QWidgetAction(menu)
    label.setWordWrap(False)
    label.setContentsMargins(12, 4, 12, 4)
    heading.setDefaultWidget(label)
    return heading


class _Commands:
    def __init__(self, scope: Scope, editor: Editor, runner: Runner, parent: QWidget) -> None:
        self._scope, self._editor, self._runner, self._parent = scope, editor, runner, parent
        self._session, self._layers = editor.session, editor.session.layers

    def fill(self, menu: QMenu) -> None:
        if self._scope.holds == "images":
            self._add_finishing(menu)
            self._add_images(menu)
            menu.addSeparator()
            self._add_faces(menu.addMenu("Their labels"))
            self._add_proposals(proposals := menu.addMenu("Their proposals"))
            proposals.setEnabled(self._layers.proposal_run is not None)
            return
        if self._scope.holds == "proposals":
            self._add_proposals(menu)
        self._add_faces(menu)
        menu.addSeparator()
        self._add_images(menu.addMenu("Their images"))

    def _add_finishing(self, menu: QMenu) -> None:
        """Not for the images of faces, since a crop cannot show a face that was missed."""
        self._add(menu, "Mark done", on_images.mark_done())
        if self._layers.proposal_run:
            self._add(menu, "Accept the proposals and mark done", on_images.mark_done(accept=True))

    def _add_images(self, menu: QMenu) -> None:
        session, parent = self._session, self._parent
        self._add(menu, "Mark not done", on_images.mark_not_done())
        self._add(menu, "Flag", on_images.set_flagged(True))
        self._add(menu, "Take the flag off", on_images.set_flagged(False))
        self._add_asking(menu, "Write a note…", partial(ask_text, name="Note"), on_images.set_note)
        self._add_attributes(menu, "image")
        menu.addSeparator()
        run = self._layers.run
        name = run.name if run and run.estimator else DEFAULT_ESTIMATOR
        self._add_picking(menu, f"Run {name} on them", lambda picked: self._run(picked.images))
        self._add_picking(menu, "Export…", self._export)
        files = menu.addMenu("Changed files")
        self._add_picking(files, "Confirm the labels…", lambda p: confirm_all(session, parent, p.images))
        text = "Move missing images’ labels to their copies…"
        self._add_picking(files, text, lambda picked: move_to_copies(session, parent, picked.images))

    def _add_proposals(self, menu: QMenu) -> None:
        self._add(menu, "Accept", on_faces.accept())
        self._add(menu, "Reject", on_faces.reject())
        menu.addSeparator()

    def _add_faces(self, menu: QMenu) -> None:
        self._add(menu, "Turn over", on_faces.turn_over())
        self._add(menu, "Ignore", on_faces.set_ignored(True))
        self._add(menu, "Stop ignoring", on_faces.set_ignored(False))
        self._add_asking(menu, "Name the person…", partial(ask_text, name="Person"), on_faces.name_person)
        self._add_asking(menu, "Write a note…", partial(ask_text, name="Note"), on_faces.set_note)
        self._add_attributes(menu, "face")
        self._add_points(menu.addMenu("Points"))
        self._add_pose(menu.addMenu("Pose"))
        if self._scope.holds != "proposals":
            self._add(menu, "Delete", on_faces.delete())

    def _add_points(self, menu: QMenu) -> None:
        scheme = self._layers.labels.scheme if self._layers.labels else EYES
        which = partial(ask_points, scheme=scheme)
        self._add_asking(menu, "Move the whole face…", ask_step, on_faces.shift)
        move = partial(ask_move, scheme=scheme)
        self._add_asking(menu, "Move some points…", move, lambda both: on_faces.move_points(*both))
        self._add_asking(menu, "Mark hidden…", which, on_faces.set_hidden)
        self._add_asking(menu, "Mark visible…", which, partial(on_faces.set_hidden, hidden=False))
        if scheme != EYES:
            self._add_asking(menu, "Remove…", which, on_faces.remove_points)
        if scheme != EYES and scheme.lines:
            self._add_asking(menu, "Space evenly along the line…", which, on_faces.space_evenly)
        if scheme != EYES and scheme.shape:
            self._add(menu, "Lay down or refit the mean shape", on_faces.lay_shape())
            self._add(menu, "Keep untouched points as labels", on_faces.keep_points())

    def _add_pose(self, menu: QMenu) -> None:
        if run := self._scope.run or self._layers.visible_run:
            self._add(menu, f"Accept the pose from {run.name}", on_faces.accept_pose())
        if self._layers.labels and self._layers.labels.scheme != EYES:
            self._add(menu, "Accept the pose fitted to the points", on_faces.accept_fitted_pose())
        self._add_asking(menu, "Set the angles…", ask_angles, on_faces.set_angles)
        self._add(menu, "Clear", on_faces.clear_pose())

    def _add_attributes(self, menu: QMenu, holder: Holder) -> None:
        project = self._session.document.project
        attributes = [each for each in project.attributes() if each.holder == holder] if project else []
        within = menu.addMenu("Attributes") if attributes else menu
        for attribute in attributes:
            name, operation = attribute.name, partial(value_operation, attribute)
            if attribute.is_typed:
                self._add_asking(within, f"{name}…", partial(ask_text, name=name), operation)
                continue
            values = within.addMenu(_plain(name))
            for text, value in _choices(attribute):
                self._add(values, text, operation(value))

    def _run(self, images: Sequence[Image]) -> None:
        if (run := self._layers.run) and run.estimator:
            self._runner.start_like(run, images)
        else:
            self._runner.start(DEFAULT_ESTIMATOR, images=images)

    def _export(self, picked: Picked) -> None:
        dialog = ExportDialog(self._session, self._parent, list(picked.images))
        dialog.scope.filter.setText(picked.where.text if picked.where.on_faces else "")
        dialog.open()

    def _add(self, menu: QMenu, text: str, operation: Operation) -> None:
        self._add_action(menu, text, lambda: self._editor.perform_on(self._scope, operation, self._parent))

    def _add_asking(
        self, menu: QMenu, text: str, ask: Callable[..., T | None], operation: Callable[[T], Operation]
    ) -> None:
        def perform() -> None:
            if (answer := ask(self._parent, f"{text.rstrip('…')}: {self._scope.title}")) is not None:
                self._editor.perform_on(self._scope, operation(answer), self._parent)

        self._add_action(menu, text, perform)

    def _add_picking(self, menu: QMenu, text: str, use: Callable[[Picked], object]) -> None:
        def pick() -> None:
            tasks = self._session.tasks
            use(tasks.wait_for(lambda _: self._scope.pick(), "Reading…", self._parent, is_often_quick=True))

        self._add_action(menu, text, pick)

    def _add_action(self, menu: QMenu, text: str, call: Callable[[], object]) -> None:
        def run() -> None:
            try:
                call()
            except Cancelled:
                self._session.messages.say("Cancelled. Nothing changed.")
            except EyelineError as error:
                self._session.messages.say(str(error))

        # Later, since the menu is deleted while a command waits for its work.
        menu.addAction(_plain(text), lambda: QTimer.singleShot(0, self._parent, run))


def _choices(attribute: Attribute) -> list[tuple[str, Value | None]]:
    if attribute.kind is Kind.FLAG:
        return [("Yes", True), ("No", False), ("Not set", None)]
    return [*((choice, choice) for choice in attribute.choices), ("Not set", None)]


def _plain(text: str) -> str:
    return text.replace("&", "&&")
