"""Drawing a scene's faces: in full when few are in sight, and as thin lines for a crowd."""

import cmath
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PySide6.QtGui import QPainter, QPainterPath

from eyeline.core import EYES, Face, Layer, Scene, Scheme, Side
from eyeline.core.captions import Area, CaptionRoom
from eyeline.core.face import geodesic_between
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.matching import matching_circle
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

_MOST_DRAWN_IN_FULL = 24
_SMALLEST_CAPTIONED = 48  # screen pixels, below which captions would cover the neighbours


@dataclass
class _FaceGroup:
    faces: list[Face]
    colour: str
    is_estimate: bool = False
    scheme: Scheme = EYES
    _sketches: dict[tuple[int, bool], drawing.Sketch] = field(default_factory=dict)
    _last: tuple[object, drawing.Sketch] | None = None

    @cached_property
    def _circles(self) -> Floats:
        return np.array([(*face.centre, face.size) for face in self.faces]).reshape(-1, 3).T

    def in_sight(self, viewport: Viewport) -> list[int]:
        if not self.faces:
            return []
        (x, y, size), (width, height) = self._circles, viewport.size
        on_screen = (x + 1j * y - complex(*viewport.centre)) * cmath.rect(
            viewport.zoom, math.radians(viewport.turn)
        )
        beyond = np.maximum(abs(on_screen.real) - width / 2, abs(on_screen.imag) - height / 2)
        is_near = beyond < size * viewport.zoom
        return [*np.flatnonzero(is_near).tolist()]

    def sketch(self, places: list[int], zoom: float) -> drawing.Sketch:
        """Of those faces together. It is kept, since a pan mostly leaves the same ones in sight."""
        if not self._last or self._last[0] != (places, zoom):
            whole = drawing.Sketch([], [])
            for place in places:
                face = self.faces[place]
                key = place, bool(face.points) and drawing.shows_points(face, zoom)
                if key not in self._sketches:
                    self._sketches[key] = drawing.sketch(face, self.scheme if key[1] else EYES, self.colour)
                whole.frames.extend(self._sketches[key].frames)
                whole.details.extend(self._sketches[key].details)
            self._last = (places, zoom), whole
        return self._last[1]


_Grouped = tuple[Face, _FaceGroup]


class Overlay:
    """Everything but the selected face, which changes during a drag and is drawn apart."""

    def __init__(self, scene: Scene, layers: list[Layer], selected: Face | None) -> None:
        self._scene, self._selected = scene, selected
        self._room = CaptionRoom(0, 0)  # as `draw` left it
        self.selected_id = selected and selected.id
        self._partner = scene.estimate_of(selected) if selected and scene.is_label(selected) else None
        proposed = {face.id for face in scene.proposals}
        is_label = selected is not None and scene.is_label(selected)

        def unselected(faces: list[Face]) -> list[Face]:
            return [face for face in faces if face.id != self.selected_id]

        accepted = {(label.id, _eyes_of(label)) for label in scene.labels} if scene.estimates else set()
        estimates = [
            face
            for face in scene.estimates
            if face.id not in proposed and (face.id, _eyes_of(face)) not in accepted
        ]
        estimates, labels = estimates if is_label else unselected(estimates), unselected(scene.labels)
        self._groups = [
            *(
                _FaceGroup(faces, theme.further_colour(layers.index(x)), x.is_run, scheme=x.scheme)
                for x, faces in scene.others
            ),
            _FaceGroup(estimates, theme.ESTIMATE, is_estimate=True, scheme=(scene.run or scene).scheme),
            _FaceGroup(unselected(scene.proposals), theme.PROPOSAL, scheme=scene.scheme),
            _FaceGroup([face for face in labels if face.ignored], theme.IGNORED, scheme=scene.scheme),
            _FaceGroup([face for face in labels if not face.ignored], theme.LABEL, scheme=scene.scheme),
        ]

    def draw(
        self, painter: QPainter, viewport: Viewport, pose: bool, circles: bool, is_dragging: bool
    ) -> None:
        """An estimator's eyes are hidden during a drag, so that they cannot guide an independent label."""
        groups = [group for group in self._groups if not (is_dragging and group.is_estimate)]
        in_sight = [(group, places) for group in groups if (places := group.in_sight(viewport))]
        self._room = CaptionRoom(*viewport.size)
        if sum(len(places) for _, places in in_sight) > _MOST_DRAWN_IN_FULL:
            for group, places in in_sight:
                drawing.draw_sketch(painter, viewport, group.sketch(places, viewport.zoom), group.colour)
        else:
            faces = [(group.faces[place], group) for group, places in in_sight for place in places]
            for face, group in faces:
                _draw_face(painter, viewport, face, group, pose)
            self._draw_captions(painter, viewport, faces)
        for face in self._scene.labels if circles else ():
            centre, radius = matching_circle(face)
            path = QPainterPath()
            path.addEllipse(viewport.to_widget(centre), radius * viewport.zoom, radius * viewport.zoom)
            drawing.stroke(painter, path, theme.UNTOUCHED, 1.0)

    def draw_selected(
        self, painter: QPainter, viewport: Viewport, face: Face, active: Collection[Side | int], pose: bool
    ) -> CaptionRoom:
        """Returns what room the captions have left."""
        faces, room = self._with_partner(face), self._room.copy()
        _draw_face(painter, viewport, *faces[0], pose, active, width=2.6)
        for caption in self._placed(painter, viewport, room, faces):
            drawing.draw_caption(painter, *caption)
        return room

    def _with_partner(self, face: Face) -> list[_Grouped]:
        colour = colour_of(self._scene, face)
        faces = [(face, _FaceGroup([], colour, colour == theme.ESTIMATE, self._scene.scheme_of(face)))]
        if self._partner and self._partner.id != face.id:
            faces.append((self._partner, _FaceGroup([], theme.ESTIMATE, is_estimate=True)))
        return faces

    def _draw_captions(self, painter: QPainter, viewport: Viewport, faces: list[_Grouped]) -> None:
        """Room is kept for those of the selected face. Then labels come first, and further layers last."""
        selected = self._with_partner(self._selected) if self._selected else []
        kept = self._placed(painter, viewport, self._room, selected)
        captioned = [
            (face, group)
            for face, group in reversed(faces)
            if face is not self._partner
            and (len(faces) <= 2 or face.size * viewport.zoom >= _SMALLEST_CAPTIONED)
        ]
        for caption in self._placed(painter, viewport, self._room, captioned):
            drawing.draw_caption(painter, *caption)
        for area, _, _ in kept:
            self._room.release(area)

    def _placed(
        self, painter: QPainter, viewport: Viewport, room: CaptionRoom, faces: list[_Grouped]
    ) -> list[tuple[Area, str, str]]:
        return [
            (area, text, group.colour)
            for face, group in faces
            if (text := self._caption(face, group))
            and (area := drawing.place_caption(painter, viewport, room, face, text, not group.is_estimate))
        ]

    def _caption(self, face: Face, group: _FaceGroup) -> str:
        if face.ignored or face.roll is None:
            return "ignored" if face.ignored else ""
        truth = self._scene.truth_of.get(face.id) if group.is_estimate else None
        doubt = " ?" if group.colour == theme.PROPOSAL else ""
        if (truth or face).is_profile:
            error = geodesic_between(face, truth) if truth else None
            text = "profile" if face.yaw is None else f"yaw {face.yaw:+.0f}°"
            return text + doubt if error is None else f"{text}, {error:.1f}° off"
        if truth and truth.roll is not None:
            return f"{face.roll:+.1f}°, roll error {wrap(face.roll - truth.roll):+.1f}°"
        return f"{face.roll:+.1f}°" + doubt


def _eyes_of(face: Face) -> tuple[object, ...]:
    """Rounded, since the mean of an outline that was laid round an eye is that eye only to rounding."""
    eyes = face.right_eye, face.left_eye
    return tuple(eye and (round(eye.x, 6), round(eye.y, 6), eye.visible) for eye in eyes)


def _draw_face(
    painter: QPainter,
    viewport: Viewport,
    face: Face,
    group: _FaceGroup,
    pose: bool,
    active: Collection[Side | int] = (),
    width: float = 1.5,
) -> None:
    drawing.draw_box(painter, viewport, face, group.colour, width)
    drawing.draw_points(painter, viewport, face, group.scheme, group.colour, active)
    if pose and group.colour != theme.PROPOSAL and face.size * viewport.zoom >= _SMALLEST_CAPTIONED:
        drawing.draw_pose(painter, viewport, face, group.colour)


def colour_of(scene: Scene, face: Face) -> str:
    if scene.is_label(face):
        return theme.IGNORED if face.ignored else theme.LABEL
    return theme.PROPOSAL if scene.is_proposal(face) else theme.ESTIMATE
