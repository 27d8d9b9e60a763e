"""The Face dock: the selected face close up with its numbers, and the marks of the image."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QScrollArea, QStackedWidget, QWidget

from eyeline.core import EYES, SIDES, Face, Side
from eyeline.core.labelling import clicks
from eyeline.gui.canvas.close_up import CloseUp
from eyeline.gui.panels.face_chooser import FaceChooser
from eyeline.gui.panels.point import CoordinateBox, PointPanel
from eyeline.gui.services.carrier import Carrier
from eyeline.gui.services.editor import Editor
from eyeline.gui.state.document import Document
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    check_box,
    column,
    described,
    grid,
    keep_keys,
    listen,
    plain_label,
    row,
    widget_of,
)


class TextField(QLineEdit):
    """Saves on Enter, on losing the focus, and before the image or the selection changes."""

    def __init__(self, document: Document, name: str, tip: str, save: Callable[[str], object]) -> None:
        super().__init__(placeholderText=name)
        described(self, name, tip)
        self._save = save
        self.editingFinished.connect(self._commit)
        document.text_due.connect(self._commit)

    def show_text(self, text: str) -> None:
        if not self.isModified() and text != self.text():
            self.setText(text)

    def _commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._save(self.text())


class FacePanel(QScrollArea):
    def __init__(
        self,
        editor: Editor,
        carrier: Carrier,
        return_focus: Callable[[], object],
        on_face: QWidget,
        on_image: QWidget,
    ) -> None:
        """`on_face` and `on_image` hold the fields of the attributes."""
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self._session, self._editor, self._carrier = editor.session, editor, carrier
        self.on_face, self.on_image = on_face, on_image
        self.upright = CloseUp(editor)
        self.eyes = {side: CloseUp(editor, side) for side in SIDES}
        self.coordinates = {(side, axis): self._coordinate(side, axis) for side in SIDES for axis in (0, 1)}
        self.hidden = {side: self._hidden_box(side) for side in SIDES}
        self.point = PointPanel(editor)
        self.point.hide()
        self.summary = plain_label()
        self.ignored = check_box("Ignored", "Neither a miss nor a false positive (I)", editor.toggle_ignored)
        self.done = check_box("Image done", "Every face in it is marked (Space)", editor.toggle_done)
        self.flagged = check_box("Flagged", "To come back to (F)", editor.toggle_flagged)
        field = partial(TextField, editor.session.document)
        tip = "Who this is. In a clip, a new name renames the whole track"
        self.person = field("Person", tip, self._name_person)
        self.face_note = field(
            "Note on the face",
            "Saved with the face",
            lambda text: editor.set_details("write note", note=text),
        )
        self.image_note = field(
            "Note on the image",
            "Saved with the image (M)",
            lambda text: editor.set_marks("write note", note=text),
        )
        keep_keys(self.done, self.flagged, self.ignored, *self.hidden.values())
        self._lay_out()
        listen(return_focus, *(each.returnPressed for each in (self.person, self.face_note, self.image_note)))
        listen(self._show, self._session.selection.changed, carrier.tracks.changed)
        self._show()

    def _lay_out(self) -> None:
        close_ups = row(*self.eyes.values(), self.point, margins=NO_MARGINS, spacing=4)
        eye_rows: list[Sequence[QWidget]] = [
            *([self.coordinates[side, axis] for side in SIDES] for axis in (0, 1)),
            [*self.hidden.values()],
        ]
        # `point` takes their place if the scheme has more than eyes.
        self._eye_widgets = [*self.eyes.values(), *(widget for widgets in eye_rows for widget in widgets)]
        rows: list[Sequence[QWidget]] = [
            [self.upright],
            [widget_of(close_ups)],
            *eye_rows,
            [self.summary],
            [self.ignored, self.person],
            [self.face_note],
            [self.on_face],
        ]
        face = grid(rows, stretches=(3, 2), margins=NO_MARGINS)
        self.chooser, self._pages = FaceChooser(self._session), QStackedWidget()
        self._pages.addWidget(self.chooser)
        self._pages.addWidget(widget_of(face))
        marks = row(self.done, self.flagged, margins=(0, 6, 0, 0))
        content = column(
            self._pages, marks, self.image_note, self.on_image, grow=self._pages, margins=(2, 4, 4, 4)
        )
        self.setWidget(widget_of(content))

    def _coordinate(self, side: Side, axis: int) -> CoordinateBox:
        box = CoordinateBox(self._editor, f"{side.capitalize()} eye", axis)

        def moved(value: float, face: Face) -> Face:
            eye = face.eye(side)
            return clicks.with_eye_at(face, side, (eye.x, value) if axis else (value, eye.y)) if eye else face

        box.valueChanged.connect(lambda to: self._editor.change_selected("move eye", partial(moved, to)))
        return box

    def _hidden_box(self, side: Side) -> QCheckBox:
        name, tip = f"{side.capitalize()} hidden", f"The subject's {side} eye cannot be seen (H)"
        return check_box(name, tip, lambda hidden: self._editor.set_hidden(side, hidden))

    def _name_person(self, name: str) -> None:
        if not self._carrier.name_person(name):
            self._editor.set_details("name person", person=name)

    def _show(self) -> None:
        session = self._session
        face, marks = session.selection.face, session.faces.scene.marks
        self.setEnabled(session.images.current is not None)
        self.done.setChecked(marks.done)
        self.flagged.setChecked(marks.flagged)
        self.image_note.show_text(marks.note)
        self._pages.setCurrentIndex(face is not None)
        if face is None:
            return
        is_editable = session.faces.scene.is_editable(face)
        has_points = session.faces.scene.scheme != EYES
        if has_points == self.point.isHidden():
            self.point.setVisible(has_points)
            for widget in self._eye_widgets:
                widget.setHidden(has_points)
        for (side, axis), box in self.coordinates.items():
            eye = face.eye(side)
            box.show_value(eye[axis] if eye else 0.0)
            box.setEnabled(is_editable and eye is not None)
            self.hidden[side].setEnabled(box.isEnabled())
            self.hidden[side].setChecked(not (eye and eye.visible))
        for widget in (self.ignored, self.person, self.face_note):
            widget.setEnabled(is_editable)
        self.ignored.setChecked(face.ignored)
        self.person.show_text(face.person)
        self.person.setPlaceholderText(self._carrier.tracks.name_of(face) or "Person")
        self.face_note.show_text(face.note)
        self.summary.setText(f"{_roll_text(face)}\n{self._source_text(face)}")

    def _source_text(self, face: Face) -> str:
        scene, source = self._session.faces.scene, face.eyes_source
        if not scene.is_label(face):
            confidence = "" if face.confidence is None else f", confidence {face.confidence:.2f}"
            return ("Proposal" if scene.is_proposal(face) else "Estimate") + confidence
        return source.in_words if source else "Label"


def _roll_text(face: Face) -> str:
    if face.roll is None:
        return "No roll without two eyes"
    if face.is_profile:
        return f"A profile that leans {face.tilt:+.0f}°; roll {face.roll:+.2f}°"
    per_pixel = clicks.roll_per_pixel(face)
    return f"Roll {face.roll:+.2f}°" + (f"; 1 px of error is {per_pixel:.2f}°" if per_pixel else "")
