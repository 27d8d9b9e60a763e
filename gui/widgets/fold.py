"""The last rows of a form, which few people need, behind one button."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, QSize, Qt, SignalInstance
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QToolButton,
    QWidget,
)

from eyeline.gui.widgets.builders import Dialog, Note, Part, described
from eyeline.gui.widgets.theme import styled

Field = QCheckBox | QComboBox | QLineEdit | QSpinBox | QDoubleSpinBox


class Fold(QObject):
    """While it is closed, it names each of its settings that differs from the default.

    A field's default is the value that it has when it is added.
    """

    def __init__(self, form: QFormLayout, rows: Mapping[str, Part]) -> None:
        super().__init__(form)
        self._form = form
        self._defaults: dict[Part, dict[Field, str]] = {}
        self._withheld: set[Part] = set()
        self.button = styled(described(QToolButton(), "More settings"), "fold")
        self.button.setCheckable(True)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.setIconSize(QSize(11, 11))
        self.changes = Note(role="")
        form.addRow(self.button)
        form.addRow(self.changes)
        for label, part in rows.items():
            form.addRow(label, part)
            self._defaults[part] = {field: _text(field) for field in _fields_in(part)}
            for field in self._defaults[part]:
                change_signal(field).connect(self._name_changes)
        self.button.toggled.connect(self._toggled)
        self._show_rows()

    def open(self) -> None:
        self.button.setChecked(True)

    def offer(self, part: Part, applies: bool) -> None:
        """A row that does not apply is neither shown nor named."""
        self._withheld = self._withheld - {part} if applies else self._withheld | {part}
        self._show_rows()

    def take_as_default(self, part: Part) -> None:
        """For values that the program has worked out, and the user has not chosen."""
        for defaults in self._defaults.values():
            defaults.update({field: _text(field) for field in _fields_in(part) if field in defaults})
        self._name_changes()

    def _toggled(self) -> None:
        self._show_rows()
        self._make_room(may_shrink=True)

    def _make_room(self, may_shrink: bool) -> None:
        if isinstance(dialog := self.button.window(), Dialog):
            dialog.fit_height_soon(may_shrink)

    def _show_rows(self) -> None:
        is_open = self.button.isChecked()
        for part in self._defaults:
            self._form.setRowVisible(part, is_open and part not in self._withheld)
        self.button.setText("Fewer settings" if is_open else "More settings")
        self.button.setIcon(QIcon("theme:up.svg" if is_open else "theme:down.svg"))
        self._name_changes()

    def _name_changes(self) -> None:
        changed = [
            f"{field.accessibleName()} = {_text(field) or 'empty'}"
            for part, defaults in self._defaults.items()
            for field, default in defaults.items()
            if _text(field) != default and part not in self._withheld
        ]
        text = f"Not as usual: {'; '.join(changed)}" if changed and not self.button.isChecked() else ""
        if text != self.changes.text():
            self.changes.setText(text)
            self._make_room(may_shrink=False)
        self._form.setRowVisible(self.changes, bool(text))


def change_signal(field: Field) -> SignalInstance:
    if isinstance(field, QCheckBox):
        return field.toggled
    return field.currentTextChanged if isinstance(field, QComboBox) else field.textChanged


def _text(field: Field) -> str:
    if isinstance(field, QCheckBox):
        return "on" if field.isChecked() else "off"
    return field.currentText() if isinstance(field, QComboBox) else field.text()


def _fields_in(part: Part) -> list[Field]:
    if isinstance(part, Field):
        return [part]
    if not (layout := part.layout() if isinstance(part, QWidget) else part):
        return []
    items = filter(None, map(layout.itemAt, range(layout.count())))
    return [
        field for item in items if (inner := item.widget() or item.layout()) for field in _fields_in(inner)
    ]
