from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from eyeline.core import Edit, EyelineError, LayerChange, Project, Scheme, create_estimator
from eyeline.core.estimators.learned.backbone import install
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.store.records import Training
from eyeline.gui.app import views
from tests.subjects import OWL, write_owls

EYELESS = Scheme.named("no eyes", ("beak", "right_tuft", "left_tuft"))


def settle(user):
    window = user.window
    user.wait(
        lambda: window.teaching.taught and not (window.teaching.is_updating or window.proposals.is_busy)
    )
    return window.teaching.taught


def error_of(face, truth, scheme=OWL):
    return np.linalg.norm(face.points_in(scheme).xy - truth.points_in(scheme).xy, axis=1).max() / truth.ipd


def set_scheme(folder, scheme):
    with Project.open(folder) as project:
        project.apply(Edit("scheme", [LayerChange(project.layer(), replace(project.layer(), scheme=scheme))]))


def choose_proposer(user, name):
    user.window.commands["proposer"].trigger()
    dialog = next(each for each in user.window.findChildren(QInputDialog) if each.isVisible())
    dialog.setTextValue(name)
    dialog.accept()


def test_the_loop_from_the_offer_to_a_saved_model(backbone, new_user, tmp_path, monkeypatch):
    truths = write_owls(folder := tmp_path / "owls", 8, labelled=3)
    user = new_user(proposals=True).open(folder)
    window, session, project = user.window, user.session, user.session.document.project
    user.go_to("03")
    user.wait(window.banner.isVisible)
    user.click_on(window.banner.accept)
    assert settle(user).learning.model.faces == 3
    [proposal] = session.faces.scene.proposals
    assert error_of(proposal, truths[3]) < 0.3

    beak = tuple(proposal.points.xy[2])
    user.drag(beak, (beak[0] + 3, beak[1]))
    user.press("W")
    user.wait_for_picture()
    shown = session.faces.scene.proposals
    assert settle(user).learning.model.faces == 4 and session.faces.scene.proposals == shown != []
    [label] = project.faces(session.layers.labels, session.images.all[3])
    assert str(label.eyes_source) == "accepted:learned+edited"

    user.press("X")
    [rejected] = [each.rejected for each in settle(user).learning.examples if each.rejected]
    assert list(rejected) == shown and session.faces.scene.proposals == []
    user.click(truths[4].centre, keys=Qt.KeyboardModifier.ControlModifier)
    user.wait(lambda: session.faces.scene.proposals)
    assert error_of(session.faces.scene.proposals[0], truths[4]) < 0.4
    user.press("Ctrl+Z")
    assert not any(each.rejected for each in settle(user).learning.examples)

    user.press("Shift+N")
    assert session.images.current.path in ("05.png", "06.png", "07.png") and session.faces.scene.proposals
    user.press("Shift+R")
    user.wait(lambda: not window.runner.progress)
    [run] = [layer for layer in project.layers() if layer.estimator == "learned"]
    assert project.training_of(run) == {image.id: Training.YES for image in session.images.all[:4]}
    assert score_layer(project, run).faces == 0

    user.press("G")
    grid = views.review_grid(window)
    user.wait(lambda: len(grid.page) == 4)
    user.wait(lambda: user.click_on(grid.accept_page) or not grid.page)
    grid.close()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "owls.model"), ""))
    window.commands["save_model"].trigger()
    assert create_estimator("learned", model=tmp_path / "owls.model").model.faces == 8

    window.close()
    again = new_user(proposals=True).open(folder)
    assert settle(again).learning.model.faces == 8 and again.session.layers.proposal_run.id == run.id
    again.window.close()
    monkeypatch.setattr(install, "is_installed", lambda: False)
    assert not new_user(proposals=True).open(folder).window.teaching.is_on


def test_the_panel_draws_the_curve_and_leads_to_a_wrong_label(backbone, new_user, tmp_path):
    write_owls(folder := tmp_path / "owls", 6, labelled=6)
    user = new_user(proposals=True).open(folder)
    user.go_to("02")
    beak = tuple(user.saved[0].points.xy[2])
    user.drag(beak, (beak[0] + 35, beak[1] + 20))
    user.go_to("00")
    user.window.commands["learn"].trigger()
    panel = user.panel("learning")
    user.wait(lambda: panel.curve)
    assert len(panel.plot.chart.series[0].x) == len(panel.curve.steps) > 0
    row = next(n for n in range(panel.doubts.count()) if "02.png: beak" in panel.doubts.item(n).text())
    user.click_on(panel.doubts.viewport(), panel.doubts.visualItemRect(panel.doubts.item(row)).center())
    assert (user.session.images.current.path, user.session.selection.points) == ("02.png", (2,))


def test_a_scheme_without_eyes_is_labelled_learned_and_proposed(backbone, new_user, tmp_path):
    truths = write_owls(folder := tmp_path / "owls", 4, labelled=0)
    set_scheme(folder, EYELESS)
    user = new_user(proposals=True).open(folder)
    for truth in truths[:3]:
        user.wait_for_picture()
        user.click(*map(tuple, truth.points_in(EYELESS).xy))
        user.press("Space")
    user.press("W")
    assert "none of these points" in user.window.status.hint.text()
    user.wait(user.window.banner.isVisible)
    user.click_on(user.window.banner.accept)
    settle(user)
    user.press("G")
    grid = views.review_grid(user.window)
    user.wait(lambda: grid.page)
    assert grid.gallery.model().tile(0).marks == ("1", "2", "3")
    user.press("Esc", on=grid.gallery)
    user.press("W")
    [label] = user.saved
    assert error_of(label, truths[3], EYELESS) < 0.3 and label.is_assisted and not label.right_eye


def test_undo_brings_back_a_page_from_a_batch_that_is_over(backbone, new_user, tmp_path):
    write_owls(folder := tmp_path / "owls", 5, labelled=3)
    user = new_user(proposals=True).open(folder)
    user.go_to("03")
    user.wait(user.window.banner.isVisible)
    user.click_on(user.window.banner.accept)
    settle(user)
    user.press("G")
    grid = views.review_grid(user.window)
    user.wait(lambda: len(grid.page) == 2)
    user.wait(lambda: user.click_on(grid.accept_page) or not grid.page)
    user.wait(grid.to_whole.isVisible)
    user.press("Ctrl+Z", on=grid.gallery)
    user.wait(lambda: grid.listing.queue is not None and not grid.listing.is_busy)
    assert sorted(item.image.path for item in grid.page) == ["03.png", "04.png"]


def test_declining_is_remembered_and_nothing_is_fetched_unasked(new_user, tmp_path, monkeypatch):
    def offline(*_):
        tries.append(True)
        raise EyelineError("It could not be fetched.")

    tries = []
    monkeypatch.setattr(install, "is_installed", lambda: False)
    monkeypatch.setattr(install, "install", offline)
    write_owls(folder := tmp_path / "owls", 3, labelled=3)
    user = new_user(proposals=True).open(folder)
    user.wait(user.window.banner.isVisible)
    user.click_on(user.window.banner.decline)
    user.window.close()
    user = new_user(proposals=True).open(folder)
    assert user.window.teaching.was_declined

    asked = user.answer("Cancel")
    user.window.runner.start("learned", {"model": "owls.model"})
    assert install.REPOSITORY in asked[0] and not (tries or user.window.runner.progress)

    def offline_then_cancel(*_):
        user.session.tasks.start(lambda _: None, lambda _: user.answer("Cancel", asked))
        offline()

    monkeypatch.setattr(install, "install", offline_then_cancel)
    user.answer("Download")
    user.window.commands["learn"].trigger()
    assert asked[1].endswith("It could not be fetched.") and not user.window.commands["learn"].isChecked()


def test_a_function_proposes_only_the_layers_points_and_needs_trust_again(
    new_user, photos, tmp_path, monkeypatch
):
    (file := tmp_path / "mine.py").write_text(
        "def find(image):\n"
        "    eyes = dict(right_eye_x=20, right_eye_y=30, left_eye_x=60, left_eye_y=30)\n"
        "    return [eyes | dict(nose_x=40, nose_y=50, tail_x=90, tail_y=90)]\n"
    )
    set_scheme(photos, Scheme.named("three", ("right_eye", "left_eye", "nose")))
    user = new_user(proposals=True).open(photos)
    user.run(f"{file}:find")
    choose_proposer(user, name := user.session.layers.run.name)
    user.press("D")
    user.wait(lambda: user.session.faces.scene.proposals)
    user.press("W", "A")
    [label] = user.saved
    assert (label.visible_eyes, label.points["nose"].point) == (((20, 30), (60, 30)), (40, 50))
    assert label.is_assisted and not label.count_outside(user.session.faces.scene.scheme)

    user.window.close()
    monkeypatch.setattr("eyeline.core.estimators.runs._chosen", {})
    user = new_user(proposals=True).open(photos)
    user.wait(lambda: user.window.banner.isVisible() and user.session.layers.proposal_run)
    assert user.session.layers.proposal_run.name == "eyenet"
    asked = user.answer("Use these files")
    user.click_on(user.window.banner.accept)
    assert str(file) in asked[0] and user.session.layers.proposal_run.name == name


def test_w_does_not_finish_an_image_whose_faces_have_none_of_the_layers_points(new_user, photos, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "def find(image):\n    return dict(right_eye_x=20, right_eye_y=30, left_eye_x=60, left_eye_y=30)\n"
    )
    user = new_user(proposals=True).open(photos)
    user.run(f"{file}:find")
    choose_proposer(user, user.session.layers.run.name)
    layer = user.session.layers.labels
    user.window.editor.apply(Edit("scheme", [LayerChange(layer, replace(layer, scheme=EYELESS))]))
    user.wait(lambda: user.session.faces.scene.scheme == EYELESS and not user.window.proposals.is_busy)
    user.press("W")
    assert "none of these points" in user.window.status.hint.text()
    assert not user.session.document.project.done_ids(layer)


def test_the_window_starts_without_the_learned_code(python):
    code = "import sys, eyeline.gui.app.window; print([m for m in sys.modules if '.learned' in m])"
    assert python("-c", code).stdout.strip() == "[]"
