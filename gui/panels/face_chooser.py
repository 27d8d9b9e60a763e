"""What the Face panel shows while no face is selected: the image's faces, or how to mark the first."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from eyeline.core import Face
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Gallery, Tile
from eyeline.gui.canvas.overlay import colour_of
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import NO_MARGINS, column, described, native_keys, plain_label, widget_of
from eyeline.gui.widgets.theme import styled

_TILE_SIDE = 100
_ASKING = "Ask for a proposal"
_STEPS = {
    "Mark a face": "Click the centre of one eye, and then the other.",
    "Mark a profile": "Click the eye, then hold Shift and drag a box round the face.",
    _ASKING: "Ctrl+click a face.",
    "Go on": "Space marks the image done, even if it has no face. D passes over it.",
}


class FaceChooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._faces: list[Face] = []
        self.count = styled(plain_label(), "quiet")
        self.gallery = described(
            Gallery(session, _TILE_SIDE, 1.2, boxes=False), "Faces", "Click one to go to it"
        )
        self.gallery.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.gallery.tile_clicked.connect(lambda number: session.selection.reveal(self._faces[number]))
        steps = column(margins=(4, 0, 0, 0), spacing=2)
        self._step: dict[str, QWidget] = {}
        for title, how in _STEPS.items():
            words = styled(QLabel(title), "heading"), styled(plain_label(native_keys(how)), "quiet")
            self._step[title] = widget_of(column(*words, margins=(0, 12, 0, 0), spacing=2))
            steps.addWidget(self._step[title])
        steps.addStretch()
        self._steps = widget_of(steps)
        column(self.count, self.gallery, self._steps, on=self, margins=NO_MARGINS)
        session.faces.changed.connect(self._show)
        session.images.current_changed.connect(self.gallery.let_go)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        scene = self._session.faces.scene
        if not self.isVisible():
            return
        faces = self._faces = sorted([*scene.labels, *scene.proposals], key=lambda face: face.centre)

        def tile(number: int) -> Tile:
            assert scene.image
            face = faces[number]
            caption = face.person or ("label" if scene.is_label(face) else "proposal")
            return Tile(scene.image, ((face, colour_of(scene, face), scene.scheme),), caption)

        self.gallery.set_tiles(len(faces), tile)
        self.count.setText(f"{count_of(len(faces), 'face')}. Click one, or press Tab.")
        self._steps.setVisible(not faces and bool(scene.scheme.right_eye))
        self._step[_ASKING].setVisible(self._session.layers.may_propose)
        for widget in (self.count, self.gallery):
            widget.setVisible(bool(faces))
