from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from benchmarks.clips import encode
from eyeline import core
from eyeline.core.attributes import EYE_OPENNESS
from eyeline.gui.dialogs.accept_track import AcceptTrackDialog
from eyeline.gui.panels.attribute_fields import AttributeFields
from eyeline.gui.services.edits import Changed


def two_crossing(image, _):
    """The second is hidden in frames 14 to 16."""
    x, confidence = 10 + 10 * image.frame, 0.2 if image.frame == 35 else 0.9
    faces = [
        core.Face.from_eyes((at - 12, 90), (at + 12, 90), yaw=yaw, pitch=0, confidence=confidence)
        for at, yaw in ((x, 10), (320 - x, -10))
    ]
    return faces[: 1 if 14 <= image.frame <= 16 else 2]


@pytest.fixture
def viewer(user, tmp_path, add_run):
    (tmp_path / "clip").mkdir()
    user.open(encode(tmp_path / "clip" / "a.mp4", [np.full((240, 420, 3), 99, np.uint8)] * 40))
    user.wait(lambda: user.window.player.frames)
    add_run(user.session.document.project, "mine", two_crossing)
    user.session.edits.announce(Changed())
    return user


def labels(user):
    return user.session.document.project.all_faces(user.session.layers.labels)


def legend(panel):
    return [label.text() for label in panel.findChildren(QLabel)]


def accept_second_track(user, last):
    user.press("Tab", "Tab", "Shift+W")
    dialog = user.window.findChild(AcceptTrackDialog)
    dialog.last.setValue(last)
    user.click_on(dialog.go)
    user.window.activateWindow()


def test_a_selected_estimate_is_followed_through_a_crossing(viewer):
    panel = viewer.panel("timeline")
    viewer.press("Tab", "Tab")
    viewer.wait(lambda: "● mine: track 2" in legend(panel))
    assert np.flatnonzero(~panel.scrubber.followed).tolist() == [14, 15, 16]
    assert viewer.panel("face").person.placeholderText() == "track 2"
    viewer.press(*"D" * 20)
    assert viewer.session.selection.face.yaw == -10
    viewer.click_on(panel.smooth)
    viewer.wait(lambda: len(panel.plots["yaw"].listDataItems()) == 2)
    for line in panel.plots["yaw"].listDataItems():
        assert line.getData()[1] == pytest.approx([-10] * 37)
    viewer.press("Esc", "D")
    assert viewer.session.selection.face is None


def test_a_stretch_is_accepted_in_one_undo_step(viewer):
    accept_second_track(viewer, 24)
    assert [face.x for [face] in labels(viewer).values()] == [
        310 - 10 * n for n in (*range(14), *range(17, 25))
    ]
    assert 'Accepted 22 faces as "track 2"' in viewer.window.status.hint.text()
    assert "meets another face 1 time, first at frame 13" in viewer.window.status.hint.text()
    viewer.press("Ctrl+Z")
    assert not labels(viewer)


def test_interpolated_poses_follow_a_corrected_key_frame_in_the_same_step(viewer):
    def set_yaw(frame, yaw):
        viewer.window.player.go_to(frame)
        viewer.window.editor.change_pose(
            "turn", lambda f: replace(f, yaw=yaw, pitch=0, pose_source=core.CLICKED)
        )

    def yaws():
        return [face.yaw for [face] in labels(viewer).values()]

    accept_second_track(viewer, 4)
    set_yaw(0, 0)
    set_yaw(4, 40)
    viewer.press("Shift+Y")
    assert yaws() == pytest.approx([0, 10, 20, 30, 40])
    set_yaw(2, 0)
    assert yaws() == pytest.approx([0, 0, 0, 20, 40])
    viewer.press("Ctrl+Z")
    assert yaws() == pytest.approx([0, 10, 20, 30, 40])


def test_the_least_certain_frames_are_visited_in_order_and_not_when_blind(viewer):
    for key, frame in (("Ctrl+Down", 15), ("Ctrl+Down", 35), ("Ctrl+Up", 15)):
        viewer.press(key)
        assert viewer.session.images.current.frame == frame
    assert "track 2 is lost for 3 frames" in viewer.window.status.hint.text()
    viewer.session.layers.set_blind(True)
    viewer.press("Ctrl+Down")
    assert viewer.session.images.current.frame == 15


def test_an_estimates_eyes_are_plotted_with_their_blinks_and_shown_in_the_face_panel(viewer, add_run):
    def blinking(image, _):
        openness = dict.fromkeys(EYE_OPENNESS.values(), 0.125 if image.frame in (20, 21) else 0.875)
        return [core.Face.from_eyes((100, 180), (130, 180), attributes=openness)]

    panel, session = viewer.panel("timeline"), viewer.session
    viewer.wait(lambda: panel.plots["yaw"].listDataItems())
    assert panel.plots["eyes"].isHidden()
    viewer.click_on(panel.unfold)
    session.document.project.delete_run(session.document.project.layer("mine"))
    run = add_run(session.document.project, "eyes", blinking)
    session.edits.announce(Changed())
    session.layers.choose(run)
    viewer.click_on(panel.smooth)
    viewer.wait(lambda: "● eyes: track 1, 1 blink" in legend(panel))
    line, blinks = panel.plots["eyes"].listDataItems()
    assert panel.plots["eyes"].isVisible() and line.getData()[1].min() == 0.125
    assert blinks.getData()[0] == pytest.approx([20 / 30])
    session.selection.select(session.document.project.faces(run, session.images.current)[0])
    [fields] = (each.fields for each in viewer.panel("face").findChildren(AttributeFields) if each.fields)
    assert [field.text() for field in fields.values()] == ["0.875"] * 2
    assert not any(field.isHidden() for field in fields.values())
    session.selection.select(None)
    assert all(field.isHidden() for field in fields.values())


def test_the_window_ends_no_track_where_the_video_has_no_cut(user, tmp_path, add_run):
    (tmp_path / "clip").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    user.open(encode(tmp_path / "clip" / "a.mp4", [noise] * 60))
    user.wait(lambda: user.window.player.frames)
    project = user.session.document.project
    run = add_run(project, "mine", lambda image, _: [core.Face(x=50 + image.frame // 30 * 4, y=40, size=40)])
    assert user.window.player.tracks.current(run).names == ["track 1"]


def test_the_frames_before_a_key_frame_are_decoded_before_a_step_back_asks(user, tmp_path):
    (tmp_path / "clip").mkdir()
    frames = [np.full((64, 64, 3), shade, np.uint8) for shade in range(200)]
    user.open(encode(tmp_path / "clip" / "a.mp4", frames, options={"g": "80", "sc_threshold": "0"}))
    user.wait(lambda: user.window.player.frames)
    user.window.player.go_to(170)
    readers = user.session.document.project.media._clips
    user.wait(lambda: all(number in readers._readers[0] for number in range(100, 200)))
