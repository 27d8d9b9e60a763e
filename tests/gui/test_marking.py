import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from eyeline.core.face import CLICKED
from eyeline.core.store.project import Project
from eyeline.gui.canvas.loupe import loupe_rect
from eyeline.gui.dialogs.which_way_up import UpDialog

RIGHT, LEFT = (203.3, 100.6), (246.4, 102.8)


@pytest.fixture
def marked(user, photos):
    user.open(photos).click(RIGHT, LEFT)
    return user


def eyes(user):
    return np.array(user.saved[0].visible_eyes)


def close_to(*points):
    return pytest.approx(np.array(points), abs=1e-6)


@pytest.mark.parametrize("clicks", [(RIGHT, LEFT), (LEFT, RIGHT)])
def test_two_clicks_in_either_order_make_a_saved_face(user, photos, clicks):
    user.open(photos).click(*clicks)
    with Project.open(photos) as other:
        [face] = other.faces(other.layer(), other.image("a.png"))
    assert np.array(face.visible_eyes) == close_to(RIGHT, LEFT)
    assert face.eyes_source == CLICKED
    assert "Roll +2.92°; 1 px of error is 1.33°" in user.panel("face").summary.text()


def test_a_double_click_or_a_click_beside_the_picture_makes_no_face(user, photos):
    user.open(photos).click(RIGHT, RIGHT, (200, -15))
    assert user.saved == []
    assert user.window.editor.first_eye is None


def test_up_is_the_views_up_and_one_key_turns_the_face_over(user, photos):
    user.open(photos).press("E", "E")
    user.click(RIGHT, LEFT)
    assert eyes(user) == close_to(LEFT, RIGHT)
    user.press("U")
    assert eyes(user) == close_to(RIGHT, LEFT)


def test_near_vertical_eyes_ask_which_way_is_up(user, photos):
    user.open(photos).click((100, 60), (102, 120))
    assert user.saved == []
    user.click_on(user.window.findChild(UpDialog).findChildren(QToolButton)[1])
    assert user.saved[0].roll == pytest.approx(-91.9, abs=0.1)


@pytest.mark.parametrize(("keys", "roll"), [((), 180), (("B",), 0)])
def test_up_comes_from_a_matching_estimate_unless_blind(user, demo, keys, roll):
    user.open(demo).go_to("upside_down")
    user.run("sweep")
    points = user.saved[0].visible_eyes
    user.press("Tab", "Del", *keys)
    assert bool(user.session.faces.scene.estimates) == (not keys)
    user.click(*points)
    assert abs(user.saved[0].roll) == pytest.approx(roll, abs=0.01)
    assert not user.saved[0].is_assisted


def test_a_drag_moves_an_eye_without_a_jump_and_is_one_undo_step(marked):
    marked.drag((204.3, 100.6), (194.3, 110.6))
    assert eyes(marked) == close_to((193.3, 110.6), LEFT)
    marked.press("Ctrl+Z")
    assert eyes(marked) == close_to(RIGHT, LEFT)
    marked.press("Ctrl+Shift+Z")
    assert eyes(marked) == close_to((193.3, 110.6), LEFT)


def test_a_click_that_slips_on_an_eye_only_selects_it(marked):
    marked.drag(LEFT, (LEFT[0] + 0.4, LEFT[1]))
    assert eyes(marked) == close_to(RIGHT, LEFT)
    assert marked.session.selection.eye == "left"


def test_escape_takes_back_a_drag(marked):
    marked.mouse(QEvent.Type.MouseButtonPress, LEFT)
    marked.mouse(QEvent.Type.MouseMove, (300, 150))
    marked.press("Esc")
    marked.mouse(QEvent.Type.MouseButtonRelease, (300, 150))
    assert eyes(marked) == close_to(RIGHT, LEFT)


def test_arrows_nudge_by_a_pixel_a_tenth_or_ten(marked):
    marked.press("2", "Right", "Alt+Up", "Shift+Down")
    assert eyes(marked) == close_to(RIGHT, (247.4, 112.7))
    marked.press("E", "Right")  # the view's right is now the image's up
    assert eyes(marked) == close_to(RIGHT, (247.4, 111.7))


def test_a_deleted_face_and_an_undo_both_outlast_reopening(marked, new_user, photos):
    marked.click((20, 20), (60, 20))
    marked.press("Ctrl+Z", "Tab", "Del")
    marked.window.close()
    assert new_user().open(photos).saved == []


def test_undo_is_unlimited_and_shows_the_image_that_it_changes(marked):
    marked.press("1", *["Right"] * 40, "D")
    assert marked.session.images.current.path == "b.png"
    marked.press(*["Ctrl+Z"] * 40)
    assert marked.session.images.current.path == "a.png"
    assert eyes(marked) == close_to(RIGHT, LEFT)


def test_one_eye_and_a_box_make_a_profile(user, photos):
    user.open(photos).click(RIGHT)
    user.drag((190, 60), (270, 160), keys=Qt.KeyboardModifier.ShiftModifier)
    [face] = user.saved
    assert (face.right_eye, face.roll) == (None, None)
    assert (*face.left_eye.point, *face.centre, face.size) == pytest.approx((*RIGHT, 230, 110, 100))
    user.drag((280, 160), (290, 170))
    assert user.saved[0].size == pytest.approx(120)


def test_keys_hide_an_eye_ignore_a_face_and_flag_and_annotate_an_image(marked):
    marked.press("1", "H", "I", "F", "M")
    QTest.keyClicks(marked.panel("face").image_note, "a <b>dark</b> photo")
    marked.window.menus.actions["done_next"].trigger()  # as the toolbar does, with the note still open
    assert marked.session.faces.scene.marks.note == ""
    marked.press("A")
    marks, [face] = marked.session.faces.scene.marks, marked.saved
    assert (marks.done, marks.flagged, marks.note) == (True, True, "a <b>dark</b> photo")
    assert face.ignored and not face.right_eye.visible and face.left_eye.visible


def test_the_face_panel_drags_and_types_points(marked):
    panel = marked.panel("face")
    marked.drag(LEFT, (247.65, 103.1), view=panel.eyes["left"])
    assert eyes(marked) == close_to(RIGHT, (247.65, 103.1))
    marked.drag(RIGHT, (199, 100), view=panel.upright)
    box = panel.coordinates["right", 1]
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "98.25")
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert eyes(marked) == close_to((199, 98.25), (247.65, 103.1))


def test_tone_changes_the_view_and_nothing_else(marked, photos):
    before, shown = (photos / "a.png").read_bytes(), marked.canvas.grab().toImage().pixelColor(200, 200)
    marked.press("End", on=marked.panel("view").sliders["Gamma"])
    assert marked.canvas.grab().toImage().pixelColor(200, 200).lightness() > shown.lightness()
    assert (photos / "a.png").read_bytes() == before
    assert eyes(marked) == close_to(RIGHT, LEFT)


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(user, photos):
    canvas, at = user.open(photos).canvas, QPointF(150, 120)
    centre = at + QPointF(0.5, 0.5) / canvas.devicePixelRatioF()
    under, zoom = canvas.viewport.to_image(centre), canvas.viewport.zoom
    no = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas, QWheelEvent(at, at, QPoint(), QPoint(0, 600), *no))
    assert canvas.viewport.zoom > 3 * zoom
    assert canvas.viewport.to_image(centre) == pytest.approx(under)
    user.drag(under, (under[0] + 10, under[1]))
    assert canvas.viewport.to_image(centre) == pytest.approx((under[0] - 10, under[1]))
    assert user.window.editor.first_eye is None
    user.press("Ctrl+F")
    assert canvas.viewport.zoom == pytest.approx(zoom)


@pytest.fixture
def one_white_pixel(user, tmp_path):
    (tmp_path / "dot").mkdir()
    pixels = np.zeros((41, 61), np.uint8)
    pixels[20, 30] = 255
    Image.fromarray(pixels).save(tmp_path / "dot" / "dot.png")
    return user.open(tmp_path / "dot")


def screen(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4).copy()


@pytest.mark.parametrize("keys", [("Ctrl+0",), ("Ctrl+F",), ("+", "+", "+"), ("E", "+")])
def test_a_click_on_a_pixel_as_drawn_lands_on_that_pixel(one_white_pixel, keys):
    user = one_white_pixel
    user.press(*keys)
    shown, ratio = screen(user.canvas)[..., 1], user.canvas.devicePixelRatioF()
    rows, columns = np.nonzero(shown == 255)
    assert set(np.unique(shown[rows.min() - 3 : rows.max() + 4, columns.min() - 3 : columns.max() + 4])) == {
        0,
        255,
    }
    at = QPointF(columns.mean(), rows.mean()) / ratio
    point = user.canvas.viewport.to_image(at + QPointF(0.5, 0.5) / ratio)
    user.click(point)
    tolerance = 1e-6 if keys == ("Ctrl+0",) else 0.51 / (user.canvas.viewport.zoom * ratio)
    assert user.window.editor.first_eye == pytest.approx((30, 20), abs=tolerance)


def test_the_marker_is_drawn_where_the_mouse_was(one_white_pixel):
    user = one_white_pixel
    QTest.mouseClick(user.canvas, Qt.MouseButton.LeftButton, pos=QPoint(300, 200))
    QApplication.sendEvent(user.canvas, QEvent(QEvent.Type.Leave))
    shown, ratio = screen(user.canvas).astype(int), user.canvas.devicePixelRatioF()
    green = (shown[..., 1] - shown[..., 2]).clip(0) * (shown[..., 2] < 100)
    rows, columns = np.indices(green.shape)
    centre = (columns * green).sum() / green.sum(), (rows * green).sum() / green.sum()
    assert centre == pytest.approx((300 * ratio, 200 * ratio), abs=0.15)


def test_the_loupe_magnifies_what_is_under_the_pointer(one_white_pixel):
    user = one_white_pixel
    user.press("Ctrl+0", "+", "+", "+")
    user.mouse(QEvent.Type.MouseMove, (30, 20))
    middle = loupe_rect(user.canvas.viewport, user.canvas.viewport.to_widget((30, 20))).center()
    x, y = (round(value * user.canvas.devicePixelRatioF()) for value in middle.toTuple())
    assert screen(user.canvas)[y - 1 : y + 1, x - 1 : x + 1].min() == 255


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_points_are_exact_on_hidpi_screens(scale, python):
    chosen = "lands_on_that_pixel or where_the_mouse_was or loupe"
    done = python(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", chosen, QT_SCALE_FACTOR=scale
    )
    assert "6 passed" in done.stdout, done.stdout
