"""Training an rvm-tree model on the pose labels, and validating it. Labelling can go on meanwhile."""

from dataclasses import asdict
from typing import Any

from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from eyeline.core import Cancelled, EyelineError, Settings, pose_labels, settings_from
from eyeline.core.estimators.rvm_tree.samples import require_enough
from eyeline.core.estimators.rvm_tree.settings import PRESETS
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.image_scope import ImageScope
from eyeline.gui.dialogs.training_pages import StudyPage, TrainPage, Work
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    Dialog,
    button,
    choice,
    column,
    described,
    form,
    listen,
    plain_label,
    row,
    scrolling,
)
from eyeline.gui.widgets.parameter_form import ParameterForm

_SETTINGS_LETTERS = 48


class TrainingDialog(Dialog):
    def __init__(self, session: Session, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent, "Train and validate rvm-tree", (1180, 560))
        self._session = session
        self.task: Task | None = None
        self._counting, self._has_too_few = TaskSlot(session.tasks), False
        self.preset = choice("Preset", "Fill in our settings, or the paper's", PRESETS)
        self.form = ParameterForm(Settings)
        self.training, self.studies = TrainPage(session, runner), StudyPage(session)
        self.pages = described(QTabWidget(), "Train or cross-validate")
        self.pages.setToolTip("")
        self.pages.addTab(self.training, "Train")
        self.pages.addTab(self.studies, "Cross-validate")
        self.scope = ImageScope(session.images)
        self.status = plain_label()
        self.progress = described(QProgressBar(), "Progress")
        self.start = button("Start", "Train or cross-validate, as the open tab says", self._start)
        self.stop = button("Stop", "Stop the work. Nothing is written")
        close = button("Close", "Close this window, and stop any work", self.reject)

        self.form.put_first("Preset", self.preset)
        self._settings = scrolling(self.form)
        self._settings.setFixedWidth(_SETTINGS_LETTERS * self.fontMetrics().averageCharWidth())
        top = row(self._settings, self.pages, spacing=16)
        footer = row(self.status, self.progress, self.start, self.stop, close, grow=self.status)
        column(top, form({"Only where": self.scope}), footer, grow=top, on=self)
        self.start.setDefault(True)

        self.preset.textActivated.connect(self._fill_preset)
        self.stop.clicked.connect(lambda: self.task.cancel() if self.task else None)
        self.finished.connect(lambda: self.task and self.task.abandon())
        self.finished.connect(self._counting.abandon)
        session.document.changed.connect(self.reject)
        listen(self._count_labels, session.layers.changed, self.scope.changed)
        session.edits.written.connect(self._note_writing)
        self._set_task(None)
        self._say("Counting the labels…")
        self._count_labels()

    def show_page(self, index: int) -> None:
        self.pages.setCurrentIndex(index)
        self.show()
        self.raise_()
        self.activateWindow()

    def _fill_preset(self, preset: str) -> None:
        self.form.set_values(asdict(settings_from({"preset": preset})))

    def _note_writing(self, written: Changed) -> None:
        # Counting a large layer after every edit would slow the labelling.
        if self._has_too_few and written.touches(self._session.layers.labels):
            self._count_labels()

    def _count_labels(self) -> None:
        project, layer = self._session.document.project, self._session.layers.labels
        if not (project and layer) or self.task:
            return
        images = self._session.images.all if self.scope.images is None else self.scope.images
        where = self.scope.where

        def count(_: Task) -> str:
            labels = pose_labels(project, layer, images, where)
            try:
                require_enough(len(labels), notes=labels.notes)
            except EyelineError as error:
                raise EyelineError(f"{error} The Pose panel labels them.") from None
            found = f'"{layer.name}" has {count_of(len(labels), "face")} with yaw and pitch.'
            return " ".join([found, *labels.notes])

        self._counting.start(count, self._show_count, self._show_count)

    def _show_count(self, outcome: str | Exception) -> None:
        if not isinstance(outcome, str | EyelineError):
            raise outcome
        self._has_too_few = not isinstance(outcome, str)
        self._say(str(outcome), is_problem=self._has_too_few)

    def _start(self) -> None:
        project, layer = self._session.document.project, self._session.layers.labels
        page = self.training if self.pages.currentWidget() is self.training else self.studies
        if not (project and layer):
            return
        try:
            settings = self.form.parameters()
            work: Work = page.prepare()
        except (EyelineError, Cancelled) as error:
            self._failed(error)
            return

        images, where = self.scope.images, self.scope.where

        def run(task: Task) -> Any:
            return work(pose_labels(project, layer, images, where), project.pixels, settings, task)

        def finish(result: Any) -> None:
            self._set_task(None)
            self._say("Finished.")
            page.finish(result)

        self._set_task(task := self._session.tasks.start(run, finish, self._failed))
        task.on_progress = lambda done, total: self.progress.setValue(round(100 * done / total))
        self._say("Training…" if page is self.training else "Cross-validating…")

    def _failed(self, error: Exception) -> None:
        self._set_task(None)
        is_stopped = isinstance(error, Cancelled)
        self._say("Stopped. Nothing was written." if is_stopped else str(error), not is_stopped)
        if not isinstance(error, Cancelled | EyelineError):
            raise error

    def _set_task(self, task: Task | None) -> None:
        self.task = task
        self._counting.abandon()  # its count would replace the news of the work
        self.progress.setValue(0)
        self.progress.setVisible(task is not None)
        self.stop.setEnabled(task is not None)
        for widget in (self.start, self._settings, self.scope):
            widget.setEnabled(task is None)

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.status.setText(text)
        theme.styled(self.status, "problem" if is_problem else "")
