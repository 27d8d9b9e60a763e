"""The Images dock: search, filter, the list and a count of what is done."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTableView, QWidget

from eyeline.core.wording import count_of
from eyeline.gui.panels.image_rows import ROW_HEIGHT, ImageRows, RowPainter
from eyeline.gui.services.image_list import FILTERS, ImageList
from eyeline.gui.services.session import Session
from eyeline.gui.state.many import MenuRequest, Scope
from eyeline.gui.widgets.builders import choice, column, described, listen, plain_label, row


class ImagesPanel(QWidget):
    def __init__(self, session: Session, image_list: ImageList, return_focus: Callable[[], object]) -> None:
        super().__init__()
        self._images, self._list, self._many = session.images, image_list, session.many
        self._say = session.messages.say
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        described(self.search, "Search", "Text in a path or a note, or a filter such as split=test, size>40")
        self.filter = choice("Status filter", "List the images with this status", FILTERS)
        self.filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.filter.setMinimumContentsLength(4)
        self.filter.view().setMinimumWidth(190)
        self.count = plain_label()
        self.rows = ImageRows(session, image_list)
        # A table, because a list view asks the model about every row before it shows one.
        self.table = described(QTableView(showGrid=False), "Images")
        self.table.setTabKeyNavigation(False)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.setModel(self.rows)
        self.table.setItemDelegate(RowPainter(self.rows))
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().hide()
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.table.verticalHeader().hide()
        top = row(self.search, self.filter, grow=self.search, spacing=4)
        column(top, self.table, self.count, grow=self.table, on=self, margins=(4, 2, 0, 2), spacing=4)

        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(lambda: self._open(self.rows.index(0)))
        self.filter.textActivated.connect(image_list.set_filter)
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.table.selectionModel().selectionChanged.connect(self._note_chosen)
        self.table.customContextMenuRequested.connect(self._offer_menu)
        listen(
            lambda: return_focus(), self.search.returnPressed, self.filter.textActivated, self.table.clicked
        )
        image_list.rows_changed.connect(self._show_rows)
        image_list.statuses_changed.connect(self._show_statuses)
        session.images.current_changed.connect(self._follow_image)
        self._show_rows()

    def _search(self, text: str) -> None:
        if text != self._list.search:
            self._list.set_search(text)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self.rows.row_of(self._images.current):
            self._images.show(self.rows.image_at(index.row()))

    def _note_chosen(self) -> None:
        spans = sorted(self.table.selectionModel().selection().toList(), key=lambda span: span.top())
        self._images.set_chosen([i for span in spans for i in self.rows.images_in(span.top(), span.bottom())])

    def _offer_menu(self, at: QPoint) -> None:
        if self._list.is_narrowing:
            self._say("Wait until the list has been filtered.")
            return
        chosen, listed = self._images.chosen, self._images.listed
        scope = partial(Scope.of_images, where=self._list.conditions)
        noun = "image" if len(listed) == len(self._images.all) else "listed image"
        others = [scope(f"All {count_of(len(listed), noun)}", listed)] if len(chosen) < len(listed) else []
        selected = scope(count_of(len(chosen), "selected image"), chosen) if chosen else None
        if selected or others:
            self._many.request_menu(MenuRequest(self.table.viewport().mapToGlobal(at), selected, others))

    def _show_rows(self) -> None:
        if self.search.text() != self._list.search:
            self.search.setText(self._list.search)
        self.filter.setCurrentText(self._list.filter)
        self._follow_image()
        self._note_chosen()
        self._show_statuses()

    def _follow_image(self) -> None:
        line = self.rows.row_of(self._images.current)
        if line is None:
            self.table.selectionModel().clear()
        elif line != self.table.currentIndex().row():
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.table.selectionModel().setCurrentIndex(self.rows.index(line), flags)
            # A list that was only just filled cannot scroll yet.
            QTimer.singleShot(0, self, lambda: self.table.scrollTo(self.table.currentIndex()))

    def _show_statuses(self) -> None:
        self.count.setText(self._count_text())
        self.table.viewport().update()

    def _count_text(self) -> str:
        listed, total = len(self._images.listed), len(self._images.all)
        if not total:
            return (
                "Listing the folder…"
                if self._images.current
                else "Open a folder of photos to list them here."
            )
        if not listed:
            return self._list.search_problem or "Nothing matches. Clear the search or the filter."
        done = f"{len(self._list.statuses.done):,} of {total:,} done"
        return f"{done}, {listed:,} listed" if listed < total else done
