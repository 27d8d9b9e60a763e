"""Choosing a backup to go back to."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from eyeline.core.store.backups import Backup
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.widgets.builders import described, plain_label


class RestoreDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, backups: Sequence[Backup], tasks: Tasks, parent: QWidget, reason: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Restore a backup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(640, 340)
        self._backups = backups
        self.table = described(QTreeWidget(), "Backups")
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Made", "Holds", "Kept"])
        self._rows = [QTreeWidgetItem(self.table, [each.date, "…", each.reason]) for each in backups]
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        described(buttons.button(buttons.StandardButton.Cancel), "Cancel")
        self.go = described(buttons.addButton("Restore", buttons.ButtonRole.AcceptRole), "Restore")
        self.go.setEnabled(False)
        advice = "What the project holds now is kept as another backup." if backups else "There are none yet."
        layout = QVBoxLayout(self)
        for widget in (plain_label(f"{reason} {advice}".strip()), self.table, buttons):
            layout.addWidget(widget)
        self.table.itemSelectionChanged.connect(lambda: self.go.setEnabled(bool(self.table.selectedItems())))
        buttons.accepted.connect(self._choose)
        buttons.rejected.connect(self.reject)
        counting = tasks.start(lambda _: [each.contents() for each in backups], self._show_contents)
        self.finished.connect(lambda: counting.abandon())

    def _show_contents(self, contents: list[str]) -> None:
        for row, text in zip(self._rows, contents, strict=True):
            row.setText(1, text)
        for column in (0, 1):
            self.table.resizeColumnToContents(column)

    def _choose(self) -> None:
        backup = self._backups[self._rows.index(self.table.selectedItems()[0])]
        self.accept()
        self.chosen.emit(backup)
