import shutil
import threading

import PySide6
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTextBrowser

from eyeline.core.errors import ProjectError
from eyeline.core.store.project import Project
from eyeline.gui.app.actions import ACTIONS
from eyeline.gui.dialogs.run import RunDialog
from eyeline.gui.services import pictures
from eyeline.gui.state import settings


def shown(user):
    return user.session.images.current.path


def status(user, name):
    return user.panel("images").rows.status(next(i for i in user.session.images.all if i.path == name))[0]


def test_reopening_returns_to_the_same_image_and_layout(user, new_user, photos):
    user.open(photos).press("D", "D")
    user.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, user.window.docks["images"])
    user.window.close()
    again = new_user()
    again.window.opener.open_last()
    assert shown(again) == "sub/c.png"
    assert settings.recent_projects() == [photos]
    assert again.window.dockWidgetArea(again.window.docks["images"]) == Qt.DockWidgetArea.RightDockWidgetArea


def test_a_dropped_image_opens_with_its_folder(user, photos):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(photos / "b.png")])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    # Qt 6.12 deprecates the QPoint that earlier versions require.
    point = QPointF if PySide6.__version_info__ >= (6, 12) else QPoint
    QApplication.sendEvent(user.window, QDragEnterEvent(point(500, 300), *how))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(500, 300), *how))
    user.wait(lambda: len(user.session.images.all) == 3)
    assert shown(user) == "b.png"


def test_keys_go_through_images_and_skip_those_that_are_done(user, photos):
    user.open(photos).press("D")
    user.wait_for_picture()
    user.press("Space")
    assert shown(user) == "sub/c.png"
    user.press("N")
    assert shown(user) == "a.png"
    user.press("N")
    assert shown(user) == "sub/c.png"
    user.wait(lambda: status(user, "b.png") == "✓ done · 0 faces")


def test_the_second_click_can_advance(user, photos):
    user.window.menus.actions["advance"].trigger()
    user.open(photos).click((20, 20), (60, 20))
    assert shown(user) == "b.png"


def test_tab_zooms_to_each_face_in_turn(user, demo):
    user.open(demo).go_to("group")
    centres = set()
    for _ in range(6):
        user.press("Tab")
        assert user.canvas.viewport.centre == user.session.selection.face.centre
        centres.add(user.canvas.viewport.centre)
    assert centres == {face.centre for face in user.saved}


def test_search_and_filters_narrow_the_list_and_the_keys(user, demo):
    panel = user.open(demo).panel("images")
    user.wait(lambda: user.window.image_list.statuses.done)
    user.press("Down", on=panel.filter)
    user.wait(lambda: shown(user) == "27_to_label.jpg")  # the first scan may be reading the statuses again
    assert panel.rows.rowCount() == 4
    user.press("Up", on=panel.filter)
    QTest.keyClicks(panel.search, "ROLL-9")
    assert [image.path for image in user.session.images.listed] == ["17_roll-90.jpg"]
    user.click_on(panel.table.viewport(), QPoint(60, 20))
    assert shown(user) == "17_roll-90.jpg"


def test_an_unreadable_image_shows_its_reason_and_the_rest_goes_on(user, photos):
    (photos / "a.png").write_text("words")
    user.open(photos).click((20, 20), (60, 20))
    assert user.saved == []
    assert status(user, "a.png") == "not an image that Eyeline can read"
    user.run("sweep", everything=True)
    assert "1 failed" in user.window.status.hint.text()
    user.press("D")
    assert len(user.session.faces.scene.estimates) == 1


def test_the_list_follows_files_that_come_go_move_and_change(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    shutil.copy(photos / "b.png", photos / "b2.png")
    (photos / "sub" / "c.png").unlink()
    (photos / "a.png").rename(photos / "z.png")
    user.wait(lambda: [image.path for image in user.session.images.all] == ["b.png", "b2.png", "z.png"])
    assert (shown(user), len(user.saved)) == ("z.png", 1)
    Image.new("L", (90, 70)).save(photos / "z.png")
    user.wait(lambda: user.session.faces.scene.marks.review and user.session.pictures.current)
    user.wait(lambda: user.session.pictures.current.width == 90 and "unconfirmed" in status(user, "z.png"))


def test_a_photo_edited_out_of_sight_is_counted_until_it_is_confirmed(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    user.press("D")
    user.wait_for_picture()
    user.click((20, 20), (60, 20))
    user.press("D")
    for name in ("a.png", "b.png"):
        Image.new("L", (90, 70), ord(name[0])).save(photos / name)
    count = user.window.status.unconfirmed
    user.wait(lambda: count.isVisible() and count.text() == "2 unconfirmed")
    user.click_on(count)
    user.wait(lambda: shown(user) == "a.png" and user.session.pictures.current)
    assert [image.path for image in user.session.images.listed] == ["a.png", "b.png"]
    user.press("Shift+C")
    user.wait(lambda: count.text() == "1 unconfirmed")
    user.press("Ctrl+Z")
    user.wait(lambda: count.text() == "2 unconfirmed")
    user.answer("Yes")
    user.window.menus.actions["confirm_all"].trigger()
    user.wait(count.isHidden)
    assert not user.session.document.project.unconfirmed_ids()


def test_the_watcher_says_a_failure_once_and_goes_on(user, photos, monkeypatch):
    user.open(photos)
    said, failures = [], []
    user.session.messages.said.connect(said.append)

    def failing():
        failures.append(1)
        raise ProjectError("Cannot read it.")

    monkeypatch.setattr(user.session.document.project.database, "changed_elsewhere", failing)
    user.wait(lambda: len(failures) > 2)
    monkeypatch.delattr(user.session.document.project.database, "changed_elsewhere")
    shutil.copy(photos / "b.png", photos / "b2.png")
    user.wait(lambda: len(user.session.images.all) == 4)
    assert said == ["Cannot read it. Eyeline keeps trying."]


def test_neighbours_are_decoded_ahead_in_bounded_memory(new_user, demo, monkeypatch):
    monkeypatch.setattr(pictures, "CACHE_BYTES", 5_000_000)
    user = new_user().open(demo)
    cache = user.session.pictures._cache
    for _ in range(12):
        user.wait(lambda: not (user.session.pictures._pause.isActive() or cache._workers or cache._loading))
        user.press("D")
        assert user.session.pictures.current is not None
    assert len(cache._values) <= 6


def test_of_large_photos_only_two_stay_whole_and_a_small_copy_takes_no_click(user, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "CACHE_BYTES", 9_000_000)
    (folder := tmp_path / "large").mkdir()
    for number in range(4):
        Image.new("L", (3001, 1000), 50 * number).save(folder / f"{number}.png")
    held = user.open(folder).session.pictures
    for following in user.session.images.all[1:3]:
        user.wait(lambda: held.has_decoded(following))  # noqa: B023
        user.press("D")
        assert held.current.pixels.shape == (1000, 3001)
    user.wait(lambda: held.has_decoded(user.session.images.all[3]))
    assert sorted(key[1].path for key in held._cache._values) == ["2.png", "3.png"]

    may_decode, pixels = threading.Event(), Project.pixels
    monkeypatch.setattr(Project, "pixels", lambda *given: may_decode.wait() and pixels(*given))
    user.press("A")
    small = held.shown
    user.click((1000, 500))
    is_click_taken, is_whole = user.window.editor.first_eye, held.current
    may_decode.set()
    assert (small.pixels.shape, small.width, small.pixels[0, 0]) == ((500, 1500), 3001, 50)
    assert not is_click_taken and not is_whole
    user.wait_for_picture()
    assert held.shown is held.current and held.current.pixels.shape == (1000, 3001)


def test_two_people_mark_the_same_image_in_layers_of_their_own(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    panel = user.panel("layers")
    user.click_on(panel.add)
    QTest.keyClicks(QApplication.focusWidget(), "Ana")
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    user.wait(lambda: user.session.layers.labels.name == "Ana")
    assert user.saved == []
    user.click((21, 20), (61, 21))
    user.click_on(
        panel.labels.viewport(), QPoint(10, panel.labels.visualItemRect(panel.labels.item(0)).center().y())
    )
    assert [(layer.name, len(faces)) for layer, faces in user.session.faces.scene.others] == [("truth", 1)]
    assert user.session.layers.labels.name == "Ana"
    user.click_on(panel.labels.viewport(), panel.labels.visualItemRect(panel.labels.item(0)).center())
    assert user.saved[0].right_eye.x == pytest.approx(20)


def test_the_dialog_checks_parameters_then_runs_with_progress_and_cancel(user, demo):
    user.open(demo).press("Ctrl+R")
    dialog = user.window.findChild(RunDialog)
    dialog.estimator.setCurrentText("sweep")
    user.press("Down", on=dialog.preset)
    step = dialog.form.fields["step"]
    before = step.text()
    step.setText("fine")
    user.click_on(dialog.all_images)
    assert "step must be" in dialog.problem.text()
    step.setText(before)
    user.click_on(dialog.all_images)
    user.wait(lambda: "left" in user.window.status.bar.text())
    user.click_on(user.window.status.cancel)
    user.wait(lambda: not user.window.runner.progress)
    assert user.session.layers.run.name == "sweep (paper)"
    assert 0 < len(user.session.document.project.done_ids(user.session.layers.run)) < 30


def test_enter_in_the_run_dialog_runs(user, photos):
    user.open(photos).press("Ctrl+R")
    user.press("Return", on=user.window.findChild(RunDialog).form.fields["threshold"])
    user.wait(lambda: user.session.faces.scene.estimates)


def test_no_panel_sees_one_images_faces_with_anothers_pixels(user, photos):
    seen = set()

    def look():
        if picture := user.session.pictures.current:
            seen.add((user.session.images.current.path, picture.width))

    user.open(photos).session.selection.changed.connect(look)
    for key in "DADA":
        user.press(key)
        user.wait_for_picture()
    user.session.selection.changed.disconnect(look)
    assert seen == {("a.png", 400), ("b.png", 512)}


def test_opening_a_parent_folder_offers_the_labels_of_the_project_inside(user, photos):
    user.open(photos / "sub").click((20, 20), (60, 20))
    user.window.opener.open([photos])
    user.wait(user.window.banner.isVisible)
    user.click_on(user.window.banner.accept)
    user.go_to("sub/c.png")
    assert [face.right_eye.x for face in user.saved] == pytest.approx([20])


def test_no_key_has_two_meanings_and_the_sheet_lists_them(user):
    keys = [key for action in ACTIONS for key in action.keys]
    assert len(keys) == len(set(keys))
    user.press("F1")
    text = " ".join(sheet.toPlainText() for sheet in user.window.findChildren(QTextBrowser))
    assert all(action.text.rstrip("…") in text for action in ACTIONS if action.keys)
