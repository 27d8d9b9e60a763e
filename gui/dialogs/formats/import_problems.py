"""The table of rows that an import cannot place, and of things to check."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from eyeline.core.formats.annotation_files import Problem
from eyeline.gui.widgets.builders import described, tooltip

_HEADINGS = ("Kind", "File", "Where", "Reason")
_TOP = QModelIndex()

Index = QModelIndex | QPersistentModelIndex


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.rows: list[tuple[str, Problem]] = []

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if is_heading else None

    def data(self, index: Index, role: int = 0) -> str | None:
        kind, problem = self.rows[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{problem.file}\n{problem.reason}")
        if role == Qt.ItemDataRole.DisplayRole:
            return (kind, problem.file.name, problem.where, problem.reason)[index.column()]
        return None


class ProblemTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        described(self, "Problems", "Rows that will not be imported, and things to check")
        self._model = _Model(self)
        self.setModel(self._model)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setResizeContentsPrecision(50)
        self.hide()

    def show_problems(self, problems: list[Problem], warnings: list[Problem]) -> None:
        self._model.beginResetModel()
        self._model.rows = [*(("Not placed", p) for p in problems), *(("Check", w) for w in warnings)]
        self._model.endResetModel()
        for column in range(len(_HEADINGS) - 1):
            self.resizeColumnToContents(column)
        self.setVisible(bool(self._model.rows))
