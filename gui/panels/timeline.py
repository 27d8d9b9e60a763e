"""The Timeline dock: play, step and scrub, above the angles and eye openness against time."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QMenu, QSizePolicy, QSpinBox, QStackedWidget, QToolButton

from eyeline.core import ANGLES, Layer
from eyeline.core.evaluation.time_series import AXES, EYES_OPEN, Series, follow, title_of, with_smoothed
from eyeline.core.face_table import Rows
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.tracks.tracks import TrackCache
from eyeline.core.wording import count_of
from eyeline.gui.panels.scrubber import CARRIED, COLOURS, KEY, Scrubber
from eyeline.gui.panels.stretch import Stretch
from eyeline.gui.services.player import Player
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, TaskSlot
from eyeline.gui.services.video.clip_tracks import Followed
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    Soon,
    check_box,
    column,
    described,
    keep_keys,
    pages,
    plain_label,
    row,
    widget_of,
)
from eyeline.gui.widgets.plots import Plot, line_pen, pg

_BUTTONS = {
    "previous": "skip-previous",
    "play": "play-pause",
    "next": "skip-next",
    "uncertain": "help-rhombus-outline",
}
_CARRY_BUTTONS = {"carry_back": "◂ Carry", "carry": "Carry ▸"}
_RUN_COLOURS = [colour for colour in theme.SERIES if colour != COLOURS[KEY]]
_MOST_DOTS = 2000
_FAINT = 0.35
_LEAST_HEIGHT_FOR_PLOTS = 110


class _Plotted(NamedTuple):
    kinds: np.ndarray
    followed: np.ndarray
    raw: dict[Layer, Series]
    smoothed: dict[Layer, Series]
    titles: dict[Layer, str]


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
        self._series: dict[str, Series] = {}
        self._task = TaskSlot(session.tasks)
        self._is_due = False
        self._recovery = Recovery(self, self._refresh, session.messages.say)
        self._soon = Soon(self, 150, self._compute)
        self.scrubber = described(
            Scrubber(), "Frame", "Drag to scrub. Green: key frames. Blue: carried frames. Orange: the track."
        )
        self.stretch = Stretch(self.scrubber, session, player)
        self.every = QSpinBox(prefix="Every ", minimum=1, maximum=10_000)
        self.every.setKeyboardTracking(False)
        described(self.every, "Every Nth frame", "Step through, estimate, score and export every Nth frame")
        self.smooth = check_box(
            "Smooth", "Draw smoothed angles over the raw ones", lambda *_: self._refresh()
        )
        self._position, self._legend = QLabel(), row(spacing=12)
        self.plots = {
            name: Plot(f"{title_of(name)} against time", "Time (s)", label) for name, label in AXES.items()
        }
        self._cursors = [pg.InfiniteLine(pen=line_pen("#888888")) for _ in AXES]
        steps = [_tool_button(commands[name], icon=icon) for name, icon in _BUTTONS.items()]
        carries = [_tool_button(commands[name], text) for name, text in _CARRY_BUTTONS.items()]
        self.save = described(QToolButton(), "Save a plot", "Save a plot as PDF, SVG or PNG")
        self.save.setText("Save")
        self.save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.save.setMenu(menu := QMenu(self.save))
        keep_keys(self.save, self.smooth)
        for name in AXES:
            menu.addAction(title_of(name), partial(self._save, name))
        ends = self._position, *carries, self.every, self.smooth, self.save
        controls = row(*steps, self.scrubber, *ends, grow=self.scrubber, spacing=4)
        self.unfold = _tool_button(commands["clip_plots"], "Plots")
        controls.addWidget(self.unfold)
        plots = row(*self.plots.values())
        self._lower = widget_of(column(plots, self._legend, grow=plots, margins=NO_MARGINS, spacing=2))
        self._lower.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        clip = column(controls, self._lower, grow=self._lower, margins=(4, 0, 4, 0), spacing=0)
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
        self.plots[EYES_OPEN].setLimits(minYRange=1, yMin=-0.05)
        self.plots[EYES_OPEN].hide()
        self._player.clip_changed.connect(self._show_clip)
        self._session.images.current_changed.connect(self._show_place)
        self._player.tracks.changed.connect(self._refresh)
        self._session.layers.changed.connect(self._refresh)
        self._session.edits.written.connect(lambda _: self._refresh())
        self._show_clip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A low panel has only the controls."""
        self._lower.setVisible(self.height() >= _LEAST_HEIGHT_FOR_PLOTS)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_place()
        self._refresh()

    @property
    def _times(self) -> Floats:
        seconds, count = self._player.seconds, len(self._player.frames)
        return np.arange(count, dtype=float) if seconds is None else seconds

    def _save(self, quantity: str) -> None:
        from eyeline.core.reporting.charts.timeline import timeline_charts
        from eyeline.gui.charts.save_dialog import save_chart

        cache, every = self._player.tracks.cache, self._player.sampling.every
        times = cache.clip.times if cache and self.smooth.isChecked() else None
        charts = timeline_charts(with_smoothed(self._series, times, every), self._player.seconds, every)
        if quantity in charts:
            save_chart(self._session, self, charts[quantity])
        else:
            self._session.messages.say(f"No face in this clip has any {title_of(quantity).lower()} to plot.")

    def _scrub(self, place: int) -> None:
        if place != self._player.place:
            self._player.pause()
            self._player.go_to(place - place % self._player.sampling.every)

    def _go_to_click(self, plot: Plot, event: Any) -> None:
        time = plot.getViewBox().mapSceneToView(event.scenePos()).x()
        self._scrub(int(np.abs(self._times - time).argmin()))

    def _show_clip(self) -> None:
        frames, self._series = self._player.frames, {}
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
        self._task.abandon()
        self._refresh()

    def _show_place(self) -> None:
        if (place := self._player.place) is not None and self.isVisible():
            self.scrubber.setValue(place)
            time = "" if self._player.seconds is None else f", {self._times[place]:.2f} s"
            self._position.setText(f"{place} of {len(self._player.frames)}{time}")
            for cursor in self._cursors:
                cursor.setValue(self._times[place])

    def _refresh(self) -> None:
        self._is_due = True
        self._soon.ask()

    def _compute(self) -> None:
        visible, labels, tracks = (
            self._session.layers.visible,
            self._session.layers.labels,
            self._player.tracks,
        )
        cache, followed = tracks.cache, tracks.followed
        if self._task or not (cache and labels and self.isVisible()):
            return
        layers = [labels, *(layer for layer in visible if layer.is_run)]
        job = cache, layers, followed, self._player.sampling.every, self.smooth.isChecked()
        self._is_due = False
        self._task.start(lambda _: _plotted(*job), self._draw, self._fail)

    def _fail(self, error: Exception) -> None:
        self._recovery.failed("The timeline is out of date.", error)

    def _draw(self, plotted: _Plotted) -> None:
        self.scrubber.set_marks(plotted.kinds, plotted.followed)
        self._series = {layer.name: series for layer, series in plotted.raw.items()}
        self._recovery.reset()
        while item := self._legend.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        for plot, cursor in zip(self.plots.values(), self._cursors, strict=True):
            plot.clear()
            plot.addItem(cursor, ignoreBounds=True)
        for number, (layer, raw) in enumerate(plotted.raw.items()):
            colour = _RUN_COLOURS[(number - 1) % len(_RUN_COLOURS)] if layer.is_run else COLOURS[KEY]
            name = QLabel(f"● {plotted.titles[layer]}", textFormat=Qt.TextFormat.PlainText)
            name.setStyleSheet(f"color: {colour}")
            self._legend.addWidget(name)
            for quantity in AXES:
                pen = QColor(colour)
                if plotted.smoothed and quantity in ANGLES:
                    self._plot(quantity, plotted.smoothed[layer], QColor(colour))
                    pen.setAlphaF(_FAINT)
                self._plot(quantity, raw, pen)
            self._dot(EYES_OPEN, raw.blinks, raw.openness[raw.blinks], QColor(colour), "t1", 9)
        self.plots[EYES_OPEN].setVisible(any(np.isfinite(raw.openness).any() for raw in plotted.raw.values()))
        if not any(np.isfinite(series.angles).any() for series in plotted.raw.values()):
            self._legend.addWidget(plain_label("Label a frame or run an estimator to fill the plots."), 1)
        self._legend.addStretch()
        if self._is_due:
            self._refresh()

    def _plot(self, quantity: str, series: Series, colour: QColor) -> None:
        known, values, joined = series.line(quantity, self._player.sampling.every)
        if len(known):
            times, lone = self._times[known], ~(joined | np.roll(joined, 1))
            line = self.plots[quantity].plot(times, values, pen=colour, antialias=False, connect=joined)
            line.curve.setCacheMode(line.curve.CacheMode.DeviceCoordinateCache)  # the cursor moves over it
            self._dot(quantity, known[lone], values[lone], colour, "o", 5)

    def _dot(
        self, quantity: str, places: Rows, values: Floats, colour: QColor, shape: str, size: int
    ) -> None:
        if len(places):
            look = {"symbol": shape, "symbolPen": None, "symbolBrush": colour, "symbolSize": size}
            self.plots[quantity].plot(self._times[places[:_MOST_DOTS]], values[:_MOST_DOTS], pen=None, **look)


def _tool_button(action: QAction, text: str = "", icon: str = "") -> QToolButton:
    made = described(QToolButton(), action.text(), action.toolTip())
    made.setText(text)
    made.setIcon(theme.icon(icon) if icon else QIcon())
    made.clicked.connect(action.trigger)
    keep_keys(made)
    return made


def _plotted(
    cache: TrackCache, layers: list[Layer], followed: Followed | None, every: int, smooth: bool
) -> _Plotted:
    tracks, clip = [cache.current(layer) for layer in layers], cache.clip
    lead = next((at for at, layer in enumerate(layers) if followed and layer.id == followed.layer.id), None)
    name = followed.name_in(tracks[lead]) if followed and lead is not None else ""
    # Labels without a name are linked only while they are close in time, so one of them picks no person.
    if lead is None or name not in tracks[lead].names or not (lead or (followed and followed.face.person)):
        name, lead = "", 0
    raw = dict(zip(layers, follow(tracks, name, lead), strict=True))
    kinds = np.zeros(len(clip.frames), np.uint8)
    kinds[tracks[0].places] = CARRIED
    kinds[tracks[0].places[~tracks[0].faces["carried"]]] = KEY
    titles = {}
    for each, series in zip(tracks, raw.values(), strict=True):
        shown = np.unique(series.tracks[series.tracks >= 0]).tolist()
        which = each.names[shown[0]] if len(shown) == 1 else f"{len(shown)} tracks"
        has_names = each.layer.is_run or name
        titles[each.layer] = f"{each.layer.name}: {which}" if shown and has_names else each.layer.name
        if len(series.blinks):
            titles[each.layer] += f", {count_of(len(series.blinks), 'blink')}"
    smoothed = {layer: series.smoothed(clip.times, every) for layer, series in raw.items() if smooth}
    return _Plotted(kinds, (raw[layers[lead]].tracks >= 0) & bool(lead), raw, smoothed, titles)
