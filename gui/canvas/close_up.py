"""The selected face turned upright, or one of its eyes or points magnified."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from eyeline.core import Point, Scene, Side
from eyeline.core.labelling.proposals import frame_of
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.overlay import colour_of
from eyeline.gui.canvas.picture_view import Handle, PictureView, eye_handles
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

_FACE_FRAMING = 1.15
_EYE_FRAMING = 0.2


class CloseUp(PictureView):
    def __init__(self, editor: Editor, side: Side | None = None) -> None:
        super().__init__(editor)
        self._side, self.is_smooth = side, side is None
        name = f"The subject's {side} eye" if side else "The face, turned upright"
        described(self, name, f"{name}. Drag a point to correct it.")
        self.setMinimumSize(80, 72 if side else 96)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.selection.changed.connect(self.reframe)

    def handles(self, near: Point) -> list[Handle]:
        if not (face := self.pictures.current and self.selection.editable):
            return []
        if self._side:
            return eye_handles(face, [self._side])
        return self.handles_of(Scene(layer=self.scene.layer, labels=[face]), near)

    def reframe(self) -> None:
        # It holds still during its own drag, or the point could never leave the middle.
        if (face := self.selection.face) and not self.drag:
            if eye := self._side and face.eye(self._side):
                self.frame_upright(face, eye.point, _EYE_FRAMING)
            else:
                whole = frame_of(face)
                self.frame_upright(whole, whole.box.centre, _FACE_FRAMING)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self.pointer(event)
        # An eye's own view has one point, which may be grabbed from anywhere.
        handle = next(iter(self.handles((0, 0))), None) if self._side else self.handle_at(position)
        if not handle or event.button() != Qt.MouseButton.LeftButton:
            return
        if event.modifiers() and handle.place is not None:
            self.toggle_point(handle.face, handle.place)
        else:
            self.start_drag(handle, position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.reframe()

    def paintEvent(self, event: QPaintEvent) -> None:
        face = self.selection.face
        with QPainter(self) as painter:
            if not face or (self._side and not face.eye(self._side)):
                painter.fillRect(self.rect(), theme.backdrop())
            elif self.paint_picture(painter):
                colour = colour_of(self.scene, face)
                scheme = self.scene.scheme_of(face)
                drawing.draw_points(painter, self.viewport, face, scheme, colour, active=self.active)


class PointCloseUp(CloseUp):
    """The selected point, or the first of several. It may be grabbed from anywhere."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.is_smooth = False
        described(self, "The selected point", "The selected point, magnified. Drag to correct it.")

    def reframe(self) -> None:
        face, point = self.selection.face, self.selection.landmark
        if face and point and not self.drag:
            self.frame_upright(face, point.point, _EYE_FRAMING)

    def handle_at(self, position: QPointF) -> Handle | None:
        face, eye, places = self.selection.editable, self.selection.eye, self.selection.points
        if not (face and self.pictures.current and self.selection.landmark):
            return None
        return eye_handles(face, [eye])[0] if eye else self.point_handle(face, places[0], places)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.selection.landmark:
            super().paintEvent(event)
        else:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), theme.backdrop())
                painter.setPen(QColor(theme.colours().quiet))
                wrapped = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(6, 0, -6, 0), wrapped, "Select a point to magnify it")
