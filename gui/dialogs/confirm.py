"""Asking before many labels are taken as right for pictures that Eyeline would not put them on."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMessageBox

from eyeline.core.labelling.confirmation import confirmation, describe, moves_to_copies
from eyeline.core.store.edits import Edit
from eyeline.core.wording import count_of
from eyeline.gui.widgets.builders import message_box

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


def confirm_all(window: "Workspace") -> None:
    if project := window.session.document.project:
        edit = window.session.tasks.wait_for(lambda _: confirmation(project), "Reading…", window)
        question = f"Confirm the labels on {describe(project, edit)}?"
        more = "Those pictures changed after they were labelled. Once confirmed, their labels count again."
        _ask(window, edit, question, more, "Nothing is unconfirmed.")


def move_to_copies(window: "Workspace") -> None:
    if project := window.session.document.project:
        moves, edit = window.session.tasks.wait_for(lambda _: moves_to_copies(project), "Looking…", window)
        question = f"Move the labels of {count_of(len(moves), 'missing image')} to their copies?"
        more = "\n".join(f"{image} → {copy}" for image, copy in list(moves.items())[:5])
        _ask(window, edit, question, more, "No missing image has exactly one unlabelled copy.")


def _ask(window: "Workspace", edit: Edit, question: str, more: str, otherwise: str) -> None:
    if not edit.changes:
        window.session.messages.say(otherwise)
        return
    box = message_box(window, question, more)
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel)
    answer = box.exec()
    box.deleteLater()
    if answer == QMessageBox.StandardButton.Yes:
        window.session.edits.apply(edit)
