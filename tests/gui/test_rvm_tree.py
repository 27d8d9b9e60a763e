import pytest
from PySide6.QtWidgets import QApplication

from eyeline.core.demo import portrait
from eyeline.gui.app.views import open_training, open_validation

QUICK = {"boxes": "labels", "cells": 4, "depth": 2, "min_faces": 20, "copies": 0}


def column(table, index):
    return [table.item(row, index).text() for row in range(table.rowCount())]


def opened(user, folder, show=open_training):
    dialog = show(user.open(folder).window)
    dialog.form.set_values(QUICK)
    QApplication.processEvents()
    return dialog


def work(user, dialog):
    user.click_on(dialog.start)
    user.wait(lambda: not dialog.task)


def test_the_tree_panel_offers_a_run_and_then_shows_the_path(user, photos):
    panel = user.open(photos).panel("tree")
    user.click_on(panel.run)
    user.wait(lambda: panel.currentIndex() == 1)
    [estimate] = user.session.faces.scene.estimates
    assert column(panel.table, 0) == ["1", "2", "3", "Answer"]
    assert float(column(panel.table, 1)[-1]) == pytest.approx(estimate.yaw, abs=0.06)
    assert panel.features.cells.shape == (12, 9, 9) and "relevance vectors" in panel.tree.describe(0)
    assert not panel.grab().isNull()
    user.press("B")
    assert panel.currentIndex() == 0 and "Blind" in panel.message.text()


def test_the_tree_panel_follows_the_label_as_it_is_turned(user, photos):
    user.open(photos).click(*portrait("astronaut")[1].visible_eyes)
    user.run("rvm-tree", faces="truth")
    panel = user.panel("tree")
    assert panel.chart.title.text() == "Closing on the answer"
    assert panel.chart.plot.chart.y_label == "From the answer (°)"
    user.press("Shift+Left", on=user.panel("pose").head)
    *_, answer, label, error = map(float, column(panel.table, 1)[3:])
    assert label == 5 and error == pytest.approx(answer - 5, abs=0.11)
    assert panel.chart.title.text() == "Closing on the label"


def test_a_model_trained_in_the_dialog_becomes_a_run(user, posed):
    dialog = opened(user, posed)
    user.wait(lambda: "120 faces" in dialog.status.text())
    work(user, dialog)
    assert (posed / "pose-model-1.npz").exists() and dialog.training.nodes.rowCount() == 3
    assert dialog.training.file.text().endswith("pose-model-2.npz")
    user.click_on(dialog.training.on_labels)
    user.wait(lambda: user.session.layers.run and not user.window.runner.progress)
    assert "pose-model-1.npz" in user.session.layers.run.name
    assert user.session.faces.scene.estimates[0].yaw == pytest.approx(user.saved[0].yaw, abs=10)


@pytest.mark.parametrize("how", ["stop", "close"])
def test_stopping_or_closing_writes_no_model(user, posed, how):
    dialog = opened(user, posed)
    dialog.form.set_values({"cells": 14, "copies": 8})
    user.click_on(dialog.start)
    task = dialog.task
    if how == "stop":
        user.click_on(dialog.stop)
        user.wait(lambda: "Stopped" in dialog.status.text())
        assert dialog.start.isEnabled()
    else:
        dialog.close()
    assert task.cancelled.is_set()
    user.session.tasks.abandon_all()
    assert not list(posed.glob("*.npz"))


def test_too_few_labels_and_wrong_settings_are_explained(user, photos):
    dialog = opened(user, photos)
    user.wait(lambda: "at least 20 faces" in dialog.status.text())
    dialog.form.set_values({"width": "wide"})
    work(user, dialog)
    assert "width must be a number" in dialog.status.text()
    dialog.form.set_values({"width": 13})
    work(user, dialog)
    assert "20 more" in dialog.status.text()


def test_a_study_gives_a_table_and_plots(user, posed):
    dialog = opened(user, posed, open_validation)
    page = dialog.studies
    page.plan.set_values({"split": "75/25"})
    page.study.setCurrentText("Depth")
    work(user, dialog)
    assert column(page.outcome.table, 0) == ["1", "2", "3", "4"] and "6 people" in page.notes.text()
    assert [frame.title.text() for frame in page.outcome.frames] == ["Error", "Nodes in the tree"]
    assert [f"{y:.1f}" for y in page.outcome.frames[0].plot.chart.series[0].y] == [
        t.split()[0] for t in column(page.outcome.table, 1)
    ]
