"""The status bar: a hint for the next step, a run's progress, and where the pointer is."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QProgressBar, QSizePolicy, QStatusBar

from eyeline.core import EYES, Face, Scheme
from eyeline.core.labelling.points.placing import absent_points
from eyeline.core.wording import count_of
from eyeline.gui.canvas.canvas import Canvas
from eyeline.gui.services.image_list import UNCONFIRMED, ImageList
from eyeline.gui.services.runner import Runner
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Soon, button, described, keep_keys, listen, native_keys

_MESSAGE_MILLISECONDS = 6000


class StatusBar(QStatusBar):
    def __init__(self, canvas: Canvas, runner: Runner, image_list: ImageList) -> None:
        super().__init__()
        self._canvas, self._runner, session = canvas, runner, canvas.session
        self.setContentsMargins(4, 0, 4, 0)
        self.hint = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = described(QProgressBar(), "Progress of the run")
        self.bar.setFixedSize(300, 20)
        self.cancel = button("Cancel", "Finished images are kept", runner.cancel, "Cancel the run")
        self.cancel.setFixedHeight(20)
        self._image_list = image_list
        tip = "These pictures changed after they were labelled. Their labels count once confirmed. List them"
        self.unconfirmed = button("", tip, lambda: image_list.set_filter(UNCONFIRMED), "Unconfirmed images")
        self.unconfirmed.setFixedHeight(20)
        keep_keys(self.unconfirmed)
        theme.styled(self.unconfirmed, "problem")
        self.unconfirmed.hide()
        image_list.statuses_changed.connect(self._show_unconfirmed)
        self._position, self._standing_hint = QLabel(), ""
        self._position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._message = Soon(self, _MESSAGE_MILLISECONDS, self._show_hint)
        self.addWidget(self.hint, 1)
        for widget in (self.unconfirmed, self.bar, self.cancel, self._position):
            self.addPermanentWidget(widget)
        runner.progressed.connect(self._show_progress)
        canvas.view_changed.connect(self._show_position)
        session.messages.said.connect(self._show_message)
        moves = session.images.current_changed, canvas.editor.first_eye_changed
        listen(self._message.stop, *moves)
        listen(self._show_hint, *moves, session.pictures.changed, session.selection.changed)
        self._show_progress()
        self._show_hint()

    def set_standing_hint(self, text: str) -> None:
        """For a workspace in which the next step is always the same."""
        self._standing_hint = text
        self._show_position()
        self._show_hint()

    def _show_message(self, text: str) -> None:
        self.hint.setText(text)
        self._message.start(_MESSAGE_MILLISECONDS if text else 0)

    def _show_hint(self) -> None:
        if not self._message.isActive():
            self.hint.setText(native_keys(self._next_step()))

    def _next_step(self) -> str:
        session = self._canvas.session
        scene, face = session.faces.scene, session.selection.chosen
        if not session.images.current:
            return "Open a folder of photos: Ctrl+O."
        if self._standing_hint and not self._canvas.editor.is_placing:
            return self._standing_hint
        if session.pictures.error:
            return "This image cannot be shown. D goes to the next."
        if self._canvas.editor.first_eye:
            return (
                "Click the other eye. For a profile, hold Shift and drag a box round the face. Esc cancels."
            )
        if (place := session.selection.next_point) is not None:
            keys = "S skips it, H marks it hidden under the pointer, Esc leaves the rest absent."
            return f"Click {scene.scheme.names[place]}. {keys}"
        if scene.marks.review or session.images.current.id in self._image_list.statuses.unconfirmed:
            return "This picture changed after it was labelled. Check the labels, then confirm with Shift+C."
        has_points = face and scene.is_label(face) and scene.scheme != EYES
        if face and has_points and (hint := _points_hint(face, scene.scheme, len(session.selection.points))):
            return hint
        if any(absent_points(proposal, scene.scheme) for proposal in scene.proposals if scene.scheme != EYES):
            keys = f"{_how_to_complete(scene.scheme)} W accepts them as they are, X rejects."
            return f"{count_of(len(scene.proposals), 'proposal')}: {keys}"
        if scene.proposals:
            keys = "W accepts and moves on, a drag corrects, X rejects. Ctrl+click a missed face."
            return f"{count_of(len(scene.proposals), 'proposal')}: {keys}"
        if face and scene.is_label(face) and session.images.current.frame is not None:
            return "Ctrl+Right or Ctrl+Left carries this face on. A correction redoes the frames around it."
        if has_points:
            return "Drag a point. Comma and dot step. Ctrl+drag selects several. Space: done and next."
        if face and scene.is_label(face):
            return "Drag an eye or nudge with the arrows. U turns the face over. Space: done and next."
        if scene.marks.done:
            return "This image is done. D goes to the next image, N to the next that is not done."
        if len(scene.labels) == 1:
            return "Drag a point to correct it, or click to mark another face. Space: done and next."
        if not scene.scheme.right_eye:
            return f"Click {scene.scheme.names[0]}, or hold Shift and drag a box. Space: done and next."
        return "Click the centre of one eye, then the other. Space marks the image done and moves on."

    def _show_unconfirmed(self) -> None:
        count = len(self._image_list.statuses.unconfirmed)
        self.unconfirmed.setText(f"{count:,} unconfirmed")
        self.unconfirmed.setVisible(bool(count))
        self._show_hint()

    def _show_progress(self) -> None:
        progress = self._runner.progress
        self.bar.setVisible(bool(progress))
        self.cancel.setVisible(bool(progress))
        if progress:
            seconds = progress.seconds_left
            left = "" if seconds is None else f", {int(seconds // 60)}:{int(seconds % 60):02} left"
            self.bar.setRange(0, max(progress.total, 1))
            self.bar.setValue(progress.done)
            self.bar.setFormat(f"{progress.name.partition(' (')[0]}: %v of %m{left}")

    def _show_position(self) -> None:
        canvas = self._canvas
        parts = [f"x {point[0]:.1f}  y {point[1]:.1f}"] if (point := canvas.pointed_at) else []
        parts += [f"turned {canvas.viewport.turn:+.0f}°"] if canvas.viewport.turn else []
        parts.append(f"{canvas.viewport.zoom * canvas.devicePixelRatioF():.0%}")
        self._position.setText("    ".join(parts) if canvas.isVisible() else "")
        # Growing only, since each change of width lays the whole bar out again.
        self._position.setMinimumWidth(max(self._position.minimumWidth(), self._position.sizeHint().width()))


def _how_to_complete(scheme: Scheme) -> str:
    return "S adds points by clicks" + (", Shift+S lays down the mean shape." if scheme.shape else ".")


def _points_hint(face: Face, scheme: Scheme, selected: int) -> str:
    points = face.points_in(scheme)
    if selected > 1:
        keys = "Drag or nudge them. Shift+E spaces them evenly, H hides, Del makes absent, Enter keeps."
        return f"{selected} points selected. {keys}"
    if points.untouched:
        keys = "Drag them into place. Shift+S refits the rest, and Enter keeps the selected one, or all."
        return f"{count_of(len(points.untouched), 'untouched point')}, in yellow. {keys}"
    if absent := len(scheme) - points.count:
        return f"{count_of(absent, 'absent point')}. {_how_to_complete(scheme)} Space: done and next."
    return ""
