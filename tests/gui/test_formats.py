import csv
import json

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from eyeline.core import Project
from eyeline.gui.app.views import open_training
from eyeline.gui.charts.save_dialog import save_table
from eyeline.gui.dialogs.formats.export import ExportDialog
from eyeline.gui.dialogs.formats.import_ import ImportDialog


def open_export(user, format_name, out):
    user.press("Ctrl+E")
    dialog = user.window.findChild(ExportDialog)
    QTest.keyClicks(dialog.format, format_name)
    dialog.out.selectAll()
    QTest.keyClicks(dialog.out, str(out))
    return dialog


def answer_the_next_question(text):
    def answer():
        box = next(
            (w for w in QApplication.topLevelWidgets() if isinstance(w, QMessageBox) and w.isVisible()), None
        )
        if box:
            QTest.mouseClick(next(b for b in box.buttons() if text in b.text()), Qt.MouseButton.LeftButton)
        else:
            QTimer.singleShot(10, answer)

    answer()


def test_a_folder_with_labels_offers_them_shows_the_preview_and_imports_as_one_undo_step(user, photos):
    (photos / "a.eye").write_text("#LX LY RX RY\n246 103 203 100\n")
    (photos / "stray.eye").write_text("#LX LY RX RY\n246 103 203 100\n")
    banner = user.open(photos).window.banner
    user.wait(banner.isVisible)
    assert banner.text.text() == "This folder holds labels: bioid (2 files)."
    user.click_on(banner.accept)
    dialog = user.window.findChild(ImportDialog)
    user.wait(dialog.go.isEnabled)
    assert "1 face on 1 image" in dialog.summary.text() and not user.saved
    assert [dialog.problems.model().index(0, column).data() for column in (1, 2)] == ["stray.eye", "line 2"]
    user.click_on(dialog.go)
    assert user.saved[0].right_eye.point == (203, 100) and user.session.faces.scene.marks.done
    user.press("Ctrl+Z")
    assert not user.saved and not user.session.faces.scene.marks.done


def test_a_dropped_sheet_with_unknown_columns_is_mapped_and_imported_as_a_run(user, photos, tmp_path):
    (sheet := tmp_path / "theirs.csv").write_text("Bild;cx;cy;Größe\na.png;225,5;120;110\n", encoding="utf-8")
    user.open(photos)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(sheet)])
    no_keys = Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, no_keys)
    )
    dialog = user.window.findChild(ImportDialog)
    user.wait(lambda: "no column for right_eye_x" in dialog.summary.text())
    for name, typed in (("image", "B"), ("x", "cx"), ("y", "cy"), ("size", "G")):
        QTest.keyClicks(dialog.columns.choices[name], typed)
    user.click_on(dialog.as_run)
    user.wait(dialog.go.isEnabled)
    user.click_on(dialog.go)
    assert user.session.layers.run.name == "predictions" and not user.saved
    assert [(face.x, face.size) for face in user.session.faces.scene.estimates] == [(225.5, 110)]


def test_exporting_the_selection_says_what_the_format_lost(user, demo, tmp_path):
    user.open(demo).go_to("group")
    dialog = open_export(user, "bioid", tmp_path / "out")
    QTest.keyClick(dialog.which_images, Qt.Key.Key_End)
    QTest.keyClick(dialog.out, Qt.Key.Key_Return)
    assert "Faces besides the largest on their image, left out: 5" in dialog.outcome.text()
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["23_group.eye"]


def test_export_asks_before_it_replaces_a_users_file(user, demo, tmp_path):
    (out := tmp_path / "mine.json").write_text("mine")
    dialog = open_export(user.open(demo), "coco", out)
    answer_the_next_question("Cancel")
    user.click_on(dialog.go)
    assert out.read_text() == "mine" and dialog.outcome.text() == "Nothing was written."
    answer_the_next_question("Replace")
    user.click_on(dialog.go)
    assert len(json.loads(out.read_text())["annotations"]) == 31


def test_training_and_saving_a_table_ask_before_they_replace_a_users_file(user, demo, tmp_path, monkeypatch):
    (out := tmp_path / "mine.csv").write_text("mine")
    dialog = open_training(user.open(demo).window)
    dialog.training.file.setText(str(out))
    answer_the_next_question("Cancel")
    user.click_on(dialog.start)
    assert not dialog.task and "Nothing was written" in dialog.status.text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), ""))
    for answer, text in (("Cancel", "mine"), ("Replace", "yaw\n1\n")):
        answer_the_next_question(answer)
        save_table(user.session, dialog, "table", lambda: [["yaw"], [1]])
        assert out.read_text() == text


def test_the_dialog_takes_the_scheme_of_unnamed_points_and_undo_takes_it_back(user, photos):
    (photos / "a.pts").write_text("n_points: 5\n{\n251 101\n241 101\n201 101\n211 101\n226 131\n}")
    dialog = ImportDialog(user.open(photos).session, user.window, photos / "a.pts")
    dialog.show()
    user.wait(lambda: "Points: dlib5 (5)" in dialog.summary.text())
    dialog.points.setCurrentText("five")
    user.wait(lambda: "Points: five (5)" in dialog.summary.text())
    QTest.keyClicks(dialog.points, "dlib5")
    user.wait(lambda: "Points: dlib5 (5)" in dialog.summary.text())
    user.click_on(dialog.go)
    assert (user.session.layers.labels.scheme.name, user.saved[0].right_eye.point) == ("dlib5", (205, 100))
    user.press("Ctrl+Z")
    assert user.session.layers.labels.scheme.name == "eyes" and not user.saved


def test_the_dialog_draws_the_points_and_the_user_says_which_is_which(user, photos):
    (photos / "a.pts").write_text("n_points: 5\n{\n204 101\n247 104\n225 128\n205 146\n243 148\n}")
    dialog = ImportDialog(user.open(photos).session, user.window, photos / "a.pts")
    dialog.show()
    user.wait(dialog.go.isEnabled)
    choices = dialog.sample.choices
    assert dialog.sample.gallery.isVisible() and choices["nose"].currentText() == "Point 3"
    QTest.keyClick(choices["left_eye"], Qt.Key.Key_Down)
    user.wait(dialog.go.isEnabled)
    assert dialog.points.currentData() == "right_eye,nose,left_eye,right_mouth,left_mouth"
    dialog.scale.setValue(0.5)
    user.wait(dialog.go.isEnabled)
    user.click_on(dialog.go)
    assert user.session.layers.labels.scheme.name == "five" and user.saved[0].left_eye.point == (
        111.75,
        63.25,
    )


def test_points_that_are_refused_for_want_of_names_are_shown_to_be_named(user, photos):
    (photos / "a.pts").write_text("n_points: 3\n{\n225 128\n204 101\n247 104\n}")
    dialog = ImportDialog(user.open(photos).session, user.window, photos / "a.pts")
    dialog.show()
    user.wait(dialog.sample.isVisible)
    assert not dialog.go.isEnabled()
    for name, number in (("right_eye", 2), ("left_eye", 3)):
        dialog.sample.choices[name].setCurrentIndex(number)
        dialog.sample.choices[name].activated.emit(number)
    user.wait(dialog.go.isEnabled)
    user.click_on(dialog.go)
    assert user.saved[0].visible_eyes == ((203, 100), (246, 103))


def test_predictions_in_another_convention_are_offered_it_and_exported_in_it(user, demo, tmp_path):
    with Project.open(demo) as project:
        faces = project.all_faces(project.layer())
        rolls = {i.path: some[0].roll for i in project.images() if len(some := faces.get(i.id, [])) == 1}
    rows = "".join(f"{path},{-roll}\n" for path, roll in rolls.items() if roll is not None)
    (sheet := tmp_path / "mine.csv").write_text(f"image,roll\n{rows}")
    user.open(demo).press("Ctrl+Shift+I")
    dialog = user.window.findChild(ImportDialog)
    user.click_on(dialog.as_run)
    dialog.choose(sheet)
    user.wait(dialog.take_angles.isVisible)
    assert "another convention" in dialog.summary.text() and not dialog.go.isEnabled()
    user.click_on(dialog.take_angles)
    user.wait(dialog.go.isEnabled)
    assert dialog.angles.currentText() == "eyeline,-roll" and "is a miss" in dialog.summary.text()
    user.click_on(dialog.only_listed)
    user.wait(dialog.go.isEnabled)
    assert "is a miss" not in dialog.summary.text()
    user.click_on(dialog.go)
    assert user.session.layers.run.name == "predictions"
    export = open_export(user, "csv", out := tmp_path / "out.csv")
    QTest.keyClicks(export.angles, "-roll")
    user.click_on(export.go)
    written = {row["image"]: row["roll"] for row in csv.DictReader(out.read_text().splitlines())}
    assert all(float(written[path]) == -roll for path, roll in rolls.items() if roll is not None)
