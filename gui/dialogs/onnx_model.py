"""Describing an ONNX model, with its crop and its answer on show as the settings change."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog, QLabel, QWidget

from eyeline.core import EyelineError, Face, Image, Layer, Pixels, Project, create_estimator, destination
from eyeline.core.estimators.own.onnx_model.description import Description, ModelSettings, read_description
from eyeline.core.estimators.own.onnx_model.network import Network
from eyeline.core.estimators.own.onnx_model.preview import Preview, preview, suggested_settings
from eyeline.core.estimators.registry import ONNX
from eyeline.core.geometry.plane import centre_of
from eyeline.core.geometry.warp import upright_crop
from eyeline.core.scheme import EYES
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Dialog, Soon, button, column, described, plain_label, row, scrolling
from eyeline.gui.widgets.parameter_form import ParameterForm

_SIDE = 280
_FRAMING = 2.2  # the picture's side, in face sizes
_IMAGES_TRIED = 20  # in search of a face
_INVITATION = "Choose an ONNX file, several whose answers are averaged, or a TOML file to change."


class Subject(NamedTuple):
    """The face on show. `place` counts through the project's images."""

    place: int
    image: Image
    pixels: Pixels
    face: Face
    is_label: bool


class OnnxModelDialog(Dialog):
    def __init__(self, session: Session, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent, "Describe an ONNX model", (1080, 500))
        self._session, self._runner = session, runner
        self._description: Description | None = None
        self._networks: list[Network] = []
        self._subject: Subject | None = None
        self._previewing, self._searching = TaskSlot(session.tasks), TaskSlot(session.tasks)
        self.shown = Preview()

        self.form = ParameterForm(ModelSettings, is_for_set=False)
        self.shapes, self.caption = plain_label(_INVITATION), plain_label()
        self.problem = theme.styled(plain_label(), "problem")
        self.shapes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.crop, self.answer = _picture("The crop that the model gets"), _picture("The model's answer")
        choose = button("Choose a model…", _INVITATION, self._choose)
        self.next_face = button("Next face", "Try the model on another image", partial(self._search, 1))
        self.save = button("Save…", "Write the TOML file", partial(self._save, False))
        self.run = button("Save and run…", "Write it, and run on all images", partial(self._save, True))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        for each in (self.save, self.run):
            buttons.addButton(each, buttons.ButtonRole.ActionRole)
        for each in (choose, self.next_face):
            each.setAutoDefault(False)
        pictures = row(*(column(QLabel(p.accessibleName()), p) for p in (self.crop, self.answer)))
        right = column(pictures, self.caption, row(self.next_face, None), self.problem, None)
        middle = row(settings := scrolling(self.form), right, grow=settings, spacing=16)
        column(row(choose, self.shapes, grow=self.shapes), middle, buttons, grow=middle, on=self)

        self._soon = Soon(self, 120, self._refresh)
        self.form.changed.connect(self._soon.ask)
        self.form.fields["crops"].currentIndexChanged.connect(lambda: self._search(0))  # type: ignore[union-attr]
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._stop)
        self.form.setEnabled(False)
        self._show(Preview())
        self._search(0)

    def open_files(self, files: list[Path]) -> None:
        """ONNX files, or one TOML file."""

        def load(_: Task) -> tuple[Description, list[Network]]:
            if files[0].suffix.lower() == ".toml":
                description = read_description(files[0])
                return description, [Network(model) for model in description.models]
            networks = [Network(file) for file in files]
            return Description(
                files[0].with_suffix(".toml"), files, suggested_settings(networks[0])
            ), networks

        try:
            self._description, self._networks = self._session.tasks.wait_for(
                load, "Reading the model…", self, cancellable=False
            )
        except EyelineError as error:
            self.problem.setText(str(error))
            return
        self.shapes.setText("\n".join(network.shapes_text() for network in self._networks))
        self.form.set_values(asdict(self._description.settings))
        self.form.setEnabled(True)
        self._refresh()

    def _choose(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(self, "Choose a model", "", "Models (*.onnx *.toml)")
        if files:
            self.open_files([Path(file) for file in files])

    def _search(self, step: int) -> None:
        """For the face to show, from the image on show or `step` images after it."""
        session = self._session
        project, images, current = session.document.project, session.images.all, session.images.current
        if not (project and current and images):
            return
        start = self._subject.place if self._subject else images.index(current) if current in images else 0
        labels = session.layers.labels if self.form.text_of("crops") == "labels" else None
        self._searching.start(partial(_subject, project, labels, images, start + step), self._found)

    def _found(self, subject: Subject | None) -> None:
        self._subject = subject or self._subject
        self._refresh()

    def _refresh(self) -> None:
        if not self._description:
            return
        try:
            self._description = self._description._replace(settings=self.form.parameters())
        except EyelineError as error:
            self._previewing.abandon()
            self._show(Preview(problem=str(error)))
            return
        image, face = (self._subject.pixels, self._subject.face) if self._subject else (None, None)
        work = partial(preview, self._description, self._networks, image, face)
        self._previewing.start(lambda _: work(), self._show)

    def _show(self, shown: Preview) -> None:
        self.shown, subject, is_blind = shown, self._subject, self._session.layers.blind
        self.problem.setText(shown.problem)
        for each in (self.save, self.run):
            each.setEnabled(bool(self._description) and not shown.problem)
        self.next_face.setEnabled(self.form.isEnabled())
        self.crop.clear()
        self.answer.clear()
        if shown.crop:
            crop = QPixmap.fromImage(theme.to_qimage(shown.crop.pixels))
            self.crop.setPixmap(crop.scaled(_SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio))
        if not (subject and self._description):
            self.caption.setText("No face was found to try it on." if self._description else "")
            return
        self.answer.setPixmap(_drawn(subject, None if is_blind else shown.answer))
        lines = [str(subject.image), _angles("Label" if subject.is_label else "eyenet", subject.face)]
        lines.append(_angles("Answer", shown.answer) if shown.answer else "")
        if not subject.is_label and self._description.settings.crops == "labels":
            lines.append("eyenet found this face. To run on images without labels, set Crops to eyenet.")
        self.caption.setText("Blind mode hides the answer." if is_blind else "\n".join(filter(None, lines)))

    def _save(self, and_run: bool) -> None:
        assert self._description
        try:
            description = self._description._replace(settings=self.form.parameters())
            name, _ = QFileDialog.getSaveFileName(self, "Save", str(description.file), "TOML (*.toml)")
            if not name:
                return
            # The file dialog has asked about replacing the name that it gave, and about no other.
            is_whole = name.lower().endswith(".toml")
            file = Path(name if is_whole else f"{name}.toml")
            if description.scheme_file in description.files():
                settings = replace(description.settings, scheme=str(description.scheme_file))
                description = description._replace(settings=settings)
            to = destination(None, file, "model description", overwrite=is_whole)
            to.write_file(description._replace(file=file).as_toml())
        except EyelineError as error:
            self.problem.setText(str(error))
            return
        self._session.messages.say(f"Wrote {file}.")
        if and_run:
            self._runner.start(ONNX, {"model": str(file)})
        self.accept()

    def _stop(self) -> None:
        self._soon.stop()
        self._previewing.abandon()
        self._searching.abandon()


def _picture(name: str) -> QLabel:
    label = described(QLabel(alignment=Qt.AlignmentFlag.AlignCenter), name)
    label.setFixedSize(_SIDE, _SIDE)
    return theme.styled(label, "card")


def _subject(
    project: Project, labels: Layer | None, images: list[Image], start: int, task: Task
) -> Subject | None:
    """The largest face of the first image that has one. Labelled images go first."""
    counts = project.face_counts(labels) if labels else {}
    places = [(start + step) % len(images) for step in range(len(images))]
    for place in ([each for each in places if images[each].id in counts] or places)[:_IMAGES_TRIED]:
        task.check()
        try:
            pixels = project.pixels(image := images[place])
        except EyelineError:
            continue
        labelled = project.faces(labels, image) if labels else []
        if faces := labelled or create_estimator("eyenet").estimate(pixels).faces:
            return Subject(place, image, pixels, max(faces, key=lambda face: face.size), bool(labelled))
    return None


def _drawn(subject: Subject, answer: Face | None) -> QPixmap:
    face = subject.face
    pixels, matrix = upright_crop(subject.pixels, face.centre, _FRAMING * face.size, 0, _SIDE, fill=0)
    picture, viewport = QPixmap(_SIDE, _SIDE), Viewport((_SIDE, _SIDE), centre_of(_SIDE, _SIDE))
    with QPainter(picture) as painter:
        painter.drawImage(QRectF(picture.rect()), theme.to_qimage(pixels))
        if answer:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            moved = answer.transformed(matrix)
            drawing.draw_points(
                painter, viewport, moved, moved.points.scheme if moved.points else EYES, theme.ESTIMATE
            )
            if moved.has_pose:
                drawing.draw_pose(painter, viewport, moved, theme.ESTIMATE)
    return picture


def _angles(whose: str, face: Face) -> str:
    angles = (("yaw", face.yaw), ("pitch", face.pitch), ("roll", face.roll))
    parts = [f"{name} {angle:+.1f}°" for name, angle in angles if angle is not None]
    return f"{whose}: {', '.join(parts)}" if parts else ""
