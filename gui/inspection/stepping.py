"""Opening the listed faces on the canvas, one by one."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from eyeline.core.reporting.face_list import FaceList, ListedFace
from eyeline.gui.inspection.inspector import inspector_of

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_EXPLAINING_PANELS = {"sweep": "sweep", "rvm-tree": "tree"}


def stepper_of(window: "Workspace") -> "Stepper":
    return window.findChild(Stepper) or Stepper(window)


def next_face(window: "Workspace") -> None:
    stepper_of(window).step(1)


def previous_face(window: "Workspace") -> None:
    stepper_of(window).step(-1)


class Stepper(QObject):
    """It keeps to the list as it was when stepping began.

    Correcting a label moves that face in the live list or takes it out, and must not lose the user's place.
    """

    moved = Signal()  # `current`

    def __init__(self, window: "Workspace") -> None:
        super().__init__(window)
        self._window, self._inspector = window, inspector_of(window)
        self.current: ListedFace | None = None
        self._position: tuple[FaceList, int] | None = None
        self._inspector.list_replaced.connect(self._let_go)
        self._listing: object = None

    def step(self, by: int) -> None:
        if self._position:
            self._go(self._position[0], self._position[1] + by)
        else:
            self._inspector.when_current(lambda: self._begin(by))

    def open(self, faces: FaceList, place: int, explain: bool = False) -> None:
        """`explain` also brings up the panel that says how the estimator got its answer."""
        session, inspector = self._window.session, self._inspector
        assert session.document.project
        self.current, self._position = faces.entry(place), (faces, place)
        self._listing = inspector.selection, inspector.order, inspector.layers
        wanted = faces.evaluation.truth, faces.evaluation.layers[0]
        if (
            hidden := {x.id for x in wanted if x not in (session.layers.run, session.layers.labels)}
            - session.layers.further_ids
        ):
            session.layers.set_further(session.layers.further_ids | hidden)
        truth, estimate = faces.faces(session.document.project, place)
        session.images.show(session.images.by_id(self.current.image_id))
        session.selection.reveal(truth or estimate or faces.box(place))
        session.messages.say(
            f"{faces.selection.title}: {place + 1:,} of {len(faces):,}, {faces.caption(place)}"
        )
        if explain and (panel := _EXPLAINING_PANELS.get(wanted[1].estimator)):
            self._window.docks[panel].reveal()
        self.moved.emit()

    def _begin(self, by: int) -> None:
        faces = self._inspector.faces
        if faces is None:
            self._window.session.messages.say(self._inspector.status)
        else:
            place = faces.place_of(self.current) if self.current else None
            self._go(faces, 0 if place is None else place + by)

    def _go(self, faces: FaceList, place: int) -> None:
        if 0 <= place < len(faces):
            self.open(faces, place, explain=True)
            self._window.raise_()
            self._window.activateWindow()
        else:
            end = "has no faces" if not len(faces) else "starts here" if place < 0 else "ends here"
            self._window.session.messages.say(f'The list "{faces.selection.title}" {end}.')

    def _let_go(self) -> None:
        inspector = self._inspector
        self._position = None
        if self._listing != (inspector.selection, inspector.order, inspector.layers):
            self.current = None
