"""The Errors panel: the headline figures, the error histogram, and the faces in a bar of it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QToolButton, QWidget

from eyeline.core import DEFAULT_ESTIMATOR, Evaluation
from eyeline.core.evaluation.measures import POINT, ROLL
from eyeline.core.reporting import summary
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

_SHORT = {"MAE if always 0°": "Always 0°", "F1 within ±9°": "F1 in ±9°"}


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
        self.values = {name: described(QToolButton(autoRaise=True), name) for name in summary.HEADLINE}
        grid = QGridLayout()
        grid.setSpacing(1)
        grid.setColumnMinimumWidth(2, 8)
        for index, (name, value) in enumerate(self.values.items()):
            value.clicked.connect(lambda _=False, index=index: self._list_faces(index))
            value.setMinimumWidth(self.fontMetrics().horizontalAdvance("88.88°") + 12)
            value.setFixedHeight(self.fontMetrics().height() + 4)
            across, down = divmod(index, 4)
            grid.addWidget(QLabel(_SHORT.get(name, name)), down, 3 * across)
            grid.addWidget(value, down, 3 * across + 1)
        self.points = described(QToolButton(autoRaise=True), "Point error")
        self.points.clicked.connect(lambda: inspector.select_figure("nme", POINT))
        self.points.setFixedHeight(self.fontMetrics().height() + 4)
        self.points.hide()
        grid.addWidget(self.points, 4, 0, 1, 5)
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
        points = summary.point_headline(evaluation.figures()) if evaluation else []
        self.points.setVisible(bool(points))
        self.points.setText(", ".join(f"{line.label.split()[0]} {line.texts[0]}" for line in points))
        self.points.setToolTip(tooltip("\n".join(f"{line.label}: {line.help}" for line in points)))
        if not evaluation:
            self.title.setText("Roll error and detection")
            self.basis.clear()
            for value in self.values.values():
                value.setText(summary.NO_VALUE)
            return
        angle, kind = (
            _of_an_angle(inspector.options).measure,
            "Assisted labels: " if evaluation.assisted else "",
        )
        self.title.setText(f"{kind}{angle.title} of {evaluation.layers[0].name}")
        for line in summary.headline(evaluation.figures(), angle.name):
            self.values[line.label].setText(line.texts[0])
            self.values[line.label].setToolTip(tooltip(f"{line.help}. Click for the faces"))
        self.basis.setText(summary.basis_and_advice(evaluation))
        for label in (self.title, self.basis):
            label.setToolTip(tooltip(label.text()))

    def _list_faces(self, index: int) -> None:
        if evaluation := self.inspector.evaluation:
            key = summary.headline(evaluation.figures())[index].key
            self.inspector.select_figure(key, _of_an_angle(self.inspector.options).measure)


def _of_an_angle(options: ChartOptions) -> ChartOptions:
    """The panel shows the roll while an error without a sign is chosen."""
    return options if options.measure.signed else ChartOptions(ROLL, selected=options.selected)


def _histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    if options.measure is POINT:
        return errors.histogram(evaluation, options, absolute=True)
    return errors.histogram(evaluation, _of_an_angle(options))
