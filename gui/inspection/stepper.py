"""Opening the listed faces on the canvas, one by one."""

from PySide6.QtCore import QObject, Signal

from eyeline.core.reporting.face_list import FaceList, ListedFace
from eyeline.gui.inspection.inspector import Inspector

_EXPLAINING_PANELS = {"sweep": "sweep", "rvm-tree": "tree"}


class Stepper(QObject):
    """It keeps to the list as it was when stepping began.

    Correcting a label moves that face in the live list or takes it out, and must not lose the user's place.
    """

    moved = Signal()  # `current`
    panel_wanted = Signal(str)

    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector)
        self._inspector, self._session = inspector, inspector.session
        self.current: ListedFace | None = None
        self._position: tuple[FaceList, int] | None = None
        self._list_key: object = None
        inspector.list_replaced.connect(self._forget_position)

    def step(self, by: int) -> None:
        if self._position:
            self._go(self._position[0], self._position[1] + by)
        else:
            self._inspector.when_current(lambda: self._begin(by))

    def open(self, faces: FaceList, place: int) -> None:
        """It also asks for the panel that says how the estimator got its answer."""
        session, layers = self._session, self._session.layers
        assert session.document.project
        self.current, self._position = faces.entry(place), (faces, place)
        self._list_key = self._inspector.list_key
        wanted = faces.evaluation.truth, faces.evaluation.layers[0]
        if hidden := {x.id for x in wanted if x not in (layers.run, layers.labels)} - layers.further_ids:
            layers.set_further(layers.further_ids | hidden)
        truth, estimate = faces.faces(session.document.project, place)
        session.images.show(session.images.by_id(self.current.image_id))
        session.selection.reveal(truth or estimate or faces.box(place))
        session.messages.say(
            f"{faces.selection.title}: {place + 1:,} of {len(faces):,}, {faces.caption(place)}"
        )
        if panel := _EXPLAINING_PANELS.get(wanted[1].estimator):
            self.panel_wanted.emit(panel)
        self.moved.emit()

    def _begin(self, by: int) -> None:
        if (faces := self._inspector.faces) is None:
            self._session.messages.say(self._inspector.status)
        else:
            place = faces.place_of(self.current) if self.current else None
            self._go(faces, 0 if place is None else place + by)

    def _go(self, faces: FaceList, place: int) -> None:
        if 0 <= place < len(faces):
            self.open(faces, place)
        else:
            end = "has no faces" if not len(faces) else "starts here" if place < 0 else "ends here"
            self._session.messages.say(f'The list "{faces.selection.title}" {end}.')

    def _forget_position(self) -> None:
        self._position = None
        if self._list_key != self._inspector.list_key:
            self.current = None
