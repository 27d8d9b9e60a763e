"""Asking what to do when the project file cannot be written."""

from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from eyeline.core import SaveError
from eyeline.gui.widgets.builders import message_box


def ask_where_to_save(parent: QWidget, error: SaveError, root: Path, file: Path) -> Path | None:
    """Another file, the same one to try again, or None to give up this change."""
    more = "Try again once that is mended, or keep the project elsewhere with every edit so far."
    box = message_box(parent, str(error), more)
    elsewhere = box.addButton("Keep project elsewhere…", QMessageBox.ButtonRole.AcceptRole)
    again = box.addButton("Try again", QMessageBox.ButtonRole.ActionRole)
    box.addButton("Give up this change", QMessageBox.ButtonRole.RejectRole)
    chosen = None
    while not chosen:
        box.exec()
        if box.clickedButton() is not elsewhere:
            break
        chosen = _choose_file(parent, root)
    box.deleteLater()
    return file if box.clickedButton() is again else chosen


def _choose_file(parent: QWidget, root: Path) -> Path | None:
    suggested = user_data_path("Eyeline", appauthor=False, ensure_exists=True) / f"{root.name}.eyeline"
    kinds, options = "Eyeline projects (*.eyeline)", QFileDialog.Option.DontConfirmOverwrite
    chosen, _ = QFileDialog.getSaveFileName(
        parent, "Keep the project in", str(suggested), kinds, options=options
    )
    return Path(chosen) if chosen else None
