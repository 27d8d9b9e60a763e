import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QFileDialog,
    QListWidget,
    QScrollBar,
)

from eyeline.core.colours import contrast
from eyeline.core.demo import portrait
from eyeline.gui.widgets import theme

QUICK = {"orientations": (0, 180), "min_face": 24, "sure": 0}
TRUTH = portrait("astronaut")[1]


@pytest.fixture
def panel(user, photos):
    user.open(photos)
    return user.panel("sweep")


def settle(user, panel):
    user.wait(lambda: panel.is_settled and not user.window.runner.progress)
    return panel.level2


def run(user, panel, **settings):
    user.run("sweep", **{**QUICK, **settings})
    return settle(user, panel)


def test_the_empty_panel_offers_a_run_and_then_explains_its_face(user, panel):
    settle(user, panel)
    page = panel.pages[0]
    assert page.message.isVisible() and "Run sweep" in page.message.text()
    user.click_on(page.run)
    user.wait(panel.level2.isVisible)
    view = settle(user, panel)
    [face] = user.session.faces.scene.estimates
    assert view.sentence.text().startswith("Accepted.")
    assert f"{face.roll:+.1f}°" in view.sentence.text()
    assert view.filmstrip.count() == 27


def test_the_plots_captions_can_be_read_after_the_theme_changes(user, panel):
    captions = run(user, panel).plot.captions.values()
    for name in ("dark", "light"):
        theme.choose(name)
        assert min(contrast(each.color.name(), theme.colours().surface) for each in captions) >= 4.5


def test_the_plot_is_saved_for_print(user, panel, monkeypatch, tmp_path):
    file = tmp_path / "level2.svg"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
    view = run(user, panel)
    user.click_on(view.save)
    assert f"Accepted: confidence {view.verdict.confidence:g}°" in file.read_text("utf-8")


def test_the_plot_shows_the_run_its_mean_the_threshold_and_the_true_roll(user, panel):
    user.click(*TRUTH.visible_eyes)
    view = run(user, panel)
    [face], plot = user.session.faces.scene.estimates, view.plot
    assert plot.mean.getData()[0][0] == pytest.approx(face.roll)
    assert plot.truth.getData()[0][0] == pytest.approx(TRUTH.roll, abs=0.1)
    lengths = [line.getData()[0][1] - line.getData()[0][0] for line in (plot.confidence, plot.threshold)]
    assert lengths == pytest.approx([face.confidence, 21])
    assert [height == 1 for height in plot.bars.opts["height"]] == view.verdict.hits
    user.click_on(view.raw)
    counts = [look.raw for look in view.verdict.looks]
    assert [height * max(counts) for height in plot.bars.opts["height"]] == pytest.approx(counts)


def test_scrubber_filmstrip_plot_and_play_turn_the_crop(user, panel):
    view = run(user, panel)
    upright = view.crop.grab().toImage()
    user.press("Home", "Right", on=view.scrubber)
    assert (view.crop.index, view.filmstrip.currentRow()) == (1, 1)
    assert view.crop.grab().toImage() != upright
    assert view.readout.text().endswith("miss")
    user.click_on(view.filmstrip.viewport(), view.filmstrip.visualItemRect(view.filmstrip.item(13)).center())
    assert view.crop.index == 13 and view.readout.text().endswith("hit, in the run")
    at = view.plot.plotItem.vb.mapViewToScene(QPointF(view.verdict.roll_at(20), 0.5))
    user.click_on(view.plot.viewport(), view.plot.mapFromScene(at))
    assert view.crop.index == 20
    user.click_on(view.play)
    user.wait(lambda: view.crop.index < 20)


def test_step_and_threshold_preview_without_changing_the_run(user, panel):
    view = run(user, panel)
    session = user.session
    before = (
        session.faces.scene.estimates,
        session.document.project.trace(session.layers.run, session.images.current),
        session.layers.all,
    )
    user.press("PgUp", "PgUp", "PgUp", "PgUp", on=view.threshold)
    user.press("Down", "Down", on=view.step)
    settle(user, panel)
    assert view.sentence.text().startswith("Preview: would be rejected.")
    assert "short of the threshold of 61°" in view.sentence.text()
    assert view.filmstrip.count() == 79
    project = session.document.project
    after = (
        project.faces(session.layers.run, session.images.current),
        project.trace(session.layers.run, session.images.current),
        project.layers(),
    )
    assert after == before
    user.click_on(view.reset)
    assert settle(user, panel).sentence.text().startswith("Accepted.")


def test_a_click_in_the_level_1_strip_opens_a_rejected_candidate(user, panel):
    run(user, panel)
    user.click_on(panel.tabBar(), panel.tabBar().tabRect(1).center())
    strip = panel.level1
    assert [len(stage.masks) for stage in strip.stages] == [0, 1, 1]
    assert strip.item(0).text().endswith("1 accepted")
    row, index = next(
        (row, index)
        for row, stage in enumerate(strip.stages)
        for index, candidate in stage.candidates.items()
        if candidate.outcome == "rejected"
    )
    user.click_on(strip.viewport(), QPoint(*map(round, strip.places(row)[index])))
    view = settle(user, panel)
    assert view.isVisible() and view.subject.key == index
    assert view.sentence.text().startswith("Rejected.")
    user.click_on(view.locate)
    assert user.canvas.viewport.centre == pytest.approx(view.subject.square.centre, abs=10)


def test_a_face_that_level_1_missed_is_swept_once_it_is_marked(user, panel):
    assert not run(user, panel, min_face=250).isVisible()
    user.click(*TRUTH.visible_eyes)
    view = settle(user, panel)
    assert view.chooser.currentText().startswith("Missed at")
    assert view.sentence.text().startswith("A marked face. As a candidate of sweep, it would be accepted.")
    assert not user.session.faces.scene.estimates


def test_a_marked_face_is_swept_before_any_run_and_a_run_is_offered(user, panel):
    user.click(*TRUTH.visible_eyes)
    view = settle(user, panel)
    assert view.chooser.currentText().startswith("Marked at")
    user.click_on(view.run)
    user.wait(lambda: view.sentence.text().startswith("Accepted."))
    assert not view.run.isVisible()


def test_the_view_says_that_it_is_no_verdict_on_another_estimators_run(user, panel):
    user.click(*TRUTH.visible_eyes)
    user.run("eyenet")
    view = settle(user, panel)
    assert view.whose.isVisible() and view.whose.text() == 'This shows what sweep sees, not "eyenet".'
    assert not run(user, panel).whose.isVisible()


def test_the_view_follows_the_selected_face_and_the_image(user, demo):
    user.open(demo).go_to("group")
    panel = user.panel("sweep")
    settle(user, panel)
    for _ in range(3):
        user.press("Tab")
        assert settle(user, panel).subject.truth == user.session.selection.face
    user.press("Down", on=panel.level2.chooser)
    assert settle(user, panel).subject.truth == user.session.selection.face
    user.press("D")
    user.wait_for_picture()
    assert settle(user, panel).subject.truth == user.saved[0]


def test_blind_mode_hides_the_sweep_until_it_is_left(user, panel):
    view = run(user, panel)
    user.press("B")
    assert not settle(user, panel).isVisible()
    assert "Blind mode" in panel.pages[0].message.text()
    user.press("B")
    assert settle(user, panel) is view and view.isVisible()


def test_every_control_is_named_and_described(panel):
    kinds = QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QListWidget
    controls = [c for page in panel.pages for kind in kinds for c in page.findChildren(kind)]
    controls = [control for control in controls if not isinstance(control, QScrollBar)]
    assert len(controls) > 10
    assert all(control.accessibleName() and control.toolTip() for control in controls)
