import shutil

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu

from eyeline.core import CLICKED, Attribute, Face, Kind, Layer, Project, Result, define_attribute
from eyeline.gui.app import views
from eyeline.gui.services.edits import Changed


def right_click(widget, at):
    QApplication.sendEvent(
        widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, widget.mapToGlobal(at))
    )


def choose(user, *path):
    """From the open context menu, by the start of each entry's text. Gives what the status bar then says."""
    menu = top = QApplication.activePopupWidget()
    for text in path:
        action = next(each for each in menu.actions() if each.text().startswith(text))
        menu = next((each for each in top.findChildren(QMenu) if each.menuAction() == action), None)
    said = []
    user.session.messages.said.connect(said.append)
    top.close()
    action.trigger()
    user.wait(lambda: said)
    return said[-1]


def type_in_the_next_dialog(user, text):
    if isinstance(dialog := QApplication.activeModalWidget(), QDialog):
        QTest.keyClicks(dialog.findChild(QLineEdit), f"{text}\r")
    else:
        QTimer.singleShot(10, user.window, lambda: type_in_the_next_dialog(user, text))


@pytest.fixture
def folder(tmp_path, photos):
    """Twelve numbered images, each with a large face of Ada and a small one of Bo."""
    (folder := tmp_path / "numbered").mkdir()
    for number in range(12):
        shutil.copy(photos / "a.png", folder / f"{number:02}.png")
    with Project.open(folder) as project:
        project.apply(define_attribute(project, Attribute("glasses", "face", Kind.FLAG)))
        for image in project.images():
            eyes = {"Ada": ((203, 100), (246, 102)), "Bo": ((20, 20), (30, 20))}
            faces = [Face.from_eyes(*both, person=name, eyes_source=CLICKED) for name, both in eyes.items()]
            project.add_faces(project.layer(), image, faces)
    return folder


def faces_of(user):
    faces = user.session.document.project.all_faces(user.session.layers.labels)
    return [faces.get(image.id, []) for image in user.session.images.all]


def list_menu(user, rows):
    table = user.panel("images").table
    spots = [table.visualRect(table.model().index(row)).center() for row in rows]
    for spot, keys in zip(
        spots, (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier), strict=False
    ):
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, keys, spot)
    right_click(table.viewport(), spots[0])


def test_selected_images_are_changed_in_one_undo_step(user, folder):
    project = user.open(folder).session.document.project
    user.press("D", "F")
    list_menu(user, (0, 3))
    assert choose(user, "Flag") == "Flagged 3 images. 1 needed no change."
    list_menu(user, (0, 3))
    assert choose(user, "Their labels", "Attributes", "glasses", "Yes") == "Changed glasses on 8 faces."
    list_menu(user, (0, 3))
    type_in_the_next_dialog(user, "blurred")
    assert choose(user, "Write a note") == "Changed the note on 4 images."
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert len(project.all_marks(user.session.layers.labels)) == 1
    assert not project.all_face_attributes(user.session.layers.labels)


def test_a_filter_on_faces_deletes_only_those_faces_after_a_question(user, folder):
    user.open(folder).window.image_list.set_search("size<50, image~0.png")
    user.wait(lambda: len(user.session.images.listed) == 2)
    list_menu(user, (0,))
    asked = user.answer("Yes")
    assert choose(user, "All 2 listed images", "Their labels", "Delete") == "Deleted 2 faces."
    assert asked[0].startswith("Delete 2 faces?")
    assert [[face.person for face in faces] for faces in faces_of(user)[9:]] == [
        ["Ada", "Bo"],
        ["Ada"],
        ["Ada", "Bo"],
    ]


def test_the_image_on_show_does_not_join_a_list_that_it_is_filtered_out_of(user, folder):
    image_list = user.open(folder).window.image_list
    image_list.set_search("image~1")
    user.wait(lambda: not image_list.is_busy)
    user.session.edits.announce(Changed())
    user.wait(lambda: not image_list.is_busy)
    assert user.session.images.current.path == "00.png"
    assert [image.path for image in user.session.images.listed] == ["01.png", "10.png", "11.png"]


def test_a_list_that_is_still_being_filtered_offers_no_menu(user, folder):
    table = user.open(folder).panel("images").table
    user.window.image_list.set_search("size<50")
    right_click(table.viewport(), QPoint(9, 9))
    assert not QApplication.activePopupWidget() and "Wait until" in user.window.status.hint.text()


def test_many_images_are_done_only_after_a_question(user, folder):
    project = user.open(folder).session.document.project
    list_menu(user, (0,))
    asked = user.answer("Yes")
    assert choose(user, "All 12 images", "Mark done") == "Marked 12 images done."
    assert "count as absent" in asked[0] and len(project.done_ids(user.session.layers.labels)) == 12


def test_the_canvas_offers_all_of_an_images_faces(user, folder):
    user.open(folder).click((225, 120), button=Qt.MouseButton.RightButton)
    assert choose(user, "All 2 labels here", "Ignore") == "Ignored 2 faces."
    assert [[face.ignored for face in faces] for faces in faces_of(user)[:2]] == [
        [True, True],
        [False, False],
    ]


def test_a_stretch_of_frames_takes_one_persons_labels(user, folder):
    user.open(folder).window.player.set_sampling(numbered=True)
    user.wait(lambda: user.window.player.frames)
    scrubber = user.panel("timeline").scrubber
    user.session.selection.select(next(face for face in user.saved if face.person == "Bo"))
    start, end = (QPoint(round((frame + 0.5) * scrubber.width() / 12), 9) for frame in (3, 6))
    QTest.mousePress(scrubber, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, start)
    QTest.mouseMove(scrubber, end)
    QTest.mouseRelease(scrubber, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, end)
    assert user.window.player.place == 0
    right_click(scrubber, end)
    assert choose(user, 'Labels of "Bo" in frames 3 to 6', "Ignore") == "Ignored 4 faces."
    ignored = [(n, face.person) for n, faces in enumerate(faces_of(user)) for face in faces if face.ignored]
    assert ignored == [(n, "Bo") for n in (3, 4, 5, 6)]


def test_the_grid_offers_all_that_pass_its_filter_less_those_struck_out(user, folder):
    user.open(folder).press("G")
    view = views.review_grid(user.window)
    user.wait(lambda: view.page)
    QTest.keyClicks(view.controls.filter, "person=Ada\r")
    user.wait(lambda: len(view.queue) == 12)
    user.press("X", on=view.gallery)
    right_click(view.gallery.viewport(), view.gallery.tile_rect(0).center())
    assert choose(user, "All 12 labels that pass, less", "Turn over") == "Turned over 11 faces."
    assert [abs(faces[0].roll) > 90 for faces in faces_of(user)] == [False] + [True] * 11


def test_whole_images_that_a_filter_on_faces_lists_change_only_those_faces(user, folder):
    user.open(folder).press("G")
    view = views.review_grid(user.window)
    user.click_on(view.controls.stages["images"])
    QTest.keyClicks(view.controls.filter, "person=Bo\r")
    user.wait(lambda: view.page and view.queue.order.where and not view.listing.is_busy)
    right_click(view.gallery.viewport(), view.gallery.tile_rect(0).center())
    assert (
        choose(user, "All 12 images that pass, faces with", "Their labels", "Ignore") == "Ignored 12 faces."
    )
    assert [face.ignored for face in faces_of(user)[0]] == [False, True]


def test_inspect_offers_the_labels_of_the_listed_faces(user, folder):
    with Project.open(folder) as project:
        run, ada = project.add_layer(Layer(name="run", is_run=True)), ((203, 100), (246, 102))
        project.store_results(run, [Result(image, [Face.from_eyes(*ada)]) for image in project.images()])
    panel = user.open(folder).panel("faces")
    user.wait(lambda: len(panel.model.faces or ()) == 24)
    panel.inspector.select_figure("missed", None)
    user.wait(lambda: len(panel.model.faces) == 12)
    right_click(panel.gallery.viewport(), QPoint(9, 9))
    assert choose(user, "The labels of all 12 listed faces", "Ignore") == "Ignored 12 faces."
    assert [face.ignored for face in faces_of(user)[0]] == [False, True]


def test_a_layer_is_deleted_after_a_question_and_comes_back_with_its_history(user, folder):
    panel, layers = user.open(folder).panel("layers"), user.session.layers
    user.click_on(panel.delete)
    assert "needs one label layer" in user.window.status.hint.text()
    user.press("F")
    before, truth = faces_of(user), layers.labels
    user.click_on(panel.add)
    layers.choose(truth)
    user.answer("Cancel")
    user.click_on(panel.delete)
    assert layers.labels == truth
    asked = user.answer("Delete")
    user.click_on(panel.delete)
    assert "24 faces on 12 images" in asked[0]
    assert ([each.name for each in layers.all], user.session.faces.scene.labels) == (["labels 2"], [])
    user.press("Ctrl+Z")
    assert (layers.labels, faces_of(user), user.session.faces.scene.marks.flagged) == (truth, before, True)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (layers.all, user.session.faces.scene.marks.flagged) == ([truth], False)
