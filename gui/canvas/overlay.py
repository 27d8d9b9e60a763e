"""Drawing a scene's faces: in full when few are in sight, and as thin lines for a crowd."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter, QPainterPath

from eyeline.core import EYES, Face, Layer, Scene, Scheme, Side
from eyeline.core.face import geodesic_between
from eyeline.core.geometry.plane import wrap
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
    dashed: bool = False
    scheme: Scheme = EYES
    _sketches: dict[tuple[str, bool], list[QLineF]] = field(default_factory=dict)

    def sketch(self, face: Face, zoom: float) -> list[QLineF]:
        key = face.id, bool(face.points) and drawing.shows_points(face, zoom)
        if key not in self._sketches:
            self._sketches[key] = drawing.sketch(face, self.scheme if key[1] else EYES)
        return self._sketches[key]


class Overlay:
    """Everything but the selected face, which changes during a drag and is drawn apart."""

    def __init__(self, scene: Scene, layers: list[Layer], selected: Face | None) -> None:
        self._scene = scene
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
            _FaceGroup(unselected(scene.proposals), theme.PROPOSAL, dashed=True, scheme=scene.scheme),
            _FaceGroup([face for face in labels if face.ignored], theme.IGNORED, scheme=scene.scheme),
            _FaceGroup([face for face in labels if not face.ignored], theme.LABEL, scheme=scene.scheme),
        ]

    def draw(
        self, painter: QPainter, viewport: Viewport, pose: bool, circles: bool, is_dragging: bool
    ) -> None:
        """An estimator's eyes are hidden during a drag, so that they cannot guide an independent label."""
        reach = math.hypot(*viewport.size) / 2 / viewport.zoom
        in_sight = [
            (face, group)
            for group in self._groups
            for face in group.faces
            if math.dist(face.centre, viewport.centre) < reach + face.size
            and not (is_dragging and group.is_estimate)
        ]
        if len(in_sight) > _MOST_DRAWN_IN_FULL:
            for group in self._groups:
                faces = (face for face, own in in_sight if own is group)
                lines = [line for face in faces for line in group.sketch(face, viewport.zoom)]
                drawing.draw_sketch(painter, viewport, lines, group.colour, group.dashed)
        else:
            for face, group in in_sight:
                _draw_face(painter, viewport, face, group, pose)
            for face, group in in_sight:
                has_room = len(in_sight) <= 2 or face.size * viewport.zoom >= _SMALLEST_CAPTIONED
                if has_room and face is not self._partner:
                    self._draw_caption(painter, viewport, face, group)
        for face in self._scene.labels if circles else ():
            centre, radius = matching_circle(face)
            path = QPainterPath()
            path.addEllipse(viewport.to_widget(centre), radius * viewport.zoom, radius * viewport.zoom)
            drawing.stroke(painter, path, "#f5ec5b", 1.0)

    def draw_selected(
        self, painter: QPainter, viewport: Viewport, face: Face, active: Collection[Side | int], pose: bool
    ) -> None:
        colour = colour_of(self._scene, face)
        group = _FaceGroup(
            [], colour, colour == theme.ESTIMATE, colour == theme.PROPOSAL, self._scene.scheme_of(face)
        )
        _draw_face(painter, viewport, face, group, pose, active, width=2.4)
        self._draw_caption(painter, viewport, face, group)
        if self._partner and self._partner.id != face.id:
            self._draw_caption(
                painter, viewport, self._partner, _FaceGroup([], theme.ESTIMATE, is_estimate=True)
            )

    def _draw_caption(self, painter: QPainter, viewport: Viewport, face: Face, group: _FaceGroup) -> None:
        if text := self._caption(face, group):
            drawing.draw_caption(painter, viewport, face, text, group.colour, above=not group.is_estimate)

    def _caption(self, face: Face, group: _FaceGroup) -> str:
        if face.ignored or face.roll is None:
            return "ignored" if face.ignored else ""
        truth = self._scene.truth_of.get(face.id) if group.is_estimate else None
        if (truth or face).is_profile:
            error = geodesic_between(face, truth) if truth else None
            text = "profile" if face.yaw is None else f"yaw {face.yaw:+.0f}°"
            return text + (" ?" if group.dashed else "") if error is None else f"{text}, {error:.1f}° off"
        if truth and truth.roll is not None:
            return f"{face.roll:+.1f}°, error {wrap(face.roll - truth.roll):+.1f}°"
        return f"{face.roll:+.1f}°" + (" ?" if group.dashed else "")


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
    width: float = 1.2,
) -> None:
    drawing.draw_box(painter, viewport, face, group.colour, width, group.dashed)
    drawing.draw_points(painter, viewport, face, group.scheme, group.colour, group.dashed, active)
    if pose and not group.dashed and face.size * viewport.zoom >= _SMALLEST_CAPTIONED:
        drawing.draw_pose(painter, viewport, face)


def colour_of(scene: Scene, face: Face) -> str:
    if scene.is_label(face):
        return theme.IGNORED if face.ignored else theme.LABEL
    return theme.PROPOSAL if scene.is_proposal(face) else theme.ESTIMATE
