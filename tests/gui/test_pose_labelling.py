from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from eyeline.core.demo import portrait
from eyeline.core.face import CLICKED, Face, Origin, Source
from eyeline.core.wire_head import wire_head

EYES = portrait("astronaut")[1].visible_eyes
LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def panel(user, photos):
    user.open(photos).click(*EYES)
    return user.panel("pose")


def type_into(user, field, text):
    user.press("Ctrl+A", on=field)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def start_drag(head, across, down):
    end = head.rect().center() + QPoint(across, down)
    QTest.mousePress(head, LEFT, NO_KEYS, head.rect().center())
    QTest.mouseMove(head, end)
    return lambda: QTest.mouseRelease(head, LEFT, NO_KEYS, end)


def test_dragging_the_head_left_and_up_gives_positive_angles_in_one_undo_step(user, panel):
    release = start_drag(panel.head, -60, -30)
    assert user.saved[0].yaw is None and float(panel.fields["yaw"].text()) > 10
    release()
    [face] = user.saved
    assert face.yaw == pytest.approx(2 * face.pitch, abs=0.2) and face.pitch > 5
    assert face.pose_source == CLICKED
    user.press("Ctrl+Z")
    assert (user.saved[0].yaw, user.saved[0].pose_source) == (None, None)


def test_escape_or_a_plain_click_labels_nothing(user, panel):
    start_drag(panel.head, 0, 1)()
    release = start_drag(panel.head, 50, 0)
    user.press("Esc", on=panel.head)
    release()
    assert user.saved[0].yaw is None and not panel.fields["yaw"].text()


def test_arrow_keys_turn_the_head(user, panel):
    user.press("T")
    assert panel.head.hasFocus()
    user.press("Left", "Shift+Left", "Down", on=panel.head)
    assert (user.saved[0].yaw, user.saved[0].pitch) == (6, -1)


def test_typed_angles_are_saved_and_nonsense_is_refused(user, panel):
    type_into(user, panel.fields["yaw"], "-32,5")
    assert "Set the pitch too" in panel.source.text()
    type_into(user, panel.fields["pitch"], "+12")
    for nonsense in ("up", "95", "nan", ""):
        type_into(user, panel.fields["pitch"], nonsense or " ")
    [face] = user.saved
    assert (face.yaw, face.pitch, face.pose_source) == (-32.5, 12, CLICKED)
    assert panel.fields["pitch"].text() == "12.0" and not panel.fields["roll"].isEnabled()
    user.click_on(panel.clear)
    assert user.saved == [replace(face, yaw=None, pitch=None, pose_source=None)]


def test_an_angle_that_is_being_typed_stays_with_its_own_face(user, panel):
    user.press(on=panel.fields["yaw"])
    QTest.keyClicks(panel.fields["yaw"], "20")
    user.go_to("b.png")
    assert not user.saved and panel.currentIndex() == 0
    user.go_to("a.png")
    assert user.saved[0].yaw == 20


def test_an_accepted_estimate_records_its_source_and_later_edits(user, panel):
    assert not panel.accept.isEnabled()
    user.run("rvm-tree", faces="truth")
    before, [estimate] = user.saved[0], user.session.faces.scene.estimates
    user.click_on(panel.accept)
    source = Source(Origin.ACCEPTED, "rvm-tree")
    assert user.saved == [replace(before, yaw=estimate.yaw, pitch=estimate.pitch, pose_source=source)]
    user.press("Up", on=panel.head)
    assert user.saved[0].pose_source == source.after_edit()


def test_a_pose_set_beside_an_estimate_is_independent_only_in_blind_mode(user, panel):
    user.run("rvm-tree", faces="truth")
    user.press("Up", on=panel.head)
    assert not user.saved[0].pose_source.is_independent
    user.press("Ctrl+Z", "B", "Y")
    assert user.saved[0].yaw is None
    user.press("Up", on=panel.head)
    assert user.saved[0].pose_source == CLICKED


def test_turning_a_proposals_head_accepts_it_as_edited(new_user, photos):
    user = new_user(proposals=True).open(photos)
    user.wait(lambda: user.session.faces.scene.proposals)
    [proposal] = user.session.faces.scene.proposals
    user.press("Shift+Left", on=user.panel("pose").head)
    [face] = user.saved
    assert face.yaw == pytest.approx(proposal.yaw + 5, abs=0.06)
    assert face.pose_source == Source(Origin.ACCEPTED, "eyenet", edited=True)
    assert face.eyes_source == Source(Origin.ACCEPTED, "eyenet")


def test_accepting_an_estimate_without_a_label_makes_one(user, photos, add_run):
    user.open(photos)
    found = Face(x=220, y=120, size=110, roll=3, yaw=40, pitch=-5, confidence=0.9)
    add_run(user.session.document.project, "other", lambda image, labels: [found])
    user.session.layers.reload()
    user.press("Y")
    [face] = user.saved
    assert (face.yaw, face.roll, face.confidence) == (40, 3, None)
    assert face.pose_source == Source(Origin.ACCEPTED, "other")


def test_the_wire_heads_nose_goes_where_the_conventions_say():
    def nose(**pose):
        features = wire_head(Face(x=0, y=0, size=100, **pose))[1]
        return features[2][1]

    assert nose(yaw=30)[0] < nose()[0] - 5
    assert nose(pitch=30)[1] < nose()[1] - 5
