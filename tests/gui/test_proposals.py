import math

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from eyeline.core.evaluation.scoring import score_layer
from eyeline.gui.dialogs import blind_sample
from eyeline.gui.panels.attribute_fields import AttributeFields
from eyeline.gui.review.view import ReviewView

RIGHT, LEFT = (203.3, 100.6), (246.4, 102.8)


@pytest.fixture
def helped(new_user, photos):
    user = new_user(proposals=True).open(photos)
    user.wait(
        lambda: (
            len(
                user.session.document.project.done_ids(
                    user.session.layers.proposal_run or user.session.layers.labels
                )
            )
            == 3
        )
    )
    user.wait(lambda: user.session.faces.scene.proposals)
    return user


def test_proposals_appear_are_computed_ahead_and_are_not_labels(helped):
    [proposal] = helped.session.faces.scene.proposals
    assert max(map(math.dist, proposal.visible_eyes, (RIGHT, LEFT))) < 2
    assert helped.saved == []
    helped.press("D")
    assert len(helped.session.faces.scene.proposals) == 1


def test_a_proposal_does_not_show_the_openness_that_accepting_would_drop(helped):
    assert "right_eye_open" in helped.session.selection.face.attributes
    fields = [f for each in helped.panel("face").findChildren(AttributeFields) for f in each.fields.values()]
    assert all(field.isHidden() for field in fields)


def test_one_key_accepts_marks_done_and_moves_on_as_one_undo_step(helped):
    helped.press("W")
    assert helped.session.images.current.path == "b.png"
    helped.press("A")
    assert [(str(f.eyes_source), f.yaw, f.pitch) for f in helped.saved] == [("accepted:eyenet", None, None)]
    assert helped.session.faces.scene.marks.done and not helped.session.faces.scene.proposals
    helped.press("Ctrl+Z")
    assert (helped.saved, len(helped.session.faces.scene.proposals)) == ([], 1)


def test_a_drag_accepts_and_corrects(helped):
    x, y = helped.session.faces.scene.proposals[0].left_eye.point
    helped.drag((x, y), (x + 5, y))
    [face] = helped.saved
    assert face.left_eye.point == pytest.approx((x + 5, y))
    assert str(face.eyes_source) == "accepted:eyenet+edited"
    assert helped.session.faces.scene.proposals == []


def test_a_rejection_lasts_and_one_click_brings_a_face_back(helped, new_user, photos):
    helped.press("X")
    assert not helped.session.faces.scene.faces
    helped.window.close()
    again = new_user(proposals=True).open(photos)
    again.wait(lambda: again.session.layers.proposal_run)
    assert again.session.faces.scene.proposals == []
    again.click((228, 135), keys=Qt.KeyboardModifier.ControlModifier)
    again.wait(lambda: again.session.faces.scene.proposals)
    again.press("W", "A")
    assert math.dist(again.saved[0].right_eye.point, RIGHT) < 2


def test_accepting_never_doubles_a_label_or_finishes_an_unseen_image(helped):
    helped.press("B")
    helped.click(RIGHT, LEFT)
    helped.press("W")
    assert not helped.session.faces.scene.marks.done
    helped.press("B", "W", "A")
    assert [str(face.eyes_source) for face in helped.saved] == ["clicked"]


def test_eyes_clicked_over_a_proposal_do_not_grade_the_estimator(helped):
    helped.click((RIGHT[0] - 9, RIGHT[1]), LEFT)
    helped.press("D", "B")
    helped.wait_for_picture()
    helped.click((221.6, 189.8), (304.1, 186.3))
    figures = score_layer(helped.session.document.project, helped.session.layers.run)
    assert (figures.faces, figures.assisted.faces) == (1, 1)


def test_the_grid_accepts_a_page_rejects_the_struck_and_opens_the_odd_one(helped):
    helped.press("G")
    grid = helped.window.findChild(ReviewView)
    helped.wait(lambda: len(grid.page) == 2 and grid.accept_page.isEnabled())
    doubtful, certain = grid.page
    assert doubtful.faces[0].confidence <= certain.faces[0].confidence
    helped.click_on(grid.gallery.viewport(), grid.gallery.tile_rect(1).center())
    helped.press("Return", on=grid.gallery)
    assert (helped.session.selection.face, grid.isVisible()) == (certain.faces[0], False)
    helped.press("G")
    helped.wait(lambda: len(grid.page) == 2 and grid.accept_page.isEnabled())
    helped.click_on(grid.gallery.viewport(), grid.gallery.tile_rect(0).center())
    helped.press("X", on=grid.gallery)
    helped.wait(lambda: helped.click_on(grid.accept_page) or not grid.page)
    assert helped.session.document.project.face_counts(helped.session.layers.labels) == {certain.image.id: 1}
    helped.wait(lambda: "No proposal is left" in grid.message.text())


def test_x_strikes_out_the_first_face_of_a_page_that_was_never_clicked(helped):
    helped.press("G")
    grid = helped.window.findChild(ReviewView)
    helped.wait(lambda: len(grid.page) == 2 and grid.accept_page.isEnabled())
    _, second = grid.page
    helped.press("X", on=grid.gallery)
    helped.wait(lambda: helped.click_on(grid.accept_page) or not grid.page)
    assert helped.session.document.project.face_counts(helped.session.layers.labels) == {second.image.id: 1}


def test_a_blind_sample_is_offered_and_goes_into_its_own_layer(helped, monkeypatch, new_user, photos):
    monkeypatch.setattr(blind_sample, "OFFER_AFTER_ACCEPTED", 1)
    helped.press("W")
    helped.click_on(helped.window.banner.accept)
    dialog = helped.window.findChild(QInputDialog)
    dialog.setIntValue(2)
    helped.press("Return", on=dialog.focusWidget() or dialog)
    helped.wait(
        lambda: (
            len(helped.session.images.listed) == 2
            and helped.session.images.current in helped.session.images.listed
        )
    )
    assert helped.session.layers.labels.name == "blind sample"
    assert helped.session.layers.blind and not helped.session.faces.scene.faces
    helped.window.close()
    again = new_user(proposals=True).open(photos)
    again.wait(lambda: len(again.session.images.listed) == 2)
    assert again.session.layers.blind


def test_accepting_stops_at_labels_that_were_made_on_another_picture(helped, photos):
    helped.click((20, 20), (60, 20))
    with Image.open(photos / "a.png") as file:
        file.crop((10, 10, 390, 250)).save(photos / "a.png")
    helped.wait(lambda: helped.session.faces.scene.marks.review and helped.session.faces.scene.proposals)
    helped.press("W")
    assert "confirm them first" in helped.window.status.hint.text()
    assert (helped.session.images.current.path, len(helped.saved)) == ("a.png", 1)
    assert helped.session.faces.scene.marks.review
