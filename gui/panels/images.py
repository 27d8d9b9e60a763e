"""The Images dock: search, filter, the list and a count of what is done."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QHeaderView, QLineEdit, QTableView, QVBoxLayout, QWidget

from eyeline.gui.panels.image_rows import ROW_HEIGHT, ImageRows, RowPainter
from eyeline.gui.services.image_list import FILTERS
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


class ImagesPanel(QWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        self._session, self._listing, self._canvas = window.session, window.listing, window.canvas
        self.search = described(QLineEdit(), "Search", "List the images whose path or note holds this text")
        self.search.setPlaceholderText("Search")
        self.search.setClearButtonEnabled(True)
        self.filter = described(QComboBox(), "Status filter", "List the images with this status")
        self.filter.addItems(list(FILTERS))
        self.filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.filter.setMinimumContentsLength(7)
        self.filter.view().setMinimumWidth(190)
        self.count = plain_label()
        self.rows = ImageRows(self._session, self._listing)
        # A table, because a list view asks the model about every row before it shows one.
        self.table = described(QTableView(showGrid=False), "Images")
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self.rows)
        self.table.setItemDelegate(RowPainter(self.rows))
        for header, mode in (
            (self.table.horizontalHeader(), QHeaderView.ResizeMode.Stretch),
            (self.table.verticalHeader(), QHeaderView.ResizeMode.Fixed),
        ):
            header.hide()
            header.setSectionResizeMode(mode)
        self.table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)

        top = QHBoxLayout()
        top.addWidget(self.search, 1)
        top.addWidget(self.filter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 0, 2)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.count)

        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._open_first)
        self.filter.textActivated.connect(self._filter)
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.table.selectionModel().selectionChanged.connect(self._note_chosen)
        self.table.clicked.connect(lambda: self._canvas.setFocus())
        self._listing.rows_changed.connect(self._show_rows)
        self._listing.statuses_changed.connect(self._show_statuses)
        self._session.images.current_changed.connect(self._follow_image)
        self._show_rows()

    def _search(self, text: str) -> None:
        if text != self._listing.search:
            self._listing.set_search(text)

    def _filter(self, name: str) -> None:
        self._listing.set_filter(name)
        self._canvas.setFocus()

    def _open_first(self) -> None:
        self._open(self.rows.index(0))
        self._canvas.setFocus()

    def _open(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self.rows.row_of(self._session.images.current):
            self._session.images.show(self.rows.images[index.row()])

    def _note_chosen(self) -> None:
        spans = sorted(
            (span.top(), span.bottom()) for span in self.table.selectionModel().selection().toList()
        )
        self._session.images.set_chosen(
            [i for top, bottom in spans for i in self.rows.images_in(top, bottom)]
        )

    def _show_rows(self) -> None:
        if self.search.text() != self._listing.search:
            self.search.setText(self._listing.search)
        self.filter.setCurrentText(self._listing.filter)
        self._follow_image()
        self._note_chosen()
        self._show_statuses()

    def _follow_image(self) -> None:
        row = self.rows.row_of(self._session.images.current)
        if row is None:
            self.table.selectionModel().clear()
        elif row != self.table.currentIndex().row():
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.table.selectionModel().setCurrentIndex(self.rows.index(row), flags)

    def _show_statuses(self) -> None:
        session = self._session
        listed, total = len(session.images.listed), len(session.images.all)
        if not total:
            text = (
                "Listing the folder…"
                if session.images.current
                else "Open a folder of photos to list them here."
            )
        elif not listed:
            text = "Nothing matches. Clear the search or the filter."
        else:
            text = f"{len(self._listing.statuses.done):,} of {total:,} done" + f", {listed:,} listed" * (
                listed < total
            )
        self.count.setText(text)
        self.table.viewport().update()


def focus_search(window: "Workspace") -> None:
    panel = window.docks["images"].reveal()
    assert isinstance(panel, ImagesPanel)
    panel.search.setFocus(Qt.FocusReason.ShortcutFocusReason)
