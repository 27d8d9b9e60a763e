from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt

from eyeline.core import Edit, LayerChange, Scheme, built_in_scheme
from eyeline.core.store.project import Project

RIGHT, LEFT, NOSE, MOUTH = (203, 100), (246, 102), (224, 127), ((204, 141), (243, 144))
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def use(user, scheme):
    layer = user.session.layers.labels
    scheme = built_in_scheme(scheme) if isinstance(scheme, str) else scheme
    user.session.edits.apply(Edit("choose points", [LayerChange(layer, replace(layer, scheme=scheme))]))
    return user


def points(user):
    return user.saved[0].points_in(user.session.layers.labels.scheme)


def hint(user):
    return user.window.status.hint.text()


@pytest.fixture
def five(user, photos):
    return use(user.open(photos), "five")


@pytest.fixture
def laid(user, photos):
    use(user.open(photos), "ibug68").click(RIGHT, LEFT)
    user.canvas.zoom_to(user.saved[0])
    return user


def test_five_clicks_make_five_points_and_each_is_an_undo_step(five):
    five.click(LEFT, RIGHT)
    assert hint(five).startswith("Click nose.") and five.panel("face").point.name.text() == "Next: nose"
    five.click(NOSE, NOSE, *MOUTH)  # a double click counts once
    assert points(five).xy == pytest.approx(np.array([RIGHT, LEFT, NOSE, *MOUTH]))
    five.press("Ctrl+Z", "Ctrl+Z")
    assert (points(five).count, five.session.selection.next_point) == (3, 3)
    five.press("Ctrl+Shift+Z")
    assert five.session.selection.next_point == 4
    five.press("Ctrl+Z")
    five.click((200, 140))
    assert points(five)["right_mouth"].point == pytest.approx((200, 140))


def test_keys_skip_and_hide_and_the_face_can_be_completed_later(five):
    five.click(RIGHT, LEFT)
    five.press("S")
    five.mouse(QEvent.Type.MouseMove, MOUTH[0])
    five.press("H", "Esc")
    assert points(five).states.tolist() == [2, 2, 0, 1, 0]
    assert points(five)[3].point == pytest.approx(MOUTH[0])
    five.press("Tab", "S")
    five.click(NOSE, MOUTH[1])
    assert points(five).states.tolist() == [2, 2, 2, 1, 2]


def test_advancing_waits_for_the_last_point(five):
    five.session.options.set("advance", True)
    five.click(RIGHT, LEFT, NOSE, MOUTH[0])
    assert five.session.images.current.path == "a.png"
    five.click(MOUTH[1])
    assert five.session.images.current.path == "b.png"


def test_delete_takes_the_selected_point_and_otherwise_the_face(five):
    five.click(RIGHT, LEFT, NOSE, *MOUTH, NOSE)
    five.press("Del", "Del")
    assert points(five).states.tolist() == [2, 2, 0, 2, 2]
    five.press("Esc", "Tab", "Del")
    assert five.saved == []


def test_an_eye_is_a_point_like_any_other(five):
    five.click(RIGHT, LEFT, NOSE, *MOUTH)
    five.press("2", "Right", ".", "Shift+Down", "H")
    assert five.saved[0].left_eye.point == pytest.approx((247, 102))
    assert points(five)["nose"] == pytest.approx((224, 137, False))


def test_a_scheme_without_eyes_starts_from_its_first_point(user, photos):
    use(user.open(photos), Scheme.named("ears", ("right_ear", "left_ear", "chin")))
    assert hint(user).startswith("Click right_ear")
    user.click((180, 100), (270, 100), (225, 170))
    assert (user.saved[0].size, points(user).count) == (pytest.approx(90), 3)
    diagram = user.panel("face").point.diagram
    right, left, chin = diagram.positions()
    assert right.y() == pytest.approx(left.y()) and right.x() < chin.x() < left.x() and chin.y() > left.y()
    assert diagram.grab().width() > 0


def test_untouched_points_outlast_reopening_and_keep_an_image_from_being_done(laid, photos):
    chin = points(laid)[8].point
    laid.drag(chin, (chin[0], chin[1] + 5))
    with Project.open(photos) as other:
        assert len(other.faces(other.layer(), other.image("a.png"))[0].points.untouched) == 67
    for key in ("Space", "Shift+Space"):
        laid.press(key)
        assert not laid.session.faces.scene.marks.done and "67 points" in hint(laid)
    laid.press("Del")
    assert points(laid).count == 1
    laid.press("Ctrl+Z", "Space", "Return", "Shift+Space")
    assert (points(laid).count, points(laid).untouched) == (68, ())
    assert laid.session.faces.scene.marks.done


def test_an_older_label_is_completed_with_the_shape(user, photos):
    user.open(photos).click(RIGHT, LEFT)
    use(user, "wflw98").press("Shift+S")
    assert (points(user).count, len(points(user).untouched)) == (98, 96)


def test_a_band_and_modified_clicks_select_points_that_move_together(laid):
    before = points(laid).xy
    laid.drag(before[48:].min(axis=0) - 1, before[48:].max(axis=0) + 1, keys=CTRL)
    laid.click(tuple(before[8]), keys=SHIFT)
    laid.click(tuple(before[48]), keys=CTRL)
    chosen = [8, *range(49, 68)]
    assert list(laid.session.selection.points) == chosen
    laid.drag(tuple(before[8]), tuple(before[8] + (3, 4)))
    expected = before.copy()
    expected[chosen] += (3, 4)
    assert points(laid).xy == pytest.approx(expected)
    laid.click(tuple(expected[8]))
    assert laid.session.selection.points == (8,)


def test_a_dragged_point_pulls_its_untouched_neighbours_unless_alt_is_held(laid):
    before = points(laid).xy
    laid.drag(tuple(before[8]), tuple(before[8] + (0, 5)), keys=Qt.KeyboardModifier.AltModifier)
    assert np.flatnonzero((points(laid).xy != before).any(axis=1)).tolist() == [8]
    laid.drag(tuple(before[6]), tuple(before[6] + (0, 5)))
    steps = (points(laid).xy - before)[:, 1]
    assert steps[[6, 8, 19]] == pytest.approx([5, 5, 0]) and 5 > steps[5] > steps[4] > 0
    assert len(points(laid).untouched) == 66


def test_the_box_and_the_proposal_keep_their_gestures(laid):
    asked = []
    laid.canvas.proposal_requested.disconnect()
    laid.canvas.proposal_requested.connect(asked.append)
    laid.canvas.fit()
    laid.click((40, 40), keys=CTRL)
    laid.drag((20, 20), (80, 80), keys=SHIFT)
    assert asked == [pytest.approx((40, 40))] and laid.saved[1].size == pytest.approx(60)


def test_the_panel_selects_drags_and_types_a_point(laid):
    panel = laid.panel("face").point
    laid.click_on(panel.diagram, panel.diagram.positions()[30].toPoint())
    x, y = points(laid)[30].point
    assert (panel.name.text(), panel.coordinates[0].value()) == ("p30", round(x, 2))
    laid.drag((x + 3, y), (x + 4.5, y), view=panel.close_up)
    panel.coordinates[1].setValue(130.25)
    assert points(laid)[30].point == pytest.approx((x + 1.5, 130.25))


def test_a_key_spaces_a_contour_evenly(laid):
    laid.press(".", ".", *["Down"] * 6, "Shift+E")
    gaps = np.linalg.norm(np.diff(points(laid).xy[:17], axis=0), axis=1)
    assert gaps == pytest.approx(gaps.mean(), rel=0.03)


def test_enter_keeps_one_point_after_another(laid):
    laid.press(",", "Return", "Return")
    assert (points(laid).untouched, laid.session.selection.points) == (tuple(range(1, 67)), (1,))


def test_completing_a_proposal_accepts_it_as_assisted(new_user, photos):
    user = use(new_user(proposals=True).open(photos), "ibug68")
    user.wait(lambda: user.session.faces.scene.proposals)
    user.press("S")
    user.click((NOSE[0] - 50, NOSE[1]))
    assert points(user).placed.tolist() == [0, 30, 48, 54]
    assert (str(user.saved[0].eyes_source), user.session.selection.next_point) == (
        "accepted:eyenet+edited",
        1,
    )


def test_a_face_too_small_to_show_its_points_is_dragged_by_its_eyes(laid):
    before = points(laid).xy
    laid.canvas.zoom_by(0.15 / laid.canvas.viewport.zoom)
    laid.drag(tuple(before[36]), tuple(before[36] - (30, 0)))
    assert np.flatnonzero((points(laid).xy != before).any(axis=1)).tolist() == list(range(36, 42))


def test_the_close_up_holds_points_that_lie_outside_the_face(user, photos):
    ear = 130, 20
    use(user.open(photos), Scheme.named("cat", ["right_eye", "left_eye", "right_ear"])).click(
        RIGHT, LEFT, ear
    )
    view = user.panel("face").upright
    assert view.rect().contains(view.viewport.to_widget(ear).toPoint())
