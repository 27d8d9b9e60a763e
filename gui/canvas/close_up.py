"""The selected face turned upright, or one of its eyes magnified."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from eyeline.core import SIDES, Side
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

    def handles(self) -> list[Handle]:
        face = self.pictures.current and self.selection.editable
        return eye_handles(face, [self._side] if self._side else SIDES) if face else []

    def reframe(self) -> None:
        # It holds still during its own drag, or the point could never leave the middle.
        if (face := self.selection.face) and not self.drag:
            if eye := self._side and face.eye(self._side):
                self.frame_upright(face, eye.point, _EYE_FRAMING)
            else:
                self.frame_upright(face, face.centre, _FACE_FRAMING)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self.pointer(event)
        # An eye's own view has one point, which may be grabbed from anywhere.
        handle = next(iter(self.handles()), None) if self._side else self.handle_at(position)
        if handle and event.button() == Qt.MouseButton.LeftButton:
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
                drawing.draw_eyes(painter, self.viewport, face, colour, active=self.selection.eye)
