"""Exporting a layer, and saying afterwards what the format could not hold."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from eyeline.core import (
    WRITABLE_FORMATS,
    Cancelled,
    EyelineError,
    Format,
    Image,
    WouldOverwrite,
    format_named,
)
from eyeline.core.formats.adapters.crops import SIZES
from eyeline.core.formats.exporting import ExportOptions, ExportReport, export_layer, suggested_place
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import (
    StatusLabel,
    convention_choice,
    dialog_buttons,
    format_names,
    value_choice,
)
from eyeline.gui.dialogs.image_scope import ImageScope
from eyeline.gui.services.session import Session
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import (
    Dialog,
    Part,
    button,
    choice,
    column,
    described,
    form,
    listen,
    may_replace,
    row_of,
)
from eyeline.gui.widgets.fold import Fold

_ALL, _DONE, _SELECTED = range(3)


class ExportDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, only: list[Image] | None = None) -> None:
        super().__init__(parent, "Export")
        assert session.document.project and session.layers.labels
        self.setMinimumWidth(640)
        self._project, self._tasks, self._messages = session.document.project, session.tasks, session.messages
        images = session.images
        self._all = images.all if self._project.sampling.every > 1 else None
        self._selected = only or images.chosen or ([images.current] if images.current else [])
        self.scope = ImageScope(images)
        self._build([layer.name for layer in session.layers.all])
        self.layer.setCurrentText(session.layers.labels.name)
        self.which_images.setCurrentIndex(_SELECTED if only else _ALL)
        last_format = settings.recall(self._project.root, "export") or "csv"
        self.format.setCurrentIndex(self.format.findData(last_format))
        self._show_format()
        listen(self._show_format, self.format.currentIndexChanged, self.layer.currentIndexChanged)

    @property
    def _kind(self) -> Format:
        return format_named(self.format.currentData() or "csv", "write")

    def _build(self, layers: list[str]) -> None:
        self.format = value_choice("Format", "", format_names(WRITABLE_FORMATS))
        self.layer = choice("Layer", "The labels or the run to export", layers)
        all_images = "All" if self._all is None else "Every Nth frame, as on the timeline"
        subsets = all_images, "Those that are done", f"The {count_of(len(self._selected), 'selected image')}"
        self.which_images = choice("Images", "Which images to export", subsets)
        self.angles = convention_choice("Eyeline's")
        self.crop_size = described(QSpinBox(minimum=SIZES[0], maximum=SIZES[-1], suffix=" px"), "Crop size")
        self.crop_size.setValue(ExportOptions.crop_size)
        self.eye_distance = _percentage("Between the eyes", ExportOptions.eye_distance)
        self.eye_height = _percentage("From the top to the eyes", ExportOptions.eye_height)
        tip = "A photo this near to a quarter turn is not resampled"
        self.tolerance = described(QSpinBox(maximum=45, suffix="°"), "Roll that may stay", tip)
        self.tolerance.setValue(round(ExportOptions.tolerance))
        usual = {"The latest run, or under a run the truth": None, "None": ""}
        self.compare = value_choice("Second layer", "Another layer to draw", usual)
        for name in layers:
            self.compare.addItem(name, name)
        self.out = described(QLineEdit(), "Destination", "The file or folder to write")
        self.browse = button("Choose…", clicked=self._choose_place, name="Choose the destination")
        self.outcome = StatusLabel()
        close = QDialogButtonBox.StandardButton.Close
        buttons, self.go = dialog_buttons(self, close, "Export", "", self._export)
        rows: dict[str, Part] = {
            "Format": self.format,
            "Layer": self.layer,
            "Images": self.which_images,
            "Crop size": self.crop_size,
            "To": row_of(self.out, self.browse),
        }
        folded: dict[str, Part] = {
            "Only where": self.scope,
            "Angles": self.angles,
            "Between the eyes": self.eye_distance,
            "Top to the eyes": self.eye_height,
            "Roll that may stay": self.tolerance,
            "Also draw": self.compare,
        }
        self._form = form(rows)
        self.fold = Fold(self._form, folded)
        column(self._form, self.outcome, None, buttons, on=self)
        self.go.setDefault(True)

    def _show_format(self) -> None:
        kind = self._kind
        self._form.setRowVisible(self.crop_size, kind.name == "crops")
        for widget in (self.eye_distance, self.eye_height):
            self.fold.offer(widget, kind.name == "crops")
        self.fold.offer(self.angles, kind.holds_angles)
        self.fold.offer(self.tolerance, kind.name == "straightened")
        self.fold.offer(self.compare, kind.name in ("overlays", "overlays-video"))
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
        among = self._all if self.scope.images is None else self.scope.images
        options = ExportOptions(
            layer=self.layer.currentText(),
            images=self._selected if self.which_images.currentIndex() == _SELECTED else among,
            where=self.scope.where,
            done_only=self.which_images.currentIndex() == _DONE,
            angles=self.angles.currentText().strip() if self._kind.holds_angles else None,
            crop_size=self.crop_size.value(),
            eye_distance=self.eye_distance.value() / 100,
            eye_height=self.eye_height.value() / 100,
            tolerance=self.tolerance.value(),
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
        self._messages.say(report.summary())
        if report.notes:
            self._say("\n".join([report.summary(), *report.note_lines()]))
        else:
            self.accept()

    def _write(self, options: ExportOptions) -> ExportReport:
        name, out = self._kind.name, self._project.root / Path(self.out.text().strip()).expanduser()
        return self._tasks.wait_for(
            lambda task: export_layer(self._project, name, out, options, task), "Exporting…", self
        )

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.outcome.say(text, is_problem)
        self.fit_height_soon()


def _percentage(name: str, share: float) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=100, suffix=" %", value=round(100 * share))
    return described(box, name, f"{name}, as a share of the crop's side")
