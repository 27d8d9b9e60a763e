"""Turns clicks and keys into edits of the selected face's points. The rules are in `core.labelling`."""

from collections.abc import Callable

from eyeline.core import Face, Point, Scheme
from eyeline.core.labelling.editing import untouched_label
from eyeline.core.labelling.operations import on_faces
from eyeline.core.labelling.operations.planning import Operation
from eyeline.core.labelling.points import placing
from eyeline.core.labelling.points.pulling import Pulling
from eyeline.core.wording import count_of
from eyeline.gui.services.session import Session

ChangeSelected = Callable[[str, Callable[[Face], Face]], bool]


class PointEditor:
    """While one absent point is selected, the next click places it."""

    def __init__(
        self,
        session: Session,
        change_selected: ChangeSelected,
        perform: Callable[[Operation], bool],
        finished: Callable[[], object],
    ) -> None:
        self._session, self._selection, self._say = session, session.selection, session.messages.say
        self._change_selected, self._perform, self._finished = change_selected, perform, finished
        self.pulling = Pulling()

    @property
    def _scheme(self) -> Scheme:
        return self._session.faces.scene.scheme

    def place(self, point: Point, visible: bool = True) -> None:
        if (place := self._selection.next_point) is None:
            return
        title = f"place {self._scheme.names[place]}"
        if self._change_selected(
            title, lambda face: placing.with_point_at(face, self._scheme, place, point, visible)
        ):
            self.skip(after=place)

    def skip(self, after: int | None = None) -> None:
        """Go on to the next absent point, or to the first if none is being placed."""
        if not (face := self._face_to_complete()):
            return
        after = self._selection.next_point if after is None else after
        absent = placing.absent_points(face, self._scheme, -1 if after is None else after)
        self._selection.select_points(absent[:1])
        if not absent and after is None:
            self._say("This face has all its points.")
        elif not absent:
            self._finished()

    def move(self, step: Point) -> None:
        self._perform(on_faces.move_points(self._selection.points, step))

    def set_hidden(self, hidden: bool) -> None:
        self._perform(on_faces.set_hidden(self._selection.points, hidden))

    def toggle_hidden(self, pointed_at: Point | None) -> None:
        """A point that is still to be placed goes under the pointer, as hidden."""
        face, places = self._selection.editable, self._selection.points
        if face and self._selection.next_point is None:
            points = face.points_in(self._scheme)
            self.set_hidden(any(point.visible for place in places if (point := points[place])))
        elif pointed_at:
            self.place(pointed_at, visible=False)
        else:
            self._say("Point at where it would be, then press H. S skips it.")

    def remove(self) -> None:
        self._perform(on_faces.remove_points(self._selection.points))

    def space_evenly(self) -> None:
        self._perform(on_faces.space_evenly(self._selection.points))

    def keep(self) -> None:
        """The selected points, or all if none is. After a single one, go on to the next untouched."""
        selected = self._selection.points
        places = selected or range(len(self._scheme))
        self._change_selected("keep points", lambda f: placing.with_points_kept(f, self._scheme, places))
        if len(selected) == 1 and (face := self._selection.editable):
            untouched = face.points_in(self._scheme).untouched
            self._selection.select_points([n for n in untouched if n > selected[0]][:1] or untouched[:1])

    def lay_shape(self) -> None:
        if self._face_to_complete():
            self._perform(on_faces.lay_shape())

    def _face_to_complete(self) -> Face | None:
        """The selected face, or else the leftmost that lacks a point, which is then selected."""
        if not self._selection.editable:
            scene = self._session.faces.scene
            faces = [f for f in (*scene.labels, *scene.proposals) if placing.absent_points(f, scene.scheme)]
            if faces:
                self._selection.reveal(min(faces, key=lambda face: face.centre))
            else:
                self._say("No face here lacks a point.")
        return self._selection.editable

    def show_untouched(self) -> bool:
        """Select a label's untouched points and say what to do about them. False if there are none."""
        if not (face := untouched_label(self._session.faces.scene)):
            return False
        self._selection.select(face, points=(untouched := face.points_in(self._scheme).untouched))
        self._say(
            f"Not done: {count_of(len(untouched), 'point')} of the mean shape, untouched. "
            "Enter keeps the selected points as labels, and Del makes them absent."
        )
        return True
