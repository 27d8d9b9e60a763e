import shutil

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from eyeline.core import CLICKED, Face, Layer, Project, Result
from eyeline.gui.app import views

LEFT = Qt.MouseButton.LeftButton


class Reviewer:
    def __init__(self, user):
        self.user, self.project = user, user.session.document.project
        user.press("G")
        self.view = views.review_grid(user.window)
        self.grid, self.controls = self.view.gallery, self.view.controls
        self.settle()

    def settle(self):
        view = self.view
        self.user.wait(lambda: view.listing.queue is not None and not view.listing.is_busy)
        self.user.wait(lambda: len(self.grid.painted) == len(view.page) and not view._soon.isActive())
        return view.page

    def press(self, *keys):
        for key in keys:
            self.user.press(key, on=self.grid)
            self.settle()

    def mouse(self, kind, at):
        changed = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else LEFT
        held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else LEFT
        event = QMouseEvent(kind, at, at, changed, held, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.grid.viewport(), event)

    def drag(self, number, start, end, release=True):
        start, end = (self.grid.position_of(number, point) for point in (start, end))
        self.mouse(QEvent.Type.MouseButtonPress, start)
        self.mouse(QEvent.Type.MouseMove, end)
        if release:
            self.mouse(QEvent.Type.MouseButtonRelease, end)
            self.settle()

    def click(self, number, keys=Qt.KeyboardModifier.NoModifier):
        corner = self.grid.tile_rect(number).bottomLeft() + QPointF(8, -8).toPoint()
        QTest.mouseClick(self.grid.viewport(), LEFT, keys, corner)

    def choose(self, box, text):
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        box.textActivated.emit(text)
        return self.settle()

    def show(self, stage):
        self.user.click_on(self.controls.stages[stage])
        return self.settle()

    def labels(self, item):
        return self.project.faces(self.user.session.layers.labels, item.image)


@pytest.fixture
def proposing(new_user, photos):
    return Reviewer(new_user(proposals=True).open(photos))


@pytest.fixture
def labelled(user, photos):
    """Sixty copies of a photo, each with a label. A run puts the left eye ever further off."""
    for number in range(60):
        shutil.copy(photos / "a.png", photos / f"{number}.png")
    with Project.open(photos) as project:
        run = project.add_layer(Layer(name="other", is_run=True))
        images = project.images()[:60]
        for n, image in enumerate(images):
            label = Face.from_eyes((203, 100), (246, 102), yaw=n / 2, eyes_source=CLICKED)
            project.add_faces(project.layer(), image, [label])
        found = [[Face.from_eyes((203, 100), (246, 102 + n / 10))] for n in range(60)]
        project.store_results(run, list(map(Result, images, found)))
    return Reviewer(user.open(photos))


def test_a_dragged_proposal_is_accepted_as_edited_and_stays_in_place_for_its_other_eye(proposing):
    first, second = proposing.view.page
    right, left = first.faces[0].visible_eyes
    where = proposing.grid.position_of(0, right)
    proposing.drag(0, left, moved_left := (left[0] + 8, left[1] + 3))
    assert proposing.grid.position_of(0, right) == where
    proposing.drag(0, right, moved_right := (right[0] - 8, right[1]))
    [label] = proposing.labels(first)
    assert [*label.visible_eyes[0], *label.visible_eyes[1]] == pytest.approx([*moved_right, *moved_left])
    assert (str(label.eyes_source), label.yaw) == ("accepted:eyenet+edited", None)
    proposing.press("W")
    assert (proposing.view.page, proposing.labels(first), len(proposing.labels(second))) == ([], [label], 1)
    proposing.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (proposing.view.page, proposing.labels(first)) == ([first, second], [])


def test_images_are_done_only_after_each_was_on_show_whole(proposing):
    truth = proposing.user.session.layers.labels
    proposing.press("W", "Space", "W")
    assert not proposing.project.done_ids(truth)
    proposing.user.click_on(proposing.view.to_whole)
    proposing.user.wait(lambda: proposing.view.page)
    proposing.grid.painted.clear()
    proposing.view.accept_page.click()
    assert not proposing.project.done_ids(truth)
    proposing.grid.viewport().update()
    a, b, c = proposing.settle()
    assert [len(item.faces) for item in (a, b, c)] == [1, 1, 0] and proposing.grid.tile(2).is_whole
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_W, Qt.KeyboardModifier.NoModifier, "w", True)
    QApplication.sendEvent(proposing.grid, held)
    assert not proposing.project.done_ids(truth)
    proposing.click(1)
    proposing.press("X", "W")
    assert proposing.project.done_ids(truth) == {a.image.id, c.image.id}
    assert proposing.project.marks(truth, b.image).flagged
    assert "Left out 1: it is flagged" in proposing.view.summary.text()


def test_an_unreadable_image_is_not_marked_done(new_user, photos):
    reviewer = Reviewer(new_user(proposals=True).open(photos))
    reviewer.press("W")
    pixels = reviewer.project.pixels
    reviewer.project.pixels = lambda image, *side: 1 / 0 if image.path == "b.png" else pixels(image, *side)
    reviewer.user.click_on(reviewer.view.to_whole)
    reviewer.user.wait(
        lambda: reviewer.user.click_on(reviewer.view.accept_page) or len(reviewer.view.page) == 1
    )
    assert reviewer.view.page[0].image.path == "b.png"
    assert len(reviewer.project.done_ids(reviewer.user.session.layers.labels)) == 2


def test_labels_are_sorted_and_filtered_by_disagreement_and_pose(labelled):
    controls, view = labelled.controls, labelled.view
    assert (view.listing.stage, view.page[0].image.path) == ("labels", "0.png")
    assert labelled.choose(controls.against, "other")[0].image.path == "59.png"
    assert labelled.grid.tile(0).caption == "13.7% · 59.png" and len(labelled.grid.tile(0).faces) == 2
    QTest.keyClicks(controls.filter, "disagreement>11.5, yaw<26.5\r")
    assert [item.image.path for item in labelled.settle()] == ["52.png", "51.png", "50.png"]
    assert "The filter leaves out 57" in view.summary.text()
    assert labelled.choose(controls.sort, "yaw")[0].image.path == "50.png"
    labelled.user.session.layers.set_blind(True)
    assert len(labelled.settle()) > 3 and len(labelled.grid.tile(0).faces) == 1
    QTest.keyClicks(controls.filter, "colour=red\r")
    assert 'no attribute "colour"' in labelled.user.window.status.hint.text() and len(view.queue) == 60


def test_a_corrected_label_stays_independent_and_in_place_and_the_run_hides_meanwhile(labelled):
    first = labelled.choose(labelled.controls.against, "other")[0]
    labelled.drag(0, (246, 102), (246, 108), release=False)
    assert len(labelled.grid.tile(0).faces) == 1
    labelled.press("Esc")
    assert labelled.labels(first) == list(first.faces) and labelled.view.isVisible()
    labelled.drag(0, (246, 102), (246, 108))
    [label] = labelled.labels(first)
    assert (label.left_eye.y, label.eyes_source) == (pytest.approx(108), CLICKED)
    assert labelled.grid.tile(0).caption == "0.2% · 59.png"


def test_keys_act_on_the_selection_as_one_step_and_undo_goes_back_to_its_page(labelled):
    page = labelled.view.page
    assert 12 < len(page) < 60
    labelled.click(2)
    labelled.click(11, Qt.KeyboardModifier.ShiftModifier)
    labelled.press("I")
    assert [item.faces[0].ignored for item in labelled.view.page[:13]] == [False] * 2 + [True] * 10 + [False]
    labelled.press("D")
    assert labelled.view.page[0].image.path == f"{len(page)}.png"
    labelled.press("Ctrl+Z")
    assert labelled.view.page[0] == page[2]


def test_keeping_a_page_of_labels_deletes_the_struck_and_skips_none(labelled):
    page = labelled.view.page
    labelled.press("X", "W")
    assert (labelled.labels(page[0]), len(labelled.view.queue)) == ([], 59)
    assert labelled.view.page[0].image.path == f"{len(page)}.png"


def test_no_label_is_passed_over_when_corrected_ones_are_sorted_again(labelled):
    labelled.choose(labelled.controls.against, "other")
    for number in range(3):
        labelled.drag(number, (246, 102), (246, 107.7))
    labelled.press("W")
    second_page = labelled.view.page
    labelled.user.press("Return", on=labelled.grid)
    labelled.user.wait_for_picture()
    labelled.user.window.canvas.fit()
    labelled.user.click((40, 40), (80, 40))
    labelled.user.press("G")
    assert labelled.settle()[0] == second_page[0] and len(labelled.view.queue) == 61


def test_the_pose_that_is_accepted_is_that_of_the_run_on_show(labelled):
    image, layers = labelled.view.page[0].image, labelled.user.session.layers
    posed = labelled.project.add_layer(Layer(name="posed", is_run=True))
    found = Face.from_eyes((203, 100), (246, 102), yaw=40, pitch=5)
    labelled.project.store_results(posed, [Result(image, [found])])
    layers.reload()
    labelled.choose(labelled.controls.against, "posed")
    first = labelled.choose(labelled.controls.sort, "pose_disagreement")[0]
    assert (layers.run.name, first.image, labelled.grid.tile(0).shows_pose) == ("other", image, True)
    labelled.click(0)
    labelled.press("Y")
    [label] = labelled.labels(first)
    assert (label.yaw, str(label.pose_source)) == (40, "accepted:posed")


def test_a_struck_proposal_is_not_accepted_with_the_rest_of_a_selection(proposing):
    struck, other = proposing.view.page
    proposing.press("X", "Ctrl+A", "I")
    assert (proposing.labels(struck), len(proposing.labels(other))) == ([], 1)


def test_a_label_that_is_added_on_the_canvas_is_in_the_grid_afterwards(labelled):
    labelled.user.press("Return", on=labelled.grid)
    labelled.user.wait_for_picture()
    labelled.user.window.canvas.fit()
    labelled.user.click((40, 40), (80, 40))
    labelled.user.press("G")
    assert [item.image.path for item in labelled.settle()[:3]] == ["0.png", "0.png", "1.png"]
