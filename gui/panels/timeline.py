"""The Timeline dock: play, step and scrub, above roll, yaw and pitch against time."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSpinBox, QStackedLayout, QToolButton, QVBoxLayout, QWidget

from eyeline.core.evaluation.time_series import angles_through, follow
from eyeline.core.face import ANGLES, Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.carrying import is_carried
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer
from eyeline.gui.panels.scrubber import CARRIED, COLOURS, KEY, Scrubber
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.tasks import Recovery, Task
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, plain_label
from eyeline.gui.widgets.plots import Plot, pg

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_BUTTONS = {"previous": "skip-previous", "play": "play-pause", "next": "skip-next"}
_CARRY_BUTTONS = {"carry_back": "◂ Carry", "carry": "Carry ▸"}
_RUN_COLOURS = [colour for colour in theme.SERIES if colour != COLOURS[KEY]]
_MOST_DOTS = 2000

Faces = dict[int, dict[int, list[Face]]]  # by layer id, then image id


class _Tracks(NamedTuple):
    faces: Faces
    kinds: np.ndarray
    angles: dict[Layer, Floats]


class TimelinePanel(QWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        self._session, self._player = window.session, window.player
        self._faces: Faces = {}
        self._stale: set[int] = set()
        self._person = ""
        self._task: Task | None = None
        self._is_due = False
        self._recovery = Recovery(self, self._refresh, self._session.messages.say)
        self._soon = QTimer(self, singleShot=True, interval=150)
        self.scrubber = described(
            Scrubber(), "Frame", "Drag to scrub. Green: key frames. Blue: carried frames."
        )
        self.every = described(
            QSpinBox(prefix="Every "),
            "Every Nth frame",
            "Step through, estimate, score and export every Nth frame",
        )
        self.every.setRange(1, 10_000)
        self.every.setKeyboardTracking(False)
        self._position, self._legend = QLabel(), QHBoxLayout()
        self.plots = {
            name: Plot(f"{name.capitalize()} against time", "Time (s)", f"{name.capitalize()} (°)")
            for name in ANGLES
        }
        self._cursors = [pg.InfiniteLine(pen=pg.mkPen("#888888")) for _ in ANGLES]
        self._lay_out(window)

        self.scrubber.valueChanged.connect(self._scrub)
        self.every.valueChanged.connect(
            lambda n: self._player.set_sampling(self._player.sampling._replace(every=n))
        )
        self.every.editingFinished.connect(window.canvas.setFocus)
        for plot in self.plots.values():
            plot.setLimits(minYRange=10)
            plot.getPlotItem().layout.setContentsMargins(1, 8, 1, 1)
            plot.setMouseEnabled(x=True, y=False)
            plot.scene().sigMouseClicked.connect(lambda event, plot=plot: self._go_to_click(plot, event))
            if plot is not self.plots[ANGLES[0]]:
                plot.setXLink(self.plots[ANGLES[0]])
        self._soon.timeout.connect(self._compute)
        self._player.clip_changed.connect(self._show_clip)
        self._session.images.current_changed.connect(self._show_place)
        self._session.selection.changed.connect(self._follow_selection)
        self._session.layers.changed.connect(self._refresh)
        self._session.edits.written.connect(self._note_written)
        self._show_clip()

    def _lay_out(self, window: "Workspace") -> None:
        controls, plots = QHBoxLayout(), QHBoxLayout()
        for name in (*_BUTTONS, *_CARRY_BUTTONS):
            action = window.commands[name]
            button = described(QToolButton(), action.text(), action.toolTip())
            button.setText(_CARRY_BUTTONS.get(name, ""))
            if name in _BUTTONS:
                button.setIcon(theme.icon(_BUTTONS[name]))
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(action.trigger)
            controls.addWidget(button)
        controls.insertWidget(len(_BUTTONS), self.scrubber, 1)
        controls.insertWidget(len(_BUTTONS) + 1, self._position)
        controls.addWidget(self.every)
        for plot in self.plots.values():
            plots.addWidget(plot)
        clip = QWidget()
        layout = QVBoxLayout(clip)
        layout.setContentsMargins(4, 0, 4, 0)
        layout.setSpacing(2)
        layout.addLayout(controls)
        layout.addLayout(plots, 1)
        layout.addLayout(self._legend)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            plain_label("Open a video, or choose Video > Numbered images are a clip.", centred=True)
        )
        self._pages.addWidget(clip)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_place()
        self._refresh()

    @property
    def _times(self) -> Floats:
        seconds, count = self._player.seconds, len(self._player.frames)
        return seconds if seconds is not None and len(seconds) == count else np.arange(count, dtype=float)

    def _scrub(self, place: int) -> None:
        if place != self._player.place:
            self._player.pause()
            self._player.go_to(place - place % self._player.sampling.every)

    def _go_to_click(self, plot: Plot, event: Any) -> None:
        time = plot.getViewBox().mapSceneToView(event.scenePos()).x()
        self._scrub(int(np.abs(self._times - time).argmin()))

    def _show_clip(self) -> None:
        frames = self._player.frames
        self._pages.setCurrentIndex(bool(frames))
        for widget in (self.scrubber, self.every):
            widget.blockSignals(True)
        self.scrubber.setRange(0, max(0, len(frames) - 1))
        self.every.setValue(self._player.sampling.every)
        for widget in (self.scrubber, self.every):
            widget.blockSignals(False)
        for plot in self.plots.values() if frames else ():
            plot.setLabel("bottom", "Frame" if self._player.seconds is None else "Time (s)")
            plot.setXRange(0, self._times[-1] or 1)
        self._position.setFixedWidth(
            self.fontMetrics().horizontalAdvance(f"{len(frames)} of {len(frames)}, 0000.00 s")
        )
        self._show_place()
        self._note_written(Changed())

    def _show_place(self) -> None:
        if (place := self._player.place) is not None and self.isVisible():
            self.scrubber.setValue(place)
            time = "" if self._player.seconds is None else f", {self._times[place]:.2f} s"
            self._position.setText(f"{place} of {len(self._player.frames)}{time}")
            for cursor in self._cursors:
                cursor.setValue(self._times[place])

    def _follow_selection(self) -> None:
        if (face := self._session.selection.face) and face.person not in ("", self._person):
            self._person = face.person
            self._refresh()

    def _note_written(self, written: Changed) -> None:
        if written.image_ids is None:
            if self._task:
                self._task.abandon()
            self._faces, self._task = {}, None
        else:
            self._stale.update(written.image_ids)
        self._refresh()

    def _refresh(self) -> None:
        self._is_due = True
        if not self._soon.isActive():
            self._soon.start()

    def _compute(self) -> None:
        session = self._session
        project, labels = session.document.project, session.layers.labels
        if self._task or not (project and labels and self._player.frames and self.isVisible()):
            return
        layers = [
            labels,
            *(layer for layer in session.layers.all if layer.is_run and not session.layers.blind),
        ]
        job = (
            project,
            layers,
            [frame.id for frame in self._player.frames],
            self._faces,
            self._stale,
            self._person,
        )
        self._stale, self._is_due = set(), False
        self._task = session.tasks.start(lambda _: _tracks(*job), self._draw, self._fail)

    def _fail(self, error: Exception) -> None:
        self._faces, self._task = {}, None
        self._recovery.failed("The timeline is out of date.", error)

    def _draw(self, tracks: _Tracks) -> None:
        self._task, self._faces, self.scrubber.kinds = None, tracks.faces, tracks.kinds
        self._recovery.reset()
        self.scrubber.update()
        while item := self._legend.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        for plot, cursor in zip(self.plots.values(), self._cursors, strict=True):
            plot.clear()
            plot.addItem(cursor, ignoreBounds=True)
        for number, (layer, angles) in enumerate(tracks.angles.items()):
            colour = _RUN_COLOURS[(number - 1) % len(_RUN_COLOURS)] if layer.is_run else COLOURS[KEY]
            name = plain_label(f"● {layer.name}")
            name.setWordWrap(False)
            name.setStyleSheet(f"color: {colour}")
            self._legend.addWidget(name)
            for plot, values in zip(self.plots.values(), angles, strict=True):
                self._plot(plot, values, colour)
        if not any(np.isfinite(angles).any() for angles in tracks.angles.values()):
            self._legend.addWidget(plain_label("Label a frame or run an estimator to fill the plots."), 1)
        self._legend.addStretch()
        if self._is_due:
            self._refresh()

    def _plot(self, plot: Plot, values: Floats, colour: str) -> None:
        known = np.flatnonzero(np.isfinite(values))
        if not len(known):
            return
        joined = np.append(np.diff(known) <= self._player.sampling.every, False)
        lone = known[~(joined | np.roll(joined, 1))][:_MOST_DOTS]
        line = plot.plot(self._times[known], values[known], pen=colour, antialias=False, connect=joined)
        line.curve.setCacheMode(line.curve.CacheMode.DeviceCoordinateCache)  # the cursor moves over it
        plot.plot(self._times[lone], values[lone], pen=None, symbolPen=None, symbolBrush=colour, symbolSize=5)


def _tracks(
    project: Project, layers: list[Layer], ids: list[int], known: Faces, stale: Collection[int], person: str
) -> _Tracks:
    faces: Faces = {}
    for layer in layers:
        kept = {i: here for i, here in known.get(layer.id, {}).items() if i not in stale}
        faces[layer.id] = kept | project.all_faces(layer, stale if layer.id in known else ids)
        for image_id in project.unconfirmed_ids(layer):
            faces[layer.id].pop(image_id, None)
    labels = faces[layers[0].id]
    kinds = [(CARRIED if all(map(is_carried, labels[i])) else KEY) if i in labels else 0 for i in ids]
    truth = follow(ids, labels, person)
    truth = truth if any(truth) else follow(ids, labels)
    runs = {run: angles_through(follow(ids, faces[run.id], guide=truth)) for run in layers[1:]}
    return _Tracks(faces, np.array(kinds, np.uint8), {layers[0]: angles_through(truth), **runs})
