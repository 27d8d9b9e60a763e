"""The state, with the services that most views need."""

from PySide6.QtCore import QObject

from eyeline.gui.services.edits import Edits
from eyeline.gui.services.pictures import Pictures
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.state.state import State


class Session(State):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self.document)
        self.pictures = Pictures(self.document, self.images, self.tasks)
        self.edits = Edits(self, self.tasks)
        self.document.closing.connect(self.tasks.abandon_all)
