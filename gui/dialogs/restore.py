"""Choosing a backup to go back to."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QWidget

from eyeline.core.store.backups import Backup
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.widgets.builders import Dialog, column, described, plain_label


class RestoreDialog(Dialog):
    chosen = Signal(object)

    def __init__(self, backups: Sequence[Backup], tasks: Tasks, parent: QWidget, reason: str = "") -> None:
        super().__init__(parent, "Restore a backup", (640, 340))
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
        column(plain_label(f"{reason} {advice}".strip()), self.table, buttons, on=self)
        self.table.itemSelectionChanged.connect(lambda: self.go.setEnabled(bool(self.table.selectedItems())))
        buttons.accepted.connect(self._choose)
        buttons.rejected.connect(self.reject)
        counting = tasks.start(lambda _: [each.contents() for each in backups], self._show_contents)
        self.finished.connect(lambda: counting.abandon())

    def _show_contents(self, contents: list[str]) -> None:
        for row, text in zip(self._rows, contents, strict=True):
            row.setText(1, text)
        self.table.resizeColumnToContents(0)
        self.table.resizeColumnToContents(1)

    def _choose(self) -> None:
        backup = self._backups[self._rows.index(self.table.selectedItems()[0])]
        self.accept()
        self.chosen.emit(backup)
