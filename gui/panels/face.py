"""The Face dock: the selected face close up with its numbers, and the marks of the image."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from eyeline.core.face import SIDES, Face, Side
from eyeline.core.labelling import clicks
from eyeline.gui.canvas.close_up import CloseUp
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_FARTHEST_COORDINATE = 1e6


class TextField(QLineEdit):
    """Saves on Enter, on losing the focus, and before the session moves on."""

    def __init__(self, window: "Workspace", name: str, tip: str, save: Callable[[str], object]) -> None:
        super().__init__(placeholderText=name)
        described(self, name, tip)
        self._save = save
        self.editingFinished.connect(self._commit)
        self.returnPressed.connect(window.canvas.setFocus)
        window.session.document.text_due.connect(self._commit)

    def show_text(self, text: str) -> None:
        if not self.isModified() and text != self.text():
            self.setText(text)

    def _commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._save(self.text())


class FacePanel(QScrollArea):
    def __init__(self, window: "Workspace") -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self._session, self._editor = window.session, window.editor
        editor, self._carrier = self._editor, window.carrier
        self.upright = CloseUp(editor)
        self.eyes = {side: CloseUp(editor, side) for side in SIDES}
        self.coordinates = {(side, axis): self._coordinate(side, axis) for side in SIDES for axis in (0, 1)}
        self.hidden = {side: self._hidden_box(side) for side in SIDES}
        self.summary = plain_label()
        self.ignored = described(QCheckBox("Ignored"), "Ignored", "Neither a miss nor a false positive (I)")
        self.ignored.clicked.connect(editor.toggle_ignored)
        self.person = TextField(
            window,
            "Person",
            "Who this is. In a clip, a new name renames the whole track",
            self._name_person,
        )
        self.face_note = TextField(
            window,
            "Note on the face",
            "Saved with the face",
            lambda text: editor.set_details("write note", note=text),
        )
        self.done = described(QCheckBox("Image done"), "Image done", "Every face in it is marked (Space)")
        self.done.clicked.connect(editor.toggle_done)
        self.flagged = described(QCheckBox("Flagged"), "Flagged", "To come back to (F)")
        self.flagged.clicked.connect(editor.toggle_flagged)
        self.image_note = TextField(
            window,
            "Note on the image",
            "Saved with the image (M)",
            lambda text: editor.set_marks("write note", note=text),
        )
        self._lay_out()
        self._session.selection.changed.connect(self._show)
        self._session.document.text_due.connect(self._commit_coordinates)
        self._show()

    def _lay_out(self) -> None:
        face = QWidget()
        grid = QGridLayout(face)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.addWidget(self.upright, 0, 0, 1, 2)
        for column, side in enumerate(SIDES):
            fields = self.eyes[side], self.coordinates[side, 0], self.coordinates[side, 1], self.hidden[side]
            for row, widget in enumerate(fields, 1):
                grid.addWidget(widget, row, column)
            grid.setColumnStretch(column, 1)
        grid.addWidget(self.summary, 5, 0, 1, 2)
        grid.addWidget(self.ignored, 6, 0)
        grid.addWidget(self.person, 6, 1)
        grid.addWidget(self.face_note, 7, 0, 1, 2)
        grid.setRowStretch(0, 3)
        grid.setRowStretch(1, 2)
        self._pages = QStackedWidget()
        self._pages.addWidget(plain_label("Click two eyes to make a face, or press Tab to select one.", True))
        self._pages.addWidget(face)
        marks = QHBoxLayout()
        for box in (self.done, self.flagged):
            marks.addWidget(box)
        for box in (self.done, self.flagged, self.ignored, *self.hidden.values()):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the picture
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(2, 4, 4, 4)
        layout.addWidget(self._pages, 1)
        layout.addSpacing(6)
        layout.addLayout(marks)
        layout.addWidget(self.image_note)
        self.setWidget(content)

    def _coordinate(self, side: Side, axis: int) -> QDoubleSpinBox:
        box = QDoubleSpinBox(decimals=2, singleStep=0.1, prefix=f"{'xy'[axis]} ")
        box.setKeyboardTracking(False)
        box.setRange(-_FARTHEST_COORDINATE, _FARTHEST_COORDINATE)
        box.setMinimumWidth(90)

        def moved(face: Face, value: float) -> Face:
            eye = face.eye(side)
            return clicks.with_eye_at(face, side, (eye.x, value) if axis else (value, eye.y)) if eye else face

        box.valueChanged.connect(
            lambda value: self._editor.change_selected("move eye", lambda f: moved(f, value))
        )
        name = f"{side.capitalize()} eye {'xy'[axis]}"
        return described(box, name, f"{name}, in pixels from the centre of the first pixel")

    def _hidden_box(self, side: Side) -> QCheckBox:
        name = f"{side.capitalize()} hidden"
        box = described(QCheckBox(name), name, f"The subject's {side} eye cannot be seen (H)")
        box.clicked.connect(lambda hidden: self._editor.set_hidden(side, hidden))
        return box

    def _name_person(self, name: str) -> None:
        if not self._carrier.name_person(name):
            self._editor.set_details("name person", person=name)

    def _commit_coordinates(self) -> None:
        for box in self.coordinates.values():
            if box.hasFocus():
                box.interpretText()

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
        for (side, axis), box in self.coordinates.items():
            eye = face.eye(side)
            if round(value := eye[axis] if eye else 0.0, 2) != box.value():
                box.blockSignals(True)
                box.setValue(value)
                box.blockSignals(False)
            box.setEnabled(is_editable and eye is not None)
            self.hidden[side].setEnabled(box.isEnabled())
            self.hidden[side].setChecked(not (eye and eye.visible))
        for widget in (self.ignored, self.person, self.face_note):
            widget.setEnabled(is_editable)
        self.ignored.setChecked(face.ignored)
        self.person.show_text(face.person)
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
    per_pixel = clicks.roll_per_pixel(face)
    return f"Roll {face.roll:+.2f}°" + (f"; 1 px of error is {per_pixel:.2f}°" if per_pixel else "")


def focus_note(window: "Workspace") -> None:
    panel = window.docks["face"].reveal()
    assert isinstance(panel, FacePanel)
    panel.image_note.setFocus()
