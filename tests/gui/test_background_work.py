"""Work behind the window survives an error, says so once, and goes on."""

import sys
import threading

import PIL.Image
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QProgressDialog
from shiboken6 import isValid

from benchmarks.clips import encode, moving_photo
from eyeline.core.errors import Cancelled, EyelineError, ProjectError
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.labelling.review import queue
from eyeline.core.labelling.teaching import proposers
from eyeline.gui.app import views
from eyeline.gui.app.help import mouse_help
from eyeline.gui.dialogs.formats import export
from eyeline.gui.panels import timeline
from eyeline.gui.services import lazy_cache, player, runner, tasks
from eyeline.gui.services.edits import Changed

ESCAPE = Qt.Key.Key_Escape


@pytest.fixture
def fail_thrice(monkeypatch):
    """Makes the next three calls of a function fail. Gives the failures that are still to come."""
    monkeypatch.setattr(tasks, "_FIRST_PAUSE_MS", 5)

    def patch(owner, name, kind=ProjectError):
        real, errors = getattr(owner, name), [kind("a hiccup") for _ in range(3)]

        def flaky(*arguments, **keywords):
            if errors:
                raise errors.pop()
            return real(*arguments, **keywords)

        monkeypatch.setattr(owner, name, flaky)
        return errors

    return patch


def hiccups_said(user):
    said = []
    user.session.messages.said.connect(lambda text: "a hiccup" in text and said.append(text))
    return said


@pytest.mark.parametrize("second_key_goes_to", ["the front window", "the export dialog"])
def test_escape_twice_during_an_export_cancels_it(user, demo, monkeypatch, second_key_goes_to):
    may_end, fronts = threading.Event(), []

    def slow_export(project, name, out, options, progress):
        may_end.wait(60)
        progress.report(1, 2)

    def escape_twice():
        QTest.keyClick(QApplication.activeModalWidget(), ESCAPE)
        fronts.append(type(front := QApplication.activeModalWidget()))
        QTest.keyClick(front if second_key_goes_to == "the front window" else dialog, ESCAPE)
        QTimer.singleShot(20, may_end.set)

    monkeypatch.setattr(export, "export_layer", slow_export)
    user.open(demo).press("Ctrl+E")
    dialog = user.window.findChild(export.ExportDialog)
    QTimer.singleShot(0, escape_twice)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert issubclass(fronts[0], QProgressDialog)
    assert dialog.outcome.text() == "Nothing was written."
    if second_key_goes_to == "the front window":
        QTest.keyClick(dialog, ESCAPE)
    user.wait(lambda: not isValid(dialog))


def test_waiting_ends_when_the_project_is_closed_meanwhile(user, photos):
    session = user.open(photos).session
    QTimer.singleShot(0, lambda: session.document.set_project(None))
    with pytest.raises(Cancelled):
        session.tasks.wait_for(lambda task: task.cancelled.wait(60), "Waiting…", user.window)


def test_work_that_cannot_be_cancelled_ignores_escape_and_closing(user):
    may_end = threading.Event()

    def try_to_stop():
        QTest.keyClick(dialog := QApplication.activeModalWidget(), ESCAPE)
        dialog.close()
        if dialog.isVisible():
            may_end.set()

    def work(task):
        return may_end.wait(10) and not task.cancelled.is_set()

    QTimer.singleShot(0, try_to_stop)
    assert user.session.tasks.wait_for(work, "Saving…", user.window, cancellable=False)


def test_proposals_go_on_when_their_run_is_deleted_under_them(new_user, photos, monkeypatch):
    user, real, deleted = new_user(proposals=True), proposers.RunWorker.__call__, []

    def estimate(worker, question, *rest):
        if question.image.path == "b.png" and not deleted:
            deleted.append(user.session.layers.proposal_run)
            user.session.document.project.delete_run(deleted[0])
        return real(worker, question, *rest)

    monkeypatch.setattr(proposers.RunWorker, "__call__", estimate)
    session = user.open(photos).session
    user.wait(
        lambda: (
            deleted and session.layers.proposal_run not in (None, *deleted) and session.faces.scene.proposals
        )
    )


@pytest.mark.parametrize("kind", [ProjectError, RuntimeError])
def test_proposals_come_after_an_error(fail_thrice, new_user, photos, qtbot, kind):
    fail_thrice(proposers, "run_for", kind)
    said = hiccups_said(user := new_user(proposals=True))
    with qtbot.captureExceptions() as raised:
        user.open(photos).wait(lambda: user.session.faces.scene.proposals)
    assert (len(said), len(raised)) == (1, kind is RuntimeError)


def test_the_figures_come_after_an_error(fail_thrice, user, demo, add_run):
    said, session = hiccups_said(user), user.open(demo).session
    add_run(session.document.project, "same", lambda _, faces: faces)
    session.edits.announce(Changed())
    fail_thrice(Evaluation, "load")
    user.panel("errors")
    user.wait(lambda: views.inspector(user.window).evaluation)
    assert len(said) == 1


@pytest.mark.parametrize(("module", "name"), [(timeline, "_plotted"), (player, "_read")])
def test_the_timeline_fills_after_an_error(fail_thrice, user, photos, module, name):
    fail_thrice(module, name)
    said = hiccups_said(user)
    panel = user.open(encode(photos / "clip.mp4", [pixels for pixels, _ in moving_photo(4)])).panel(
        "timeline"
    )
    user.wait(lambda: len(panel.scrubber.kinds) == 4)
    assert len(said) == 1


def test_the_review_grid_fills_after_an_error(fail_thrice, new_user, photos):
    user = new_user(proposals=True).open(photos)
    user.wait(lambda: user.session.faces.scene.proposals)
    to_come = fail_thrice(queue, "_items_on")
    user.press("G")
    user.wait(lambda: len(views.review_grid(user.window).queue) == 2 and not to_come)


def test_the_next_run_goes_ahead_after_one_has_failed(fail_thrice, user, photos, qtbot):
    del fail_thrice(runner, "run_estimator")[1:]
    session = user.open(photos).session
    with qtbot.captureExceptions() as raised:
        user.window.runner.start("sweep", images=[session.images.current])
        user.run("eyenet")
    assert len(raised) == 1 and session.layers.run.name == "eyenet" and session.faces.scene.estimates


def test_a_cache_tries_a_failed_load_again_and_reports_only_a_change(user, monkeypatch):
    monkeypatch.setattr(lazy_cache, "_SECONDS_BEFORE_RETRY", 0)
    errors, ready = [EyelineError("a hiccup") for _ in range(3)], []

    def load(key):
        if errors:
            raise errors.pop()
        return key.upper()

    cache = lazy_cache.LazyCache(user.session.tasks, load, lambda key: ready.append(str(cache.peek(key))), 5)
    user.wait(lambda: cache.get("a") == "A")
    assert ready == ["a hiccup", "A"]


@pytest.mark.parametrize(("platform", "keys"), [("darwin", "Cmd+click"), ("linux", "Ctrl+click")])
def test_help_names_the_key_of_the_system(qapp, monkeypatch, platform, keys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        assert mouse_help()["Propose a missed face"] == keys


@pytest.mark.parametrize("edited", ["a.png", "b.png"])
def test_run_on_all_gives_the_new_roll_of_a_photo_edited_in_place(user, photos, edited):
    project = user.open(photos).session.document.project

    def roll():
        user.run("eyenet", everything=True)
        return project.faces(user.session.layers.run, project.image(edited))[0].roll

    before = roll()
    with PIL.Image.open(photos / edited) as picture:
        picture.rotate(-30).save(photos / edited)
    assert roll() == pytest.approx(before + 30, abs=3)
