"""A study's charts above its table."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from eyeline.core import StudyResult
from eyeline.core.reporting.study_tables import study_charts, study_texts
from eyeline.gui.charts.chart_frame import ChartFrame
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import NO_MARGINS, row, widget_of


class StudyOutcome(QSplitter):
    def __init__(self, session: Session, tip: str) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._session, self._charts = session, row(margins=NO_MARGINS)
        self.frames: list[ChartFrame] = []
        self.table = TextTable("Trials", tip)
        self._plots = widget_of(self._charts)
        self.addWidget(self._plots)
        self._plots.hide()
        self.addWidget(self.table)

    def show_result(self, result: StudyResult) -> None:
        if self._plots.isHidden():
            self._plots.show()
            self.setSizes([340, 220])
        for index, chart in enumerate(study_charts(result)):
            if index == len(self.frames):
                self.frames.append(ChartFrame(self._session))
                self._charts.addWidget(self.frames[-1], 1)
            self.frames[index].set_chart(chart)
        header, *rows = study_texts(result)
        self.table.set_texts(header, rows)
