"""The Face panel's fields for the attributes of the face or of the image. With none, it is hidden."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from eyeline.core import Attribute, Kind
from eyeline.core.attributes import EYE_OPENNESS, Holder, Value, Values, value_text
from eyeline.gui.panels.face import TextField
from eyeline.gui.services.attributes import Attributes
from eyeline.gui.widgets.builders import described, keep_keys, listen, plain_label


class AttributeFields(QWidget):
    def __init__(self, attributes: Attributes, holder: Holder, return_focus: Callable[[], object]) -> None:
        super().__init__()
        self._attributes, self._holder, self._return_focus = attributes, holder, return_focus
        self.fields: dict[str, QCheckBox | QComboBox | TextField] = {}
        self._shown: Values | None = None
        self._form = QFormLayout(self, verticalSpacing=3)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        attributes.redefined.connect(self._build)
        attributes.typing_wanted.connect(self._focus)
        listen(self._show, attributes.session.selection.changed, attributes.session.edits.written)
        self._build()

    def _build(self) -> None:
        while self._form.rowCount():
            taken = self._form.takeRow(0)
            for widget in filter(None, (taken.labelItem.widget(), taken.fieldItem.widget())):
                widget.hide()
                widget.deleteLater()
        self.fields, self._shown = {}, None
        self._of_estimates = {
            each.name
            for each in self._attributes.all
            if each.name in EYE_OPENNESS.values() and each == Attribute(each.name, "face", Kind.NUMBER)
        }
        for attribute in (each for each in self._attributes.all if each.holder == self._holder):
            key = f" ({attribute.shortcut})" if attribute.shortcut else ""
            field = self.fields[attribute.name] = self._field(attribute)
            described(field, attribute.name, f"{attribute.name}, saved with the {self._holder}{key}")
            self._form.addRow(plain_label(attribute.name + key), field)
        if not self.fields or self.parentWidget():  # without a parent, it would open as a window
            self.setVisible(bool(self.fields))
        self._show()

    def _field(self, attribute: Attribute) -> QCheckBox | QComboBox | TextField:
        save = partial(self._save, attribute)
        if attribute.is_typed:
            text = TextField(self._attributes.session.document, attribute.kind.value, "", save)
            text.returnPressed.connect(lambda: self._return_focus())
            return text
        if attribute.kind is Kind.FLAG:
            keep_keys(box := QCheckBox())
            box.clicked.connect(lambda: save(box.isChecked()))
            return box
        keep_keys(choices := QComboBox(minimumContentsLength=6))
        choices.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        choices.addItems(["", *attribute.choices])
        choices.textActivated.connect(save)
        choices.textActivated.connect(lambda: self._return_focus())
        return choices

    def _save(self, attribute: Attribute, value: Value) -> None:
        self._attributes.set(attribute, value)
        self._shown = None  # a value that was refused goes back
        self._show()

    def _focus(self, name: str) -> None:
        if isinstance(field := self.fields.get(name), TextField):
            field.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _show(self) -> None:
        if not self.fields:
            return
        self.setEnabled(self._holder == "image" or self._attributes.session.selection.editable is not None)
        if (values := self._attributes.values(self._holder)) == self._shown:
            return
        self._shown = values
        for name, field in self.fields.items():
            # Every project with a proposal defines these, and labels seldom have them.
            self._form.setRowVisible(field, name in values or name not in self._of_estimates)
            text = value_text(values.get(name))
            if isinstance(field, QCheckBox):
                field.setChecked(text == "1")
            elif isinstance(field, TextField):
                field.show_text(text)
            else:
                if field.findText(text) < 0:  # written by a program, without the definition
                    field.addItem(text)
                field.setCurrentText(text)
