"""The training dialog's two pages. Each prepares work for a thread, and then shows what came of it."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QWidget

from eyeline.core import Cancelled, EyelineError, Progress, Settings, StudyResult, WouldOverwrite, train
from eyeline.core.estimators.rvm_tree.model_file import FORMAT
from eyeline.core.estimators.rvm_tree.samples import Labelled, Load
from eyeline.core.estimators.rvm_tree.settings import ESTIMATOR
from eyeline.core.estimators.rvm_tree.training import Trained
from eyeline.core.evaluation.studies.cross_validation import STUDIES, cross_validate
from eyeline.core.evaluation.studies.folds import FoldPlan
from eyeline.core.reporting.study_tables import study_csv_rows
from eyeline.core.wording import count_lines
from eyeline.gui.charts.save_dialog import save_table
from eyeline.gui.charts.study_outcome import StudyOutcome
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import (
    browse_button,
    button,
    choice,
    column,
    described,
    may_replace,
    plain_label,
    row,
    scrolling,
)
from eyeline.gui.widgets.parameter_form import ParameterForm

Work = Callable[[Sequence[Labelled], Load, Settings, Progress], Any]

_MOST_NOTES = 4
_CHOICES_LETTERS = 46
_NODE_HEADER = ("Yaw range", "Faces", "Vectors", "Yaw noise", "Pitch noise", "Roll noise")


class TrainPage(QWidget):
    def __init__(self, session: Session, runner: Runner) -> None:
        super().__init__()
        self._session, self._runner = session, runner
        self._trained: Path | None = None
        self.file = described(QLineEdit(), "Model file", "Where the trained model is written")
        browse = browse_button("Choose the model file", self._browse)
        self.summary = plain_label("Press Start to train a model on the faces that have yaw and pitch.")
        self.nodes = TextTable("Nodes", "The trained tree, each node above its children")
        tip = "Make a run of this model on the detected faces"
        self.on_detected = button("Run on all images", tip, lambda: self._run(on_labels=False))
        tip = "Make a run at the labelled boxes. Its figures leave out the pictures that trained it"
        self.on_labels = button("Run on the labelled faces", tip, lambda: self._run(on_labels=True))
        self.nodes.set_texts(_NODE_HEADER, [])
        for run in (self.on_detected, self.on_labels):
            run.setEnabled(False)
            run.setAutoDefault(False)
        file, runs = row(QLabel("Model file"), self.file, browse), row(self.on_detected, self.on_labels, None)
        column(file, self.summary, self.nodes, runs, grow=self.nodes, on=self)
        self._suggest_a_file()

    def prepare(self) -> Work:
        project, layer = self._session.document.project, self._session.layers.labels
        if not (project and layer and (name := self.file.text().strip())):
            raise EyelineError("Name a file for the model.")
        file = project.file.parent / Path(name).expanduser()
        try:
            (to := FORMAT.destination(project, layer, file)).check()
        except WouldOverwrite as error:
            if not may_replace(self, str(error)):
                raise Cancelled from error
            (to := FORMAT.destination(project, layer, file, overwrite=True)).check()

        def work(labelled: Sequence[Labelled], load: Load, settings: Settings, progress: Progress) -> Any:
            trained = train(labelled, load, settings, progress)
            written = to.write_file(FORMAT.pack(trained.tree), [image.id for image, _ in labelled])
            return trained, file, count_lines(written.notes)

        return work

    def finish(self, result: tuple[Trained, Path, list[str]]) -> None:
        trained, self._trained, notes = result
        lines = trained.summary, f"Saved as {self._trained}.", *notes, *trained.notes[-_MOST_NOTES:]
        self.summary.setText("\n".join(lines))
        rows = []
        for level, node in zip(trained.tree.levels, trained.tree.nodes, strict=True):
            _, low, high, faces = node.place
            noise = (f"{variance**0.5:.1f}°" for variance in node.machine.noise)
            yaws = f"{'    ' * level}{round(low)}° to {round(high)}°"
            rows.append([yaws, f"{faces:,}", str(len(node.machine.vectors)), *noise])
        self.nodes.set_texts(_NODE_HEADER, rows)
        self.on_detected.setEnabled(True)
        self.on_labels.setEnabled(True)
        self._suggest_a_file()

    def _suggest_a_file(self) -> None:
        """A new name each time, since a run needs its model to stay as it was."""
        if project := self._session.document.project:
            files = (project.file.parent / f"pose-model-{number}.npz" for number in count(1))
            self.file.setText(str(next(file for file in files if not file.exists())))

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite  # asked at the start, if need be
        file, _ = QFileDialog.getSaveFileName(
            self, "Save the model as", self.file.text(), "Models (*.npz)", options=options
        )
        if file:
            self.file.setText(file)

    def _run(self, on_labels: bool) -> None:
        layer = self._session.layers.labels
        faces = layer.name if on_labels and layer else ""
        self._runner.start(ESTIMATOR, {"model": str(self._trained), "faces": faces})
        self.window().close()


class StudyPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._rows: list[list[object]] = []
        tip = "Cross-validate once, or once for each value of a setting"
        self.study, self.plan = choice("Study", tip, STUDIES.values()), ParameterForm(FoldPlan)
        self.outcome = StudyOutcome(session, "Mean absolute error ± its standard deviation, in degrees")
        self.notes = plain_label("Choose a study and press Start. Its table and plots come here.")
        self.save = button("Save table…", "Save the results as CSV", name="Save the table")
        self.save.setEnabled(False)
        self.save.setAutoDefault(False)
        self.save.clicked.connect(lambda: save_table(session, self, "rvm study", lambda: self._rows))
        self.study.setSizeAdjustPolicy(self.study.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.plan.put_first("Study", self.study)
        choices = scrolling(self.plan)
        choices.setFixedWidth(_CHOICES_LETTERS * self.fontMetrics().averageCharWidth())
        results = column(self.outcome, row(self.notes, self.save, grow=self.notes), grow=self.outcome)
        row(choices, results, grow=results, on=self)

    def prepare(self) -> Work:
        name, plan = list(STUDIES)[self.study.currentIndex()], self.plan.parameters()
        return lambda labels, load, settings, task: cross_validate(name, labels, load, settings, plan, task)

    def finish(self, result: StudyResult) -> None:
        self._rows = list(study_csv_rows(result))
        self.outcome.show_result(result)
        self.notes.setText(" ".join([result.basis, *result.notes[:_MOST_NOTES]]))
        self.save.setEnabled(True)
