"""A widget that shows the current picture through a viewport, and lets points be dragged on it."""

import math
import weakref
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QResizeEvent, QSinglePointEvent
from PySide6.QtWidgets import QWidget

from eyeline.core import EYES, SIDES, EyelineError, Face, Point, Scene, Side
from eyeline.core.labelling import clicks
from eyeline.core.labelling.points import placing
from eyeline.gui.canvas.drawing import render_picture, shows_points
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import listen

GRAB_RADIUS = 9.0
DRAG_THRESHOLD = 3.0  # a click that slips less than this moves nothing


@dataclass(frozen=True)
class Handle:
    """A point of a face that can be dragged, and the face that results from putting it elsewhere."""

    face: Face
    point: Point
    moved_to: Callable[[Point], Face]
    title: str
    eye: Side | None = None
    place: int | None = None  # in the scheme
    group: tuple[int, ...] = ()  # the points that move


@dataclass
class _Drag:
    handle: Handle
    start: QPointF
    point: Point
    has_moved: bool = False


def eye_handles(face: Face, sides: Iterable[Side] = SIDES) -> list[Handle]:
    def handle(side: Side, point: Point) -> Handle:
        return Handle(face, point, lambda to: clicks.with_eye_at(face, side, to), "move eye", side)

    return [handle(side, eye.point) for side in sides if (eye := face.eye(side))]


class PictureView(QWidget):
    is_smooth = False  # even at a high zoom

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        session = self.session = editor.session
        self.editor, self.selection, self.pictures = editor, session.selection, session.pictures
        self.viewport = Viewport()
        self.drag: _Drag | None = None
        self._does_pull = True
        self._rendered: tuple[object, QImage] | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        listen(self.update, session.display.changed, session.pictures.changed, session.selection.changed)
        session.images.current_changed.connect(self.cancel_drag)
        theme.follow(self, self._recolour)

    @property
    def scene(self) -> Scene:
        return self.session.faces.scene

    @property
    def active(self) -> Collection[Side | int]:
        """The selected eye or points."""
        return [self.selection.eye] if self.selection.eye else set(self.selection.points)

    def handles(self, near: Point) -> list[Handle]:
        raise NotImplementedError

    def handles_of(self, scene: Scene, near: Point) -> list[Handle]:
        """Every eye, and the nearest point that is drawn. A selected point takes the others with it."""
        scheme, selected, zoom = scene.scheme, self.selection.face, self.viewport.zoom
        loose_eyes = [side for side in SIDES if scheme == EYES or len(scheme.eye(side)) != 1]
        handles = [
            handle
            for face in (*scene.labels, *scene.proposals)
            for handle in eye_handles(face, loose_eyes if shows_points(face, zoom) else SIDES)
        ]
        if scheme != EYES and (found := scene.point_near(near)) and shows_points(found[0], zoom):
            face, place = found
            is_selected = selected and selected.id == face.id and place in self.selection.points
            handles.append(self.point_handle(face, place, self.selection.points if is_selected else (place,)))
        return handles

    def point_handle(self, face: Face, place: int, group: tuple[int, ...]) -> Handle:
        scheme = self.scene.scheme
        x, y = face.points_in(scheme).xy[place].tolist()

        def moved(to: Point) -> Face:
            step = to[0] - x, to[1] - y
            if len(group) == 1 and self._does_pull:
                return self.editor.points.pulling.dragged(
                    face, scheme, place, step, self.scene.is_proposal(face)
                )
            return placing.with_points_moved(face, scheme, group, step)

        title = f"move {scheme.names[place] if len(group) == 1 else 'points'}"
        return Handle(face, (x, y), moved, title, place=place, group=group)

    def frame_upright(self, face: Face, centre: Point, sizes: float) -> None:
        """Show that many of the face's sizes around a point, with the face upright."""
        box = face.box
        self.viewport = replace(self.viewport, turn=-box.tilt).framing(centre, sizes * box.size)

    def reframe(self) -> None:
        """Called when the size changes."""

    def pointer(self, event: QSinglePointEvent) -> QPointF:
        """The centre of the device pixel under the pointer; Qt reports its corner."""
        return event.position() + QPointF(0.5, 0.5) / self.devicePixelRatioF()

    def handle_at(self, position: QPointF) -> Handle | None:
        point = self.viewport.to_image(position)
        nearest = min(self.handles(point), key=lambda handle: math.dist(handle.point, point), default=None)
        is_near = nearest and math.dist(nearest.point, point) * self.viewport.zoom <= GRAB_RADIUS
        return nearest if is_near else None

    def start_drag(self, handle: Handle, position: QPointF) -> None:
        self.drag = _Drag(handle, position, handle.point)
        self.selection.select(handle.face, handle.eye, handle.group)

    def toggle_point(self, face: Face, place: int) -> None:
        if self.selection.face and self.selection.face.id == face.id:
            self.selection.toggle_point(place)
        else:
            self.selection.select(face, points=[place])

    def cancel_drag(self) -> None:
        drag, self.drag = self.drag, None
        if drag:
            self.selection.end_preview()

    @property
    def is_holding_frame(self) -> bool:
        """While a clip's next frame loads, the last one stays up without faces, against flicker."""
        return bool(self._rendered) and self.session.images.is_same_clip and self.pictures.is_loading

    def paint_picture(self, painter: QPainter) -> bool:
        """False if it is not there to draw faces on."""
        picture = self.pictures.shown
        if self._rendered and self.is_holding_frame:
            painter.drawImage(0, 0, self._rendered[1])
            return False
        if picture is None:
            self._rendered = None
            painter.fillRect(self.rect(), theme.backdrop())
            return False
        tone = self.session.display.tone
        how = self.viewport, tone, self.devicePixelRatioF(), self.is_smooth
        shown = weakref.ref(picture), how  # a hidden view must not keep a large photo in memory
        if not self._rendered or self._rendered[0] != shown:
            self._rendered = shown, render_picture(picture, *how)
        painter.drawImage(0, 0, self._rendered[1])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport = replace(self.viewport, size=(max(self.width(), 1), max(self.height(), 1)))
        self.reframe()

    def _recolour(self) -> None:
        self._rendered = None
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, position = self.drag, self.pointer(event)
        if not drag or not (drag.has_moved or QLineF(drag.start, position).length() >= DRAG_THRESHOLD):
            return
        drag.has_moved = True
        self._does_pull = not event.modifiers() & Qt.KeyboardModifier.AltModifier
        # The point keeps its distance from the pointer, so grabbing it off-centre does not make it jump.
        point = self.viewport.to_image(self.viewport.to_widget(drag.handle.point) + position - drag.start)
        # A point that lies beyond the edge, as a chin may, can stay there.
        is_inside = drag.handle.group and drag.handle.point == self.editor.inside_picture(drag.handle.point)
        point = self.editor.inside_picture(point) if drag.handle.eye or is_inside else point
        try:
            face = drag.handle.moved_to(point)
        except EyelineError:
            return  # one eye on top of the other
        drag.point = point
        self.selection.preview(face)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        drag, self.drag = self.drag, None
        if drag and drag.has_moved:
            self.editor.change_selected(drag.handle.title, lambda _: drag.handle.moved_to(drag.point))
        elif drag and drag.handle.place is not None:
            self.selection.select_points([drag.handle.place])
        self.update()
