import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from eyeline.core.estimators.own.onnx_model.description import read_description
from eyeline.gui.dialogs.onnx_model import OnnxModelDialog
from eyeline.gui.dialogs.run import RunDialog
from eyeline.gui.explain.page import run_on
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.study_view import StudyView


def test_the_window_asks_before_it_runs_a_function_that_the_project_names(new_user, marking_project):
    folder, marker = marking_project
    user = new_user(proposals=True).open(folder)
    window, session = user.window, user.session
    session.layers.choose(run := session.document.project.layer("theirs.predict"))
    user.go_to("b.png")
    inspector = Inspector(session, window.runner)
    study, dialog = StudyView(inspector, session, window.runner), RunDialog(session, window.runner, window)
    study.refresh()
    for start in (
        lambda: user.press("Shift+R"),
        lambda: run_on(session.images.current, window.runner, session.layers, "function"),
        inspector.complete_runs,
        dialog.all_images.click,
        study.run.click,
    ):
        asked = user.answer("Cancel")
        start()
        assert "theirs.py" in asked[0] and not window.runner.progress
    dialog.close()
    assert not marker.exists()

    user.answer("Use these files")
    for _ in range(2):  # it asks once
        user.press("Shift+R")
        user.wait(lambda: not window.runner.progress)
    assert marker.exists() and len(session.document.project.done_ids(run)) == 3


def test_a_function_is_chosen_in_the_run_dialog_and_its_traceback_is_shown(user, photos, tmp_path):
    (file := tmp_path / "mine.py").write_text("def predict(image):\n    return 1 / 0")
    user.open(photos).press("Ctrl+R")
    dialog = user.window.findChild(RunDialog)
    dialog.estimator.setCurrentText("function")
    dialog.form.set_values({"file": file, "function": "predict"})
    dialog.this_image.click()
    user.wait(lambda: not user.window.runner.progress)
    [box] = user.window.findChildren(QMessageBox)
    assert "ZeroDivisionError" in box.text() and "line 2, in predict" in box.detailedText()
    box.close()


def test_the_dialog_reads_the_shapes_follows_the_settings_and_writes_the_file(
    user, photos, onnx_model, monkeypatch
):
    model = onnx_model(rotation=[[20, 0, 0]])
    user.open(photos)
    dialog = OnnxModelDialog(user.session, user.window.runner, user.window)
    dialog.open()
    dialog.open_files([model])
    user.wait(lambda: dialog.shown.answer)
    assert "image (1 × 3 × 16 × 16)" in dialog.shapes.text() and "Answer: yaw +20.0°" in dialog.caption.text()
    zoom = dialog.shown.crop.matrix[0, 0]

    dialog.form.set_values({"pose": "absent", "scale": 2.4})
    user.wait(lambda: dialog.shown.problem)
    assert dialog.shown.crop.matrix[0, 0] == pytest.approx(zoom / 2) and not dialog.run.isEnabled()

    dialog.form.set_values({"pose": "rotation", "angles": "eyeline,-yaw", "crops": "eyenet"})
    user.wait(lambda: dialog.shown.answer)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _, __, name, ___: (name, ""))
    dialog.run.click()
    user.wait(lambda: not user.window.runner.progress)
    assert read_description(model.with_suffix(".toml")).settings.scale == 2.4
    [face] = user.session.document.project.faces(user.session.layers.run, user.session.images.current)
    assert face.yaw == -20
