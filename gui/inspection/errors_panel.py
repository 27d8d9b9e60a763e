"""The Errors panel: the headline figures, the pages of plots and tables, and what they rest on."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QTabWidget

from eyeline import core
from eyeline.core import DEFAULT_ESTIMATOR
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.charts import pages
from eyeline.core.reporting.study_tables import study_csv_rows
from eyeline.gui.charts.save_dialog import save_as, save_table
from eyeline.gui.inspection.chart_pages import ChartPage, HistogramPage, ThresholdPage
from eyeline.gui.inspection.figures_view import FiguresView
from eyeline.gui.inspection.groups_view import GroupsView
from eyeline.gui.inspection.headline import HeadlineView
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.inspection.study_view import StudyView
from eyeline.gui.widgets.builders import button, column, described, keep_keys, plain_label, row
from eyeline.gui.widgets.theme import styled


class ErrorsPanel(InspectorView):
    room_wanted = Signal(bool)

    def __init__(self, inspector: Inspector, commands: Mapping[str, QAction]) -> None:
        super().__init__(inspector)
        self._commands, self._showed_studies = commands, False
        self.headline, self.tabs = HeadlineView(inspector), QTabWidget()
        self.tabs.setAccessibleName("Pages")
        charts = partial(ChartPage, inspector)
        self.histograms, self.groups = HistogramPage(inspector), GroupsView(inspector)
        self.points = charts(pages.POINTS, ("Curve and face", "Histogram"))
        self.study = StudyView(inspector, inspector.session, inspector.runner)
        # Yaw and pitch go together, since many sets have neither.
        breakdown, detection = (
            charts((roll, size, yaw, pitch), ("Roll and size", "Yaw and pitch"))
            for roll, yaw, pitch, size in (pages.BREAKDOWN, pages.DETECTION)
        )
        data_set = charts(pages.DATA_SET, ("Roll and yaw", "Pitch and misses"))
        for title, tip, page in (
            ("Errors", "Histograms, coverage, and estimate against truth", self.histograms),
            ("Figures", "Every figure, and paired comparisons", FiguresView(inspector)),
            ("Points", "The cumulative error curve, and each point's error", self.points),
            ("By value", "Every figure for each value of an attribute", self.groups),
            ("By pose and size", "MAE by true roll, yaw, pitch and size", breakdown),
            ("Detection", "The share found, by true roll, yaw, pitch and size", detection),
            ("Threshold", "Precision, recall and F1 against the confidence", ThresholdPage(inspector)),
            ("Data set", "The true angles, and where the misses lie", data_set),
            ("Studies", "Vary a parameter, the resolution or the spin", self.study),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tip)
        self.tabs.setTabVisible(self.tabs.indexOf(self.points), False)
        self.basis = styled(plain_label(), "quiet")
        tip = "Run the estimators on the images that they lack"
        self.run = styled(button("Run", tip, inspector.complete_runs), "primary")
        blind, import_ = commands["blind_sample"].trigger, commands["import"].trigger
        self.label_offers = [
            styled(
                button("Label a sample…", "Mark some random images, with estimates hidden", blind), "primary"
            ),
            button("Import labels…", clicked=import_),
        ]
        enlarge = commands["enlarge"]
        self.enlarge = button("Enlarge", "Give the plots the whole height of the window", enlarge.trigger)
        self.enlarge.setCheckable(True)
        enlarge.toggled.connect(self.enlarge.setChecked)
        self.export = button("Export", "Save the report or a table")
        self.export.setMenu(menu := QMenu(self))
        buttons = self.run, *self.label_offers, self.enlarge, self.export
        keep_keys(*buttons)
        footer = row(self.basis, *buttons, grow=self.basis, spacing=6)
        column(self.headline, self.tabs, footer, grow=self.tabs, on=self, margins=(8, 4, 4, 4), spacing=2)
        described(self.tabs.tabBar(), "Pages")

        menu.aboutToShow.connect(self._list_exports)
        self.tabs.currentChanged.connect(self._make_room_for_studies)

    def refresh(self) -> None:
        inspector, evaluation = self.inspector, self.inspector.evaluation
        lacks_labels = bool(evaluation and not evaluation.figures().faces and not inspector.can_complete)
        for offer in self.label_offers:
            offer.setVisible(lacks_labels and not inspector.question.where)
        # Without faces, the page itself gives the advice.
        describe = basis.basis if lacks_labels else basis.basis_and_advice
        self.basis.setText(describe(evaluation) if evaluation else inspector.problem)
        if evaluation:
            self.tabs.setTabVisible(self.tabs.indexOf(self.points), bool(evaluation.scope.points))
        self.run.setVisible(inspector.can_complete)
        self.run.setText("Run on the rest" if inspector.layers else f"Run {DEFAULT_ESTIMATOR}")

    def show_histograms(self) -> None:
        self.tabs.setCurrentWidget(self.histograms)
        self.histograms.show_pair(0)

    def show_studies(self) -> None:
        self.tabs.setCurrentWidget(self.study)

    def save_report(self) -> None:
        session, evaluation = self.inspector.session, self.inspector.evaluation
        studies = [] if session.layers.blind else self.study.results
        if (project := session.document.project) and (evaluation or studies):
            save_as(
                session,
                self.window(),
                "report",
                [".html"],
                lambda _, task: core.report_html(project, evaluation, studies, task),
            )
        else:
            session.messages.say(self.inspector.status)

    def _make_room_for_studies(self) -> None:
        shows_studies = self.tabs.currentWidget() is self.study
        if shows_studies != self._showed_studies:
            self._showed_studies = shows_studies
            self.room_wanted.emit(shows_studies)

    def _list_exports(self) -> None:
        session, evaluation, faces = self.inspector.session, self.inspector.evaluation, self.inspector.faces
        menu, studies = self.export.menu(), [] if session.layers.blind else self.study.results
        tables = {
            "figures": evaluation and (lambda: summary.csv_rows(evaluation)),
            "listed faces": faces and faces.csv_rows,
            "study": studies and (lambda: study_csv_rows(studies[-1])),
        }
        menu.clear()
        menu.addAction("Report as HTML…", self._commands["report"].trigger).setEnabled(any(tables.values()))
        for name, rows in tables.items():
            entry = menu.addAction(f"{name.capitalize()} as CSV…")
            entry.setEnabled(bool(rows))
            entry.triggered.connect(lambda _=False, n=name, r=rows: save_table(session, self, n, r))
        menu.addAction("Table of methods…", self._show_methods).setEnabled(bool(evaluation))

    def _show_methods(self) -> None:
        from eyeline.gui.inspection.methods_dialog import MethodsDialog  # the panel opens sooner without it

        session, evaluation = self.inspector.session, self.inspector.evaluation
        if (project := session.document.project) and evaluation:
            MethodsDialog(self, session, project, evaluation).show()
