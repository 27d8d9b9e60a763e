import os

import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox

from benchmarks.kill import kill_repeatedly
from eyeline.core.store.backups import backups_of
from eyeline.core.store.project import Project
from eyeline.gui.app.application import report_exception
from eyeline.gui.dialogs.restore import RestoreDialog


def test_a_failed_save_offers_another_place_and_keeps_every_edit(
    user, new_user, photos, tmp_path, monkeypatch
):
    user.open(photos).click((20, 20), (60, 20))
    user.session.document.project.database.read("PRAGMA query_only = ON")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "safe.eyeline"), ""))
    seen = user.answer("elsewhere")
    user.click((120, 20), (160, 20))
    assert "Cannot save" in seen[0]
    user.window.close()
    again = new_user().open(photos)
    assert again.session.document.project.file == tmp_path / "safe.eyeline"
    assert len(again.saved) == 2


def test_an_edit_that_is_given_up_is_not_shown_as_saved(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    user.session.document.project.database.read("PRAGMA query_only = ON")
    user.answer("Give up")
    user.drag((20, 20), (30, 40))
    assert user.session.selection.face == user.saved[0]
    assert user.saved[0].right_eye.point == pytest.approx((20, 20))
    assert len(user.session.edits.history.undoable) == 1


def test_a_folder_that_cannot_hold_the_file_opens_with_it_elsewhere(user, photos, tmp_path, monkeypatch):
    (photos / "project.eyeline").symlink_to(tmp_path / "no" / "such" / "place")  # stops root too
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "safe.eyeline"), ""))
    seen = user.answer("elsewhere")
    user.open(photos).click((20, 20), (60, 20))
    assert "Cannot create" in seen[0]
    assert len(user.saved) == 1


def test_a_project_file_deleted_while_open_is_written_again(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    (photos / "project.eyeline").unlink()
    seen = user.answer("Try again")
    user.wait((photos / "project.eyeline").exists)
    assert "is gone" in seen[0]
    with Project.open(photos) as project:
        assert sum(project.face_counts(project.layer()).values()) == 1


def test_a_damaged_project_is_refused_with_a_message(user, photos):
    (photos / "project.eyeline").write_text("damaged " * 99)
    user.window.opener.open([photos])
    assert "is damaged" in user.window.findChild(QMessageBox).text()
    assert user.session.document.project is None
    assert (photos / "project.eyeline").read_text() == "damaged " * 99


def restore_in_dialog(user, row):
    dialog = user.window.findChild(RestoreDialog)
    item = dialog.table.topLevelItem(row)
    user.wait(lambda: "labelled" in item.text(1))
    holds = item.text(1)
    user.click_on(dialog.table.viewport(), dialog.table.visualItemRect(item).center())
    user.click_on(dialog.go)
    user.wait(lambda: user.session.images.all)
    return holds


def test_a_backup_is_restored_from_the_menu_and_offered_for_a_damaged_project(user, photos):
    user.open(photos).click((20, 20), (60, 20))
    user.session.document.project.database.back_up()
    user.click((120, 20), (160, 20))
    user.window.menus.actions["restore"].trigger()
    assert restore_in_dialog(user, 0).startswith("1 labelled face on 1 image")
    assert (len(user.saved), user.session.edits.history.undoable) == (1, [])
    user.session.document.set_project(None)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    (photos / "project.eyeline").write_text("damaged " * 99)
    user.window.opener.open([photos])
    reasons = [backup.reason for backup in backups_of(photos / "project.eyeline")]
    restore_in_dialog(user, reasons.index("before restoring"))
    assert len(user.saved) == 2


def test_a_read_only_project_is_shown_and_its_edit_goes_elsewhere(user, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK or "demo" not in str(path))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "safe.eyeline"), ""))
    before = (demo / "project.eyeline").read_bytes()
    user.open(demo).wait(lambda: "read-only" in user.window.status.hint.text())
    assert len(user.saved) == 1
    user.answer("elsewhere")
    user.click((20, 20), (60, 20))
    assert len(user.saved) == 2
    assert (demo / "project.eyeline").read_bytes() == before


def test_two_windows_see_and_keep_each_others_faces(user, new_user, photos):
    other = new_user().open(photos)
    user.open(photos).click((20, 20), (60, 20))
    other.click((120, 20), (160, 20))
    user.wait(lambda: len(user.session.faces.scene.labels) == len(other.session.faces.scene.labels) == 2)
    user.press("Ctrl+Z")
    with Project.open(photos) as project:
        [kept] = project.faces(project.layer(), project.image("a.png"))
    assert kept.right_eye.x == pytest.approx(120)


def test_an_unexpected_exception_shows_details_to_copy(user):
    report_exception(user.window, KeyError("surprise"), None)
    assert "KeyError: 'surprise'" in user.window.findChild(QMessageBox).detailedText()


def test_killing_the_window_loses_no_edit_that_it_had_shown(tmp_path):
    outcome = kill_repeatedly(tmp_path, times=3, seed=1)
    assert outcome.lost == 0
    assert outcome.edits >= 3
