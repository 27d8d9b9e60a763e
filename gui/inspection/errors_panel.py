"""The Errors panel: the headline figures, the error histogram, and the faces in a bar of it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QToolButton, QWidget

from eyeline.core import DEFAULT_ESTIMATOR, Evaluation
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.charts import errors
from eyeline.core.reporting.charts.chart import Chart, ChartOptions
from eyeline.gui.inspection.chart_pages import ChartPage
from eyeline.gui.inspection.face_views import FacesView
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.inspection.stepper import Stepper
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    bold_font,
    button,
    column,
    described,
    native_keys,
    plain_label,
    row,
    splitter,
    tooltip,
)

_SHORT = {"MAE if always 0°": "Always 0°", "F1 within ±9°": "F1 in ±9°", "AFLW2000 MAE": "AFLW2000"}
_FEWEST_ROWS = 4


class ErrorsPanel(QWidget):
    def __init__(self, inspector: Inspector, stepper: Stepper, inspect: QAction) -> None:
        super().__init__()
        self.summary, self.histogram = SummaryView(inspector, inspect), ChartPage(inspector, [_histogram])
        self.histogram.grid.setContentsMargins(0, 0, 0, 0)
        self.faces = FacesView(inspector, stepper, with_gallery=False)
        lists = splitter({self.histogram: 400, self.faces: 340})
        row(self.summary, lists, grow=lists, on=self, margins=(6, 2, 4, 4))


class SummaryView(InspectorView):
    """The headline figures, what they rest on, and the run that would complete them."""

    def __init__(self, inspector: Inspector, inspect: QAction) -> None:
        super().__init__(inspector)
        self.title, self.basis = plain_label(), plain_label()
        self.title.setFont(bold_font())
        self.title.setWordWrap(False)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.basis.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.basis.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.values: dict[str, QToolButton] = {}  # those on show, by their label
        self._headline = summary.Headline("", [], [])
        self._cells: list[tuple[QLabel, QToolButton]] = []
        self._grid = grid = QGridLayout()
        grid.setSpacing(1)
        grid.setColumnMinimumWidth(2, 8)
        self.run = button("Run", "Run the estimator on the images that it lacks", inspector.complete_runs)
        self.more = button(
            "Inspect…", native_keys("Every figure and plot, and studies (Ctrl+J)"), inspect.trigger
        )
        column(
            self.title,
            grid,
            self.basis,
            row(self.run, self.more),
            grow=self.basis,
            on=self,
            margins=NO_MARGINS,
        )

    def refresh(self) -> None:
        inspector, evaluation = self.inspector, self.inspector.evaluation
        self.run.setVisible(inspector.can_complete)
        self.run.setText("Run on the rest" if inspector.layers else f"Run {DEFAULT_ESTIMATOR}")
        if not evaluation:
            self.title.setText("Errors")
            self.basis.clear()
            self._show(summary.Headline("", [], []))
            return
        self._show(summary.headline(evaluation, inspector.options.measure))
        title = f"assisted labels: {self._headline.title}" if evaluation.assisted else self._headline.title
        self.title.setText(f"{title.capitalize()} of {evaluation.layers[0].name}")
        self.basis.setText(basis.basis_and_advice(evaluation))
        for label in (self.title, self.basis):
            label.setToolTip(tooltip(label.text()))

    def _show(self, headline: summary.Headline) -> None:
        if len(headline.lines) != len(self._cells):
            self._lay_out(len(headline.lines))
        self._headline, self.values = headline, {}
        for line, (name, value) in zip(headline.lines, self._cells, strict=True):
            name.setText(_SHORT.get(line.label, line.label))
            value.setText(line.texts[0])
            self.values[line.label] = described(value, line.label, f"{line.help}. Click for the faces")

    def _lay_out(self, count: int) -> None:
        for cell in self._cells:
            for widget in cell:
                widget.hide()
                widget.deleteLater()
        self._cells = [(QLabel(), QToolButton(autoRaise=True)) for _ in range(count)]
        for index, (name, value) in enumerate(self._cells):
            value.clicked.connect(lambda _=False, index=index: self._list_faces(index))
            value.setMinimumWidth(self.fontMetrics().horizontalAdvance("88.88°") + 12)
            value.setFixedHeight(self.fontMetrics().height() + 4)
            across, down = divmod(index, max(_FEWEST_ROWS, (count + 1) // 2))
            self._grid.addWidget(name, down, 3 * across)
            self._grid.addWidget(value, down, 3 * across + 1)

    def _list_faces(self, index: int) -> None:
        self.inspector.select_figure(self._headline.lines[index].key, self._headline.measures[index])


def _histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    return errors.histogram(evaluation, options, absolute=not options.measure.signed)
