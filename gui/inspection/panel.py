"""The Errors panel: the headline figures, the error histogram, and the faces behind a bar."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QSplitter, QWidget

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import ROLL
from eyeline.core.reporting.charts import errors
from eyeline.core.reporting.charts.chart import Chart, ChartOptions
from eyeline.gui.inspection.chart_views import ChartPage
from eyeline.gui.inspection.face_views import FacesView
from eyeline.gui.inspection.inspector import inspector_of
from eyeline.gui.inspection.stepping import stepper_of
from eyeline.gui.inspection.summary_view import SummaryView

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


class ErrorsPanel(QWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        inspector = inspector_of(window)
        self.summary = SummaryView(window)
        self.histogram = ChartPage(inspector, [_histogram])
        self.histogram.grid.setContentsMargins(0, 0, 0, 0)
        self.faces = FacesView(inspector, stepper_of(window), with_gallery=False)
        splitter, layout = QSplitter(), QHBoxLayout(self)
        splitter.addWidget(self.histogram)
        splitter.addWidget(self.faces)
        splitter.setSizes([400, 340])
        layout.setContentsMargins(6, 2, 4, 4)
        layout.addWidget(self.summary)
        layout.addWidget(splitter, 1)


def _histogram(evaluation: Evaluation, options: ChartOptions) -> Chart:
    angle = options if options.measure.signed else ChartOptions(ROLL, selected=options.selected)
    return errors.histogram(evaluation, angle)
