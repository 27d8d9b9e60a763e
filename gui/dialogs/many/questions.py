"""The few values that a command on many needs. Each function gives None if the user cancels."""

from collections.abc import Mapping

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QDoubleValidator
from PySide6.QtWidgets import QDialogButtonBox, QDoubleSpinBox, QLineEdit, QListWidget, QWidget

from eyeline.core import Point, Scheme
from eyeline.core.labelling.pose import LIMITS
from eyeline.gui.dialogs.formats.controls import dialog_buttons
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Dialog, column, described, form, plain_label

_FURTHEST_MOVE = 10_000
_HOW_TO_MOVE = "A negative number moves them left or up."


def ask_text(parent: QWidget, title: str, name: str) -> str | None:
    field = described(QLineEdit(), name)
    hint = "It replaces what is there. Leave it empty to clear that."
    return field.text() if _is_agreed(parent, title, hint, {name: field}) else None


def ask_step(parent: QWidget, title: str) -> Point | None:
    fields = _step_fields()
    if not _is_agreed(parent, title, _HOW_TO_MOVE, fields):
        return None
    return fields["Right"].value(), fields["Down"].value()


def ask_move(parent: QWidget, title: str, scheme: Scheme) -> tuple[list[int], Point] | None:
    names, fields = _point_list(scheme), _step_fields()
    if not (_is_agreed(parent, title, _HOW_TO_MOVE, {"Points": names, **fields}) and _places(names)):
        return None
    return _places(names), (fields["Right"].value(), fields["Down"].value())


def ask_angles(parent: QWidget, title: str) -> dict[str, float] | None:
    """Those that were filled in."""
    fields = {
        angle.capitalize(): described(QLineEdit(), f"{angle.capitalize()} in degrees") for angle in LIMITS
    }
    (plain := QLocale.c()).setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
    for field, limit in zip(fields.values(), LIMITS.values(), strict=True):
        field.setValidator(validator := QDoubleValidator(-limit, limit, 2, field))
        validator.setLocale(plain)
        field.setPlaceholderText("unchanged")
    if not _is_agreed(parent, title, "In degrees. Two visible eyes decide the roll.", fields):
        return None
    return {name.lower(): float(field.text()) for name, field in fields.items() if field.text()}


def ask_points(parent: QWidget, title: str, scheme: Scheme) -> list[int] | None:
    """Places in the scheme."""
    names = _point_list(scheme)
    if not _is_agreed(parent, title, "Hold Shift to choose a range of points.", {"Points": names}):
        return None
    return _places(names) or None


def _point_list(scheme: Scheme) -> QListWidget:
    names = described(QListWidget(), "Points")
    names.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
    names.addItems(scheme.names)
    names.setCurrentRow(0)
    return names


def _places(names: QListWidget) -> list[int]:
    return sorted(index.row() for index in names.selectedIndexes())


def _step_fields() -> dict[str, QDoubleSpinBox]:
    return {
        name: described(QDoubleSpinBox(minimum=-_FURTHEST_MOVE, maximum=_FURTHEST_MOVE, suffix=" px"), name)
        for name in ("Right", "Down")
    }


def _is_agreed(parent: QWidget, title: str, hint: str, fields: Mapping[str, QWidget]) -> bool:
    """The fields last until the event loop next runs."""
    dialog = Dialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    dialog.setMinimumWidth(360)
    buttons, go = dialog_buttons(dialog, QDialogButtonBox.StandardButton.Cancel, "Apply", "", dialog.accept)
    column(form(fields), theme.styled(plain_label(hint), "quiet"), buttons, on=dialog)
    typed = [field for field in fields.values() if isinstance(field, QLineEdit)]
    for field in typed:
        field.textChanged.connect(
            lambda: go.setEnabled(all(f.hasAcceptableInput() or not f.text() for f in typed))
        )
    is_agreed = dialog.exec() == Dialog.DialogCode.Accepted
    dialog.deleteLater()
    return is_agreed
