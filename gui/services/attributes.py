"""The project's attributes, and their values on the current image and the selected face."""

from PySide6.QtCore import QObject, Signal

from eyeline.core import Attribute, EyelineError
from eyeline.core.attributes import Holder, Value, Values, value_text, without_openness
from eyeline.core.labelling.attribute_edits import next_value, value_operation
from eyeline.gui.services.editor import Editor
from eyeline.gui.widgets.builders import listen


class Attributes(QObject):
    redefined = Signal()
    typing_wanted = Signal(str)  # an attribute's name

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.session, self._editor = editor.session, editor
        self.all: list[Attribute] = []
        self._image_values: Values | None = None  # read when first asked for
        self.session.faces.changed.connect(self._forget_values)
        self.session.images.entering.connect(self._forget_values)
        listen(self._read, self.session.document.changed, self.session.edits.written)

    def values(self, holder: Holder) -> Values:
        project, image = self.session.document.project, self.session.images.current
        if holder == "face":
            face = self.session.selection.face
            if face and self.session.faces.scene.is_proposal(face):
                return without_openness(face.attributes)  # which accepting does not keep
            return face.attributes if face else {}
        if self._image_values is None and project and image:
            self._image_values = project.image_attributes(image)
        return self._image_values or {}

    def set(self, attribute: Attribute, given: Value | None) -> None:
        try:
            self._editor.perform(value_operation(attribute, given))
        except EyelineError as error:
            self.session.messages.say(str(error))

    def press(self, attribute: Attribute) -> None:
        """What its key does. An image's only label need not be selected, but a proposal must be."""
        selection, labels = self.session.selection, self.session.faces.scene.labels
        if attribute.holder == "face" and not selection.chosen and len(labels) == 1:
            selection.select(labels[0])
        if attribute.holder == "face" and not (selection.chosen and selection.editable):
            self.session.messages.say("Select a face first: press Tab.")
        elif attribute.is_typed:
            self.typing_wanted.emit(attribute.name)
        elif self.session.images.current:
            value = next_value(attribute, self.values(attribute.holder).get(attribute.name))
            self.set(attribute, value)
            if self.values(attribute.holder).get(attribute.name) == value:
                self.session.messages.say(f"{attribute.name}: {value_text(value) or 'not set'}")

    def _forget_values(self) -> None:
        self._image_values = None

    def _read(self) -> None:
        project = self.session.document.project
        if (now := project.attributes() if project else []) != self.all:
            self.all = now
            self.redefined.emit()
