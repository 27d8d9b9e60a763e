"""The face, upright, under a wire head that the mouse and the arrow keys turn."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent

from eyeline.core import Face
from eyeline.core.labelling.pose import with_angles
from eyeline.core.wire_head import wire_head
from eyeline.gui.canvas.drawing import stroke
from eyeline.gui.canvas.overlay import colour_of
from eyeline.gui.canvas.picture_view import DRAG_THRESHOLD, PictureView
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

_FRAMING = 1.6
_DEGREES_ACROSS = 120  # for a drag over the whole view
_Key = Qt.Key
_ARROWS = {_Key.Key_Left: (1, 0), _Key.Key_Right: (-1, 0), _Key.Key_Up: (0, 1), _Key.Key_Down: (0, -1)}


class HeadView(PictureView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        tip = "Drag the head until it looks where the face does.\nArrow keys turn it by 1°, or 5° with Shift."
        described(self, "Wire head", tip)
        self.setMinimumSize(120, 120)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._grabbed: tuple[QPointF, Face] | None = None
        self._dragged_to: dict[str, float] | None = None
        self.selection.changed.connect(self.reframe)

    def reframe(self) -> None:
        selected = self.selection.face
        if self._grabbed and not (selected and selected.id == self._grabbed[1].id):
            self._grabbed = self._dragged_to = None  # Esc, or another image
        if face := self.editor.posed_face:
            self.frame_upright(face, face.box.centre, _FRAMING)

    def _editable_face(self) -> Face | None:
        face = self.editor.posed_face
        return face if face and self.scene.is_editable(face) and self.pictures.current else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (face := self._editable_face()):
            self.selection.select(face)
            self._grabbed = event.position(), self.selection.face or face

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._grabbed:
            return
        start, face = self._grabbed
        moved = event.position() - start
        if self._dragged_to or moved.manhattanLength() >= DRAG_THRESHOLD:
            rate = -_DEGREES_ACROSS / min(self.width(), self.height())  # the nose follows the pointer
            self._dragged_to = _turned(face, rate * moved.x(), rate * moved.y())
            self.selection.preview(with_angles(face, self._dragged_to))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            angles, self._grabbed, self._dragged_to = self._dragged_to, None, None
            if angles:
                self.editor.set_angles(angles)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        arrow, face = _ARROWS.get(Qt.Key(event.key())), self._editable_face()
        if not (arrow and face):
            super().keyPressEvent(event)
            return
        step = 5 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        self.editor.set_angles(_turned(face, step * arrow[0], step * arrow[1]))

    def paintEvent(self, event: QPaintEvent) -> None:
        face = self.editor.posed_face
        with QPainter(self) as painter:
            if not (self.paint_picture(painter) and face):
                return
            colour = colour_of(self.scene, face) if face.has_pose else theme.IGNORED
            for segments, opacity, width in zip(wire_head(face), (0.45, 1.0), (1.0, 1.5), strict=True):
                path = QPainterPath()
                for start, end in segments:
                    path.moveTo(self.viewport.to_widget(start))
                    path.lineTo(self.viewport.to_widget(end))
                painter.setOpacity(opacity)
                stroke(painter, path, colour, width)


def _turned(face: Face, yaw: float, pitch: float) -> dict[str, float]:
    return {"yaw": round((face.yaw or 0.0) + yaw, 1), "pitch": round((face.pitch or 0.0) + pitch, 1)}
