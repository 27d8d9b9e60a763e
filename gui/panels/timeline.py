"""The Timeline dock: play, step and scrub, above roll, yaw and pitch against time."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QMenu, QSpinBox, QStackedWidget, QToolButton

from eyeline.core import ANGLES, Face, Layer, Project
from eyeline.core.evaluation.time_series import angles_by_layer
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.carrying import is_carried
from eyeline.gui.panels.scrubber import CARRIED, COLOURS, KEY, Scrubber
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.player import Player
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, TaskSlot
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Soon, column, described, keep_keys, pages, plain_label, row
from eyeline.gui.widgets.plots import Plot, pg

_BUTTONS = {"previous": "skip-previous", "play": "play-pause", "next": "skip-next"}
_CARRY_BUTTONS = {"carry_back": "◂ Carry", "carry": "Carry ▸"}
_RUN_COLOURS = [colour for colour in theme.SERIES if colour != COLOURS[KEY]]
_MOST_DOTS = 2000

_FacesByLayer = dict[int, dict[int, list[Face]]]  # by layer id, then image id


class _Tracks(NamedTuple):
    faces: _FacesByLayer
    kinds: np.ndarray
    angles: dict[Layer, Floats]


class TimelinePanel(QStackedWidget):
    def __init__(
        self,
        session: Session,
        player: Player,
        commands: Mapping[str, QAction],
        return_focus: Callable[[], object],
    ) -> None:
        super().__init__()
        self._session, self._player = session, player
        self._faces: _FacesByLayer = {}
        self._stale: set[int] = set()
        self._person = ""
        self._angles: dict[str, Floats] = {}
        self._task = TaskSlot(session.tasks)
        self._is_due = False
        self._recovery = Recovery(self, self._refresh, session.messages.say)
        self._soon = Soon(self, 150, self._compute)
        self.scrubber = described(
            Scrubber(), "Frame", "Drag to scrub. Green: key frames. Blue: carried frames."
        )
        self.every = QSpinBox(prefix="Every ", minimum=1, maximum=10_000)
        self.every.setKeyboardTracking(False)
        described(self.every, "Every Nth frame", "Step through, estimate, score and export every Nth frame")
        self._position, self._legend = QLabel(), row()
        self.plots = {
            name: Plot(f"{name.capitalize()} against time", "Time (s)", f"{name.capitalize()} (°)")
            for name in ANGLES
        }
        self._cursors = [pg.InfiniteLine(pen=pg.mkPen("#888888")) for _ in ANGLES]
        steps = [_tool_button(commands[name], icon=icon) for name, icon in _BUTTONS.items()]
        carries = [_tool_button(commands[name], text) for name, text in _CARRY_BUTTONS.items()]
        self.save = described(QToolButton(), "Save a plot", "Save a plot as PDF, SVG or PNG")
        self.save.setText("Save")
        self.save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.save.setMenu(menu := QMenu(self.save))
        keep_keys(self.save)
        for name in ANGLES:
            menu.addAction(name.capitalize(), partial(self._save, name))
        ends = self._position, *carries, self.every, self.save
        controls = row(*steps, self.scrubber, *ends, grow=self.scrubber)
        plots = row(*self.plots.values())
        clip = column(controls, plots, self._legend, grow=plots, margins=(4, 0, 4, 0), spacing=2)
        pages("Open a video, or choose Video > Numbered images are a clip.", clip, on=self)

        self.scrubber.valueChanged.connect(self._scrub)
        self.every.valueChanged.connect(lambda every: player.set_sampling(every=every))
        self.every.editingFinished.connect(return_focus)
        for plot in self.plots.values():
            plot.setLimits(minYRange=10)
            plot.getPlotItem().layout.setContentsMargins(1, 8, 1, 1)
            plot.setMouseEnabled(x=True, y=False)
            plot.scene().sigMouseClicked.connect(lambda event, plot=plot: self._go_to_click(plot, event))
            if plot is not self.plots[ANGLES[0]]:
                plot.setXLink(self.plots[ANGLES[0]])
        self._player.clip_changed.connect(self._show_clip)
        self._session.images.current_changed.connect(self._show_place)
        self._session.selection.changed.connect(self._follow_selection)
        self._session.layers.changed.connect(self._refresh)
        self._session.edits.written.connect(self._note_written)
        self._show_clip()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_place()
        self._refresh()

    @property
    def _times(self) -> Floats:
        seconds, count = self._player.seconds, len(self._player.frames)
        return seconds if seconds is not None and len(seconds) == count else np.arange(count, dtype=float)

    def _save(self, angle: str) -> None:
        from eyeline.core.reporting.charts.timeline import timeline_charts
        from eyeline.gui.charts.save_dialog import save_chart

        charts = timeline_charts(self._angles, self._player.seconds, self._player.sampling.every)
        if angle in charts:
            save_chart(self._session, self, charts[angle])
        else:
            self._session.messages.say(f"No face in this clip has a {angle} to plot.")

    def _scrub(self, place: int) -> None:
        if place != self._player.place:
            self._player.pause()
            self._player.go_to(place - place % self._player.sampling.every)

    def _go_to_click(self, plot: Plot, event: Any) -> None:
        time = plot.getViewBox().mapSceneToView(event.scenePos()).x()
        self._scrub(int(np.abs(self._times - time).argmin()))

    def _show_clip(self) -> None:
        frames, self._angles = self._player.frames, {}
        self.setCurrentIndex(bool(frames))
        with QSignalBlocker(self.scrubber), QSignalBlocker(self.every):
            self.scrubber.setRange(0, max(0, len(frames) - 1))
            self.every.setValue(self._player.sampling.every)
        for plot in self.plots.values() if frames else ():
            plot.setLabel("bottom", "Frame" if self._player.seconds is None else "Time (s)")
            plot.setXRange(0, self._times[-1] or 1)
        widest = f"{len(frames)} of {len(frames)}, 0000.00 s"
        self._position.setFixedWidth(self.fontMetrics().horizontalAdvance(widest))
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

    def _note_written(self, changed: Changed) -> None:
        if changed.image_ids is None:
            self._task.abandon()
            self._faces = {}
        else:
            self._stale.update(changed.image_ids)
        self._refresh()

    def _refresh(self) -> None:
        self._is_due = True
        self._soon.ask()

    def _compute(self) -> None:
        session = self._session
        project, labels = session.document.project, session.layers.labels
        if self._task or not (project and labels and self._player.frames and self.isVisible()):
            return
        layers = [labels, *(layer for layer in session.layers.visible if layer.is_run)]
        ids = [frame.id for frame in self._player.frames]
        job = project, layers, ids, self._faces, self._stale, self._person
        self._stale, self._is_due = set(), False
        self._task.start(lambda _: _tracks(*job), self._draw, self._fail)

    def _fail(self, error: Exception) -> None:
        self._faces = {}
        self._recovery.failed("The timeline is out of date.", error)

    def _draw(self, tracks: _Tracks) -> None:
        self._faces, self.scrubber.kinds = tracks.faces, tracks.kinds
        self._angles = {layer.name: angles for layer, angles in tracks.angles.items()}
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
            name = QLabel(f"● {layer.name}", textFormat=Qt.TextFormat.PlainText)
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


def _tool_button(action: QAction, text: str = "", icon: str = "") -> QToolButton:
    made = described(QToolButton(), action.text(), action.toolTip())
    made.setText(text)
    made.setIcon(theme.icon(icon) if icon else QIcon())
    made.clicked.connect(action.trigger)
    keep_keys(made)
    return made


def _tracks(
    project: Project,
    layers: list[Layer],
    ids: list[int],
    known: _FacesByLayer,
    stale: Collection[int],
    person: str,
) -> _Tracks:
    faces: _FacesByLayer = {}
    for layer in layers:
        kept = {i: here for i, here in known.get(layer.id, {}).items() if i not in stale}
        faces[layer.id] = kept | project.all_faces(layer, stale if layer.id in known else ids)
        for image_id in project.unconfirmed_ids(layer):
            faces[layer.id].pop(image_id, None)
    labels = faces[layers[0].id]
    kinds = [(CARRIED if all(map(is_carried, labels[i])) else KEY) if i in labels else 0 for i in ids]
    angles = angles_by_layer(ids, [faces[layer.id] for layer in layers], person)
    return _Tracks(faces, np.array(kinds, np.uint8), dict(zip(layers, angles, strict=True)))
