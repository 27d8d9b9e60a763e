"""The inspection window: every figure and plot, beside the faces that are selected in them."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from eyeline import core
from eyeline.core.evaluation.selection import ALL, SUSPECTS
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.charts import pages
from eyeline.core.reporting.study_tables import study_csv_rows
from eyeline.gui.charts.save_dialog import save_as, save_table
from eyeline.gui.inspection.chart_pages import ChartPage, ThresholdPage
from eyeline.gui.inspection.controls import Controls
from eyeline.gui.inspection.face_views import FacesView
from eyeline.gui.inspection.figures_view import FiguresView
from eyeline.gui.inspection.groups_view import GroupsView
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.inspection.stepper import Stepper
from eyeline.gui.inspection.study_view import StudyView
from eyeline.gui.state.settings import settings
from eyeline.gui.widgets.builders import button, column, plain_label, row, splitter

_SHARED_KEYS = ("next_listed", "previous_listed", "undo", "redo", "blind", "run_dialog", "report", "quit")


class InspectionWindow(InspectorView):
    """It has no parent, which would keep it above the canvas."""

    def __init__(self, inspector: Inspector, stepper: Stepper, commands: Mapping[str, QAction]) -> None:
        super().__init__(inspector)
        self._commands = commands
        self.setWindowTitle("Inspection – Eyeline")
        self.controls = Controls(inspector)
        self.study = StudyView(inspector, inspector.session, inspector.runner)
        self.faces = FacesView(inspector, stepper, with_gallery=True)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        charts = partial(ChartPage, inspector)
        self.points, self.groups = charts(pages.POINTS), GroupsView(inspector)
        for title, tip, page in (
            ("Errors", "Histograms, coverage, and estimate against truth", charts(pages.ERRORS_ON_ONE_PAGE)),
            ("Figures", "Every figure, and paired comparisons", FiguresView(inspector)),
            ("Points", "The cumulative error curve, and each point's error", self.points),
            ("By value", "Every figure for each value of an attribute", self.groups),
            ("By pose and size", "MAE by true roll, yaw, pitch and size", charts(pages.BREAKDOWN)),
            ("Detection", "The share found, by true roll, yaw, pitch and size", charts(pages.DETECTION)),
            ("Threshold", "Precision, recall and F1 against the confidence", ThresholdPage(inspector)),
            ("Data set", "The true angles, and where the misses lie", charts(pages.DATA_SET)),
            ("Studies", "Vary a parameter, the resolution or the spin", self.study),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tip)
        self.tabs.setTabVisible(self.tabs.indexOf(self.points), False)
        self.controls.question.by.activated.connect(self._show_groups)
        self.basis = plain_label()
        self.run = button("Run", "Run the estimators on the images that they lack", inspector.complete_runs)
        self.export = button("Export", "Save the report or a table")
        self.export.setMenu(menu := QMenu(self))
        middle = splitter({self.tabs: 840, self.faces: 450})
        footer = row(self.basis, self.run, self.export, grow=self.basis)
        column(self.controls, middle, footer, grow=middle, on=self)
        self.resize(QSize(1320, 720).boundedTo(self.screen().availableSize()))
        if isinstance(geometry := settings().value("inspection/geometry"), QByteArray):
            self.restoreGeometry(geometry)

        self.addActions([commands[name] for name in _SHARED_KEYS])
        QShortcut(QKeySequence("Esc"), self).activated.connect(lambda: inspector.select(ALL))
        QShortcut(QKeySequence("Ctrl+W"), self).activated.connect(self.close)
        menu.aboutToShow.connect(self._list_exports)
        self.tabs.currentChanged.connect(lambda: self.faces.setVisible(not self._shows_studies))
        inspector.session.document.changed.connect(self._close_with_project)

    def refresh(self) -> None:
        evaluation = self.inspector.evaluation
        self.basis.setText(basis.basis_and_advice(evaluation) if evaluation else self.inspector.problem)
        if evaluation:
            self.tabs.setTabVisible(self.tabs.indexOf(self.points), bool(evaluation.scope.points))
        self.run.setVisible(self.inspector.can_complete)
        self.run.setText("Run on the rest" if self.inspector.layers else "Run")

    def show_suspects(self) -> None:
        if self._shows_studies:
            self.tabs.setCurrentIndex(0)
        self.inspector.select(SUSPECTS)

    def show_studies(self) -> None:
        self.tabs.setCurrentWidget(self.study)

    def save_report(self, parent_if_hidden: QWidget) -> None:
        session, evaluation = self.inspector.session, self.inspector.evaluation
        studies = [] if session.layers.blind else self.study.results
        if (project := session.document.project) and (evaluation or studies):
            parent, html = self if self.isVisible() else parent_if_hidden, core.report_html
            save_as(
                session, parent, "report", [".html"], lambda _, task: html(project, evaluation, studies, task)
            )
        else:
            session.messages.say(self.inspector.status)

    def closeEvent(self, event: QCloseEvent) -> None:
        settings().setValue("inspection/geometry", self.saveGeometry())

    @property
    def _shows_studies(self) -> bool:
        return self.tabs.currentWidget() is self.study

    def _show_groups(self) -> None:
        if self.inspector.question.by:
            self.tabs.setCurrentWidget(self.groups)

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
        from eyeline.gui.inspection.methods_dialog import MethodsDialog  # the window opens sooner without it

        session, evaluation = self.inspector.session, self.inspector.evaluation
        if (project := session.document.project) and evaluation:
            MethodsDialog(self, session, project, evaluation).show()

    def _close_with_project(self) -> None:
        if not self.inspector.session.document.project:
            self.close()
