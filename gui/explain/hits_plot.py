"""Hits against angle, with the chosen run, its mean, its length against the threshold, and the true roll."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QSizePolicy

from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.geometry.plane import wrap
from eyeline.gui.explain.sweep_crops import RUN, colour_at
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described
from eyeline.gui.widgets.plots import Plot, line_pen, pg

# Heights, where the tallest bar is 1.
_MISS_HEIGHT, _THRESHOLD_AT, _CONFIDENCE_AT, _TOP = 0.06, 1.25, 1.7, 2.0
_MEAN, _TRUTH = "#d55e00", "#009e73"


class HitsPlot(Plot):
    angle_clicked = Signal(float)  # counted from the crop's own roll

    def __init__(self) -> None:
        super().__init__("Hits against angle", "", "")
        tip = "Tall bars are hits, and the orange ones are the run that Algorithm 1 chose. Click to go there"
        described(self, "Hits against angle", tip)
        self.setMouseEnabled(False, False)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(QSize(240, 90))
        self._start = 0.0
        for side in ("left", "bottom"):
            self.plotItem.getAxis(side).showLabel(False)
        self.plotItem.getAxis("bottom").tickStrings = _roll_ticks
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=1)
        self.confidence, self.threshold = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.mean, self.truth = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.scrubbed = pg.InfiniteLine(pen=line_pen(theme.IGNORED, style=Qt.PenStyle.DotLine))
        lines = self.confidence, self.threshold, self.mean, self.truth
        self.captions = {line: pg.TextItem() for line in lines}
        for item in (self.scrubbed, self.bars, *lines, *self.captions.values()):
            self.addItem(item)
        self._colour_captions()
        theme.follow(self, self._colour_captions)
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_verdict(self, verdict: Verdict, truth: float | None, raw: bool) -> None:
        self._start, step = verdict.crop.square.roll, verdict.step
        rolls = [self._start + angle for angle in verdict.angles]
        left, right = rolls[0] - step, rolls[-1] + step
        self._show_bars(verdict, rolls, raw)
        run = verdict.run
        begin = rolls[run.start] - step / 2 if run else self._start - verdict.threshold / 2
        for line, name, length, height, colour in (
            (self.confidence, "confidence", verdict.confidence, _CONFIDENCE_AT, RUN),
            (self.threshold, "threshold", verdict.threshold, _THRESHOLD_AT, theme.IGNORED),
        ):
            pen = line_pen(colour, width=5)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            line.setData([begin, begin + length], [height] * 2, pen=pen)
            to_left = begin - left > right - begin - max(verdict.confidence, verdict.threshold)
            self._caption(line, f"{name} {length:g}°", begin if to_left else begin + length, height, to_left)
        mean = verdict.found.roll if verdict.found else None
        mean_on_left = mean is not None and truth is not None and wrap(mean - truth) < 0
        self._mark(self.mean, "mean", mean, (left, right), mean_on_left, line_pen(_MEAN, width=2))
        dashed = line_pen(_TRUTH, width=2, style=Qt.PenStyle.DashLine)
        self._mark(self.truth, "true", truth, (left, right), not mean_on_left, dashed)
        self.setRange(xRange=(left, right), yRange=(-0.5, _TOP), padding=0)

    def show_angle(self, angle: float) -> None:
        self.scrubbed.setPos(self._start + angle)

    def _show_bars(self, verdict: Verdict, rolls: list[float], raw: bool) -> None:
        most = max(1, *(look.raw for look in verdict.looks))
        heights = [look.raw / most if raw else 1 if look.box else _MISS_HEIGHT for look in verdict.looks]
        brushes = [pg.mkBrush(colour_at(verdict, index)) for index in range(len(rolls))]
        width = 0.8 * verdict.step
        self.bars.setOpts(x=rolls, height=heights, width=width, brushes=brushes, pen=pg.mkPen(None))
        ticks = [(0, "0"), (1, f"{most} raw")] if raw else [(0, "miss"), (1, "hit")]
        self.plotItem.getAxis("left").setTicks([ticks])

    def _mark(
        self, line: Any, name: str, roll: float | None, limits: tuple[float, float], to_left: bool, pen: Any
    ) -> None:
        """An upright line. One that falls outside the sweep leaves its caption at that edge."""
        line.setVisible(roll is not None)
        self.captions[line].setVisible(roll is not None)
        if roll is None:
            return
        x, text = self._start + wrap(roll - self._start), f"{name} {roll:+.1f}°"
        line.setData([x, x], [-0.4, 1.08], pen=pen)
        if not limits[0] < x < limits[1]:
            to_left = x > self._start
            x, text = (limits[1], f"{text} →") if to_left else (limits[0], f"← {text}")
        self._caption(line, text, x, -0.25, to_left)

    def _caption(self, line: Any, text: str, x: float, y: float, to_left: bool) -> None:
        caption = self.captions[line]
        caption.setText(text)
        caption.setAnchor((float(to_left), 0.5))
        caption.setPos(x, y)

    def _colour_captions(self) -> None:
        own = {self.mean: _MEAN, self.truth: _TRUTH}
        for line, caption in self.captions.items():
            caption.setColor(theme.legible(own.get(line, theme.colours().text)))

    def _clicked(self, event: Any) -> None:
        self.angle_clicked.emit(self.plotItem.vb.mapSceneToView(event.scenePos()).x() - self._start)


def _roll_ticks(values: Sequence[float], *_: float) -> list[str]:
    return [f"{wrap(float(value)):g}°" for value in values]
