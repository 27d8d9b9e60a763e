from itertools import combinations

import numpy as np
from hypothesis import given, strategies as st

from eyeline.core import EYES, Face
from eyeline.core.captions import Area, CaptionRoom
from eyeline.core.colours import LABEL, rgb
from eyeline.core.formats.face_drawing import Drawn, draw_faces

FACE = Area(100, 100, 160, 160)


def test_a_caption_is_centred_on_its_side_and_the_next_one_makes_way():
    room = CaptionRoom(400, 300)
    assert room.take(40, 16, FACE, above=True) == Area(110, 82, 150, 98)
    second = room.take(40, 16, FACE, above=True)
    assert second == Area(110, 162, 150, 178)
    room.release(second)
    assert room.take(40, 16, FACE, above=False) == second


@given(st.lists(st.tuples(st.floats(-60, 400), st.floats(-60, 300), st.integers(10, 150), st.booleans())))
def test_captions_never_overlap_or_leave_the_picture(wishes):
    room = CaptionRoom(400, 300)
    taken = [room.take(width, 16, Area(x, y, x + 60, y + 60), above) for x, y, width, above in wishes]
    placed = [area for area in taken if area]
    assert not any(first.overlaps(second) for first, second in combinations(placed, 2))
    assert all(min(area) >= 0 and area.right <= 400 and area.bottom <= 300 for area in placed)
    assert not wishes or taken[0]


def test_an_overlay_counts_the_captions_that_have_no_room():
    faces = [Drawn(Face.from_eyes((180, 200), (220, 200)), EYES, False)] * 12
    assert draw_faces(np.zeros((400, 400, 3), np.uint8), faces[:4]) == 0
    assert draw_faces(np.zeros((400, 400, 3), np.uint8), faces) >= 4


def test_an_overlays_line_shows_on_a_photo_of_its_own_colour():
    canvas, face = np.full((400, 400, 3), rgb(LABEL), np.uint8), Face.from_eyes((180, 200), (220, 200))
    draw_faces(canvas, [Drawn(face, EYES, False)])
    side = round(face.box.corners[0][0])
    assert canvas[230, side - 4 : side + 5].max(axis=1).min() < 80
