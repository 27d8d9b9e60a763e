"""Pages of charts that follow the inspector."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from eyeline.core.evaluation.selection import ALL, FaceSelection
from eyeline.core.reporting.charts import pages, threshold
from eyeline.core.reporting.charts.chart import Chart, Span
from eyeline.gui.charts.chart_frame import ChartFrame
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import plain_label
from eyeline.gui.widgets.plots import pg


class ChartPage(InspectorView):
    """Up to four charts, whose selections go to the inspector."""

    def __init__(self, inspector: Inspector, makers: Sequence[pages.Maker]) -> None:
        super().__init__(inspector)
        self._makers = makers
        self.frames: list[ChartFrame] = []
        self.grid = QGridLayout(self)
        self._picked: tuple[ChartFrame, FaceSelection, tuple[Span, Span]] | None = None

    def refresh(self) -> None:
        inspector, evaluation = self.inspector, self.inspector.evaluation
        if not self.frames:
            self._build()
        for frame, make in zip(self.frames, self._makers, strict=True):
            blank = Chart("", empty=inspector.status if frame is self.frames[0] else " ")
            frame.set_chart(make(evaluation, inspector.chart_options) if evaluation else blank)
            picked = self._picked
            frame.plot.mark(picked[2] if picked and picked[:2] == (frame, inspector.selection) else None)

    def _build(self) -> None:
        for index in range(len(self._makers)):
            self.frames.append(frame := ChartFrame(self.inspector.session))
            down, across = divmod(index, 2)
            is_alone = across == 1 and index == len(self._makers) - 2  # in its column, which it then fills
            self.grid.addWidget(frame, down, across, 2 if is_alone else 1, 1)
            self.grid.setRowStretch(down, 1)
            self.grid.setColumnStretch(across, 1)
            frame.plot.picked.connect(lambda x, y, frame=frame: self._pick(frame, x, y))

    def _pick(self, frame: ChartFrame, x: Span, y: Span) -> None:
        if select := frame.plot.chart.select:
            selection = select(x, y)
            self._picked = frame, selection, (x, y)
            self.inspector.select(ALL if selection.title == self.inspector.selection.title else selection)


class ThresholdPage(ChartPage):
    """The line previews a threshold, and lists the estimates that it would drop. The run stays as it is."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector, pages.THRESHOLD)
        self.sentence = plain_label()
        self.line = pg.InfiniteLine(pen=pg.mkPen(theme.PROBLEM, width=2))
        self._curve: threshold.ThresholdCurve | None = None
        self.grid.addWidget(self.sentence, 1, 0)

    def refresh(self) -> None:
        super().refresh()
        evaluation, is_drawn = self.inspector.evaluation, not self.frames[0].plot.chart.empty
        self._curve = threshold.ThresholdCurve(evaluation.pairs) if evaluation and is_drawn else None
        self._move_line(self.line.value())

    def _build(self) -> None:
        super()._build()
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
