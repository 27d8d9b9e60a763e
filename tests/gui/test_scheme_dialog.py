import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from eyeline.core import CLICKED, EYES, Face, Points, built_in_scheme, load_scheme
from eyeline.gui.app import views


def test_a_scheme_is_made_by_naming_points_and_clicking_them(user, photos, tmp_path, monkeypatch):
    user.open(photos).click((100, 100), (200, 100))
    dialog = views.open_scheme(user.window)
    user.press("End", on=dialog.start)
    assert not dialog.use.isEnabled()
    for name in ("right_eye", "left_eye", "right_ear", "left_ear", "left_ear"):
        QTest.keyClicks(dialog.new_point, name)
        QTest.keyClick(dialog.new_point, Qt.Key.Key_Return)
    assert "two points are named" in dialog.status.text()
    user.click((100, 100), (200, 100), (60, 50), (240, 50), view=dialog.example)
    dialog.table.selectAll()
    user.click_on(dialog.tools["Line"])
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "cat.json"), ""))
    user.click_on(dialog.save)
    user.click_on(dialog.use)
    scheme = user.session.layers.labels.scheme
    assert (scheme.mirror, scheme.right_eye, scheme.lines) == ([1, 0, 3, 2], (0,), ((0, 1, 2, 3),))
    assert scheme.shape[2] == pytest.approx((-0.9, -0.5), abs=0.001)
    assert load_scheme(tmp_path / "cat.json") == scheme
    user.press("Ctrl+Z")
    assert user.session.layers.labels.scheme == EYES


def test_the_pose_panel_offers_a_fitted_head_for_a_face_with_a_nose_and_mouth(user, photos):
    panel, five = user.open(photos).panel("pose"), built_in_scheme("five")
    user.click((20, 20), (60, 20))
    assert panel.accept_fit.isHidden()
    xy = np.array(five.shape) * 60 + (200, 100) + np.outer((0, 0, 1, 0, 0), (-12, 10))
    face = Face(points=Points.of(five, xy), eyes_source=CLICKED)
    user.session.document.project.add_faces(user.session.layers.labels, user.session.images.current, [face])
    user.session.layers.reload()
    user.session.selection.select(face)
    user.wait(lambda: panel.accept_fit.isVisible() and panel.accept_fit.isEnabled())
    assert "5 points" in panel.fitted.text()
    user.click_on(panel.accept_fit)
    assert (10 < user.saved[1].yaw < 25, user.saved[1].pose_source) == (True, CLICKED)


def test_points_added_on_a_picture_with_no_marked_face_are_placed_by_its_eyes(user, photos):
    dialog = views.open_scheme(user.open(photos).window)
    QTest.keyClicks(dialog.new_point, "nose")
    QTest.keyClick(dialog.new_point, Qt.Key.Key_Return)
    assert "first click the two eyes" in dialog.status.text()
    user.click((200, 100), (100, 100), view=dialog.example)
    assert 'Click "nose"' in dialog.status.text()
    user.click((150, 160), view=dialog.example)
    user.click_on(dialog.use)
    shape = np.array(user.session.layers.labels.scheme.shape)
    assert shape == pytest.approx(np.array([(-0.5, 0), (0.5, 0), (0, 0.6)]), abs=0.001)
