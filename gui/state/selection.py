"""The selected face and eye."""

from PySide6.QtCore import QObject, Signal

from eyeline.core import Face, Side
from eyeline.gui.state.document import Document
from eyeline.gui.state.faces import Faces
from eyeline.gui.state.images import Images


class Selection(QObject):
    changed = Signal()  # also during a drag, and whenever the faces change
    zoom_requested = Signal(object)  # a Face

    def __init__(self, document: Document, images: Images, faces: Faces) -> None:
        super().__init__(document)
        self._document, self._images, self._faces = document, images, faces
        self.face: Face | None = None  # as a drag has it
        self._saved: Face | None = None  # the same face as the scene has it
        self.eye: Side | None = None
        self._followed: tuple[str, Side | None] = "", None
        document.resetting.connect(self._leave)
        images.entering.connect(self._leave)
        images.current_changed.connect(self._find_person)
        faces.changed.connect(self._follow_scene)

    @property
    def editable(self) -> Face | None:
        """The selected label or proposal, without what a drag shows."""
        return self._saved if self._saved and self._faces.scene.is_editable(self._saved) else None

    def select(self, face: Face | None, eye: Side | None = None) -> None:
        self._document.save_text()
        self.face = self._saved = face and self._faces.scene.faces.get(face.id)
        self.eye = eye
        self.changed.emit()

    def select_eye(self, eye: Side) -> None:
        self.select(self.face, eye)

    def step(self, step: int) -> None:
        """Go through labels, proposals and unmatched estimates, from left to right."""
        scene = self._faces.scene
        faces = [f for f in scene.faces.values() if scene.is_editable(f) or f.id not in scene.truth_of]
        if faces := sorted(faces, key=lambda face: face.centre):
            place = faces.index(self._saved) + step if self._saved in faces else min(step, 0)
            self.reveal(faces[place % len(faces)])

    def reveal(self, face: Face) -> None:
        self.select(face)
        self.zoom_to(face)

    def zoom_to(self, face: Face) -> None:
        self.zoom_requested.emit(face)

    def preview(self, face: Face) -> None:
        """Show the selected face as a drag has it, without saving."""
        self.face = face
        self.changed.emit()

    def end_preview(self) -> None:
        self.select(self.face, self.eye)

    def _leave(self) -> None:
        self._followed = self.face.person if self.face and self._images.is_same_clip else "", self.eye
        self.face = self._saved = self.eye = None

    def _find_person(self) -> None:
        """The same person stays selected from frame to frame."""
        person, eye = self._followed
        if face := next((x for x in self._faces.scene.labels if person and x.person == person), None):
            self.select(face, eye)

    def _follow_scene(self) -> None:
        now = self.face and self._faces.scene.faces.get(self.face.id)
        if now != self._saved or not now:  # otherwise a drag in progress carries on
            self.face = self._saved = now
        self.changed.emit()
