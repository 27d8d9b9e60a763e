"""Studies in the window: one parameter over a range, against MAE, F1 and time."""

import time

from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QProgressBar, QSpinBox

from eyeline.core import Cancelled, EyelineError, StudyResult
from eyeline.core.estimators.registry import FUNCTION, ONNX, estimator_entries
from eyeline.core.evaluation.studies import plan
from eyeline.core.evaluation.studies.running import run_study, study_images
from eyeline.gui.charts.study_outcome import StudyOutcome
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.services.learning.weights import may_start
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets.builders import button, choice, column, described, plain_label, row, tooltip

_INVITATION = "Pick a preset, or a parameter and its values, and press Run. Your runs stay as they are."
_VALUES = "A list such as 1,2,5, or a range such as 1:20 or 0:1:0.1"


class StudyView(InspectorView):
    def __init__(self, inspector: Inspector, session: Session, runner: Runner) -> None:
        super().__init__(inspector)
        self._session, self._runner = session, runner
        self.results: list[StudyResult] = []  # the latest for each thing varied, newest last
        self._task: Task | None = None
        self.estimator = choice("Estimator", "If it made the current run, that run's settings apply")
        self.preset = described(QComboBox(placeholderText="Custom"), "Preset", "A ready-made study")
        self.varied, self.values = choice("What to vary"), described(QLineEdit(), "Values", _VALUES)
        self.sample = QSpinBox(maximum=10**7, singleStep=10)
        self.sample.setSpecialValueText("All")
        described(self.sample, "Images", "Use a random sample of the labelled images, to save time")
        self.run = button("Run", "Start the study, or cancel it", name="Run the study")
        self.progress = described(QProgressBar(), "Progress of the study")
        self.message, self.imported = plain_label(_INVITATION), plain_label()
        self.outcome = StudyOutcome(session, "Double-click a value to keep it as a run, and see its faces")

        what = row(self.estimator, self.preset, None, QLabel("Images"), self.sample)
        varying = row(QLabel("Vary"), self.varied, QLabel("over"), self.values, self.run, grow=self.values)
        results = self.imported, self.message, self.progress, self.outcome
        layout = column(what, varying, *results, None, on=self, margins=(0, 6, 0, 0), spacing=6)
        layout.setStretchFactor(self.outcome, 100)
        self.progress.hide()

        self.estimator.activated.connect(self._show_estimator)
        self.preset.activated.connect(self._fill_preset)
        self.varied.activated.connect(self._suggest_values)
        self.values.textEdited.connect(lambda: self.preset.setCurrentIndex(-1))
        self.values.returnPressed.connect(self._start)
        self.run.clicked.connect(lambda: self._task.cancel() if self._task else self._start())
        self.outcome.table.activated.connect(lambda index: self._keep(index.row()))
        self._session.document.changed.connect(self._forget)

    def refresh(self) -> None:
        if not self.estimator.count():
            self.estimator.addItems(list(estimator_entries()))
            run = self._session.layers.run
            self.estimator.setCurrentText((run and run.estimator) or plan.estimator_for("step"))
            self._show_estimator()
        reason = plan.why_no_study(self._session.layers.run)
        self.imported.setText(reason)
        self.imported.setVisible(bool(reason))
        self.outcome.setVisible(bool(self.results) and not self._session.layers.blind)
        self.run.setEnabled(bool(self._session.document.project))

    def _show_estimator(self) -> None:
        name = self.estimator.currentText()
        self.varied.clear()
        self.varied.addItems(list(plan.variables(name)))
        self.preset.clear()
        for preset in plan.presets_for(name).values():
            self.preset.addItem(preset.title, f"{preset.varied}={preset.values}")
        self.preset.setCurrentIndex(0)
        self._fill_preset()

    def _fill_preset(self) -> None:
        varied, _, values = self.preset.currentData().partition("=")
        self.varied.setCurrentText(varied)
        self._show_values(values)

    def _suggest_values(self) -> None:
        self.preset.setCurrentIndex(-1)
        self._show_values("")

    def _show_values(self, values: str) -> None:
        parameter = plan.variables(self.estimator.currentText())[self.varied.currentText()]
        self.varied.setToolTip(tooltip(parameter.help))
        self.values.setText(values or plan.suggested_values(parameter))

    def _start(self) -> None:
        project, truth = self._session.document.project, self.inspector.truth
        run, name = self._session.layers.run, self.estimator.currentText()
        if name in (FUNCTION, ONNX):  # they have no file by default, so the newest run of one will do
            runs = run, *reversed(self._session.layers.all)
            run = next((each for each in runs if each and each.estimator == name), None)
        if self._task or not (project and truth):
            return
        images, sample, varied = self._session.images.all, self.sample.value(), self.varied.currentText()
        try:
            settings = plan.changed_settings(run, varied) if run and run.estimator == name else {}
            if run and settings and not self._runner.may_use(run, settings):
                return
            study = plan.plan_study(name, varied, self.values.text(), settings)
        except EyelineError as error:
            self.message.setText(str(error))
            return
        if not may_start(name, self._session.tasks, self):
            return
        started = time.monotonic()

        def work(task: Task) -> StudyResult:
            chosen = study_images(project, truth, images, sample)
            return run_study(project, study, truth, chosen, progress=task)

        def advance(done: float, total: float) -> None:
            if done:
                self.progress.setRange(0, int(total))
                self.progress.setValue(int(done))
                left = (time.monotonic() - started) / done * (total - done)
                self.progress.setFormat(f"%v of %m images, about {left:,.0f} s left")

        self.progress.setRange(0, 0)
        task = self._session.tasks.start(work, self._show, self._fail)
        task.on_progress = advance
        self._set_task(task, f"Studying {varied}…")

    def _set_task(self, task: Task | None, message: str) -> None:
        self._task = task
        self.message.setText(message)
        self.progress.setVisible(task is not None)
        self.run.setText("Cancel" if task else "Run")
        self._follow()

    def _show(self, result: StudyResult) -> None:
        key = result.study.estimator, result.study.varied
        self.results = [*(r for r in self.results if (r.study.estimator, r.study.varied) != key), result]
        self.outcome.show_result(result)
        hidden = " Blind mode hides the result." if self._session.layers.blind else ""
        self._set_task(None, result.basis + hidden)

    def _fail(self, error: Exception) -> None:
        before = f" Below: {self.results[-1].basis}" if self.results else ""
        self._set_task(None, (str(error) or "The study was cancelled.") + before)
        if not isinstance(error, Cancelled | EyelineError):
            raise error

    def _keep(self, index: int) -> None:
        study = self.results[-1].study
        if study.alters_images:
            self.message.setText("This study altered the images, so it cannot be kept as a run.")
        else:
            self._runner.start(study.estimator, study.settings_for(study.values[index]))

    def _forget(self) -> None:
        self.results = []
        self._set_task(None, _INVITATION)
