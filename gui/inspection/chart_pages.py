"""Pages of charts that follow the inspector."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QLabel, QSizePolicy

from eyeline.core.evaluation.selection import ALL, FaceSelection
from eyeline.core.reporting.charts import pages, threshold
from eyeline.core.reporting.charts.chart import Chart, Span
from eyeline.gui.charts.chart_frame import ChartFrame
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    Soon,
    check_box,
    column,
    described,
    keep_keys,
    plain_label,
    row,
    widget_of,
)
from eyeline.gui.widgets.lazy_dock import BuildQueue
from eyeline.gui.widgets.plots import line_pen, pg
from eyeline.gui.widgets.switch import Switch

_HEIGHT_FOR_TWO_ROWS = 440


class ChartPage(InspectorView):
    """Up to four charts, whose selections go to the inspector. A low page shows one pair at a time."""

    def __init__(
        self, inspector: Inspector, makers: Sequence[pages.Maker], pair_names: Sequence[str] = ()
    ) -> None:
        super().__init__(inspector)
        self._makers = makers
        self.frames: list[ChartFrame] = []
        self._picked: tuple[ChartFrame, FaceSelection, tuple[Span, Span]] | None = None
        self._in_sight: list[int] = []
        self._soon, self._builds = Soon(self, 1, self.refresh), BuildQueue(self)
        self._builds.open()
        self._grid, self.pairs = QGridLayout(), Switch({name: f"Show {name.lower()}" for name in pair_names})
        self.pairs.chosen.connect(self.refresh)
        self.footer = row(self.pairs, None, spacing=6)
        column(self._grid, self.footer, grow=self._grid, on=self, margins=(0, 4, 0, 0), spacing=2)

    def show_pair(self, index: int) -> None:
        self.pairs.buttons[index].click()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if list(self._wanted) != self._in_sight:
            self._soon.ask()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        if len(self.frames) <= self._wanted[-1]:
            self._builds.add(self._grow)
            return
        inspector, evaluation, picked = self.inspector, self.inspector.evaluation, self._picked
        self.pairs.setVisible(self._has_faces and len(self._wanted) < len(self._makers))
        blank = Chart("", empty=inspector.status)
        charts = {
            index: self._makers[index](evaluation, inspector.chart_options) if evaluation else blank
            for index in self._wanted
        }
        first, *others = charts.values()
        if first.empty and all(chart.empty == first.empty for chart in others):  # one notice is enough
            charts = {min(charts): Chart("", empty=first.empty)}
        if list(charts) != self._in_sight:
            self._lay_out(list(charts))
        for index, chart in charts.items():
            (frame := self.frames[index]).set_chart(chart)
            frame.plot.mark(picked[2] if picked and picked[:2] == (frame, inspector.selection) else None)

    @property
    def _has_faces(self) -> bool:
        return bool(self.inspector.evaluation and self.inspector.evaluation.figures().faces)

    @property
    def _wanted(self) -> Sequence[int]:
        places, first = range(len(self._makers)), 2 * max(self.pairs.index, 0)
        return places if self.height() >= _HEIGHT_FOR_TWO_ROWS else places[first : first + 2]

    def _grow(self) -> None:
        """A plot is slow to make, so each has a turn of the event loop to itself."""
        if len(self.frames) <= self._wanted[-1]:
            self._add_frame()
        self._soon.ask()

    def _add_frame(self) -> None:
        self.frames.append(frame := ChartFrame(self.inspector.session))
        frame.setParent(self)
        frame.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        frame.plot.picked.connect(lambda x, y: self._pick(frame, x, y))

    def _lay_out(self, shown: list[int]) -> None:
        self._in_sight = shown
        for index, frame in enumerate(self.frames):
            self._grid.removeWidget(frame)
            if index in shown:
                down, across = divmod(index - shown[0], 2)
                is_alone = across == 1 and len(shown) == 3  # in its column, which it then fills
                self._grid.addWidget(frame, down, across, 2 if is_alone else 1, 1)
            frame.setVisible(index in shown)
        for place in range(2):
            self._grid.setColumnStretch(place, int(len(shown) > place))
            self._grid.setRowStretch(place, int(len(shown) > 2 * place))

    def _pick(self, frame: ChartFrame, x: Span, y: Span) -> None:
        if select := frame.plot.chart.select:
            selection = select(x, y)
            self._picked = frame, selection, (x, y)
            self.inspector.select(ALL if selection.title == self.inspector.selection.title else selection)


class HistogramPage(ChartPage):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector, pages.ERRORS_ON_ONE_PAGE, ("Histograms", "Coverage and scatter"))
        self.bin_width = QDoubleSpinBox(maximum=180)
        self.bin_width.setSpecialValueText("Auto")
        described(self.bin_width, "Bin width", "Of the error histograms").setKeyboardTracking(False)
        self.bin_width.valueChanged.connect(lambda width: inspector.set_options(bin_width=width))
        tip = "Stretch the error axis to the largest error, instead of gathering outliers in the end bars"
        self.whole_range = check_box("Whole range", tip, lambda on: inspector.set_options(whole_range=on))
        keep_keys(self.whole_range)
        self._bins = widget_of(row(QLabel("Bins"), self.bin_width, self.whole_range, margins=NO_MARGINS))
        self.footer.addWidget(self._bins)

    def refresh(self) -> None:
        super().refresh()
        self._bins.setVisible(self._has_faces)
        options = self.inspector.options
        with QSignalBlocker(self.bin_width):
            if (self.bin_width.suffix(), self.bin_width.value()) != (options.measure.unit, options.bin_width):
                self.bin_width.setSuffix(options.measure.unit)
                self.bin_width.setValue(options.bin_width)
            self.bin_width.setSingleStep(0.01 if options.measure.name == "eye" else 0.25)


class ThresholdPage(ChartPage):
    """The line previews a threshold, and lists the estimates that it would drop. The run stays as it is."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector, pages.THRESHOLD)
        self.sentence = plain_label()
        self.line = pg.InfiniteLine(pen=line_pen(theme.PROBLEM, width=2))
        self._curve: threshold.ThresholdCurve | None = None
        self.footer.insertWidget(0, self.sentence, 100)

    def refresh(self) -> None:
        super().refresh()
        if not self.frames:
            return
        evaluation, is_drawn = self.inspector.evaluation, not self.frames[0].plot.chart.empty
        self._curve = threshold.ThresholdCurve(evaluation.pairs) if evaluation and is_drawn else None
        self._move_line(self.line.value())

    def _add_frame(self) -> None:
        super()._add_frame()
        plot = self.frames[0].plot
        plot.drags_line = True
        plot.setCursor(Qt.CursorShape.SizeHorCursor)
        plot.plotItem.vb.addItem(self.line, ignoreBounds=True)
        plot.dragged_to.connect(self._move_line)

    def _move_line(self, value: float) -> None:
        if curve := self._curve:
            self.line.setValue(min(max(value, curve.levels[0]), curve.levels[-1]))
        hint = ". Drag the line to try another threshold and list what it drops."
        self.sentence.setText(curve.sentence(self.line.value()) + hint if curve else "")

    def _pick(self, frame: ChartFrame, x: Span, y: Span) -> None:
        self._move_line(x[0])
        self.inspector.select(threshold.below(self.line.value()))
