"""The faces on the current image."""

from PySide6.QtCore import QObject, Signal

from eyeline.core import Face, Image, Layer, Scene, read_scene
from eyeline.gui.state.document import Document
from eyeline.gui.state.images import Images
from eyeline.gui.state.layers import Layers


class Faces(QObject):
    changed = Signal()

    def __init__(self, document: Document, images: Images, layers: Layers) -> None:
        super().__init__(document)
        self._document, self._images, self._layers = document, images, layers
        self._reset()
        document.resetting.connect(self._reset)
        images.entering.connect(self._reset)
        images.current_changed.connect(self.reload)
        layers.changed.connect(self.reload)

    def _reset(self) -> None:
        self.scene = Scene()
        self._early: dict[int, list[Face]] = {}
        self._asked_for: list[Face] = []

    def add_early(self, run: Layer, image: Image, face: Face) -> None:
        """Show a face that a run has found while it goes on with the image."""
        if image == self._images.current:
            self._early.setdefault(run.id, []).append(face)
            self.reload()

    def drop_early(self) -> None:
        self._early = {}
        self.reload()

    def add_proposal(self, face: Face) -> None:
        self._asked_for.append(face)
        self.reload()

    def reload(self) -> None:
        project, image, layers = self._document.project, self._images.current, self._layers
        if project and image and layers.labels:
            asked_for = self._asked_for if layers.may_propose else []
            shown = layers.labels, layers.visible_run, layers.proposal_run, layers.further
            self.scene = read_scene(project, image, *shown, asked_for=asked_for, unstored=self._early)
        self.changed.emit()
