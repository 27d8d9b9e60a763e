"""Small tables of text."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from eyeline.gui.widgets.builders import described

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def set_up_rows(table: QTableView) -> None:
    """A plain table, in which one whole row can be selected."""
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.setWordWrap(False)
    table.setShowGrid(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.horizontalHeader().setHighlightSections(False)


class TextTable(QTableWidget):
    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        set_up_rows(described(self, name, tip))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(RIGHT)

    def set_texts(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[list[QTableWidgetItem]]:
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(list(header))
        items = [[QTableWidgetItem(text) for text in row] for row in rows]
        for row, cells in enumerate(items):
            for place, item in enumerate(cells):
                if place:
                    item.setTextAlignment(RIGHT)
                self.setItem(row, place, item)
        if first := self.horizontalHeaderItem(0):
            first.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        return items
