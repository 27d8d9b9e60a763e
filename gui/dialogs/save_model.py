"""Writing the model that follows the labels to a file."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from eyeline.core import Cancelled, EyelineError
from eyeline.core.wording import count_lines, count_of
from eyeline.gui.services.learning.teaching import Teaching
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets.builders import show_problem


def save_model(session: Session, teaching: Teaching, parent: QWidget) -> None:
    """It first learns whatever is still waiting."""
    project, layer, teacher = session.document.project, session.layers.labels, teaching.teacher
    if not (project and layer and teacher):
        return
    suggested = str(project.file.parent / f"{project.root.name}.model")
    if not (name := QFileDialog.getSaveFileName(parent, "Save the model as", suggested)[0]):
        return
    edited = set(teaching.edited)

    def work(task: Task) -> list[str]:
        while (taught := teacher.update(layer, edited, task)).waiting:
            pass
        written = taught.save(project, Path(name), overwrite=True)  # the file dialog has asked
        faces = count_of(taught.learning.model.faces, "face")
        return [f"Wrote {name}, a model of {faces}.", *count_lines(written.notes)]

    try:
        session.messages.say(" ".join(session.tasks.wait_for(work, "Saving the model…", parent)))
    except Cancelled:
        session.messages.say("The model was not saved.")
    except EyelineError as error:
        show_problem(parent, str(error))
