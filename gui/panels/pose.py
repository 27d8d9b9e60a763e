"""The Pose dock: turn a wire head, type the angles, or accept an estimate."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QStackedWidget, QWidget

from eyeline.core.face import Face
from eyeline.core.labelling.pose import LIMITS, has_pose, without_pose
from eyeline.gui.panels.face import TextField
from eyeline.gui.panels.head_view import HeadView
from eyeline.gui.services.pose_editor import accept_pose, change_pose, estimated_pose, posed_face, set_angles
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_MEANINGS = {
    "yaw": "Degrees; positive turns the nose to the left of the upright face's picture",
    "pitch": "Degrees; positive turns the nose up",
    "roll": "Degrees; positive is clockwise. Two visible eyes decide it",
}


class PosePanel(QStackedWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        self._session, self._editor = window.session, window.editor
        self.head = HeadView(window.editor)
        self.fields = {angle: self._field(window, angle) for angle in _MEANINGS}
        self.source, self.estimate = plain_label(), plain_label()
        self.accept = described(
            QPushButton("Accept estimate"), "Accept estimate", "Take the estimate's pose as the label (Y)"
        )
        self.clear = described(QPushButton("Clear"), "Clear the pose", "Remove this face's pose label")
        self.accept.clicked.connect(lambda: accept_pose(window))
        self.clear.clicked.connect(lambda: change_pose(window.editor, "clear pose", without_pose))

        grid = QGridLayout(page := QWidget())
        grid.setContentsMargins(2, 4, 4, 4)
        grid.setSpacing(4)
        grid.addWidget(self.head, 0, 0, 1, 3)
        for column, (angle, field) in enumerate(self.fields.items()):
            grid.addWidget(QLabel(f"{angle.capitalize()} (°)"), 1, column)
            grid.addWidget(field, 2, column)
        grid.addWidget(self.source, 3, 0, 1, 3)
        grid.addWidget(self.estimate, 4, 0, 1, 3)
        grid.addWidget(self.accept, 5, 0, 1, 2)
        grid.addWidget(self.clear, 5, 2)
        grid.setRowStretch(0, 1)
        for button in (self.accept, self.clear):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the picture
        for label in (self.source, self.estimate):  # or the head would jump as the text changes
            label.setFixedHeight(2 * label.fontMetrics().lineSpacing() + 2)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.addWidget(
            plain_label("Mark a face, or press Tab to select one, and then turn its head here.", True)
        )
        self.addWidget(page)
        self._session.selection.changed.connect(self._show)
        self._show()

    def _field(self, window: "Workspace", angle: str) -> TextField:
        field = TextField(window, angle.capitalize(), _MEANINGS[angle], lambda text: self._typed(angle, text))
        field.setPlaceholderText("not set")
        return field

    def _typed(self, angle: str, text: str) -> None:
        number = text.replace("°", "").replace("−", "-").replace(",", ".")
        value, is_number = QLocale.c().toDouble(number)
        if is_number and abs(value) <= LIMITS[angle]:
            set_angles(self._editor, {angle: value})
        else:
            limit = f"{LIMITS[angle]:g}"
            self._session.messages.say(
                f'{angle.capitalize()} must be from -{limit} to {limit}, not "{text}".'
            )
        self._show()

    def _show(self) -> None:
        face = posed_face(self._session)
        self.setCurrentIndex(face is not None)
        if face is None:
            return
        scene, found = self._session.faces.scene, estimated_pose(self._session, face)
        for angle, field in self.fields.items():
            value = getattr(face, angle)
            field.show_text("" if value is None else f"{value:.1f}")
            field.setEnabled(scene.is_editable(face) and not (angle == "roll" and face.visible_eyes))
        self.source.setText(self._source_text(face))
        self.estimate.setText(self._estimate_text(found))
        self.accept.setEnabled(found is not None)
        self.clear.setEnabled(scene.is_label(face) and (has_pose(face) or face.pose_source is not None))

    def _source_text(self, face: Face) -> str:
        scene, source = self._session.faces.scene, face.pose_source
        if not scene.is_editable(face):
            return "An estimate without a label. Accept it to make one."
        if not has_pose(face):
            return "No pose yet. Drag the head, or type the angles."
        if scene.is_proposal(face):
            return "A proposal. Changing it accepts it."
        lacking = "".join(
            f" Set the {angle} too." for angle in ("yaw", "pitch") if getattr(face, angle) is None
        )
        return f"{source.in_words if source else 'Labelled'}.{lacking}"

    def _estimate_text(self, found: tuple[Face, str] | None) -> str:
        if not found:
            return (
                "Blind mode hides estimates."
                if self._session.layers.blind
                else "Run rvm-tree for an estimate."
            )
        estimate, estimator = found
        angles = ((angle, getattr(estimate, angle)) for angle in ("yaw", "pitch"))
        return f"{estimator}: " + ", ".join(
            f"{angle} {value:+.1f}°" for angle, value in angles if value is not None
        )


def focus_head(window: "Workspace") -> None:
    panel = window.docks["pose"].reveal()
    assert isinstance(panel, PosePanel)
    panel.head.setFocus()
