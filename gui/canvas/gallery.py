"""A grid of upright face crops that loads only what is in sight, however many there are."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from eyeline.core import EyelineError, Face, Image, Pixels, Point, Scheme
from eyeline.core.geometry.warp import upright_crop
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import tooltip

_CAPTION_HEIGHT = 18
_CROPS_KEPT = 600

Index = QModelIndex | QPersistentModelIndex
_CropKey = tuple[Image, Point, float, float]


class Tile(NamedTuple):
    """`faces` are drawn in their colours and schemes, and the first or `frame` decides the crop."""

    image: Image
    faces: tuple[tuple[Face, str, Scheme], ...]
    caption: str = ""
    is_struck: bool = False
    frame: Face | None = None
    marks: tuple[str, ...] = ()  # written beside the points of the scheme


class Gallery(QTableView):
    """Signals give a tile's number."""

    tile_clicked = Signal(int)
    tile_opened = Signal(int)  # by a double click or Enter
    _crop_ready = Signal()

    def __init__(self, session: Session, side: int = 112, framing: float = 1.5, boxes: bool = True) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self._session = session
        self.side, self.framing, self.boxes = side, framing, boxes
        self._ratio = self.devicePixelRatioF()
        self._decoded: tuple[Image, Pixels] | None = None  # a group photo's faces often come together
        self.crops: LazyCache[_CropKey, QImage] = LazyCache(
            session.tasks, self._load, lambda _: self._crop_ready.emit(), _CROPS_KEPT
        )
        self._grid = _Grid(self)
        self.setModel(self._grid)
        self.setItemDelegate(_TilePainter(self, self._grid))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._row_height = side + _CAPTION_HEIGHT + 4
        for header, size in ((self.horizontalHeader(), side + 4), (self.verticalHeader(), self._row_height)):
            header.hide()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setDefaultSectionSize(size)
        self._crop_ready.connect(self.viewport().update)
        self.clicked.connect(lambda index: self._tell(self.tile_clicked.emit, index))
        self.activated.connect(lambda index: self._tell(self.tile_opened.emit, index))
        session.images.all_changed.connect(self._drop_crops)

    def set_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        """`tile` is asked only for the tiles in sight."""
        self._grid.reshape(count, tile, self._columns)

    @property
    def capacity(self) -> int:
        """How many tiles fit without scrolling."""
        return self._columns * max(1, self.maximumViewportSize().height() // self._row_height)

    @property
    def current_tile(self) -> int | None:
        return self._grid.number(self.currentIndex())

    def set_current_tile(self, number: int) -> None:
        self.setCurrentIndex(self._grid.index(*divmod(number, self._grid.columns)))

    def tile_rect(self, number: int) -> QRect:
        return self.visualRect(self._grid.index(*divmod(number, self._grid.columns)))

    def crop_key(self, tile: Tile) -> _CropKey:
        box = (tile.frame or tile.faces[0][0]).box
        return tile.image, box.centre, self.framing * box.size, box.tilt

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._columns != self._grid.columns:
            self.set_tiles(self._grid.count, self._grid.tile)

    @property
    def _columns(self) -> int:
        usable = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width()
        return max(1, usable // (self.side + 4))

    def _tell(self, tell: Callable[[int], object], index: QModelIndex) -> None:
        if (number := self._grid.number(index)) is not None:
            tell(number)

    def _drop_crops(self) -> None:
        self._decoded = None
        self.crops.clear()

    def _load(self, key: _CropKey) -> QImage:
        image, centre, side, roll = key
        project, decoded = self._session.document.project, self._decoded
        if project is None or image.missing:
            raise EyelineError("missing")
        if not decoded or decoded[0] != image:
            decoded = self._decoded = image, self._session.pictures.pixels(project, image)
        crop, _ = upright_crop(decoded[1], centre, side, roll, round(self.side * self._ratio), 0)
        return theme.to_qimage(crop)


def _no_tile(number: int) -> Tile:
    raise IndexError(number)


class _Grid(QAbstractTableModel):
    count, columns = 0, 1
    tile: Callable[[int], Tile] = staticmethod(_no_tile)

    def reshape(self, count: int, tile: Callable[[int], Tile], columns: int) -> None:
        self.beginResetModel()
        self.count, self.tile, self.columns = count, tile, columns
        self.endResetModel()

    def number(self, index: Index) -> int | None:
        number = index.row() * self.columns + index.column()
        return number if index.isValid() and number < self.count else None

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return -(-self.count // self.columns)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return self.columns

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_tip = role == Qt.ItemDataRole.ToolTipRole
        if (is_tip or role == Qt.ItemDataRole.AccessibleTextRole) and (n := self.number(index)) is not None:
            text = f"{self.tile(n).image}\n{self.tile(n).caption}"
            return tooltip(text) if is_tip else text
        return None


class _TilePainter(QStyledItemDelegate):
    def __init__(self, gallery: Gallery, grid: _Grid) -> None:
        super().__init__(gallery)
        self._gallery, self._grid = gallery, grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (number := self._grid.number(index)) is None:
            return
        tile, side = self._grid.tile(number), self._gallery.side
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_selected:
            painter.fillRect(option.rect, option.palette.highlight())
        painter.translate(option.rect.x() + 2, option.rect.y() + 2)
        painter.setPen((option.palette.highlightedText() if is_selected else option.palette.text()).color())
        caption = option.fontMetrics.elidedText(tile.caption, Qt.TextElideMode.ElideRight, side)
        painter.drawText(QRect(0, side, side, _CAPTION_HEIGHT), Qt.AlignmentFlag.AlignCenter, caption)
        square = QRect(0, 0, side, side)
        painter.setClipRect(square, Qt.ClipOperation.IntersectClip)
        painter.fillRect(square, theme.backdrop())
        _, centre, span, roll = key = self._gallery.crop_key(tile)
        crop = self._gallery.crops.get(key)
        if isinstance(crop, QImage):
            painter.drawImage(square, crop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            viewport = Viewport((side, side), centre, side / span, -roll)
            for face, colour, scheme in tile.faces:
                if self._gallery.boxes or not (face.right_eye or face.left_eye):
                    drawing.draw_box(painter, viewport, face, colour, 1.0)
                drawing.draw_points(painter, viewport, face, scheme, colour)
                for place, mark in enumerate(tile.marks):
                    if point := face.points_in(scheme)[place]:
                        drawing.draw_name(painter, viewport.to_widget(point.point), mark, gap=3)
        elif crop:
            painter.drawText(square, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, str(crop))
        if tile.is_struck:
            painter.fillRect(square, QColor(0, 0, 0, 130))
            painter.setPen(QPen(QColor(theme.PROBLEM), 3))
            painter.drawLine(square.topLeft(), square.bottomRight())
            painter.drawLine(square.topRight(), square.bottomLeft())
        painter.restore()
