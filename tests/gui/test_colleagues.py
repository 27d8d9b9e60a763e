import shutil

import pytest

from eyeline import core
from eyeline.core.face import CLICKED, Face
from eyeline.gui.app import views
from eyeline.gui.dialogs.formats.import_ import ImportDialog


def face(x, off=0):
    return Face.from_eyes((x, 100), (x + 40 + off, 100), eyes_source=CLICKED)


@pytest.fixture
def two_people(photos):
    """They agree on one face. On the others they are 8 px apart, 4 px apart, and only Ana has one."""
    with core.Project.open(photos) as project:
        ana, (a, b, c) = project.add_layer(core.Layer(name="ana")), project.images()
        for image, mine, theirs in (
            (a, [face(50), face(250)], [face(50, 1), face(250, 4)]),
            (b, [face(50)], [face(50, 8), face(300)]),
            (c, [], [face(50)]),
        ):
            project.add_faces(project.layer(), image, mine)
            project.add_faces(ana, image, theirs)
    return photos


def left_eyes(user):
    project = user.session.document.project
    faces = project.all_faces(project.layer("merged"))
    return [sorted(face.left_eye.x for face in faces.get(image.id, ())) for image in project.images()]


def decide(user, dialog, key):
    user.wait(dialog.choices["mine"].isEnabled)
    user.press(key, on=dialog.list)


def test_merging_by_keys_worst_first_with_undo_and_a_break(user, two_people):
    dialog = views.open_merge(user.open(two_people).window)
    user.wait(dialog.start.isVisible)
    assert dialog.summary.text().startswith(
        "1 face on which both agree, 1 that only one person has worked on"
    )
    assert not dialog.choices["mine"].isEnabled()
    user.click_on(dialog.start)
    assert left_eyes(user) == [[90.5], [], [90]]
    assert dialog.reason.text() == "b.png: only ana has this face."
    assert [len(pane.faces) for pane in dialog.comparison.panes] == [0, 1]
    decide(user, dialog, "3")  # a lone face has no mean
    decide(user, dialog, "2")
    assert "8.0 px apart" in dialog.reason.text()
    assert [len(pane.faces) for pane in dialog.comparison.close_ups[:2]] == [2, 2]
    decide(user, dialog, "1")
    assert left_eyes(user) == [[90.5], [90, 340], [90]]
    user.press("Ctrl+Z", on=dialog.list)
    assert "8.0 px apart" in dialog.reason.text()
    decide(user, dialog, "3")
    dialog.reject()

    dialog = views.open_merge(user.window)
    decide(user, dialog, "2")
    assert left_eyes(user) == [[90.5, 294], [94, 340], [90]]
    assert dialog.summary.text().startswith("Nothing is left to decide")
    assert dialog.finish.isVisible()
    for _ in range(4):
        user.session.edits.undo()
    user.wait(dialog.start.isVisible)
    assert (len(dialog.disagreements), len(user.session.layers.all)) == (3, 2)


def test_a_correction_on_the_canvas_turns_a_disagreement_into_an_agreement(user, two_people):
    dialog = views.open_merge(user.open(two_people).window)
    user.wait(dialog.start.isVisible)
    user.click_on(dialog.start)
    user.press("D", "S", on=dialog.list)
    user.wait_for_picture()
    assert [layer.name for layer in user.session.layers.further] == ["ana"]
    user.drag((90, 100), (97.5, 100))
    assert views.open_merge(user.window) is dialog
    user.wait(dialog.start.isVisible)
    assert len(dialog.disagreements) == 2


def test_one_layer_is_told_what_to_do(user, photos):
    dialog = views.open_merge(user.open(photos).window)
    assert "Import a colleague's project file first" in dialog.summary.text()


def test_dealing_listing_a_share_and_handing_it_over(user, photos, tmp_path, qtbot):
    dialog = views.open_deal(user.open(photos).window)
    qtbot.keyClicks(dialog.people, "ana, ben")
    user.click_on(dialog.deal)
    user.wait(lambda: dialog.shares)
    assert [(each.person, len(each.images), each.overlap) for each in dialog.shares] == [
        ("ana", 2, 1),
        ("ben", 2, 1),
    ]
    dialog.table.setCurrentItem(dialog.table.topLevelItem(1))
    dialog.hand_over_to(tmp_path / "ben")
    share = dialog.shares[1].images
    assert all((tmp_path / "ben" / image.path).exists() for image in share)
    user.click_on(dialog.show_share)
    user.wait(lambda: user.session.images.listed == share)
    user.press("Ctrl+2")
    review = views.review_grid(user.window)
    for stage in ("images", "labels"):
        user.wait(lambda: review.listing.queue is not None and not review.listing.is_busy)
        user.click_on(review.controls.stages[stage])
        assert review.listing.order.where == review.controls.filter.text() == "dealt_to_ben=1"
    user.session.edits.undo()
    assert user.session.document.project.attributes() == []


def test_a_project_file_with_two_layers_asks_which_and_my_layer_stays_chosen(user, two_people, tmp_path):
    sent = shutil.move(two_people / "project.eyeline", tmp_path / "sent.eyeline")
    shutil.rmtree(two_people / ".project.eyeline.backups", ignore_errors=True)
    (dialog := ImportDialog(user.open(two_people).session, user.window, sent)).open()
    user.wait(dialog.from_layer.isVisible)
    assert not dialog.go.isEnabled()
    user.press("Down", "Down", on=dialog.from_layer)
    user.wait(dialog.go.isEnabled)
    user.click_on(dialog.go)
    layers = user.session.layers
    assert (layers.labels.name, [layer.name for layer in layers.further]) == ("truth", ["ana"])


def test_the_result_of_a_merge_is_shown_in_label(user, two_people):
    user.open(two_people).press("Ctrl+3")
    dialog = views.open_merge(user.window)
    user.wait(lambda: dialog.start.isVisible() and dialog.start.isEnabled())
    user.click_on(dialog.start)
    for _ in range(3):
        decide(user, dialog, "1")
    user.click_on(dialog.finish)
    assert (user.window.workspaces.current, user.session.layers.labels.name) == ("label", "merged")
