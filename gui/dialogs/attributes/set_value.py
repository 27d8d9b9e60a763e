"""Setting one attribute on the images that are selected in the list, or on their faces."""

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from eyeline.core import EyelineError, Kind, set_attribute
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import StatusLabel, dialog_buttons
from eyeline.gui.dialogs.image_scope import filter_field
from eyeline.gui.services.attributes import Attributes
from eyeline.gui.widgets.builders import Dialog, choice, form


class SetValueDialog(Dialog):
    def __init__(self, attributes: Attributes, parent: QWidget) -> None:
        super().__init__(parent, "Set an attribute")
        self.setMinimumWidth(440)
        self._session, self._attributes = attributes.session, attributes.all
        images = self._session.images
        self._images = images.chosen or ([images.current] if images.current else [])
        self.attribute = choice("Attribute", items=(each.name for each in self._attributes))
        self.value = choice("Value", "With no value, the attribute is cleared")
        self.filter, self.outcome = filter_field(), StatusLabel()
        buttons, self.go = dialog_buttons(self, QDialogButtonBox.StandardButton.Cancel, "Set", "", self._set)
        layout = form({"Attribute": self.attribute, "Value": self.value, "Only where": self.filter}, on=self)
        layout.addRow(self.outcome)
        layout.addRow(buttons)
        self.attribute.currentIndexChanged.connect(self._show)
        self._show()

    def _show(self) -> None:
        attribute = self._attributes[self.attribute.currentIndex()]
        self.value.clear()
        self.value.setEditable(attribute.is_typed)
        self.value.addItems([*(("yes", "no") if attribute.kind is Kind.FLAG else attribute.choices), ""])
        selected = count_of(len(self._images), "selected image")
        self.outcome.say(f"On {'the faces of ' if attribute.holder == 'face' else ''}the {selected}.")

    def _set(self) -> None:
        project, layer = self._session.document.project, self._session.layers.labels
        attribute, value = self._attributes[self.attribute.currentIndex()], self.value.currentText()
        where = self.filter.text()
        assert project
        try:
            edit = self._session.tasks.wait_for(
                lambda _: set_attribute(project, attribute.name, value, self._images, layer, where),
                "Reading the values…",
                self,
                cancellable=False,
            )
        except EyelineError as error:
            self.outcome.say(str(error), is_problem=True)
            return
        if self._session.edits.apply(edit):
            self._session.messages.say(
                f"Changed {attribute.name} on {count_of(len(edit.changes), attribute.holder)}."
            )
            self.accept()
