"""Choosing annotation files, and seeing what importing them would do before anything changes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QDoubleSpinBox, QFileDialog, QLineEdit, QWidget

from eyeline.core import READABLE_FORMATS, Cancelled, EyelineError
from eyeline.core.formats.adapters.eyeline_project import WhichLayer
from eyeline.core.formats.checking.verdict import Misplaced
from eyeline.core.formats.detect_format import LabelSet, find_labels, table_columns
from eyeline.core.formats.importing import ImportOptions, ImportPlan, plan_import
from eyeline.core.formats.placement import COORDINATES
from eyeline.core.formats.points.landmarks import count_asked_about
from eyeline.core.formats.poses.angle_check import OtherConvention
from eyeline.core.known_layouts import LAYOUTS
from eyeline.core.store.identity.root import is_project_file
from eyeline.gui.dialogs.formats.controls import (
    StatusLabel,
    convention_choice,
    dialog_buttons,
    format_names,
    value_choice,
)
from eyeline.gui.dialogs.formats.import_columns import ColumnMapper
from eyeline.gui.dialogs.formats.import_problems import ProblemTable
from eyeline.gui.dialogs.formats.import_sample import ImportSample
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    Dialog,
    Part,
    button,
    check_box,
    choice,
    column,
    described,
    form,
    listen,
    row_of,
    scrolling,
    widget_of,
)
from eyeline.gui.widgets.fold import Fold

_ENCODINGS = (
    *("windows-1252", "gb18030", "cp932", "cp949", "cp950", "euc-jp", "windows-1250", "windows-1251"),
    *("windows-1253", "windows-1254", "windows-1255", "windows-1256", "windows-1257", "cp874", "mac-roman"),
)
_PAUSE_IN_TYPING_MS = 200
_AS_CHOSEN = "As chosen below"
_FIRST_FRAMES = {"Told from the numbers": None, "Counted from 0": 0, "Counted from 1": 1}
_DONE_CHOICES = {
    "As the file or its format says": None,
    "Every face is marked, so the images are done": True,
    "Some faces may be unmarked": False,
}


class ImportDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, start: LabelSet | Path | None = None) -> None:
        super().__init__(parent, "Import labels", (980, 460))
        assert session.document.project and session.layers.labels
        self._session, self._project = session, session.document.project
        self._plan: ImportPlan | None = None
        self._planning: Task | None = None
        self._fitting_angles, self._is_project = "", False
        self._asked: tuple[Path, ImportOptions]
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._build()
        self._list_layers()
        if isinstance(start, LabelSet):
            self._list_found([start])
        elif start:
            self.choose(start)
        self._searching = session.tasks.start(partial(find_labels, self._project.root), self._list_found)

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
        self.source = choice("Source", "Labels found in the folder, or those that you chose")
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        file = button("File…", "Choose an annotation file", self._choose_file, "Choose a file")
        tip = "Choose a folder of per-image files"
        folder = button("Folder…", tip, self._choose_folder, "Choose a folder")
        formats = {"Told from the content": None, **format_names(READABLE_FORMATS)}
        self.format = value_choice("Format", "", formats)
        encodings = {"Encoding told from the text": None, **{name: name for name in _ENCODINGS}}
        self.encoding = value_choice("Encoding", "How text that is not UTF-8 was saved", encodings)
        self.layer = choice("Layer", "Choose a layer, or type a name for a new one")
        self.layer.setEditable(True)
        self.layer.setCompleter(None)  # type: ignore[arg-type]
        self.from_layer = choice("Their layer", "Which of that project's layers to import")
        self.from_layer.setPlaceholderText("Choose their layer")
        self.from_layer.hide()
        self.as_run = check_box("These are predictions", "Import a run, to be scored")
        tip = "Leave out the labelled images that the file lacks. Otherwise their faces are misses"
        self.only_listed = check_box("Only the listed images", tip)
        tip = "Import only the images that pass this filter, such as split=test"
        self.where = described(QLineEdit(placeholderText="Such as split=test"), "Only where", tip)
        self.angles = convention_choice("As the file says, or else Eyeline's")
        self.take_angles = button(
            "Use", "Read the angles in the convention that fits them", self._take_angles
        )
        self.take_angles.hide()
        self.marks_all = value_choice("Done", "Only done images can hold false positives", _DONE_CHOICES)
        self.replace = check_box("Replace faces that differ", "Even clicked ones. Otherwise yours are kept")
        tip = "What numbered per-frame files count from"
        self.first_frame = value_choice("First frame", tip, _FIRST_FRAMES)
        self.swap = check_box("Swap the eyes", "For files that name eyes from the viewer's side")
        layouts = {"Told from the file": None, **{name: name for name in LAYOUTS}}
        self.points = value_choice(
            "Points", "What the file's points are, where it does not name them", layouts
        )
        scheme = button(
            "Scheme file…", "Take the points from a saved scheme", self._choose_scheme, "Choose a scheme"
        )
        kinds = {
            "As the format says": None,
            **{f"{name}: {what}": name for name, what in COORDINATES.items()},
        }
        self.coordinates = value_choice("Coordinates", "How the file's numbers relate to the picture", kinds)
        self.scale = QDoubleSpinBox(prefix="Scale ", decimals=4, minimum=0.0001, maximum=10_000, value=1)
        described(self.scale, "Scale", "What to multiply the coordinates by")
        tip = "The size of the copies that were labelled: 640x480, their longer side, or 'declared'"
        self.labelled_size = described(QLineEdit(placeholderText="Labelled size"), "Labelled size", tip)
        self.no_check = check_box("No check", "Import even if the places or angles do not fit the faces")
        self.sample = ImportSample(self._session)
        self.columns, self.problems = ColumnMapper(), ProblemTable()
        self.summary = StatusLabel("Choose an annotation file, or a folder of per-image files.")
        cancel = QDialogButtonBox.StandardButton.Cancel
        buttons, self.go = dialog_buttons(self, cancel, "Import", "Import, as one undo step", self._import)
        self.go.setEnabled(False)

        options = form({"From": row_of(self.source, self.from_layer, file, folder)})
        options.addRow("Into layer", row_of(self.layer, self.as_run))
        folded: dict[str, Part] = {
            "Format": row_of(self.format, self.encoding),
            "Only where": row_of(self.where, self.only_listed),
            "Images": row_of(self.marks_all, self.replace, self.swap),
            "Angles": self.angles,
            "Points": row_of(self.points, scheme),
            "Coordinates": row_of(self.coordinates, self.scale, self.labelled_size, self.no_check),
            "First frame": self.first_frame,
            "Columns": self.columns,
        }
        self.fold = Fold(options, folded)
        self.fold.offer(self.first_frame, self._session.images.all_indexed.has_frames)
        self.fold.offer(self.columns, False)
        verdict = row_of(self.summary, self.take_angles)
        options.setContentsMargins(*NO_MARGINS)
        settings = scrolling(widget_of(options))  # for a low screen
        layout = column(settings, self.sample, verdict, self.problems, None, buttons, on=self)
        layout.setStretchFactor(self.problems, 100)
        for chooser in (file, folder, scheme):
            chooser.setAutoDefault(False)  # or Enter after choosing would ask for another
        self.go.setDefault(True)

        self.source.activated.connect(self._source_changed)
        self.from_layer.activated.connect(self._plan_soon)
        self.as_run.toggled.connect(self._list_layers)
        listen(self._plan_soon, self.format.activated, self.marks_all.activated, self.first_frame.activated)
        listen(
            self._plan_soon,
            self.replace.toggled,
            self.swap.toggled,
            self.as_run.toggled,
            self.encoding.activated,
        )
        listen(
            self._plan_soon,
            self.layer.currentTextChanged,
            self.columns.changed,
            self.points.currentIndexChanged,
        )
        listen(self._plan_soon, self.coordinates.activated, self.scale.valueChanged, self.no_check.toggled)
        listen(self._plan_soon, self.labelled_size.textChanged, self.where.textChanged)
        listen(self._plan_soon, self.angles.currentTextChanged, self.only_listed.toggled)
        self.sample.named.connect(self._name_points)
        self._timer.timeout.connect(self._start_planning)

    def _list_found(self, sets: list[LabelSet]) -> None:
        was_empty = not self.source.count()
        for found in sets:
            place = self._project.relative(found.source)
            text = str(found) if found.format.per_image else f"{found.format.name} ({place})"
            if self.source.findText(text) < 0:
                self.source.addItem(text, (found.source, found.format.name))
        if was_empty and sets:
            self._source_changed()

    def _list_layers(self) -> None:
        layers, as_run = self._session.layers, self.as_run.isChecked()
        self.layer.clear()
        self.layer.addItems([x.name for x in layers.all if x.is_run == as_run and not x.estimator])
        self.layer.setCurrentText("predictions" if as_run or not layers.labels else layers.labels.name)
        if self._is_project:  # it names its own layer
            self.layer.setCurrentText("")
        self.from_layer.clear()
        self.from_layer.hide()
        self.marks_all.setEnabled(not as_run)
        self.replace.setEnabled(not as_run)
        self.only_listed.setEnabled(as_run)

    def _choose_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Import a file", str(self._project.root))[0]:
            self.choose(Path(file))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Import a folder", str(self._project.root)):
            self.choose(Path(folder))

    def _choose_scheme(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a scheme", str(self._project.root), "*.json")[0]:
            self.points.addItem(Path(file).name, file)
            self.points.setCurrentIndex(self.points.count() - 1)

    def _name_points(self, names: str) -> None:
        if self.points.findText(_AS_CHOSEN) < 0:
            self.points.addItem(_AS_CHOSEN)
        self.points.setItemData(place := self.points.findText(_AS_CHOSEN), names)
        self.points.setCurrentIndex(place)
        self._plan_soon()

    def _take_angles(self) -> None:
        self.angles.setCurrentText(self._fitting_angles)

    def _source_changed(self) -> None:
        path, name = self.source.currentData()
        self.format.setCurrentIndex(max(0, self.format.findData(name)))
        header, recognised = table_columns(path)
        self.columns.set_header(header, recognised)
        self.fold.offer(self.columns, bool(header))
        for part in (self.format, self.columns):
            self.fold.take_as_default(part)
        was_project, self._is_project = self._is_project, is_project_file(path)
        if was_project or self._is_project:
            self._list_layers()
        self._start_planning()

    def _plan_soon(self) -> None:
        self._drop_plan()
        self._timer.start()

    def _drop_plan(self) -> None:
        self._timer.stop()
        self._plan = None
        self.go.setEnabled(False)
        self.take_angles.hide()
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
            from_layer=self.from_layer.currentText() or None,
            as_run=self.as_run.isChecked(),
            only_listed=self.as_run.isChecked() and self.only_listed.isChecked(),
            where=self.where.text().strip() or None,
            angles=self.angles.currentText().strip() or None,
            replace=self.replace.isChecked(),
            done=self.marks_all.currentData(),
            swap_eyes=self.swap.isChecked(),
            points=self.points.currentData(),
            coordinates=self.coordinates.currentData(),
            scale=None if self.scale.value() == 1 else self.scale.value(),
            labelled_size=self.labelled_size.text().strip() or None,
            check=not self.no_check.isChecked(),
            encoding=self.encoding.currentData(),
            first_frame=self.first_frame.currentData(),
            columns=self.columns.mapping(),
        )
        self._asked = path, options
        self.summary.say("Reading…")
        self._planning = self._session.tasks.start(
            lambda task: plan_import(self._project, path, options, task),
            self._show_plan,
            self._show_failure,
        )

    def _show_plan(self, plan: ImportPlan) -> None:
        self._plan = plan
        if field := self.layer.lineEdit():
            field.setPlaceholderText(plan.layer.name)
        self.sample.show_faces([] if self._is_project else plan.sample)  # which has no points to name
        self.summary.say(plan.summary() if plan.changes else f"{plan.summary()} There is nothing to change.")
        self.problems.show_problems(plan.problems, plan.warnings)
        self.go.setEnabled(bool(plan.changes))
        self.fit_height_soon(may_shrink=False)
        if plan.is_changed_by_replace:
            self.fold.open()  # which shows "Replace faces that differ"
        if plan.problems and not plan.sample:
            self.fold.open()
            self._show_unnamed(plan.problems[0].reason)

    def _show_failure(self, error: Exception) -> None:
        if not isinstance(error, EyelineError | Cancelled):
            raise error
        self.summary.say(str(error), is_problem=True)
        self.fold.open()  # most remedies are there
        self.sample.show_faces(error.sample if isinstance(error, Misplaced) else [])
        self.problems.show_problems([], [])
        self._show_unnamed(str(error))
        if isinstance(error, WhichLayer):
            self.summary.say("That project has several layers. Choose one beside the file's name.")
            self.from_layer.clear()
            self.from_layer.addItems(error.names)
            self.from_layer.show()
        if isinstance(error, OtherConvention):
            self._fitting_angles = str(error.convention)
            self.take_angles.setText(f"Use {error.convention}")
            self.take_angles.show()

    def _show_unnamed(self, reason: str) -> None:
        """Points that were refused for want of names are read again as plain numbers, to be shown."""
        if (count := count_asked_about(reason)) and count > 1:
            path, options = self._asked
            options = replace(options, points="," * (count - 1), check=False)
            self._planning = self._session.tasks.start(
                lambda task: plan_import(self._project, path, options, task).sample,
                self.sample.show_faces,
                lambda _: self.sample.hide(),
            )

    def _import(self) -> None:
        session, plan = self._session, self._plan
        if plan and session.edits.apply(plan.edit):
            if plan.is_own_layer and not plan.layer.is_run:  # a colleague's labels are shown, and not edited
                session.layers.set_further({*session.layers.further_ids, plan.layer.id})
            else:
                session.layers.choose(plan.layer)
            session.messages.say(f"Imported {plan.summary()}")
            self.accept()
