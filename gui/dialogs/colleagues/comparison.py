"""One disagreement in pictures: each person's face large, and close-ups with both."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from eyeline.core import EYES, SIDES, Face, Point, Scheme
from eyeline.core.attributes import values_in_words
from eyeline.core.geometry.plane import midpoint, wrap
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.labelling.merging.differences import Spot, is_swapped
from eyeline.core.labelling.merging.layer_merge import Disagreement
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.state.display import DisplaySettings
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, column, described, plain_label, row

COLOURS = theme.LABEL, theme.further_colour(0)  # mine and theirs
_FACE_FRAMING, _LONE_FRAMING, _SPOT_FRAMING = 1.35, 2.5, 0.2  # in face sizes
_CLOSE_UPS = 3
_SAME_WAY_UP = 45  # degrees


class _Framing(NamedTuple):
    centre: Point
    side: float
    turn: float


class _Pane(QWidget):
    """A part of a picture, with faces drawn on it."""

    def __init__(self, name: str, display: DisplaySettings, is_close_up: bool) -> None:
        super().__init__()
        described(self, name)
        self._display, self._is_close_up = display, is_close_up
        self.picture: Pyramid | None = None
        self.framing = _Framing((0, 0), 1, 0)
        self.faces: Sequence[tuple[Face, str]] = ()
        self._scheme = EYES
        self.setMinimumSize(110, 70)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_faces(
        self, picture: Pyramid | None, framing: _Framing, faces: Sequence[tuple[Face, str]], scheme: Scheme
    ) -> None:
        self.picture, self.framing, self.faces, self._scheme = picture, framing, faces, scheme
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        centre, side, turn = self.framing
        viewport = Viewport((self.width(), self.height()), turn=turn).framing(centre, side)
        with QPainter(self) as painter:
            if not self.picture:
                painter.fillRect(self.rect(), theme.backdrop())
                return
            tone, ratio = self._display.tone, self.devicePixelRatioF()
            painter.drawImage(0, 0, drawing.render_picture(self.picture, viewport, tone, ratio, smooth=True))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for face, colour in self.faces:
                if not self._is_close_up:
                    drawing.draw_box(painter, viewport, face, colour)
                    drawing.draw_pose(painter, viewport, face, colour)
                drawing.draw_points(painter, viewport, face, self._scheme, colour)


class Comparison(QWidget):
    def __init__(self, display: DisplaySettings) -> None:
        super().__init__()
        self.panes = [_Pane(name, display, is_close_up=False) for name in ("My face", "Their face")]
        self.close_ups = [_Pane(f"Close-up {n + 1}", display, is_close_up=True) for n in range(_CLOSE_UPS)]
        self.titles = [theme.styled(_line(), "heading") for _ in self.panes]
        self.details = [theme.styled(_line(), "quiet") for _ in self.panes]
        self.captions = [theme.styled(_line(), "quiet") for _ in self.close_ups]
        layout = row(on=self, margins=NO_MARGINS)
        for title, pane, details, colour in zip(self.titles, self.panes, self.details, COLOURS, strict=True):
            (swatch := QLabel()).setPixmap(theme.swatch(colour).pixmap(16))
            layout.addLayout(column(row(swatch, title, grow=title), pane, details, grow=pane), 5)
        beside = [part for parts in zip(self.captions, self.close_ups, strict=True) for part in parts]
        layout.addLayout(column(*beside, spacing=2), 3)

    def show_disagreement(self, disagreement: Disagreement, picture: Pyramid | None, scheme: Scheme) -> None:
        case = disagreement.case
        versions = case.mine, case.theirs
        drawn = [[(face, colour)] if face else [] for face, colour in zip(versions, COLOURS, strict=True)]
        faces = [face for face in versions if face]
        whole = _framing_of(faces)
        for at, whose in enumerate(("Mine", "Theirs")):
            self.titles[at].setText(f"{whose}: {case.names[at]}")
            self.details[at].setText(_described(versions[at]))
            self.panes[at].show_faces(picture, whole, drawn[at], scheme)
        spots = _spots(disagreement, faces)
        for at, (caption, pane) in enumerate(zip(self.captions, self.close_ups, strict=True)):
            caption.setVisible(at < len(spots))
            pane.setVisible(at < len(spots))
            if at < len(spots):
                name, centre, span = spots[at]
                caption.setText(name.removeprefix("the ").capitalize())
                side = max(_SPOT_FRAMING * faces[0].box.size, 1.5 * span)
                pane.show_faces(picture, _Framing(centre, side, whole.turn), drawn[0] + drawn[1], scheme)


def _line() -> QLabel:
    """A label that never makes its column wider."""
    label = plain_label()
    label.setWordWrap(False)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return label


def _framing_of(faces: list[Face]) -> _Framing:
    """Upright, unless which way is up may be the mistake."""
    first, last = faces[0].box, faces[-1].box
    if len(faces) == 1:
        return _Framing(first.centre, _LONE_FRAMING * first.size, 0)
    side = _FACE_FRAMING * max(first.size, last.size) + math.dist(first.centre, last.centre)
    turn = -first.tilt if abs(wrap(first.tilt - last.tilt)) < _SAME_WAY_UP else 0
    return _Framing(midpoint(first.centre, last.centre), side, turn)


def _spots(disagreement: Disagreement, faces: list[Face]) -> list[Spot]:
    """The eyes, and the other points that differ most."""
    eyes, whose = [], "the"
    if is_swapped(faces[0], faces[-1]):
        faces, whose = [faces[0], faces[-1].with_sides_swapped()], "my"
    for side in SIDES:
        if points := [eye.point for face in faces if (eye := face.eye(side))]:
            eyes.append(
                Spot(f"{whose} {side} eye", midpoint(points[0], points[-1]), math.dist(points[0], points[-1]))
            )
    differing = [each.spot for each in disagreement.differences if each.spot]
    wanted = list({spot.name: spot for spot in (*differing, *eyes)})[:_CLOSE_UPS]
    spots = [
        spot for name, spot in {each.name: each for each in (*eyes, *differing)}.items() if name in wanted
    ]
    return spots or [Spot("the face", faces[0].box.centre, faces[0].box.size)]


def _described(face: Face | None) -> str:
    if not face:
        return "No face here"
    angles = (("yaw", face.yaw), ("pitch", face.pitch))
    parts = [
        face.eyes_source.in_words if face.eyes_source else "",
        *(f"{name} {angle:.0f}°" for name, angle in angles if angle is not None),
        "ignored" if face.ignored else "",
        face.person,
        *values_in_words([face.attributes]),
        face.note,
    ]
    return ", ".join(filter(None, parts))
