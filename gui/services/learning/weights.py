"""Asking before the pretrained weights of `learned` are fetched."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from eyeline.core import Cancelled, EyelineError
from eyeline.core.labelling.teaching.live_run import LEARNED
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.widgets.builders import message_box


def has_weights() -> bool:
    from eyeline.core.estimators.learned.backbone import install

    return install.is_installed()


def may_start(estimator: str, tasks: Tasks, parent: QWidget) -> bool:
    """Call it before any estimator starts. False if it lacks its weights, and the user did not get them."""
    if estimator != LEARNED:
        return True
    from eyeline.core.estimators.learned.backbone import install

    problem = ""
    question = f"Learning needs the pretrained model {install.REPOSITORY} ({install.MEGABYTES} MB), once."
    how = (
        f"Download it from the Hugging Face hub, or choose a folder that holds its {install.WEIGHTS}. "
        "Your pictures and labels stay on this computer."
    )
    while not install.is_installed():
        box = message_box(parent, question, problem or how)
        box.setIcon(QMessageBox.Icon.Warning if problem else QMessageBox.Icon.Question)
        download = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
        choose = box.addButton("Choose a folder…", QMessageBox.ButtonRole.ActionRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        box.deleteLater()
        if (answer := box.clickedButton()) not in (download, choose):
            return False
        folder = QFileDialog.getExistingDirectory(parent, "Choose the folder") if answer is choose else ""
        try:
            if folder or answer is download:
                work = partial(install.install, Path(folder) if folder else None)
                tasks.wait_for(work, f"Getting {install.REPOSITORY}…", parent)
        except Cancelled:
            return False
        except EyelineError as error:
            problem = str(error)
    return True
