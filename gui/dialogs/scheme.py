"""Choosing the points that a layer's faces have, or making a scheme of one's own."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from eyeline.core import SIDES, EyelineError, Face, Scheme, built_in_scheme
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling.points.scheme_draft import (
    OWN_NAME,
    DraftPoint,
    SchemeDraft,
    load_scheme,
    scheme_change,
    scheme_file_text,
)
from eyeline.core.scheme import BUILT_IN
from eyeline.gui.canvas.drawing import draw_eye, render_picture, stroke
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.charts.save_dialog import save_as
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Dialog, button, choice, column, described, form, plain_label, row

_NAME, _EYE, _MIRROR = range(3)


class ExampleFace(QWidget):
    """The current picture, on which each point is clicked once to give the scheme its shape."""

    clicked = Signal(object)  # a point of the image

    def __init__(self, session: Session, face: Face | None) -> None:
        super().__init__()
        self.setMinimumSize(380, 380)
        self._picture, self._tone, self._face = session.pictures.current, session.display.tone, face
        self._zoomed: Viewport | None = None
        self._draft, self._selected = SchemeDraft(""), list[DraftPoint]()
        self.first_eye: Point | None = None  # of the two clicks that say where the example face is

    @property
    def viewport(self) -> Viewport:
        plain, face, picture = Viewport((self.width(), self.height())), self._face, self._picture
        if self._zoomed:
            return replace(self._zoomed, size=plain.size)
        if face:
            box = face.box
            return replace(plain, turn=-box.tilt).framing(box.centre, 1.6 * box.size)
        return plain.fitted(picture.width, picture.height) if picture else plain

    def show_draft(self, draft: SchemeDraft, selected: list[DraftPoint]) -> None:
        self._draft, self._selected = draft, selected
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            centre = event.position() + QPointF(0.5, 0.5) / self.devicePixelRatioF()
            self.clicked.emit(self.viewport.to_image(centre))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoomed = self.viewport.zoomed(1.002 ** event.angleDelta().y(), event.position())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self.viewport
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.backdrop())
            if self._picture:
                painter.drawImage(
                    0, 0, render_picture(self._picture, viewport, self._tone, self.devicePixelRatioF())
                )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._draft.needs_example:
                if self.first_eye:
                    draw_eye(painter, viewport.to_widget(self.first_eye), theme.SELECTED, 4.0)
                return
            at = {point: viewport.to_widget(point.place) for point in self._draft.points if point.place}
            path = QPainterPath()
            for a, b in (
                pair for line in self._draft.lines for pair in pairwise(line) if at.keys() >= {*pair}
            ):
                path.moveTo(at[a])
                path.lineTo(at[b])
            stroke(painter, path, theme.LABEL, 1.0)
            for point, place in at.items():
                draw_eye(painter, place, theme.SELECTED if point in self._selected else theme.LABEL, 4.0)


class SchemeDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        assert session.layers.labels
        super().__init__(parent, f'Points of "{session.layers.labels.name}"', (940, 560))
        self._session, self._layer = session, session.layers.labels
        scene = session.faces.scene
        faces = [face for face in (session.selection.face, *scene.labels, *scene.proposals) if face]
        self._face = next((face for face in faces if face.visible_eyes), None)
        self._starts = dict.fromkeys([self._layer.scheme, *map(built_in_scheme, BUILT_IN)])
        self.start = choice("Start from", "A scheme to use as it is, or to change")
        self.start.addItems([*(f"{each.name} ({len(each)} points)" for each in self._starts), "nothing"])
        self.name = described(QLineEdit(), "Name", "The scheme's name")
        self.new_point = described(QLineEdit(placeholderText="Name a new point, then Enter"), "New point")
        self.table = described(QTableWidget(0, 3), "Points", "Double-click a cell to change it")
        self.table.setHorizontalHeaderLabels(["Point", "Part of eye", "Mirror pair"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.example = described(ExampleFace(session, self._face), "Example face", "Click to place the point")
        self.status = plain_label()
        self.status.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self.tools = {
            text: button(text, tip, self._on_selected(change))
            for text, tip, change in (
                ("Remove", "Faces keep it, out of sight", lambda chosen: [*map(self.draft.remove, chosen)]),
                ("Up", "Mark it earlier", lambda chosen: self.draft.move(chosen, -1)),
                ("Down", "Mark it later", lambda chosen: self.draft.move(chosen, 1)),
                ("Line", "Join the selected points in order", lambda chosen: self.draft.join(chosen, False)),
                ("Loop", "Join the selected points in a ring", lambda chosen: self.draft.join(chosen, True)),
                ("No line", "Remove the lines among them", lambda chosen: self.draft.unjoin(chosen)),
            )
        }
        self.load, self.save = (
            button("Load…", "Open a scheme's file", self._load),
            button("Save…", "To share it", self._save),
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = described(buttons.addButton("Use these points", buttons.ButtonRole.AcceptRole), "Use them")
        cancel = described(buttons.button(buttons.StandardButton.Cancel), "Cancel")
        for each in (*self.tools.values(), self.load, self.save, self.use, cancel):
            each.setAutoDefault(False)  # Enter adds a point
            each.setMinimumWidth(56)
        top = form(
            {"Start from": row(self.start, self.load, grow=self.start), "Name": row(self.name, self.save)}
        )
        left = column(top, self.table, self.new_point, row(*self.tools.values()), grow=self.table)
        body = row(left, self.example, grow=self.example)
        column(body, row(self.status, buttons, grow=self.status), grow=body, on=self)

        self.start.activated.connect(lambda index: self._begin([*self._starts, None][index]))
        self.name.textEdited.connect(lambda text: self._change(lambda: setattr(self.draft, "name", text)))
        self.new_point.returnPressed.connect(self._add)
        self.table.itemChanged.connect(self._take_cell, Qt.ConnectionType.QueuedConnection)
        self.table.itemSelectionChanged.connect(self._show_state)
        self.example.clicked.connect(self._place)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)
        session.document.changed.connect(self.reject)
        self._begin(self._layer.scheme)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # which would close the dialog
            super().keyPressEvent(event)

    @property
    def _selected(self) -> list[DraftPoint]:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self._shown[number] for number in rows]

    def _begin(self, scheme: Scheme | None) -> None:
        self.draft = SchemeDraft.of(scheme, self._face) if scheme else SchemeDraft(OWN_NAME)
        self.name.setText(self.draft.name)
        self.example.first_eye = None
        self._show([])

    def _on_selected(self, change: Callable[[list[DraftPoint]], object]) -> Callable[[], None]:
        return lambda: self._change(lambda: change(self._selected))

    def _change(self, change: Callable[[], object]) -> None:
        selected, problem = self._selected, ""
        try:
            change()
        except EyelineError as error:
            problem = str(error)
        self._show(selected)
        if problem:
            self._say(problem, is_problem=True)

    def _add(self) -> None:
        def add() -> None:
            self.draft.add(self.new_point.text())
            self.new_point.clear()

        self._change(add)
        if not self.new_point.text():
            self._show([point for point in self.draft.points if not point.place][:1])

    def _take_cell(self, item: QTableWidgetItem) -> None:
        point, column, text = self._shown[item.row()], item.column(), item.text().strip()

        def take() -> None:
            named = {each.name.casefold(): each for each in self.draft.points}
            if column == _NAME:
                point.name = text
            elif column == _EYE and text.lower() in ("", *SIDES):
                point.eye = text.lower()
            elif column == _MIRROR and (not text or text.casefold() in named):
                self.draft.pair(point, named.get(text.casefold()) if text else None)
            else:
                raise EyelineError(
                    "Write right or left." if column == _EYE else f'No point is named "{text}".'
                )

        self._change(take)

    def _place_eye(self, place: Point) -> None:
        if (first := self.example.first_eye) in (None, place):
            self.example.first_eye = place
        elif first:
            right, left = sorted((first, place))
            self._face = Face.from_eyes(right, left)
            self.draft.lay_on(right, left)

    def _place(self, place: Point) -> None:
        if self.draft.needs_example:
            self._change(lambda: self._place_eye(place))
            return
        unplaced = [point for point in self.draft.points if not point.place]
        for point in (self._selected or unplaced)[:1]:
            self.draft.put(point, place)
            self._show([each for each in unplaced if each is not point][:1] or [point])

    def _show(self, selected: list[DraftPoint]) -> None:
        self._shown = list(self.draft.points)
        self.table.blockSignals(True)
        self.table.setRowCount(len(self._shown))
        self.table.clearSelection()
        for line, point in enumerate(self._shown):
            for place, text in enumerate((point.name, point.eye, point.mirror.name if point.mirror else "")):
                if not (item := self.table.item(line, place)):
                    self.table.setItem(line, place, item := QTableWidgetItem())
                item.setText(text)
                item.setSelected(point in selected)
                if selected and point is selected[0]:
                    self.table.scrollToItem(item)
        self.table.blockSignals(False)
        self._show_state()

    def _show_state(self) -> None:
        selected = self._selected
        self.example.show_draft(self.draft, selected)
        for text, tool in self.tools.items():
            tool.setEnabled(len(selected) >= {"Line": 2, "No line": 2, "Loop": 3}.get(text, 1))
        unplaced = [point for point in self.draft.points if not point.place]
        try:
            scheme: Scheme | None = self.draft.scheme()
            self._say(self._advice(unplaced, selected))
        except EyelineError as error:
            scheme = None
            self._say(str(error) if self.draft.points else "Name the first point.", bool(self.draft.points))
        for each in (self.use, self.save):
            each.setEnabled(scheme is not None)

    def _advice(self, unplaced: list[DraftPoint], selected: list[DraftPoint]) -> str:
        if not any(point.eye for point in self.draft.points):
            return "Say which points give each eye. Without eyes, a face has no roll and no typical shape."
        if self.draft.needs_example:
            eyes = "other eye" if self.example.first_eye else "two eyes of an upright face in the picture"
            aim = "place the new points" if unplaced else "see the points"
            return f"To {aim}, first click the {eyes}."
        if unplaced:
            return f'Click "{(selected or unplaced)[0].name}" on the picture. {len(unplaced)} left to place.'
        return "Faces keep the points that this scheme lacks, and show them again under one that has them."

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.status.setText(text)
        theme.styled(self.status, "problem" if is_problem else "")

    def _load(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Load a scheme", "", "Schemes (*.json)")[0]:
            self._change(lambda: self._begin(load_scheme(Path(file))))

    def _save(self) -> None:
        scheme = self.draft.scheme()
        save_as(self._session, self, scheme.name, (".json",), lambda *_: scheme_file_text(scheme))

    def _use(self) -> None:
        session, scheme = self._session, self.draft.scheme()
        if project := session.document.project:
            layer = next((each for each in project.layers() if each.id == self._layer.id), self._layer)
            edit = session.tasks.wait_for(
                lambda _: scheme_change(project, layer, scheme), "Reading…", self, False
            )
            if session.edits.apply(edit):
                self.accept()
