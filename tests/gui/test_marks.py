"""Marks show on any photo, differ in more than colour, and keep their captions apart."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter

from eyeline.core import EYES, Face
from eyeline.gui.canvas import drawing
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.widgets import theme

FACE = replace(Face.from_eyes((70, 80), (130, 80)), yaw=40, pitch=20)
VIEW = Viewport((200, 200), (100, 100))


def painted(paint, ground="black"):
    image = QImage(200, 200, QImage.Format.Format_RGB32)
    image.fill(QColor(ground))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(painter)
    return np.frombuffer(image.bits(), np.uint8).reshape(200, 200, 4)[..., :3].max(axis=2)


@pytest.mark.parametrize("copies", [1, 100])
def test_a_crowds_lines_show_on_a_photo_of_their_own_colour(qapp, copies):
    lines = drawing.Sketch(drawing.sketch(FACE, EYES, theme.LABEL).frames * copies, [])
    levels = painted(lambda painter: drawing.draw_sketch(painter, VIEW, lines, theme.LABEL), theme.LABEL)
    assert levels[150, 18:29].min() < 100


@pytest.mark.parametrize(
    "draw",
    [
        drawing.draw_box,
        drawing.draw_pose,
        lambda p, view, face, ink: drawing.draw_points(p, view, face, EYES, ink),
    ],
)
def test_a_label_differs_in_shape_from_an_estimate_and_a_proposal(qapp, draw):
    inks = theme.LABEL, theme.ESTIMATE, theme.PROPOSAL
    label, *others = [painted(lambda painter, ink=ink: draw(painter, VIEW, FACE, ink)) > 128 for ink in inks]
    assert min((label != other).sum() for other in others) > 10


def test_the_captions_of_faces_that_lie_together_do_not_overlap(user, photos, monkeypatch):
    user.open(photos)
    for step in range(4):
        user.window.editor.add_clicked(Face.from_eyes((150 + 9 * step, 100), (200 + 9 * step, 100 + step)))
    user.session.selection.select(user.session.faces.scene.labels[1])
    drawn = {}
    monkeypatch.setattr(drawing, "draw_caption", lambda _, area, text, colour: drawn.update({text: area}))
    user.canvas.grab()
    assert len(drawn) == 4
    assert not any(first.overlaps(second) for first, second in combinations(drawn.values(), 2))
