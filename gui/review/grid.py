"""One page of tiles, on which points can be dragged."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QLineF, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent

from eyeline.core import EYES, SIDES, EyelineError, Face, Point
from eyeline.core.labelling.points.placing import with_points_moved
from eyeline.gui.canvas.gallery import CAPTION_HEIGHT, MARGIN, Gallery, Tile
from eyeline.gui.canvas.picture_view import DRAG_THRESHOLD, GRAB_RADIUS, Handle, eye_handles
from eyeline.gui.services.editor import Editor, inside

_NOTCH = 120
_WHOLE_SHAPE = 0.75  # the height of a whole image's tile, in widths


@dataclass
class _Drag:
    number: int
    handle: Handle
    start: QPointF
    face: Face | None = None  # once it has moved


class ReviewGrid(Gallery):
    """The first face of a crop is the one that can be changed."""

    dragged = Signal(int, str, object)  # the tile's number, the title of the undo step, and the new Face
    wheeled = Signal(int)  # by so many pages

    def __init__(self, editor: Editor, is_proposal: Callable[[int], bool]) -> None:
        super().__init__(editor.session, framing=1.1, boxes=False)
        self._pulling, self._is_proposal = editor.points.pulling, is_proposal
        self._drag: _Drag | None = None
        self._does_pull, self._anchor, self._wheel = True, 0, 0
        self.setSelectionMode(Gallery.SelectionMode.ExtendedSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.setMouseTracking(True)

    def fill_with(self, side: int, is_whole: bool) -> None:
        """Tiles of about this width, as large as the room allows for that many."""
        room, under = self.maximumViewportSize(), CAPTION_HEIGHT + 2 * MARGIN
        columns = max(1, round(room.width() / (side + 2 * MARGIN)))
        rows = max(1, round(room.height() / ((_WHOLE_SHAPE if is_whole else 1) * side + under)))
        size = QSize(room.width() // columns - 2 * MARGIN, room.height() // rows - under)
        square = QSize(side := min(size.width(), size.height()), side)
        self.set_picture_size((size if is_whole else square).expandedTo(QSize(16, 16)))

    def set_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        def shown(number: int) -> Tile:
            made, drag = tile(number), self._drag
            if not (drag and drag.face and drag.number == number):
                return made
            # As on the canvas, the other layer's face is hidden, so that it does not guide the hand.
            return made._replace(faces=((drag.face, *made.faces[0][1:]),))

        self._drag = None
        super().set_tiles(count, shown)

    def select_tiles(self, numbers: list[int]) -> None:
        selection = QItemSelection()
        for index in map(self.index_of, numbers):
            selection.select(index, index)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def cancel_drag(self) -> None:
        self._drag = None
        self.viewport().update()

    def position_of(self, number: int, point: Point) -> QPointF:
        """Where a point of a tile's image lies in the viewport."""
        return self._corner(number) + self.viewport_of(self.tile(number)).to_widget(point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number, keys = self.tile_at(event.position().toPoint()), event.modifiers()
        is_left = event.button() == Qt.MouseButton.LeftButton
        if self._drag or number is None:
            return
        if is_left and keys & Qt.KeyboardModifier.ShiftModifier:  # a table would select a block
            first, last = sorted((self._anchor, number))
            self.select_tiles(list(range(first, last + 1)))
            return
        self._anchor = number
        is_plain = not keys & ~Qt.KeyboardModifier.AltModifier
        if is_left and is_plain and (handle := self._handle_at(number, event.position())):
            self.set_current_tile(number)
            self._drag = _Drag(number, handle, event.position())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if drag := self._drag:
            if drag.face or QLineF(drag.start, position).length() >= DRAG_THRESHOLD:
                self._does_pull = not event.modifiers() & Qt.KeyboardModifier.AltModifier
                self._move(drag, position)
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            number = self.tile_at(position.toPoint())
            can_grab = number is not None and self._handle_at(number, position)
            self.viewport().setCursor(
                Qt.CursorShape.SizeAllCursor if can_grab else Qt.CursorShape.ArrowCursor
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not (drag := self._drag):
            super().mouseReleaseEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.cancel_drag()
            if drag.face:
                self.dragged.emit(drag.number, drag.handle.title, drag.face)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel -= event.angleDelta().y()
        if (pages := int(self._wheel / _NOTCH)) and not self._drag:
            self._wheel = 0
            self.wheeled.emit(pages)

    def _corner(self, number: int) -> QPointF:
        return QPointF(self.tile_rect(number).topLeft()) + QPointF(MARGIN, MARGIN)

    def _handle_at(self, number: int, position: QPointF) -> Handle | None:
        tile = self.tile(number)
        if tile.is_whole or tile.is_struck or number not in self.painted:
            return None
        (face, _, scheme), viewport = tile.faces[0], self.viewport_of(tile)
        handles = eye_handles(face, [side for side in SIDES if scheme == EYES or len(scheme.eye(side)) != 1])

        def handle(place: int, x: float, y: float) -> Handle:
            def moved(to: Point) -> Face:
                step = to[0] - x, to[1] - y
                if self._does_pull:
                    return self._pulling.dragged(face, scheme, place, step, self._is_proposal(number))
                return with_points_moved(face, scheme, [place], step)

            return Handle(face, (x, y), moved, f"move {scheme.names[place]}", place=place)

        rows = enumerate(face.points_in(scheme).xy.tolist()) if scheme != EYES else ()
        handles += [handle(place, x, y) for place, (x, y) in rows if not math.isnan(x)]
        point = viewport.to_image(position - self._corner(number))
        nearest = min(handles, key=lambda each: math.dist(each.point, point), default=None)
        return nearest if nearest and math.dist(nearest.point, point) * viewport.zoom <= GRAB_RADIUS else None

    def _move(self, drag: _Drag, position: QPointF) -> None:
        """A point stays on its tile, and inside the picture if it was there."""
        tile, handle = self.tile(drag.number), drag.handle
        viewport, size = self.viewport_of(tile), self.sizes[tile.image]
        at = viewport.to_widget(handle.point) + position - drag.start
        across, down = (min(max(v, 0), most) for v, most in zip((at.x(), at.y()), viewport.size, strict=True))
        point = viewport.to_image(QPointF(across, down))
        if handle.eye or handle.point == inside(handle.point, size):
            point = inside(point, size)
        try:
            drag.face = handle.moved_to(point)
        except EyelineError:
            return  # one eye on top of the other
        self.update(self.index_of(drag.number))
