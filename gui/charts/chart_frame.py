"""A chart with its title, legend and save button."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QStackedLayout, QToolButton, QWidget

from eyeline.core.reporting.charts.chart import Chart
from eyeline.gui.charts.chart_plot import ChartPlot
from eyeline.gui.charts.save_dialog import save_chart
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, bold_font, column, described, plain_label, row

_HOW = (
    "Click or drag in the plot to list those faces, and click again to list all.\n"
    "The wheel zooms, the middle button pans, and a double click shows the whole plot."
)


class ChartFrame(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.plot = ChartPlot()
        self.title, self.message = plain_label(), plain_label(centred=True)
        self.title.setFont(bold_font())
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        for label in (self.title, self.legend):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.save = described(
            QToolButton(autoRaise=True), "Save the plot", "Save this plot as PDF, SVG or PNG"
        )
        self.save.setIcon(theme.icon("content-save-outline"))
        self.save.clicked.connect(lambda: save_chart(session, self, self.plot.chart))
        self._stack = QStackedLayout()
        heading = row(self.title, self.save, grow=self.title)
        column(heading, self._stack, self.legend, grow=self._stack, on=self, margins=NO_MARGINS, spacing=0)
        for page in (self.message, self.plot):  # any sooner, and the first would flash up as a window
            self._stack.addWidget(page)

    def set_chart(self, chart: Chart) -> None:
        self.title.setText(chart.title)
        self.title.setToolTip(_HOW if chart.select else "")
        self.message.setText(chart.empty)
        keys = (f'<font color="{s.colour}">■</font>&nbsp;{html.escape(s.name)}' for s in chart.legend)
        self.legend.setText(" &nbsp; ".join(keys))
        self.legend.setVisible(bool(chart.legend))
        self.save.setEnabled(not chart.empty)
        self.plot.set_chart(chart)
        self._stack.setCurrentWidget(self.message if chart.empty else self.plot)
