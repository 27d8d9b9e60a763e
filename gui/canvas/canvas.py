"""The main view: zoom, pan, and the clicks that make faces."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QWheelEvent

from eyeline.core import EYES, Face
from eyeline.core.geometry.plane import Point, wrap
from eyeline.core.labelling import clicks
from eyeline.gui.canvas import drawing, loupe
from eyeline.gui.canvas.overlay import Overlay
from eyeline.gui.canvas.picture_view import DRAG_THRESHOLD, Handle, PictureView
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, listen

_ZOOM_PER_NOTCH = 1.25
_SMALLEST_BOX = 8  # screen pixels
_FACE_FRAMING = 1.9


@dataclass
class _Press:
    """A button held down on the picture itself: a click, a pan, with Shift a box, or with Ctrl a band."""

    button: Qt.MouseButton
    position: QPointF
    point: Point
    draws_box: bool = False
    draws_band: bool = False
    has_moved: bool = False


class Canvas(PictureView):
    view_changed = Signal()
    engaged = Signal()  # the user has turned to this picture, or to a field about it
    proposal_requested = Signal(object)  # an image point
    menu_requested = Signal(QPoint)

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        described(self, "Picture")
        self.setToolTip("")  # it would cover the eyes
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(320, 220)
        self._overlay: Overlay | None = None
        self._last_drawn: object = None
        self._backdrop: QImage | None = None
        self._press: _Press | None = None
        self._hover: QPointF | None = None
        self._is_fitted = True
        self._framed: Face | None = None  # it fills the view at any size, until the user pans or zooms
        session = editor.session
        session.images.current_changed.connect(self._start_image)
        session.pictures.changed.connect(self.reframe)
        session.faces.changed.connect(self._drop_overlay)
        session.selection.zoom_requested.connect(self.zoom_to)
        theme.follow(self, self._drop_overlay)
        listen(self.update, session.images.all_changed, session.options.changed, editor.first_eye_changed)

    # The view

    def set_viewport(self, viewport: Viewport, is_fitted: bool = False) -> None:
        self.viewport, self._is_fitted, self._framed = viewport, is_fitted, None
        self.update()
        self.view_changed.emit()

    def fit(self) -> None:
        self._is_fitted = True
        self.reframe()

    def zoom_by(self, factor: float) -> None:
        about = self._hover or QRectF(self.rect()).center()
        self.set_viewport(self.viewport.zoomed(factor, about))

    def show_actual_pixels(self) -> None:
        """One image pixel on each device pixel, exactly."""
        self.zoom_by(1 / self.devicePixelRatioF() / self.viewport.zoom)
        x, y = self.viewport.to_image(QPointF(0, 0))
        self.set_viewport(self.viewport.pinned((math.floor(x) + 0.5, math.floor(y) + 0.5), QPointF(0, 0)))

    def zoom_to(self, face: Face) -> None:
        self.set_viewport(self.viewport.framing(face.box.centre, _FACE_FRAMING * face.box.size))
        self._framed = face

    def set_turn(self, turn: float) -> None:
        self.set_viewport(replace(self.viewport, turn=wrap(turn)), self._is_fitted)
        self.reframe()

    @property
    def upright_roll(self) -> float:
        """The roll of a face that looks upright in this view."""
        return -self.viewport.turn

    @property
    def pointed_at(self) -> Point | None:
        return None if self._hover is None else self.viewport.to_image(self._hover)

    def _start_image(self) -> None:
        self._press = None
        self._is_fitted |= not self.session.images.is_same_clip

    def reframe(self) -> None:
        if self._is_fitted and (picture := self.pictures.shown):
            self.set_viewport(self.viewport.fitted(picture.width, picture.height), is_fitted=True)
        elif self._framed and not self._is_fitted:
            self.zoom_to(self._framed)
        self.update()

    # The mouse

    def handles(self, near: Point) -> list[Handle]:
        scene, face = self.scene, self.selection.face
        return self.handles_of(scene, near) + (_box_handles(face) if face and scene.is_editable(face) else [])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.engaged.emit()
        if self.pictures.current is None or self.drag:
            return
        self._hover = position = self.pointer(event)
        point, keys = self.viewport.to_image(position), event.modifiers()
        is_left = event.button() == Qt.MouseButton.LeftButton
        is_plain = not keys & ~Qt.KeyboardModifier.AltModifier
        if is_left and keys & Qt.KeyboardModifier.ControlModifier:
            if self.scene.scheme == EYES:
                self.proposal_requested.emit(point)
            else:
                self._press = _Press(event.button(), position, point, draws_band=True)
        elif is_left and is_plain and not self.editor.is_placing and (handle := self.handle_at(position)):
            self.start_drag(handle, position)
        else:
            draws_box = is_left and bool(keys & Qt.KeyboardModifier.ShiftModifier)
            self._press = _Press(event.button(), position, point, draws_box)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = position = self.pointer(event)
        if press := self._press:
            press.has_moved |= QLineF(press.position, position).length() > 2 * DRAG_THRESHOLD
            if press.has_moved and not (press.draws_box or press.draws_band):
                self.set_viewport(self.viewport.pinned(press.point, position))
        elif self.drag:
            super().mouseMoveEvent(event)
        else:
            can_grab = not self.editor.is_placing and self.handle_at(position)
            self.setCursor(Qt.CursorShape.SizeAllCursor if can_grab else Qt.CursorShape.CrossCursor)
        self.view_changed.emit()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        press = self._press
        if not press or press.button != event.button():
            return
        self._press = None
        is_adding = (press.draws_box or press.draws_band) and not press.has_moved
        if is_adding and (handle := self.handle_at(press.position)) and handle.place is not None:
            self.toggle_point(handle.face, handle.place)
        elif press.draws_band and press.has_moved:
            self._select_within(QRectF(press.position, self.pointer(event)).normalized(), event.modifiers())
        elif press.draws_band:
            self.proposal_requested.emit(press.point)
        elif press.draws_box:
            box = _square(press.position, self.pointer(event))
            if box.width() >= _SMALLEST_BOX:
                centre = self.viewport.to_image(box.center())
                self.editor.add_box(centre, box.width() / self.viewport.zoom, self.upright_roll)
        elif not press.has_moved and press.button == Qt.MouseButton.LeftButton:
            self.editor.click(press.point, self.upright_roll, DRAG_THRESHOLD / self.viewport.zoom)
        elif not press.has_moved and press.button == Qt.MouseButton.RightButton:
            self.selection.select(self.scene.face_at(press.point))
            self.menu_requested.emit(event.globalPosition().toPoint())

    def _select_within(self, band: QRectF, keys: Qt.KeyboardModifier) -> None:
        """Points of the selected face, or else of the face that is nearest. Shift adds to the selection."""
        found = self.scene.point_near(self.viewport.to_image(band.center()))
        for face in filter(None, (self.selection.editable, found and found[0])):
            rows = enumerate(face.points_in(self.scene.scheme).xy.tolist())
            inside = {
                n
                for n, (x, y) in rows
                if not math.isnan(x) and band.contains(self.viewport.to_widget((x, y)))
            }
            if inside:
                adds = keys & Qt.KeyboardModifier.ShiftModifier and face is self.selection.editable
                self.selection.select(face, points=inside.union(self.selection.points if adds else ()))
                return
        self.selection.select_points(())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.drag:
            self._hover = self.pointer(event)
            self.zoom_by(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.engaged.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.update()

    # Painting

    def _drop_overlay(self) -> None:
        self._overlay = self._last_drawn = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.paint_picture(painter):
                self._paint_faces(painter)
                self._paint_pointer(painter)
            elif not self.is_holding_frame:
                painter.setPen(theme.text_colour())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self._why_empty())

    def _paint_faces(self, painter: QPainter) -> None:
        face, viewport, options = self.selection.face, self.viewport, self.session.options
        if not self._overlay or self._overlay.selected_id != (face and face.id):
            self._overlay = Overlay(self.scene, self.session.layers.all, face)
        self._paint_unselected(painter, self._overlay)
        if face:
            room = self._overlay.draw_selected(painter, viewport, face, self.active, options["pose"])
            places, scheme = self.selection.points, self.scene.scheme
            if len(places) == 1 and (point := face.points_in(scheme)[places[0]]):
                drawing.draw_name(
                    painter, viewport.to_widget(point.point), scheme.names[places[0]], room=room
                )
            for handle in _box_handles(face) if self.selection.editable else ():
                grip = QRectF(0, 0, 7, 7)
                grip.moveCenter(viewport.to_widget(handle.point))
                painter.fillRect(grip.adjusted(-1, -1, 1, 1), Qt.GlobalColor.black)
                painter.fillRect(grip, Qt.GlobalColor.white)

    def _paint_unselected(self, painter: QPainter, overlay: Overlay) -> None:
        """While the view holds still, as it does in a drag, they are drawn once on a copy of the picture."""
        assert self._rendered
        options, is_marking = self.session.options, bool(self.drag) or self.selection.next_point is not None
        shown = options["pose"], options["circles"], is_marking
        if self._last_drawn != (drawn := (self._rendered[0], overlay, shown)):
            self._last_drawn, self._backdrop = drawn, None
            overlay.draw(painter, self.viewport, *shown)
            return
        if self._backdrop is None:
            self._backdrop = self._rendered[1].copy()
            with QPainter(self._backdrop) as on_copy:
                on_copy.setRenderHints(painter.renderHints())
                on_copy.setFont(painter.font())
                overlay.draw(on_copy, self.viewport, *shown)
        painter.drawImage(0, 0, self._backdrop)

    def _paint_pointer(self, painter: QPainter) -> None:
        viewport, hover, press = self.viewport, self._hover, self._press
        path = QPainterPath()
        if first := self.editor.first_eye:
            drawing.draw_eye(painter, viewport.to_widget(first), theme.LABEL)
            if hover is not None and not press:
                path.moveTo(viewport.to_widget(first))
                path.lineTo(hover)
        if hover is not None and press and press.draws_box:
            path.addRect(_square(press.position, hover))
        if hover is not None and press and press.draws_band:
            path.addRect(QRectF(press.position, hover))
        drawing.stroke(painter, path, theme.LABEL, 1.0, dashed=True)
        point, picture = self.drag.point if self.drag else self.pointed_at, self.pictures.current
        is_panning = press and press.has_moved
        if not (point and picture) or is_panning or point != self.editor.inside_picture(point):
            return
        if (place := self.selection.next_point) is not None:
            drawing.draw_name(painter, viewport.to_widget(point), self.scene.scheme.names[place])
        # On a done image these would only hide the result.
        if self.drag or self.editor.is_placing or not self.scene.marks.done:
            loupe.draw_crosshair(painter, viewport, viewport.to_widget(point))
            if self.session.options["loupe"]:
                loupe.draw_loupe(painter, picture, viewport, self.session.display.tone, point)

    def _why_empty(self) -> str:
        if not (project := self.session.document.project):
            return "Drop a folder of photos here, or choose File > Open folder."
        if not self.session.images.current:
            return f"There are no images in {project.root}.\nAdd some, or open another folder."
        return self.pictures.error or "Loading…"


def _square(start: QPointF, end: QPointF) -> QRectF:
    """A face's box is square: as large as the drag's longer side, about the drag's middle."""
    dragged = QRectF(start, end).normalized()
    side = max(dragged.width(), dragged.height())
    return QRectF(dragged.center() - QPointF(side, side) / 2, dragged.center() + QPointF(side, side) / 2)


def _box_handles(face: Face) -> list[Handle]:
    """A corner resizes the box, and the middle of its lower edge moves it."""
    if not face.own_box:
        return []
    (_, _, corner, other), (x, y) = face.corners, face.box.centre
    chin = (corner[0] + other[0]) / 2, (corner[1] + other[1]) / 2

    def resized(to: Point) -> Face:
        return clicks.with_box(face, (x, y), math.sqrt(2) * math.dist((x, y), to))

    def moved(to: Point) -> Face:
        return clicks.with_box(face, (x + to[0] - chin[0], y + to[1] - chin[1]), face.size)

    return [Handle(face, corner, resized, "resize box"), Handle(face, chin, moved, "move box")]
