"""The inspection window: every figure and plot, beside the faces that are selected in them."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QSplitter, QTabWidget, QVBoxLayout

from eyeline.core.evaluation.selection import ALL, SUSPECTS
from eyeline.core.reporting import summary
from eyeline.core.reporting.charts import pages
from eyeline.core.reporting.study_tables import study_csv_rows
from eyeline.gui.inspection.chart_views import ChartPage, ThresholdPage
from eyeline.gui.inspection.controls import Controls
from eyeline.gui.inspection.exporting import save_as, save_table
from eyeline.gui.inspection.face_views import FacesView
from eyeline.gui.inspection.inspector import inspector_of
from eyeline.gui.inspection.stepping import stepper_of
from eyeline.gui.inspection.study_view import StudyView
from eyeline.gui.inspection.summary_view import can_complete, complete_runs
from eyeline.gui.inspection.tables import FiguresView
from eyeline.gui.inspection.view import View
from eyeline.gui.state.settings import settings
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_SHARED_KEYS = ("next_listed", "previous_listed", "undo", "redo", "blind", "run_dialog", "report", "quit")
_windows: dict["Workspace", "InspectionWindow"] = {}


def inspection_of(main: "Workspace") -> "InspectionWindow":
    """It has no parent, which would keep it above the canvas."""
    if main not in _windows:
        _windows[main] = InspectionWindow(main)
        main.destroyed.connect(_windows[main].deleteLater)
        main.destroyed.connect(lambda: _windows.pop(main))
    return _windows[main]


def open_inspection(main: "Workspace") -> "InspectionWindow":
    window = inspection_of(main)
    window.showNormal() if window.isMinimized() else window.show()
    window.raise_()
    window.activateWindow()
    return window


def open_suspects(main: "Workspace") -> None:
    window = open_inspection(main)
    if window.tabs.currentWidget() is window.study:
        window.tabs.setCurrentIndex(0)
    window.inspector.select(SUSPECTS)


def open_studies(main: "Workspace") -> None:
    window = open_inspection(main)
    window.tabs.setCurrentWidget(window.study)


def export_report(main: "Workspace") -> None:
    inspector_of(main).when_current(inspection_of(main).save_report)


class InspectionWindow(View):
    def __init__(self, main: "Workspace") -> None:
        super().__init__(inspector := inspector_of(main))
        self._main = main
        self.setWindowTitle("Inspection – Eyeline")
        self.controls = Controls(inspector)
        self.study = StudyView(self.inspector, main.session, main.runner)
        self.faces = FacesView(inspector, stepper_of(main), with_gallery=True)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        for title, tip, page in (
            (
                "Errors",
                "Histograms, coverage, and estimate against truth",
                ChartPage(inspector, pages.ERRORS),
            ),
            ("Figures", "Every figure, and paired comparisons", FiguresView(inspector)),
            (
                "By pose and size",
                "MAE by true roll, yaw, pitch and size",
                ChartPage(inspector, pages.BREAKDOWN),
            ),
            (
                "Detection",
                "The share found, by true roll, yaw, pitch and size",
                ChartPage(inspector, pages.DETECTION),
            ),
            ("Threshold", "Precision, recall and F1 against the confidence", ThresholdPage(inspector)),
            ("Data set", "The true angles, and where the misses lie", ChartPage(inspector, pages.DATA_SET)),
            ("Studies", "Vary a parameter, the resolution or the spin", self.study),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tip)
        self.basis = plain_label()
        self.run = described(QPushButton("Run"), "Run", "Run the estimators on the images that they lack")
        self.export = described(QPushButton("Export"), "Export", "Save the report or a table")
        self.export.setMenu(self._export_menu())

        splitter, footer, layout = QSplitter(), QHBoxLayout(), QVBoxLayout(self)
        splitter.addWidget(self.tabs)
        splitter.addWidget(self.faces)
        splitter.setSizes([840, 450])
        footer.addWidget(self.basis, 1)
        footer.addWidget(self.run)
        footer.addWidget(self.export)
        layout.addWidget(self.controls)
        layout.addWidget(splitter, 1)
        layout.addLayout(footer)
        self.resize(QSize(1320, 720).boundedTo(self.screen().availableSize()))
        if isinstance(geometry := settings().value("inspection/geometry"), QByteArray):
            self.restoreGeometry(geometry)

        self.addActions([main.commands[name] for name in _SHARED_KEYS])
        QShortcut(QKeySequence("Esc"), self).activated.connect(lambda: inspector.select(ALL))
        QShortcut(QKeySequence("Ctrl+W"), self).activated.connect(self.close)
        self.run.clicked.connect(lambda: complete_runs(main))
        self.tabs.currentChanged.connect(self._make_room)
        self.faces.opened.connect(self._go_to_canvas)
        main.session.document.changed.connect(self._close_with_project)

    def refresh(self) -> None:
        evaluation = self.inspector.evaluation
        self.basis.setText(summary.basis_and_advice(evaluation) if evaluation else "")
        self.run.setVisible(can_complete(self._main))
        self.run.setText("Run on the rest" if self.inspector.layers else "Run")

    def save_report(self) -> None:
        from eyeline.core.reporting.html_report import report_html

        session, evaluation = self.inspector.session, self.inspector.evaluation
        studies = [] if session.layers.blind else self.study.results
        if not ((project := session.document.project) and (evaluation or studies)):
            session.messages.say(self.inspector.status)
            return
        save_as(
            session,
            self if self.isVisible() else self._main,
            "report",
            (".html",),
            lambda _, task: report_html(project, evaluation, studies, task),
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        settings().setValue("inspection/geometry", self.saveGeometry())

    def _export_menu(self) -> QMenu:
        menu, inspector = QMenu(self), self.inspector

        def list_exports() -> None:
            evaluation, faces, results = inspector.evaluation, inspector.faces, self.study.results
            tables = {
                "figures": evaluation and (lambda: summary.csv_rows(evaluation)),
                "listed faces": faces and faces.csv_rows,
                "study": results
                and not inspector.session.layers.blind
                and (lambda: study_csv_rows(results[-1])),
            }
            menu.clear()
            menu.addAction("Report as HTML…", lambda: export_report(self._main)).setEnabled(
                any(tables.values())
            )
            for name, rows in tables.items():
                entry = menu.addAction(f"{name.capitalize()} as CSV…")
                entry.setEnabled(bool(rows))
                entry.triggered.connect(
                    lambda _=False, n=name, r=rows: save_table(inspector.session, self, n, r)
                )

        menu.aboutToShow.connect(list_exports)
        return menu

    def _make_room(self) -> None:
        self.faces.setVisible(self.tabs.currentWidget() is not self.study)

    def _go_to_canvas(self) -> None:
        self._main.raise_()
        self._main.activateWindow()
        self._main.canvas.setFocus()

    def _close_with_project(self) -> None:
        if not self.inspector.session.document.project:
            self.close()
