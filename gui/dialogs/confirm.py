"""Asking before many labels are taken as right for pictures that Eyeline would not put them on."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from eyeline.core import Image
from eyeline.core.labelling.confirmation import confirmation, describe, moves_to_copies
from eyeline.core.wording import count_of
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import ask


def confirm_all(session: Session, parent: QWidget, images: Sequence[Image] | None = None) -> None:
    if project := session.document.project:
        edit = session.tasks.wait_for(lambda _: confirmation(project, None, images), "Reading…", parent)
        more = "Those pictures changed after they were labelled. Once confirmed, their labels count again."
        if images and (others := len(images) - len(edit.image_ids)):
            more += f" Skipped {others:,}: nothing there is unconfirmed, or the file is missing."
        if not edit.changes:
            session.messages.say("Nothing is unconfirmed.")
        elif ask(parent, f"Confirm the labels on {describe(project, edit)}?", more):
            session.edits.apply(edit)


def move_to_copies(session: Session, parent: QWidget, images: Sequence[Image] | None = None) -> None:
    if project := session.document.project:
        moves, edit = session.tasks.wait_for(lambda _: moves_to_copies(project, images), "Looking…", parent)
        more = "\n".join(f"{image} → {copy}" for image, copy in list(moves.items())[:5])
        if images and (others := len(images) - len(moves)):
            more += f"\n\nSkipped {others:,}: not missing, or without exactly one unlabelled copy."
        if not edit.changes:
            session.messages.say("No missing image has exactly one unlabelled copy.")
        elif ask(
            parent, f"Move the labels of {count_of(len(moves), 'missing image')} to their copies?", more
        ):
            session.edits.apply(edit)
