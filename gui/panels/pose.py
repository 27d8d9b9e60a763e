"""The Pose dock: turn a wire head, type the angles, or accept an estimate."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QStackedWidget

from eyeline.core import Face
from eyeline.core.labelling.head_fit import HeadFit, fit_head
from eyeline.core.labelling.pose import LIMITS, SIDES_SWAPPED, estimated_pose, with_fitted_pose, without_pose
from eyeline.gui.panels.face import TextField
from eyeline.gui.panels.head_view import HeadView
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import Soon, button, grid, keep_keys, pages, plain_label

_POOR_FIT = 0.03  # of the face's size
_MEANINGS = {
    "yaw": "Degrees; positive turns the nose to the left of the upright face's picture",
    "pitch": "Degrees; positive turns the nose up",
    "roll": "Degrees; positive is clockwise. Two visible eyes decide it",
}


class PosePanel(QStackedWidget):
    def __init__(self, editor: Editor, return_focus: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._editor = editor.session, editor
        self.head = HeadView(editor)
        self.fields: dict[str, TextField] = {}
        for angle, meaning in _MEANINGS.items():
            field = TextField(
                editor.session.document, angle.capitalize(), meaning, partial(self._typed, angle)
            )
            field.setPlaceholderText("not set")
            field.returnPressed.connect(return_focus)
            self.fields[angle] = field
        self.source, self.estimate = plain_label(), plain_label()
        self.accept = button(
            "Accept estimate", "Take the estimate's pose as the label (Y)", editor.accept_pose
        )
        self.clear = button("Clear", "Remove this face's pose label", self._clear, "Clear the pose")
        self.fitted = plain_label()
        self.accept_fit = button(
            "Accept fit", "Take the pose of a 3D head fitted to the points", self._accept_fit
        )
        self._fit: tuple[Face, HeadFit | None] | None = None
        self._fitting, self._fit_soon = TaskSlot(editor.session.tasks), Soon(self, 150, self._start_fit)
        keep_keys(self.accept, self.clear, self.accept_fit)
        for label in (self.source, self.estimate, self.fitted):  # or the head would jump as the text changes
            label.setFixedHeight(2 * label.fontMetrics().lineSpacing() + 2)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        angles = [QLabel(f"{angle.capitalize()} (°)") for angle in self.fields], [*self.fields.values()]
        rows = (
            [self.head],
            *angles,
            [self.source],
            [self.estimate],
            (self.accept, self.clear),
            [self.fitted],
            [self.accept_fit],
        )
        hint = "Mark a face, or press Tab to select one, and then turn its head here."
        pages(hint, grid(rows, stretches=[1], margins=(2, 4, 4, 4)), on=self)
        self._session.selection.changed.connect(self._show)
        self._show()

    def _clear(self) -> None:
        self._editor.change_pose("clear pose", without_pose)

    def _typed(self, angle: str, text: str) -> None:
        number = text.replace("°", "").replace("−", "-").replace(",", ".")
        value, is_number = QLocale.c().toDouble(number)
        if is_number and abs(value) <= LIMITS[angle]:
            self._editor.set_angles({angle: value})
        else:
            limit = f"{LIMITS[angle]:g}"
            problem = f'{angle.capitalize()} must be from -{limit} to {limit}, not "{text}".'
            self._session.messages.say(problem)
        self._show()

    def _show(self) -> None:
        face = self._editor.posed_face
        self.setCurrentIndex(face is not None)
        if face is None:
            return
        found = estimated_pose(scene := self._session.faces.scene, face)
        for angle, field in self.fields.items():
            value = getattr(face, angle)
            field.show_text("" if value is None else f"{value:.1f}")
            field.setEnabled(scene.is_editable(face) and not (angle == "roll" and face.visible_eyes))
        self.source.setText(self._source_text(face))
        self.estimate.setText(self._estimate_text(found))
        self.accept.setEnabled(found is not None)
        self.clear.setEnabled(scene.is_label(face) and (face.has_pose or face.pose_source is not None))
        self._show_fit(face)

    def _show_fit(self, face: Face) -> None:
        """Only a label with points beyond its eyes has one, so the panel is otherwise as small as ever."""
        has_points = face.points is not None and self._session.faces.scene.is_label(face)
        is_current = self._fit is not None and self._fit[0].points == face.points
        fit = self._fit[1] if self._fit and is_current else None
        for widget in (self.fitted, self.accept_fit):
            widget.setVisible(has_points)
        self.accept_fit.setEnabled(fit is not None and not fit.is_from_behind)
        if fit and fit.is_from_behind:
            self.fitted.setText(SIDES_SWAPPED)
        elif fit:
            poor = ": a poor fit" if fit.residual > _POOR_FIT * face.size else ""
            angles = f"yaw {fit.yaw:+.1f}°, pitch {fit.pitch:+.1f}°"
            self.fitted.setText(
                f"Fitted head: {angles}\n{fit.points} points, {fit.residual:.1f} px off{poor}"
            )
        elif is_current:
            self.fitted.setText("A fitted head needs the eyes, the nose and the mouth's corners.")
        elif has_points:
            self._fit_soon.ask()

    def _start_fit(self) -> None:
        def take(fit: tuple[Face, HeadFit | None]) -> None:
            self._fit = fit
            self._show()

        if (face := self._editor.posed_face) and self.isVisible():
            self._fitting.start(lambda _: (face, fit_head(face)), take)

    def _accept_fit(self) -> None:
        if fit := self._fit and self._fit[1]:
            self._editor.change_pose("accept fitted pose", lambda face: with_fitted_pose(face, fit))

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _source_text(self, face: Face) -> str:
        scene, source = self._session.faces.scene, face.pose_source
        if not scene.is_editable(face):
            return "An estimate without a label. Accept it to make one."
        if not face.has_pose:
            return "No pose yet. Drag the head, or type the angles."
        if scene.is_proposal(face):
            return "A proposal. Changing it accepts it."
        lacking = "".join(
            f" Set the {angle} too." for angle in ("yaw", "pitch") if getattr(face, angle) is None
        )
        return f"{source.in_words if source else 'Labelled'}.{lacking}"

    def _estimate_text(self, found: tuple[Face, str] | None) -> str:
        if not found:
            is_blind = self._session.layers.blind
            return "Blind mode hides estimates." if is_blind else "Run rvm-tree for an estimate."
        estimate, estimator = found
        angles = {"yaw": estimate.yaw, "pitch": estimate.pitch}
        return f"{estimator}: " + ", ".join(f"{k} {v:+.1f}°" for k, v in angles.items() if v is not None)
