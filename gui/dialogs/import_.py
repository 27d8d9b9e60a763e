"""Choosing annotation files, and seeing what importing them would do before anything changes."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.formats.adapters.eyeline_csv import header_of
from eyeline.core.formats.detect_format import LabelSet, recognise
from eyeline.core.formats.importing import ImportOptions, ImportPlan, plan_import
from eyeline.core.formats.registry import READABLE_FORMATS
from eyeline.core.formats.sheets import is_table
from eyeline.gui.app.import_offer import search
from eyeline.gui.dialogs.import_columns import ColumnMapper
from eyeline.gui.dialogs.import_problems import ProblemTable
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, plain_label, row_of

_PAUSE_IN_TYPING_MS = 200
_DONE_CHOICES = {
    "As the file or its format says": None,
    "Every face is marked, so the images are done": True,
    "Some faces may be unmarked": False,
}


class ImportDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget, start: LabelSet | Path | None = None) -> None:
        super().__init__(parent)
        assert session.document.project and session.layers.labels
        self.setWindowTitle("Import labels")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 560)
        self._session, self._project = session, session.document.project
        self._plan: ImportPlan | None = None
        self._planning: Task | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._build()
        self._list_layers()
        if isinstance(start, LabelSet):
            self._list_found([start])
        elif start:
            self.choose(start)
        self._searching = session.tasks.start(lambda task: search(self._project.root, task), self._list_found)

    def choose(self, path: Path) -> None:
        self.source.insertItem(0, str(path), (path, None))
        self.source.setCurrentIndex(0)
        self._source_changed()

    def done(self, result: int) -> None:
        self._timer.stop()
        for task in filter(None, (self._planning, self._searching)):
            task.abandon()
        super().done(result)

    def _build(self) -> None:
        self.source = described(QComboBox(), "Source", "Labels found in the folder, or those that you chose")
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.file = described(QPushButton("File…"), "Choose a file", "Choose an annotation file")
        self.folder = described(
            QPushButton("Folder…"), "Choose a folder", "Choose a folder of per-image files"
        )
        self.format = described(QComboBox(), "Format")
        self.format.addItem("Told from the content", None)
        for kind in sorted(READABLE_FORMATS, key=lambda kind: kind.name):
            self.format.addItem(f"{kind.name}: {kind.title}", kind.name)
        self.layer = described(
            QComboBox(editable=True), "Layer", "Choose a layer, or type a name for a new one"
        )
        self.layer.setCompleter(None)  # type: ignore[arg-type]
        self.as_run = described(
            QCheckBox("These are predictions"), "Predictions", "Import a run, to be scored"
        )
        self.marks_all = described(QComboBox(), "Done", "Only done images can hold false positives")
        for text, value in _DONE_CHOICES.items():
            self.marks_all.addItem(text, value)
        self.replace = described(
            QCheckBox("Replace faces that differ"), "Replace", "Even clicked ones. Otherwise yours are kept"
        )
        self.first_frame = described(QComboBox(), "First frame", "What numbered per-frame files count from")
        for text, first in (("Told from the numbers", None), ("Counted from 0", 0), ("Counted from 1", 1)):
            self.first_frame.addItem(text, first)
        self.swap = described(
            QCheckBox("Swap the eyes"), "Swap the eyes", "For files that name eyes from the viewer's side"
        )
        self.columns, self.problems = ColumnMapper(), ProblemTable()
        self.summary = plain_label("Choose an annotation file, or a folder of per-image files.")
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        described(buttons.button(buttons.StandardButton.Cancel), "Cancel")
        self.go = described(
            buttons.addButton("Import", buttons.ButtonRole.AcceptRole), "Import", "Import, as one undo step"
        )
        self.go.setEnabled(False)

        form = QFormLayout()
        form.addRow("From", row_of(self.source, self.file, self.folder))
        form.addRow("Format", self.format)
        form.addRow("Into layer", row_of(self.layer, self.as_run))
        form.addRow("Images", row_of(self.marks_all, self.replace, self.swap))
        form.addRow("First frame", self.first_frame)
        form.setRowVisible(self.first_frame, any(image.frame for image in self._session.images.all))
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.columns)
        layout.addWidget(self.summary)
        layout.addWidget(self.problems, 100)
        layout.addStretch(1)
        layout.addWidget(buttons)
        self.go.setDefault(True)

        self.source.activated.connect(self._source_changed)
        self.file.clicked.connect(self._choose_file)
        self.folder.clicked.connect(self._choose_folder)
        self.as_run.toggled.connect(self._list_layers)
        for signal in (
            *(self.format.activated, self.marks_all.activated, self.layer.currentTextChanged),
            self.first_frame.activated,
            *(self.replace.toggled, self.swap.toggled, self.as_run.toggled, self.columns.changed),
        ):
            signal.connect(self._plan_soon)
        self._timer.timeout.connect(self._start_planning)
        buttons.accepted.connect(self._import)
        buttons.rejected.connect(self.reject)

    def _list_found(self, sets: list[LabelSet]) -> None:
        was_empty = not self.source.count()
        for found in sets:
            place = "" if found.format.per_image else f" in {self._project.relative(found.source.parent)}"
            if self.source.findText(text := f"{found}{place.removesuffix(' in .')}") < 0:
                self.source.addItem(text, (found.source, found.format.name))
        if was_empty and sets:
            self._source_changed()

    def _list_layers(self) -> None:
        session, as_run = self._session, self.as_run.isChecked()
        self.layer.clear()
        self.layer.addItems([x.name for x in session.layers.all if x.is_run == as_run and not x.estimator])
        self.layer.setCurrentText(
            "predictions" if as_run or not session.layers.labels else session.layers.labels.name
        )
        self.marks_all.setEnabled(not as_run)
        self.replace.setEnabled(not as_run)

    def _choose_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Import a file", str(self._project.root))[0]:
            self.choose(Path(file))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Import a folder", str(self._project.root)):
            self.choose(Path(folder))

    def _source_changed(self) -> None:
        path, name = self.source.currentData()
        self.format.setCurrentIndex(max(0, self.format.findData(name)))
        self.columns.set_header([], {})
        with suppress(EyelineError):  # the plan reports it
            kind = recognise(path)
            if kind.name == "csv" if kind else is_table(path):
                self.columns.set_header(*header_of(path))
        self._start_planning()

    def _plan_soon(self) -> None:
        self._drop_plan()
        self._timer.start()

    def _drop_plan(self) -> None:
        self._timer.stop()
        self._plan = None
        self.go.setEnabled(False)
        if self._planning:
            self._planning.abandon()

    def _start_planning(self) -> None:
        self._drop_plan()
        if not self.source.count():
            return
        path, _ = self.source.currentData()
        options = ImportOptions(
            format=self.format.currentData(),
            layer=self.layer.currentText().strip() or None,
            as_run=self.as_run.isChecked(),
            replace=self.replace.isChecked(),
            done=self.marks_all.currentData(),
            swap_eyes=self.swap.isChecked(),
            first_frame=self.first_frame.currentData(),
            columns=self.columns.mapping(),
        )
        self._say("Reading…")
        self._planning = self._session.tasks.start(
            lambda task: plan_import(self._project, path, options, task),
            self._show_plan,
            self._show_failure,
        )

    def _show_plan(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._say(plan.summary() + " There is nothing to change." * (not plan.changes))
        self.problems.show_problems(plan.problems, plan.warnings)
        self.go.setEnabled(bool(plan.changes))

    def _show_failure(self, error: Exception) -> None:
        if not isinstance(error, EyelineError | Cancelled):
            raise error
        self._say(str(error), is_problem=True)
        self.problems.show_problems([], [])

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.summary.setText(text)
        self.summary.setStyleSheet(f"color: {theme.PROBLEM}" if is_problem else "")

    def _import(self) -> None:
        session, plan = self._session, self._plan
        if plan and session.edits.apply(plan.edit):
            session.layers.choose(plan.layer)
            session.messages.say(f"Imported {plan.summary()}")
            self.accept()
