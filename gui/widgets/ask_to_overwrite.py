"""Asking before a file is replaced."""

from PySide6.QtWidgets import QMessageBox, QWidget

from eyeline.gui.widgets.builders import message_box


def may_replace(parent: QWidget, reason: str) -> bool:
    box = message_box(parent, reason, "Replacing it cannot be undone.")
    yes = box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is yes
