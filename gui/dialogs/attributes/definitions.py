"""Adding, changing and deleting attributes. Each is one undo step."""

from collections.abc import Callable
from typing import cast

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from eyeline.core import (
    Attribute,
    Edit,
    EyelineError,
    Kind,
    change_attribute,
    define_attribute,
    delete_attribute,
)
from eyeline.core.attributes import Holder
from eyeline.core.labelling.attribute_edits import WouldLoseValues, attribute_values
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import StatusLabel
from eyeline.gui.services.attributes import Attributes
from eyeline.gui.widgets.builders import Dialog, ask, button, choice, column, described, form, row

_NEW, _NO_KEY = "New attribute…", "None"


class AttributesDialog(Dialog):
    def __init__(self, attributes: Attributes, free_keys: list[str], parent: QWidget) -> None:
        super().__init__(parent, "Attributes", (640, 320))
        assert attributes.session.document.project
        self._attributes, self._free_keys = attributes, free_keys
        self._session, self._project = attributes.session, attributes.session.document.project
        self.names = described(QListWidget(), "Attributes", "Choose one to change it")
        self.names.setFixedWidth(200)
        self.name = described(QLineEdit(), "Name", "Also its column in csv, and its name in a filter")
        self.holder = choice("Belongs to", "All layers share an image's values", ("face", "image"))
        self.kind = choice("Kind", items=(Kind.FLAG, Kind.CHOICE, Kind.NUMBER, Kind.TEXT))
        self.choices = described(QLineEdit(placeholderText="Such as day, night"), "Choices", "With commas")
        self.key = choice("Key", "It toggles a flag, steps through a choice, or goes to the field")
        self.outcome = StatusLabel()
        self.save = button("Add", clicked=self._save, name="Save the attribute")
        self.delete = button("Delete", "Delete the attribute and its values", self._delete)
        fields = self.name, self.holder, self.kind, self.choices, self.key
        self._form = form({field.accessibleName(): field for field in fields})
        buttons = row(self.delete, None, self.save, button("Close", clicked=self.reject))
        row(self.names, column(self._form, self.outcome, None, buttons), on=self)
        self.save.setDefault(True)
        self.names.currentRowChanged.connect(self._show)
        self.kind.currentTextChanged.connect(self._show_kind)
        attributes.redefined.connect(self._list)
        self._list()

    @property
    def _current(self) -> Attribute | None:
        place = self.names.currentRow()
        return self._attributes.all[place] if 0 <= place < len(self._attributes.all) else None

    def _list(self) -> None:
        self.names.clear()
        self.names.addItems([*(f"{x.name} ({x.holder}, {x.kind})" for x in self._attributes.all), _NEW])
        self.names.setCurrentRow(len(self._attributes.all))
        self.name.setFocus()

    def _show(self) -> None:
        shown = self._current or Attribute("", "face", Kind.FLAG)
        used = {each.shortcut for each in self._attributes.all if each != shown}
        self.name.setText(shown.name)
        self.holder.setCurrentText(shown.holder)
        self.kind.setCurrentText(shown.kind)
        self.choices.setText(", ".join(shown.choices))
        self.key.clear()
        self.key.addItems([_NO_KEY, *(key for key in self._free_keys if key not in used)])
        self.key.setCurrentText(shown.shortcut)
        self.save.setText("Change" if self._current else "Add")
        self.delete.setEnabled(self._current is not None)
        is_taken = shown.shortcut not in ("", self.key.currentText())
        self.outcome.say(f"Its key, {shown.shortcut}, is not free. Choose another." if is_taken else "", True)
        self._show_kind()

    def _show_kind(self) -> None:
        self._form.setRowVisible(self.choices, self.kind.currentText() == Kind.CHOICE)

    def _save(self) -> None:
        old, project = self._current, self._project
        is_as_it_was = old and not self.choices.isModified()  # an imported choice may hold a comma
        choices = old.choices if old and is_as_it_was else filter(None, self.choices.text().split(","))
        holder, key = cast(Holder, self.holder.currentText()), self.key.currentText().replace(_NO_KEY, "")
        kind = Kind(self.kind.currentText())
        new = Attribute(self.name.text(), holder, kind, tuple(choices), key, old.people if old else "")
        try:
            if not old:
                self._apply(lambda: define_attribute(project, new), f"Added {new.name}.")
                return
            try:
                self._apply(lambda: change_attribute(project, old.name, new), f"Changed {new.name}.")
            except WouldLoseValues as error:
                if ask(self, str(error), "Undo brings them back.", "Drop them", is_final=True):
                    self._apply(
                        lambda: change_attribute(project, old.name, new, True), f"Changed {new.name}."
                    )
        except EyelineError as error:
            self.outcome.say(str(error), is_problem=True)

    def _delete(self) -> None:
        if not (old := self._current):
            return
        values = self._session.tasks.wait_for(
            lambda _: len(attribute_values(self._project, old)), "Reading the values…", self, False, True
        )
        question = f"Delete {old.name} and its {count_of(values, 'value')}?"
        if not values or ask(self, question, "Undo brings them back.", "Delete", is_final=True):
            self._apply(lambda: delete_attribute(self._project, old.name), f"Deleted {old.name}.")

    def _apply(self, plan: Callable[[], Edit], said: str) -> None:
        self._session.document.save_text()
        edit = self._session.tasks.wait_for(lambda _: plan(), "Reading the values…", self, cancellable=False)
        if self._session.edits.apply(edit):
            self.outcome.say(said)
