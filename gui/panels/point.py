"""The part of the Face panel that shows a scheme's diagram, and the selected point with its numbers."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QSizePolicy, QWidget

from eyeline.core import EYES, Face
from eyeline.core.labelling import clicks
from eyeline.core.labelling.points import placing
from eyeline.gui.canvas.close_up import PointCloseUp
from eyeline.gui.canvas.diagram import Diagram
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets.builders import NO_MARGINS, check_box, described, grid, keep_keys, plain_label

_FARTHEST_COORDINATE = 1e6


class CoordinateBox(QDoubleSpinBox):
    def __init__(self, editor: Editor, of: str, axis: int) -> None:
        super().__init__(decimals=2, singleStep=0.1, prefix=f"{'xy'[axis]} ")
        self.setKeyboardTracking(False)
        self.setRange(-_FARTHEST_COORDINATE, _FARTHEST_COORDINATE)
        self.setMinimumWidth(90)
        name = f"{of} {'xy'[axis]}"
        described(self, name, f"{name}, in pixels from the centre of the first pixel")
        editor.session.document.text_due.connect(self._commit)

    def show_value(self, value: float) -> None:
        if round(value, 2) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def _commit(self) -> None:
        if self.hasFocus():
            self.interpretText()


class PointPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.session.selection
        self.diagram, self.close_up = Diagram(editor.session), PointCloseUp(editor)
        self.name = plain_label()
        self.name.setWordWrap(False)
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hidden = check_box("Hidden", "The point cannot be seen (H)", self._set_hidden)
        keep_keys(self.hidden)
        self.coordinates = [CoordinateBox(editor, "Point", axis) for axis in (0, 1)]
        for axis, box in enumerate(self.coordinates):
            box.valueChanged.connect(partial(self._move, axis))
        rows: list[list[QWidget]] = [
            [self.diagram, self.close_up],
            [self.name, self.hidden],
            [*self.coordinates],
        ]
        self.setLayout(grid(rows, stretches=(1,), margins=NO_MARGINS))
        self._selection.changed.connect(self._show)
        self._show()

    def _set_hidden(self, hidden: bool) -> None:
        if side := self._selection.eye:
            self._editor.set_hidden(side, hidden)
        else:
            self._editor.points.set_hidden(hidden)

    def _move(self, axis: int, value: float) -> None:
        selection, scheme = self._selection, self._editor.session.faces.scene.scheme
        if not (point := selection.landmark):
            return
        to = (point.x, value) if axis else (value, point.y)

        def moved(face: Face) -> Face:
            if selection.eye:
                return clicks.with_eye_at(face, selection.eye, to)
            return placing.with_point_at(face, scheme, selection.points[0], to, point.visible)

        self._editor.change_selected("move point", moved)

    def _show(self) -> None:
        if self._editor.session.faces.scene.scheme == EYES:
            return
        selection, point = self._selection, self._selection.landmark
        is_editable = bool(point and selection.editable)
        for axis, box in enumerate(self.coordinates):
            box.show_value(point[axis] if point else 0.0)
            box.setEnabled(is_editable and len(selection.points) <= 1)
        self.hidden.setEnabled(is_editable)
        self.hidden.setChecked(bool(point and not point.visible))
        self.name.setText(self._name())

    def _name(self) -> str:
        selection, names = self._selection, self._editor.session.faces.scene.scheme.names
        if selection.eye:
            return f"{selection.eye.capitalize()} eye"
        if len(selection.points) != 1:
            return f"{len(selection.points)} points" if selection.points else "No point selected"
        return names[selection.points[0]] if selection.landmark else f"Next: {names[selection.points[0]]}"
