"""The selected faces as a sortable table, and as a gallery of crops."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, Qt, Signal
from PySide6.QtWidgets import QComboBox, QHeaderView, QStackedWidget, QTableView

from eyeline.core.evaluation.selection import ALL, STANDARD, SUSPECTS
from eyeline.core.evaluation.suspects import witnesses
from eyeline.core.face import Face
from eyeline.core.reporting.face_list import FaceList, ListedFace, Order
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Gallery, Index, Tile
from eyeline.gui.charts.text_table import RIGHT, set_up_rows
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.inspection.scopes import scope_of
from eyeline.gui.inspection.stepper import Stepper
from eyeline.gui.services.edits import Changed
from eyeline.gui.state.many import MenuRequest
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    choice,
    column,
    described,
    native_keys,
    plain_label,
    row,
    tooltip,
)
from eyeline.gui.widgets.switch import Switch

_TILE_SIDE, _TILES_KEPT = 82, 500
_HOW = "Click a face to see it, or double-click to correct it in Label. J and K step through the list"
# Looked up once, since the view asks for every role of every cell.
_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class FaceModel(QAbstractTableModel):
    faces: FaceList | None = None
    columns: Sequence[str] = ()

    def set_faces(self, faces: FaceList | None) -> None:
        self.beginResetModel()
        self.faces, self.columns = faces, [field.column for field in faces.fields] if faces else ()
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return len(self.faces or ())

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if not self.faces or orientation != Qt.Orientation.Horizontal:
            return None
        if role == _ALIGNMENT:
            return RIGHT if section > 1 else _LEFT
        return self.faces.fields[section].title if role == _DISPLAY else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _ALIGNMENT:
            return RIGHT if index.column() > 1 else None
        if role not in (_DISPLAY, _TOOLTIP) or not self.faces:
            return None
        text = self.faces.text(index.row(), self.faces.fields[index.column()])
        return text if role == _DISPLAY else tooltip(text)


class FacesView(InspectorView):
    opened = Signal()  # by a double click or Enter, which asks for the large canvas

    def __init__(self, inspector: Inspector, stepper: Stepper) -> None:
        super().__init__(inspector)
        self._stepper = stepper
        self._shown: object = None
        self._read: dict[ListedFace, tuple[Face | None, Face | None]] = {}  # so that a repaint reads no file
        tip = "Which faces to list. A click in a plot picks some"
        self.chooser = choice("Which faces", tip, (selection.title for selection in STANDARD))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.chooser.activated.connect(self._choose)
        self.count, self.message = plain_label(), plain_label(centred=True)
        self.message.setMargin(12)
        self.count.setWordWrap(False)
        self.model, self.table = FaceModel(self), described(QTableView(), "Faces", _HOW)
        self._set_up_table()
        self.gallery = described(Gallery(inspector.session, _TILE_SIDE), "Face crops", _HOW)
        self.gallery.tile_clicked.connect(self._open)
        self.gallery.tile_opened.connect(partial(self._open, fully=True))
        self._lists = QStackedWidget()
        self._lists.addWidget(self.gallery)
        self._lists.addWidget(self.table)
        self.form = Switch(
            {"Crops": "Show the faces as pictures", "Table": "Show the faces as sortable rows"}
        )
        self.form.chosen.connect(self._lists.setCurrentIndex)
        layout = column(self.chooser, self._lists, grow=self._lists, on=self, margins=(0, 4, 4, 4), spacing=4)
        layout.addWidget(self.message, 1)
        layout.addLayout(row(self.form, None, theme.styled(self.count, "quiet")))
        self._lists.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._lists.customContextMenuRequested.connect(self._offer_menu)
        stepper.moved.connect(self._show_current)
        inspector.session.edits.written.connect(self._forget)
        inspector.choices_changed.connect(lambda: self._forget(Changed()))

    def refresh(self) -> None:
        inspector, faces = self.inspector, self.inspector.faces
        self.chooser.removeItem(len(STANDARD))
        if inspector.selection not in STANDARD:
            self.chooser.addItem(inspector.selection.title)
        self.chooser.setCurrentText(inspector.selection.title)
        self.chooser.setEnabled(faces is not None)
        self.count.setText("" if faces is None else count_of(len(faces), "face"))
        self.message.setText("" if faces is None else self._why_empty())
        self.message.setVisible(not faces)
        self._lists.setVisible(bool(faces))

        before, self._shown = self._shown, inspector.list_key
        views = self.table, self.gallery
        scrolled = [view.verticalScrollBar().value() if before == self._shown else 0 for view in views]
        had_columns = self.model.columns
        self.model.set_faces(faces)
        if faces and self.model.columns != had_columns:
            self._fit_columns(faces)
        self.gallery.set_tiles(len(faces or ()), partial(self._tile, faces))
        self._show_order()
        self._show_current()
        for view, position in zip(views, scrolled, strict=True):
            view.updateGeometries()
            view.verticalScrollBar().setValue(position)

    def _set_up_table(self) -> None:
        table, header = self.table, self.table.horizontalHeader()
        table.setModel(self.model)
        set_up_rows(table)
        table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setToolTip("Click to sort. A third click puts the worst first again")
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        table.clicked.connect(lambda index: self._open(index.row()))
        table.activated.connect(lambda index: self._open(index.row(), fully=True))

    def _fit_columns(self, faces: FaceList) -> None:
        header = self.table.horizontalHeader()
        samples = "a_photo_01.jpg", "false positive", *(field.title for field in faces.fields[2:])
        for place, sample in enumerate(samples):
            header.resizeSection(place, self.fontMetrics().horizontalAdvance(sample) + 14)
        header.moveSection(header.visualIndex(2), 1)  # the error, which a narrow panel would cut off

    def _choose(self, index: int) -> None:
        if index < len(STANDARD):
            self.inspector.select(STANDARD[index])

    def _sort(self, section: int, direction: Qt.SortOrder) -> None:
        columns, is_descending = self.model.columns, direction == Qt.SortOrder.DescendingOrder
        self.inspector.sort(Order(columns[section], is_descending) if 0 <= section < len(columns) else None)

    def _show_order(self) -> None:
        order, header, columns = self.inspector.order, self.table.horizontalHeader(), self.model.columns
        section = columns.index(order.column) if order and order.column in columns else -1
        header.sortIndicatorChanged.disconnect(self._sort)
        header.setSortIndicator(section, Qt.SortOrder(int(bool(order and order.descending))))
        header.sortIndicatorChanged.connect(self._sort)

    def _open(self, place: int, fully: bool = False) -> None:
        if self.model.faces:
            self._stepper.open(self.model.faces, place)
            if fully:
                self.opened.emit()

    def _offer_menu(self, at: QPoint) -> None:
        session, faces = self.inspector.session, self.model.faces
        if faces and faces.evaluation.truth != session.layers.labels:
            session.messages.say("These faces are scored against a run, so they have no labels to change.")
        elif faces and (project := session.document.project):
            session.many.request_menu(
                MenuRequest(self._lists.mapToGlobal(at), None, [scope_of(project, faces)])
            )

    def _show_current(self) -> None:
        faces, current = self.model.faces, self._stepper.current
        if faces and current and (place := faces.place_of(current)) is not None:
            self.table.selectRow(place)
            self.gallery.set_current_tile(place)

    def _tile(self, faces: FaceList | None, place: int) -> Tile:
        assert faces
        project, entry = self.inspector.session.document.project, faces.entry(place)
        if entry not in self._read:
            if len(self._read) > _TILES_KEPT:
                self._read.clear()
            self._read[entry] = faces.faces(project, place) if project else (None, None)
        layers = faces.evaluation.truth, faces.evaluation.layers[0]
        drawn = zip(self._read[entry], (theme.LABEL, theme.ESTIMATE), layers, strict=True)
        found = tuple((face, colour, layer.scheme) for face, colour, layer in drawn if face)
        shown = found or ((faces.box(place), theme.IGNORED, layers[0].scheme),)
        return Tile(faces.image(place), shown, faces.caption(place))

    def _forget(self, changed: Changed) -> None:
        ids = changed.image_ids
        self._read = {e: both for e, both in self._read.items() if ids is not None and e.image_id not in ids}

    def _why_empty(self) -> str:
        layers = self.inspector.layers
        if self.inspector.selection is ALL:
            return "Faces are listed here once some have been scored."
        if self.inspector.selection is not SUSPECTS:
            return "No faces here. Choose another list above, or click in a plot."
        if self.inspector.evaluation and self.inspector.evaluation.scope.points:
            return (
                "No label has a stray point or mirrored numbering, and no two estimators agree against one."
            )
        if not witnesses(layers[0], layers):
            why = "This needs two estimators that can agree against a label."
            return native_keys(f"{why} Run a second one with Ctrl+R.")
        return "The estimators agree against no label on the images that both have processed."
