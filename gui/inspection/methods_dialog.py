"""The table of methods for a paper: a preview, its options, and saving or copying it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QHeaderView, QLabel, QWidget

from eyeline.core import Evaluation, EyelineError, MethodsTable, Project, methods_table
from eyeline.core.geometry.conventions import NAMED, Convention
from eyeline.core.reporting.methods.markup import TABLE_KINDS, cell_text, heading
from eyeline.core.reporting.methods.table import COLUMN_GROUPS
from eyeline.gui.charts.save_dialog import save_as
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import (
    Dialog,
    bold_font,
    button,
    check_box,
    choice,
    column,
    plain_label,
    row,
)

_USUAL = "As usual for these labels"


class MethodsDialog(Dialog):
    """It is modal, so the figures cannot go out of date behind it."""

    def __init__(self, parent: QWidget, session: Session, project: Project, evaluation: Evaluation) -> None:
        super().__init__(parent, "Table of methods", (920, 420))
        self.setModal(True)
        self._session, self._project, self._evaluation = session, project, evaluation
        self._task = TaskSlot(session.tasks)
        self.methods: MethodsTable | None = None
        self.groups = {
            name: check_box(name.capitalize(), f"Needs {needs} on both sides", self._compute)
            for name, needs in COLUMN_GROUPS.items()
        }
        with_angles = (name for name in NAMED if Convention.parse(name).form == "angles")
        self.angles = choice("Angles", "The convention that errors are measured in", [_USUAL, *with_angles])
        self.angles.activated.connect(self._compute)
        self.table = TextTable("Methods", "Add methods with Compare, in the toolbar")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.caption = plain_label()
        self.caption.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy_latex = button("Copy LaTeX", clicked=lambda: self._copy("tex"))
        self.copy_markdown = button("Copy Markdown", clicked=lambda: self._copy("md"))
        self.save = button("Save…", "Save as LaTeX, Markdown or CSV", self._save)
        self._outputs = self.copy_latex, self.copy_markdown, self.save
        options = row(*self.groups.values(), None, QLabel("Angles"), self.angles)
        buttons = row(None, *self._outputs, button("Close", clicked=self.reject))
        column(options, self.table, self.caption, buttons, grow=self.table, on=self)
        self.save.setDefault(True)
        self.finished.connect(lambda: self._task.abandon())
        self._compute()

    def _compute(self) -> None:
        groups = [name for name, box in self.groups.items() if box.isChecked()]
        angles = self.angles.currentText() if self.angles.currentIndex() else None
        project, evaluation = self._project, self._evaluation
        self._task.abandon()
        self._show_text("Computing…")
        self._task.start(lambda _: methods_table(project, evaluation, groups, angles), self._show, self._fail)

    def _show(self, methods: MethodsTable) -> None:
        self.methods, columns = methods, methods.columns
        for name in methods.groups:
            self.groups[name].setChecked(True)
        rows = [[name, *(cell_text(c, place) for c in columns)] for place, name in enumerate(methods.methods)]
        for place, (_, *items) in enumerate(self.table.set_texts(["Method", *map(heading, columns)], rows)):
            for item, each in zip(items, columns, strict=True):
                if each.best[place]:
                    item.setFont(bold_font())
        self.caption.setText(methods.caption)
        for output in self._outputs:
            output.setEnabled(True)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, EyelineError):
            raise error
        self._show_text(str(error))

    def _show_text(self, text: str) -> None:
        self.methods = None
        self.table.set_texts([], [])
        self.caption.setText(text)
        for output in self._outputs:
            output.setEnabled(False)

    def _copy(self, kind: str) -> None:
        if self.methods:
            QApplication.clipboard().setText(self.methods.text(kind))

    def _save(self) -> None:
        if methods := self.methods:
            suffixes = [f".{kind}" for kind in TABLE_KINDS]
            save_as(
                self._session,
                self,
                "methods",
                suffixes,
                lambda f, _: methods.text(f.suffix[1:].lower(), f.stem),
            )
