"""The selected face, and its selected eye or points."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

from eyeline.core import EYES, Face, Landmark, Side
from eyeline.core.labelling.points.placing import absent_points
from eyeline.gui.state.document import Document
from eyeline.gui.state.faces import Faces
from eyeline.gui.state.images import Images


class Selection(QObject):
    """An image's only label or proposal selects itself, until the user selects anything else, or nothing."""

    changed = Signal()  # also during a drag, and whenever the faces change
    zoom_requested = Signal(object)  # a Face

    def __init__(self, document: Document, images: Images, faces: Faces) -> None:
        super().__init__(document)
        self._document, self._images, self._faces = document, images, faces
        self.face: Face | None = None  # as a drag has it
        self._saved: Face | None = None  # the same face as the scene has it
        self.eye: Side | None = None
        self.points: tuple[int, ...] = ()  # places in the layer's scheme; the `eyes` scheme uses `eye`
        self._scheme = EYES
        self._is_users_choice = False
        self._followed: tuple[str, Side | None, tuple[int, ...]] = "", None, ()
        document.resetting.connect(self._leave)
        images.entering.connect(self._leave)
        images.current_changed.connect(self._find_person)
        faces.changed.connect(self._follow_scene)

    @property
    def chosen(self) -> Face | None:
        """The selected face, unless it selected itself."""
        return self.face if self._is_users_choice else None

    @property
    def editable(self) -> Face | None:
        """The selected label or proposal, without what a drag shows."""
        return self._saved if self._saved and self._faces.scene.is_editable(self._saved) else None

    @property
    def next_point(self) -> int | None:
        """The point that the next click places: the selected one, if it is alone and absent."""
        face = self.editable if len(self.points) == 1 else None
        return self.points[0] if face and self.points[0] in absent_points(face, self._scheme) else None

    @property
    def landmark(self) -> Landmark | None:
        """The selected eye, or the first selected point, as a drag has it."""
        if self.face and self.points:
            return self.face.points_in(self._scheme)[self.points[0]]
        return self.face.eye(self.eye) if self.face and self.eye else None

    def select(self, face: Face | None, eye: Side | None = None, points: Iterable[int] = ()) -> None:
        self._document.save_text()
        self._is_users_choice = True
        self.face = self._saved = face and self._faces.scene.faces.get(face.id)
        self.eye, self.points = eye, tuple(sorted(points)) if self.face else ()
        if eye and self.face and self._scheme != EYES and len(self._scheme.eye(eye)) == 1:
            self.eye, self.points = None, self._scheme.eye(eye)
        self.changed.emit()

    def select_eye(self, eye: Side) -> None:
        self.select(self.face, eye)

    def select_points(self, places: Iterable[int]) -> None:
        self.select(self.face, points=places)

    def toggle_point(self, place: int) -> None:
        self.select_points({*self.points} ^ {place})

    def step_point(self, step: int) -> None:
        place = self.points[0] + step if self.points else min(step, 0)
        self.select_points([place % len(self._scheme)])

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
        self.select(self.face, self.eye, self.points)

    def _leave(self) -> None:
        person = self.chosen.person if self.chosen and self._images.is_same_clip else ""
        self._followed = person, self.eye, self.points if self.next_point is None else ()
        self.face = self._saved = self.eye = None
        self.points, self._is_users_choice = (), False

    def _find_person(self) -> None:
        """The same person stays selected from frame to frame."""
        person, eye, points = self._followed
        if face := next((x for x in self._faces.scene.labels if person and x.person == person), None):
            self.select(face, eye, points)

    def _follow_scene(self) -> None:
        scene = self._faces.scene
        now = self.face and scene.faces.get(self.face.id)
        if self.face and not now:  # the user's choice has gone, for example with its layer
            self._is_users_choice, self.eye = False, None
        if not (self._is_users_choice or (now and scene.is_label(now))):
            faces = [*scene.labels, *scene.proposals]
            now, self.points = faces[0] if len(faces) == 1 else None, ()
        if now != self._saved or not now:  # otherwise a drag in progress carries on
            self.face = self._saved = now
        if not now or self._scheme != self._faces.scene.scheme:
            self._scheme, self.points = self._faces.scene.scheme, ()
        self.changed.emit()
