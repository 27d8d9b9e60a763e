"""The parts of the state, put together."""

from PySide6.QtCore import QObject

from eyeline.gui.state.display import DisplaySettings
from eyeline.gui.state.document import Document
from eyeline.gui.state.faces import Faces
from eyeline.gui.state.images import Images
from eyeline.gui.state.layers import Layers
from eyeline.gui.state.many import Many
from eyeline.gui.state.messages import Messages
from eyeline.gui.state.selection import Selection
from eyeline.gui.state.settings import Options


class State:
    """Parts are made before views, so each is up to date by the time that a view gets the same signal."""

    def __init__(self, parent: QObject | None = None) -> None:
        self.options = Options(parent)
        self.messages = Messages(parent)
        self.many = Many(parent)
        self.display = DisplaySettings(parent)
        self.document = Document(parent)
        self.images = Images(self.document)
        self.layers = Layers(self.document, self.options)
        self.faces = Faces(self.document, self.images, self.layers)
        self.selection = Selection(self.document, self.images, self.faces)
