"""A form derived from a dataclass of typed parameters."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from eyeline.core.estimators.parameters import Parameter, build, describe, format_value
from eyeline.gui.widgets.builders import Note, Part, browse_button, column, described, row
from eyeline.gui.widgets.fold import Fold, change_signal


class ParameterForm(QWidget):
    changed = Signal()

    def __init__(
        self, parameters_type: type[Any], layer_names: tuple[str, ...] = (), is_for_set: bool = True
    ) -> None:
        super().__init__()
        self._type = parameters_type
        self.fields: dict[str, QCheckBox | QComboBox | QLineEdit] = {}
        form = self._form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        parameters, folded = describe(parameters_type), dict[str, Part]()
        has_main = any(parameter.main for parameter in parameters.values())
        for name, parameter in parameters.items():
            label = re.sub(r"_|(?<=level)(?=\d)", " ", name).capitalize()
            tip = f"{parameter.help}\n--set {name}=…" if is_for_set else parameter.help
            field = self.fields[name] = described(_field(parameter, layer_names), label, tip)
            change_signal(field).connect(self.changed)
            line = row(field, grow=field)
            if parameter.refers in ("file", "program"):
                line.addWidget(browse_button(f"Choose a file for {label}", partial(self._browse, name)))
            if has_main and not parameter.main:
                folded[label] = line
            elif parameter.help:
                form.addRow(label, column(line, Note(_sentence(parameter.help)), spacing=2))
            else:
                form.addRow(label, line)
        self.set_values(asdict(parameters_type()))
        self.fold = Fold(form, folded) if folded else None

    def put_first(self, label: str, part: Part) -> None:
        """A dialog's own row, in line with the others."""
        self._form.insertRow(0, label, part)

    def set_values(self, values: Mapping[str, object]) -> None:
        for name, field in self.fields.items():
            if name not in values:
                continue
            if isinstance(field, QCheckBox):
                field.setChecked(bool(values[name]))
            elif isinstance(field, QComboBox) and field.isEditable():
                field.setCurrentText(format_value(values[name]))
            elif isinstance(field, QComboBox):
                field.setCurrentIndex(max(0, field.findData(format_value(values[name]))))
            else:
                field.setText(format_value(values[name]))

    def parameters(self) -> Any:
        """The checked dataclass. Raises EyelineError, naming the field that is wrong."""
        return build(self._type, {name: _value(field) for name, field in self.fields.items()})

    def text_of(self, name: str) -> str:
        """One field, unchecked."""
        return format_value(_value(self.fields[name]))

    def _browse(self, name: str) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a file")[0]:
            self.set_values({name: file})


def _field(parameter: Parameter, layer_names: tuple[str, ...]) -> QCheckBox | QComboBox | QLineEdit:
    if parameter.type is bool:
        return QCheckBox()
    choices = ("", *layer_names) if parameter.refers in ("layer", "labels") else parameter.choices
    if not choices:
        return QLineEdit()
    box = QComboBox()
    empty = {"file": "", "layer": "(none)"}.get(parameter.refers, "(default)")
    for choice in choices:
        box.addItem(choice or empty, choice)
    box.setEditable(parameter.refers == "file")
    return box


def _sentence(help_text: str) -> str:
    return help_text.replace("`", "").removesuffix(".") + "."


def _value(field: QCheckBox | QComboBox | QLineEdit) -> object:
    if isinstance(field, QCheckBox):
        return field.isChecked()
    if isinstance(field, QLineEdit):
        return field.text()
    return field.currentText() if field.isEditable() else field.currentData()
