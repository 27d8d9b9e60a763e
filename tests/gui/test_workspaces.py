import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QTabBar, QToolButton

from benchmarks.clips import encode, moving_photo
from eyeline.core import Face, Project
from eyeline.core.reporting.charts.chart import Chart
from eyeline.gui.app import views
from eyeline.gui.app.actions import ACTIONS
from eyeline.gui.charts.chart_plot import ChartPlot
from eyeline.gui.dialogs.find_action import FindAction
from eyeline.gui.state.settings import settings

EYES = (203.3, 100.6), (246.4, 102.8)


def in_sight(user):
    """Qt puts a dock that is behind another's tab outside the window."""
    QApplication.processEvents()
    return {name for name, dock in user.window.docks.items() if dock.isVisible() and dock.x() >= 0}


def place_of_canvas(user):
    QApplication.processEvents()
    return user.canvas.mapToGlobal(user.canvas.rect().topLeft()), user.canvas.size()


@pytest.fixture
def lone(user, photos):
    """On an image with one label."""
    with Project.open(photos) as project:
        project.add_faces(project.layer(), project.images()[0], [Face.from_eyes(*EYES)])
    return user.open(photos)


@pytest.fixture
def newcomer(new_user):
    user = new_user(proposals=True)
    user.window.opener.open_last()
    user.wait(lambda: len(user.session.images.all) == 30 and user.session.pictures.current)
    return user


@pytest.mark.parametrize("panel", ["face", "pose", "layers", "view", "learning"])
def test_the_canvas_has_60_percent_of_a_small_window(lone, panel):
    lone.panel("images")
    lone.panel(panel)
    QApplication.processEvents()
    assert lone.window.size().toTuple() == (1366, 768)
    assert lone.canvas.width() * lone.canvas.height() >= 0.6 * 1366 * 768


def test_a_tiny_window_does_not_squeeze_the_panels_away(lone):
    for size in ((400, 400), (1366, 768)):
        lone.window.resize(*size)
        QApplication.processEvents()
        assert lone.window.docks["images"].width() >= 160 and lone.window.docks["face"].width() >= 224


def test_the_canvas_holds_still_through_clicks_offers_and_images(lone):
    lone.panel("images")
    lone.panel("face")
    place = place_of_canvas(lone)
    for step in (
        lambda: lone.press("D"),
        lone.wait_for_picture,
        lambda: lone.click(EYES[0]),
        lambda: lone.window.banner.offer("An offer", "Take it", lambda: None),
        lambda: lone.click(EYES[1]),
        lambda: lone.press("D"),
    ):
        step()
        assert place_of_canvas(lone) == place
    assert lone.window.banner.isVisible() and lone.window.banner.width() > 500


def test_each_workspace_is_a_key_away_and_shows_its_own_panels(lone):
    assert in_sight(lone) == {"images", "face"}
    for _ in range(2):  # the second time, from the layouts that were saved
        lone.press("Ctrl+J")
        assert in_sight(lone) == {"errors", "faces", "sweep"} and lone.canvas.isVisible()
        lone.press("G")
        grid = views.review_grid(lone.window)
        assert in_sight(lone) == set() and grid.isVisible() and not lone.canvas.isVisible()
        lone.press("Esc", on=grid.gallery)
        assert in_sight(lone) == {"images", "face"} and lone.canvas.hasFocus()


def test_the_tabs_of_the_panels_come_and_go_with_them(lone):
    def tabs_after(command):
        lone.window.commands[command].trigger()
        QApplication.processEvents()
        bars = lone.window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
        return [
            bar.tabText(i) for bar in bars if bar.isVisible() and bar.x() >= 0 for i in range(bar.count())
        ]

    for away, back in 2 * [("inspect", "label"), ("review", "label"), ("panels", "panels")]:
        assert tabs_after(away) == []
        assert tabs_after(back) == tabs_after("reset_layout") == ["Face", "Pose", "Layers", "View"]


def test_keys_in_review_leave_the_image_that_is_out_of_sight_alone(lone):
    lone.press("Tab", "Ctrl+2")
    lone.press("Del", "U", "F", "Space", on=views.review_grid(lone.window).gallery)
    assert lone.session.images.current.path == "a.png" and not lone.session.edits.history.undoable


def test_each_workspace_remembers_its_layout_until_it_is_reset(lone, new_user, photos):
    lone.panel("layers")
    lone.press("Ctrl+3")
    lone.window.docks["sweep"].close()
    lone.press("Ctrl+1")
    assert in_sight(lone) == {"images", "layers"}
    lone.window.close()
    again = new_user().open(photos)
    assert in_sight(again) == {"images", "layers"}
    again.press("Ctrl+3")
    assert in_sight(again) == {"errors", "faces"}
    again.window.commands["reset_layout"].trigger()
    assert in_sight(again) == {"errors", "faces", "sweep"}
    again.press("Ctrl+1")
    assert in_sight(again) == {"images", "layers"}


def test_the_timeline_is_there_only_for_clips_and_stays_closed_once_closed(lone, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    clip = encode(folder / "clip.mp4", [pixels for pixels, _ in moving_photo(3)])
    photos = lone.session.document.project.root
    assert in_sight(lone.open(clip)) == {"face", "timeline"}
    timeline = lone.panel("timeline")
    assert lone.canvas.width() * lone.canvas.height() >= 0.6 * 1366 * 768
    lone.click_on(timeline.unfold)
    lone.wait(timeline.plots["roll"].isVisible)
    assert in_sight(lone.open(photos)) == {"face", "images"}
    lone.open(clip).window.docks["timeline"].toggleViewAction().trigger()
    assert "timeline" not in in_sight(lone.open(photos).open(clip))


def test_a_face_that_fills_the_small_canvas_fills_the_large_one(lone):
    lone.press("Ctrl+3", "Tab")
    side = min(place_of_canvas(lone)[1].toTuple())
    share = lone.canvas.viewport.zoom / side
    lone.press("Ctrl+1")
    side = min(place_of_canvas(lone)[1].toTuple())
    assert side > 600 and lone.canvas.viewport.zoom / side == pytest.approx(share)


def test_a_floating_panel_stays_with_its_workspace_and_the_window_keeps_its_size(lone):
    lone.press("Ctrl+2")
    lone.panel("errors")
    lone.window.docks["errors"].setFloating(True)
    for workspace, is_there in (("review", False), ("inspect", True), ("label", False)):
        lone.window.commands[workspace].trigger()
        QApplication.processEvents()
        assert lone.window.docks["errors"].isVisible() == is_there
        assert lone.window.size().toTuple() == (1366, 768)


def test_enlarged_plots_are_all_in_sight_and_the_level_2_view_comes_back(lone, add_run):
    add_run(lone.session.document.project, "same", lambda _, faces: faces)
    lone.session.layers.reload()
    errors = lone.panel("errors")
    lone.click_on(errors.enlarge)
    lone.wait(lambda: sum(frame.isVisible() for frame in errors.histograms.frames) == 4)
    assert in_sight(lone) == {"errors", "faces"}
    lone.click_on(errors.enlarge)
    lone.wait(lambda: sum(frame.isVisible() for frame in errors.histograms.frames) == 2)
    assert "sweep" in in_sight(lone)


def test_inspect_offers_ways_to_get_labels_while_there_are_none(new_user, photos):
    user = new_user(proposals=True).open(photos)
    errors = user.panel("errors")
    user.wait(errors.label_offers[0].isVisible)
    assert not errors.histograms.bin_width.isVisible()
    user.click_on(errors.label_offers[0])
    QApplication.activeModalWidget().accept()
    assert user.window.workspaces.current == "label" and user.session.layers.blind
    user.wait_for_picture()
    user.click(*EYES)
    user.press("B", "Ctrl+3")
    user.wait(errors.histograms.bin_width.isVisible)
    assert not errors.label_offers[0].isVisible()


def test_a_longer_axis_title_stays_in_the_middle(qtbot):
    qtbot.addWidget(plot := ChartPlot())
    plot.show()
    axis = plot.plotItem.getAxis("bottom")
    for title in ("Error", "Error, outliers in the end bars"):
        plot.set_chart(Chart("Errors", x_label=title))
        QApplication.processEvents()
        middle = axis.label.x() + axis.label.boundingRect().width() / 2
        assert middle == pytest.approx(axis.size().width() / 2, abs=1)


def test_a_layout_that_the_first_release_saved_is_passed_over(new_user, photos):
    window = new_user().window
    window.docks["images"].hide()
    window.docks["errors"].show()
    settings().setValue("window/state", window.saveState())
    assert in_sight(new_user().open(photos)) == {"images", "face"}


def test_a_panel_has_a_title_bar_only_while_it_may_be_moved(lone):
    dock = lone.window.docks["face"]
    assert dock.widget().y() == 0
    lone.window.commands["movable"].trigger()
    lone.wait(lambda: dock.widget().y() > 10)


def test_a_lone_face_selects_itself_but_stray_keys_do_not_change_it(lone):
    [face] = lone.saved
    assert lone.session.selection.face == face and lone.panel("face").upright.isVisible()
    lone.press("Right", "Del", "Backspace")
    assert lone.saved == [face]
    lone.press("Tab", "Right")
    assert lone.saved[0].right_eye.x == pytest.approx(face.right_eye.x + 1)
    lone.press("Esc", "F")
    assert lone.session.selection.face is None


def test_two_clicks_beside_a_lone_face_make_another_and_then_the_panel_offers_both(lone):
    lone.click((60, 200), (100, 200))
    assert len(lone.saved) == 2
    lone.press("D", "A")
    assert lone.session.selection.face is None
    gallery = lone.panel("face").chooser.gallery
    lone.click_on(gallery.viewport(), gallery.tile_rect(1).center())
    assert lone.session.selection.face.right_eye.point == pytest.approx(EYES[0])


def test_a_lone_proposal_selects_itself_and_an_arrow_does_not_accept_it(new_user, photos):
    user = new_user(proposals=True).open(photos)
    user.wait(lambda: user.session.faces.scene.proposals)
    assert [user.session.selection.face] == user.session.faces.scene.proposals
    user.press("Right")
    assert user.saved == []


def test_every_toolbar_button_has_a_word_and_is_in_sight(lone):
    for workspace in ("label", "review", "inspect"):
        lone.window.commands[workspace].trigger()
        QApplication.processEvents()
        bar = lone.window.toolbar
        buttons = [w for entry in bar.actions() if isinstance(w := bar.widgetForAction(entry), QToolButton)]
        assert len(buttons) > 3 and all(each.text().strip() and each.isVisible() for each in buttons)


def find(user, text):
    user.press("Ctrl+K")
    finder = QApplication.activePopupWidget()
    assert isinstance(finder, FindAction)
    QTest.keyClicks(finder.search, text)
    return finder


def test_ctrl_k_finds_an_action_shows_its_key_and_does_it(lone):
    finder = find(lone, "")
    assert {x.text for x in ACTIONS if x.in_menu} - {x.text for x in finder.found} == {"Find an action…"}
    QTest.keyClicks(finder.search, "face over")
    assert (finder.found[0].text, finder.found[0].keys) == ("Turn the face over", "U")
    QTest.keyClick(finder.search, Qt.Key.Key_Return)
    assert abs(lone.saved[0].roll) > 170 and not QApplication.activePopupWidget()


def test_ctrl_k_says_why_an_action_cannot_be_used(lone):
    finder = find(lone, "carry\r")
    assert finder.isVisible() and finder.note.text() == "Open a video first."
    QTest.keyClick(finder.search, Qt.Key.Key_Escape)
    assert not QApplication.activePopupWidget()


def test_the_first_start_shows_an_image_to_mark_under_the_welcome(newcomer, new_user):
    window = newcomer.window
    assert window.windowTitle() == "27_to_label.jpg – Eyeline" and window.welcome.isVisible()
    table = newcomer.panel("images").table
    newcomer.wait(lambda: table.viewport().rect().contains(table.visualRect(table.currentIndex()).center()))
    newcomer.click_on(window.welcome.trials[0])
    assert not newcomer.session.faces.scene.proposals
    newcomer.click((239, 212), (308, 200))
    assert not newcomer.saved[0].is_assisted and not newcomer.session.layers.blind
    newcomer.click_on(window.welcome.dismiss)
    window.close()
    again = new_user()
    again.window.opener.open_last()
    again.wait(lambda: again.session.images.all)
    assert not again.window.welcome.isVisible()


def test_the_welcome_leads_to_the_grid_and_to_the_errors_and_stays_with_the_demo(newcomer, photos):
    window = newcomer.window
    newcomer.click_on(window.welcome.trials[1])
    newcomer.wait(lambda: len(views.review_grid(window).page) >= 4)
    window.commands["label"].trigger()
    newcomer.click_on(window.welcome.trials[2])
    assert in_sight(newcomer) == {"errors", "faces", "sweep"}
    level2 = window.docks["sweep"].content().level2
    newcomer.wait(lambda: level2.verdict and newcomer.panel("errors").headline.values)
    newcomer.wait(lambda: newcomer.session.layers.run.name == "sweep")
    window.commands["label"].trigger()
    assert not newcomer.open(photos).window.welcome.isVisible()


def test_the_empty_face_panel_suggests_a_proposal_only_while_there_can_be_one(new_user, photos):
    user = new_user(proposals=True).open(photos)

    def hints():
        return [each.text() for each in user.panel("face").chooser.findChildren(QLabel) if each.isVisible()]

    user.wait(lambda: user.session.faces.scene.proposals)
    user.press("X")
    assert "Ask for a proposal" in hints()
    user.press("B")
    assert "Mark a face" in hints() and "Ask for a proposal" not in hints()
