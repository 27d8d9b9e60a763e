import math

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QFileDialog

from benchmarks.clips import encode, moving_photo
from eyeline.core.labelling.carrying import is_carried
from eyeline.core.store.project import Project
from eyeline.gui.services.edits import Changed

PIXELS, TRUTH = zip(*moving_photo(24), strict=True)


@pytest.fixture
def viewer(user, photos):
    user.open(encode(photos / "clip.mp4", PIXELS, options={"crf": "16", "preset": "ultrafast"}))
    user.wait(lambda: user.window.player.frames)
    return user


def labels(user):
    return user.session.document.project.all_faces(user.session.layers.labels)


def carry_from_the_first_frame(user):
    user.click(*TRUTH[0].visible_eyes)
    user.press("Ctrl+Right")
    assert "Carried to 23 frames" in user.window.status.hint.text()


def test_a_video_takes_one_row_and_steps_scrubs_and_plays(viewer):
    rows = viewer.panel("images").rows
    assert [rows.image_at(n).path for n in range(rows.rowCount())] == [
        "a.png",
        "b.png",
        "clip.mp4",
        "sub/c.png",
    ]
    viewer.press("+", "D", "D")
    zoom = viewer.canvas.viewport.zoom
    assert viewer.window.windowTitle() == "clip.mp4 #2 – Eyeline"
    scrubber = viewer.panel("timeline").scrubber
    viewer.click_on(scrubber, QPoint(int(scrubber.width() * 18.5 / 24), 10))
    assert viewer.session.images.current.frame == 18
    viewer.press("V")
    viewer.wait(lambda: not viewer.window.player.is_playing)
    assert (viewer.session.images.current.frame, viewer.canvas.viewport.zoom) == (23, zoom)


def test_a_plot_is_saved_for_print(viewer, monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "roll.svg"), ""))
    carry_from_the_first_frame(viewer)
    panel = viewer.panel("timeline")
    viewer.wait(lambda: panel.scrubber.kinds.any())
    panel.save.menu().actions()[0].trigger()
    assert "Roll against time" in (tmp_path / "roll.svg").read_text("utf-8")


def test_carrying_is_one_undo_step_and_is_plotted(viewer):
    carry_from_the_first_frame(viewer)
    panel = viewer.panel("timeline")
    viewer.wait(lambda: panel.scrubber.kinds.tolist() == [2] + [1] * 23)
    plot = panel.plots["roll"]
    times, rolls = plot.listDataItems()[0].getData()
    assert rolls == pytest.approx([face.roll for face in TRUTH], abs=0.7)
    viewer.click_on(
        plot.viewport(), plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(times[12], rolls[12])))
    )
    assert viewer.session.images.current.frame == 12
    assert viewer.session.selection.face.person == "track 1"
    viewer.press("Ctrl+Z")
    assert len(labels(viewer)) == 1


def test_correcting_a_carried_frame_redoes_its_neighbours_in_the_same_step(viewer):
    carry_from_the_first_frame(viewer)
    before = labels(viewer)
    viewer.press(*"D" * 10, "Down")
    viewer.wait(lambda: "Redid" in viewer.window.status.hint.text())
    viewer.press("D")
    assert is_carried(viewer.saved[0])
    assert math.dist(viewer.saved[0].right_eye.point, TRUTH[11].right_eye.point) == pytest.approx(1, abs=0.4)
    viewer.press("Ctrl+Z")
    assert labels(viewer) == before


def offsets(project, *frames):
    faces = [project.faces(project.layer(), project.image("clip.mp4", frame))[0] for frame in frames]
    return [face.right_eye.y - TRUTH[frame].right_eye.y for face, frame in zip(faces, frames, strict=True)]


def test_quick_corrections_apply_in_order_and_outlast_quitting(viewer, photos):
    carry_from_the_first_frame(viewer)
    for key in (*"D" * 5, "Down", "Down", *"D" * 4, *["Up"] * 4):
        viewer.press(key)
    viewer.window.close()
    with Project.open(photos) as project:
        assert offsets(project, 5, 7, 9, 10, 20) == pytest.approx([2, 0, -2, -2, -2], abs=0.6)


def test_a_new_name_renames_the_whole_track(viewer):
    carry_from_the_first_frame(viewer)
    field = viewer.panel("face").person
    viewer.press("Ctrl+A", "X", "Return", on=field)
    assert {face.person for [face] in labels(viewer).values()} == {"x"}


def test_turning_to_a_note_pauses_the_clip(viewer):
    viewer.press("V", "M")
    assert not viewer.window.player.is_playing


def test_every_nth_frame_is_stepped_and_estimated(viewer):
    viewer.press("Up", "Up", "Up", on=viewer.panel("timeline").every)
    viewer.wait(lambda: len(viewer.session.images.all) == 3 + 6)
    viewer.press("D")
    assert viewer.session.images.current.frame == 4
    viewer.run("sweep", everything=True)
    assert len(viewer.session.document.project.done_ids(viewer.session.layers.run)) == 9


def test_numbered_images_can_be_a_clip(user, tmp_path):
    (tmp_path / "frames").mkdir()
    for number, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).save(tmp_path / "frames" / f"f{number}.bmp")
    user.open(tmp_path / "frames")
    assert user.window.player.frames == []
    user.window.menus.actions["numbered"].trigger()
    user.wait(lambda: user.window.player.frames)
    carry_from_the_first_frame(user)
    assert len(labels(user)) == 24


def test_reopening_returns_to_the_same_frame(viewer, new_user, photos):
    viewer.press("D", "D", "D")
    viewer.window.close()
    assert str(new_user().open(photos).session.images.current) == "clip.mp4 #3"


def test_unconfirmed_frames_are_not_plotted(viewer, unconfirm):
    carry_from_the_first_frame(viewer)
    panel, session = viewer.panel("timeline"), viewer.session
    edit = unconfirm(session.document.project, session.layers.labels, viewer.window.player.frames[20:])
    session.edits.announce(Changed(edit.layer_ids, edit.image_ids))
    viewer.wait(lambda: panel.scrubber.kinds.tolist() == [2] + [1] * 19 + [0] * 4)
    assert len(panel.plots["roll"].listDataItems()[0].getData()[0]) == 20
    session.edits.apply(edit.inverted())
    viewer.wait(lambda: panel.scrubber.kinds.tolist() == [2] + [1] * 23)
