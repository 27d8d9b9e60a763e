"""Exporting a layer, and saying afterwards what the format could not hold."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from eyeline.core.errors import Cancelled, EyelineError, WouldOverwrite
from eyeline.core.formats.adapters.crops import SIZES
from eyeline.core.formats.base import Format
from eyeline.core.formats.exporting import ExportOptions, ExportReport, export_layer, suggested_place
from eyeline.core.formats.registry import WRITABLE_FORMATS, format_named
from eyeline.core.wording import count_of
from eyeline.gui.services.session import Session
from eyeline.gui.state import settings
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, may_replace, plain_label, row_of

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_ALL, _DONE, _SELECTED = range(3)


def open_export(window: "Workspace") -> None:
    ExportDialog(window.session, window).open()


class ExportDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        assert session.document.project and session.layers.labels
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(640)
        self._session, self._project = session, session.document.project
        self._all = session.images.all if session.document.project.sampling.every > 1 else None
        self._selected = session.images.chosen or ([session.images.current] if session.images.current else [])
        self._build()
        self.layer.setCurrentText(session.layers.labels.name)
        self.format.setCurrentIndex(
            self.format.findData(settings.recall(self._project.root, "export") or "csv")
        )
        self._show_format()
        self.format.currentIndexChanged.connect(self._show_format)
        self.layer.currentIndexChanged.connect(self._show_format)

    @property
    def _kind(self) -> Format:
        return format_named(self.format.currentData() or "csv", "write")

    def _build(self) -> None:
        session, usual = self._session, ExportOptions()
        self.format = described(QComboBox(), "Format")
        for kind in sorted(WRITABLE_FORMATS, key=lambda kind: kind.name):
            self.format.addItem(f"{kind.name}: {kind.title}", kind.name)
        names = [layer.name for layer in session.layers.all]
        self.layer = described(QComboBox(), "Layer", "The labels or the run to export")
        self.layer.addItems(names)
        self.scope = described(QComboBox(), "Images", "Which images to export")
        self.scope.addItems(
            [
                "All" if self._all is None else "Every Nth frame, as on the timeline",
                "Those that are done",
                f"The {count_of(len(self._selected), 'selected image')}",
            ]
        )
        self.crop_size = described(QSpinBox(minimum=SIZES[0], maximum=SIZES[-1], suffix=" px"), "Crop size")
        self.crop_size.setValue(usual.crop_size)
        self.eye_distance = _percentage("Between the eyes", usual.eye_distance)
        self.eye_height = _percentage("From the top to the eyes", usual.eye_height)
        self.compare = described(QComboBox(), "Second layer", "Another layer to draw")
        self.compare.addItem("The latest run, or under a run the truth", None)
        self.compare.addItem("None", "")
        for name in names:
            self.compare.addItem(name, name)
        self.out = described(QLineEdit(), "Destination", "The file or folder to write")
        self.browse = described(QPushButton("Choose…"), "Choose the destination")
        self.outcome = plain_label()
        self.outcome.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        described(buttons.button(buttons.StandardButton.Close), "Close")
        self.go = described(buttons.addButton("Export", buttons.ButtonRole.AcceptRole), "Export")
        self._form = QFormLayout(self)
        for title, widget in (
            *(("Format", self.format), ("Layer", self.layer), ("Images", self.scope)),
            *(("Crop size", self.crop_size), ("Between the eyes", self.eye_distance)),
            *(("Top to the eyes", self.eye_height), ("Also draw", self.compare)),
        ):
            self._form.addRow(title, widget)
        self._form.addRow("To", row_of(self.out, self.browse))
        self._form.addRow(self.outcome)
        self._form.addRow(buttons)
        self.go.setDefault(True)
        self.browse.clicked.connect(self._choose_place)
        buttons.accepted.connect(self._export)
        buttons.rejected.connect(self.reject)

    def _show_format(self) -> None:
        kind = self._kind
        for widget in (self.crop_size, self.eye_distance, self.eye_height):
            self._form.setRowVisible(widget, kind.name == "crops")
        self._form.setRowVisible(self.compare, kind.name == "overlays")
        if not self.out.isModified():
            self.out.setText(str(suggested_place(self._project, kind, self.layer.currentText())))
        self._say("")

    def _choose_place(self) -> None:
        if self._kind.per_image:
            place = QFileDialog.getExistingDirectory(self, "Export to a folder", self.out.text())
        else:
            options = QFileDialog.Option.DontConfirmOverwrite  # asked later, if need be
            place, _ = QFileDialog.getSaveFileName(self, "Export to a file", self.out.text(), options=options)
        if place:
            self.out.setText(place)
            self.out.setModified(True)

    def _export(self) -> None:
        if not self.out.text().strip():
            self._say("Say where the export should go.", is_problem=True)
            return
        options = ExportOptions(
            layer=self.layer.currentText(),
            images=self._selected if self.scope.currentIndex() == _SELECTED else self._all,
            done_only=self.scope.currentIndex() == _DONE,
            crop_size=self.crop_size.value(),
            eye_distance=self.eye_distance.value() / 100,
            eye_height=self.eye_height.value() / 100,
            compare=self.compare.currentData(),
        )
        try:
            try:
                report = self._write(options)
            except WouldOverwrite as error:
                if not may_replace(self, str(error)):
                    raise Cancelled from error
                report = self._write(replace(options, overwrite=True))
        except (EyelineError, Cancelled) as error:
            self._say(str(error) or "Nothing was written.", is_problem=True)
            return
        settings.remember(self._project.root, export=report.format.name)
        self._session.messages.say(report.summary())
        if report.notes:
            self._say("\n".join([report.summary(), *report.note_lines()]))
        else:
            self.accept()

    def _write(self, options: ExportOptions) -> ExportReport:
        name, out = self._kind.name, self._project.root / Path(self.out.text().strip()).expanduser()
        return self._session.tasks.wait_for(
            lambda task: export_layer(self._project, name, out, options, task), "Exporting…", self
        )

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.outcome.setText(text)
        self.outcome.setStyleSheet(f"color: {theme.PROBLEM}" if is_problem else "")
        self._form.activate()
        self.resize(self.width(), self._form.totalHeightForWidth(self.width()))


def _percentage(name: str, share: float) -> QSpinBox:
    box = described(
        QSpinBox(minimum=1, maximum=100, suffix=" %"), name, f"{name}, as a share of the crop's side"
    )
    box.setValue(round(100 * share))
    return box
