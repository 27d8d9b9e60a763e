"""A grid of upright face crops or whole images that loads only what is in sight, however many there are."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from eyeline.core import EyelineError, Face, Image, Pixels, Scheme
from eyeline.core.captions import CaptionRoom
from eyeline.core.face import Box
from eyeline.core.geometry.warp import upright_crop
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import tooltip

CAPTION_HEIGHT, MARGIN = 18, 2
_MOST_MARKS_MOVED = 5
_CROP_BYTES = 80_000_000

Index = QModelIndex | QPersistentModelIndex


class _CropKey(NamedTuple):
    image: Image
    box: Box | None  # None for the whole image
    side: int  # the longer one, in device pixels


class Tile(NamedTuple):
    """`faces` are drawn in their colours and schemes, and the first or `frame` decides the crop."""

    image: Image
    faces: tuple[tuple[Face, str, Scheme], ...]
    caption: str = ""
    is_struck: bool = False
    frame: Face | None = None
    marks: tuple[str, ...] = ()  # written beside the first face's points
    is_whole: bool = False  # the whole image in place of a crop
    shows_pose: bool = False


class Gallery(QTableView):
    """Signals give a tile's number."""

    tile_clicked = Signal(int)
    tile_opened = Signal(int)  # by a double click or Enter
    _crop_ready = Signal()

    def __init__(self, session: Session, side: int = 112, framing: float = 1.5, boxes: bool = True) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self._session = session
        self.framing, self.boxes = framing, boxes
        self.sizes: dict[Image, tuple[int, int]] = {}  # of the images whose crops have been loaded
        self.painted: set[int] = set()  # the tiles whose pictures have been on show
        self._decoded: tuple[Image, Pixels] | None = None  # a group photo's faces often come together
        self.crops: LazyCache[_CropKey, QImage] = LazyCache(
            session.tasks, self._load, lambda _: self._crop_ready.emit(), _CROP_BYTES, QImage.sizeInBytes
        )
        self._grid = _Grid(self)
        self.setModel(self._grid)
        self.setItemDelegate(_TilePainter(self, self._grid))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.set_picture_size(QSize(side, side))
        self._crop_ready.connect(self.viewport().update)
        self.clicked.connect(lambda index: self._tell(self.tile_clicked.emit, index))
        self.activated.connect(lambda index: self._tell(self.tile_opened.emit, index))
        session.images.all_changed.connect(self._drop_crops)

    def set_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        """`tile` is asked only for the tiles in sight."""
        self.painted = set()
        self._grid.reshape(count, tile, self._columns)

    def let_go(self) -> None:
        """Of the photo that crops were last cut from, and of the crops that are still to be cut."""
        self._decoded = None
        self.crops.want([])

    def set_picture_size(self, size: QSize) -> None:
        """Of each tile, without its caption. Crops need a square. Call `set_tiles` next."""
        self.picture_size = size
        self.horizontalHeader().setDefaultSectionSize(size.width() + 2 * MARGIN)
        self.verticalHeader().setDefaultSectionSize(size.height() + CAPTION_HEIGHT + 2 * MARGIN)

    def tile(self, number: int) -> Tile:
        return self._grid.tile(number)

    def tile_at(self, position: QPoint) -> int | None:
        return self._grid.number(self.indexAt(position))

    @property
    def capacity(self) -> int:
        """How many tiles fit without scrolling."""
        rows = self.maximumViewportSize().height() // self.verticalHeader().defaultSectionSize()
        return self._columns * max(1, rows)

    @property
    def current_tile(self) -> int | None:
        return self._grid.number(self.currentIndex())

    @property
    def selected_tiles(self) -> list[int]:
        return sorted(n for index in self.selectedIndexes() if (n := self._grid.number(index)) is not None)

    def index_of(self, number: int) -> QModelIndex:
        return self._grid.index(*divmod(number, self._grid.columns))

    def set_current_tile(self, number: int) -> None:
        self.selectionModel().setCurrentIndex(
            self.index_of(number), QItemSelectionModel.SelectionFlag.ClearAndSelect
        )

    def tile_rect(self, number: int) -> QRect:
        return self.visualRect(self.index_of(number))

    def crop_key(self, tile: Tile) -> _CropKey:
        side = round(max(self.picture_size.width(), self.picture_size.height()) * self.devicePixelRatioF())
        if tile.is_whole:
            return _CropKey(tile.image, None, side)
        box = (tile.frame or tile.faces[0][0]).box
        return _CropKey(tile.image, box._replace(size=self.framing * box.size), side)

    def viewport_of(self, tile: Tile) -> Viewport:
        """From the corner of its picture, which must have been loaded."""
        viewport = Viewport((self.picture_size.width(), self.picture_size.height()))
        if not (box := self.crop_key(tile).box):
            return viewport.fitted(*self.sizes[tile.image])
        return Viewport(viewport.size, box.centre, viewport.size[0] / box.size, -box.tilt)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._columns != self._grid.columns:
            self.set_tiles(self._grid.count, self._grid.tile)

    @property
    def _columns(self) -> int:
        usable = self.maximumViewportSize().width()
        if self.verticalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
            usable -= self.verticalScrollBar().sizeHint().width()
        return max(1, usable // self.horizontalHeader().defaultSectionSize())

    def _tell(self, tell: Callable[[int], object], index: QModelIndex) -> None:
        if (number := self._grid.number(index)) is not None:
            tell(number)

    def _drop_crops(self) -> None:
        self._decoded = None
        self.crops.clear()

    def _load(self, key: _CropKey) -> QImage:
        image, box, side = key
        project, decoded = self._session.document.project, self._decoded
        if project is None or image.missing:
            raise EyelineError("missing")
        if not box:
            self.sizes[image] = project.size_of(image)
            return theme.to_qimage(project.pixels(image, side))
        if not decoded or decoded[0] != image:
            decoded = self._decoded = image, self._session.pictures.pixels(project, image)
        self.sizes[image] = decoded[1].shape[1], decoded[1].shape[0]
        return theme.to_qimage(upright_crop(decoded[1], *box, side, 0)[0])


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
        gallery, tile = self._gallery, self._grid.tile(number)
        area = QRect(QPoint(), gallery.picture_size)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_selected:
            painter.fillRect(option.rect, QColor(theme.colours().fill))
        painter.translate(option.rect.x() + MARGIN, option.rect.y() + MARGIN)
        painter.setPen(QColor(theme.colours().on_fill if is_selected else theme.colours().text))
        caption = option.fontMetrics.elidedText(tile.caption, Qt.TextElideMode.ElideRight, area.width())
        below = QRect(0, area.height(), area.width(), CAPTION_HEIGHT)
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, caption)
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.fillRect(area, theme.backdrop())
        crop = gallery.crops.get(gallery.crop_key(tile))
        if isinstance(crop, QImage):
            self._paint_picture(painter, tile, crop, QRectF(area))
            gallery.painted.add(number)
        elif crop:
            painter.setPen(theme.text_colour())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, str(crop))
        if tile.is_struck:
            (shade := QColor(theme.DARK)).setAlpha(130)
            painter.fillRect(area, shade)
            painter.setPen(QPen(QColor(theme.PROBLEM), 3))
            painter.drawLine(area.topLeft(), area.bottomRight())
            painter.drawLine(area.topRight(), area.bottomLeft())
        painter.restore()

    def _paint_picture(self, painter: QPainter, tile: Tile, crop: QImage, area: QRectF) -> None:
        gallery, viewport = self._gallery, self._gallery.viewport_of(tile)
        if tile.is_whole:
            area = viewport.transform.mapRect(QRectF(-0.5, -0.5, *gallery.sizes[tile.image]))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, crop)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for face, colour, scheme in tile.faces:
            if gallery.boxes or tile.is_whole or not (face.right_eye or face.left_eye):
                drawing.draw_box(painter, viewport, face, colour, 1.0)
            drawing.draw_points(painter, viewport, face, scheme, colour)
            if tile.shows_pose and colour != theme.PROPOSAL:
                drawing.draw_pose(painter, viewport, face, colour)
        # Among many points, a name that made way would seem to belong to another.
        room = CaptionRoom(*viewport.size) if len(tile.marks) <= _MOST_MARKS_MOVED else None
        for place, mark in enumerate(tile.marks):
            face, _, scheme = tile.faces[0]
            if point := face.points_in(scheme)[place]:
                drawing.draw_name(painter, viewport.to_widget(point.point), mark, 5 if room else 3, room)
