import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QToolTip

from eyeline.core import Edit, ImageChange, Points, built_in_scheme
from eyeline.core.colours import SERIES, rgb
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.selection import ALL
from eyeline.core.face import Face
from eyeline.core.geometry.plane import similarity
from eyeline.core.store.project import Project
from eyeline.gui.app import views
from eyeline.gui.inspection.errors_panel import ErrorsPanel
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.methods_dialog import MethodsDialog
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session

LEFT = Qt.MouseButton.LeftButton
ERRORS = {"02": 4.6, "04": 4.2, "06": 4.4, "08": -3.5}


def turned(face, angle, **details):
    return replace(face.transformed(similarity(face.centre, face.centre, angle)), **details)


@pytest.fixture
def scored(user, demo, add_run):
    """`mine` is 0.5° off but for ERRORS, misses image 10 and has a false face on 12. `other` is 2.5° off."""

    def mine(image, faces):
        number = image.path[:2]
        found = [turned(face, ERRORS.get(number, 0.5), confidence=0.9) for face in faces] * (number != "10")
        return found + [Face(x=40, y=40, size=50, confidence=0.2)] * (number == "12")

    with Project.open(demo) as project:
        add_run(project, "mine", mine)
        add_run(project, "other", lambda _, faces: [turned(face, 2.5) for face in faces])
    user.open(demo)
    user.errors, user.faces = user.panel("errors"), user.panel("faces")
    user.controls = views.scoring_bar(user.window)
    user.inspector = views.inspector(user.window)
    user.wait(lambda: user.inspector.evaluation)
    drawn(user.errors.histograms)
    QApplication.processEvents()
    return user


@pytest.fixture
def inspection(scored):
    return scored.errors


@pytest.fixture
def save_to(monkeypatch, tmp_path):
    def choose(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return tmp_path / name

    return choose


def drawn(page, index=0):
    """The page's plots are made one at a time."""
    while not (len(page.frames) > index and page.frames[index].isVisible()):
        assert page.isVisible()
        QTest.qWait(1)
    QApplication.processEvents()
    return page.frames[index]


def click_plot(plot, x, y=1):
    QTest.mouseClick(plot.viewport(), LEFT, pos=plot.position_of(x, y))


def drag_plot(plot, start, end):
    QTest.mousePress(plot.viewport(), LEFT, pos=plot.position_of(*start))
    QTest.mouseMove(plot.viewport(), plot.position_of(*end))
    QTest.mouseRelease(plot.viewport(), LEFT, pos=plot.position_of(*end))


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def turn_to(window, title):
    bar = window.tabs.tabBar()
    index = next(index for index in range(bar.count()) if bar.tabText(index) == title)
    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
    QApplication.processEvents()
    return window.tabs.currentWidget()


def headline(view):
    return {name: value.text() for name, value in view.values.items()}


def listed(view):
    return [view.model.index(row, 0).data()[:2] for row in range(view.model.rowCount())]


def texts(table):
    return [[table.item(r, c).text() for c in range(table.columnCount())] for r in range(table.rowCount())]


def test_the_panel_shows_the_figures_of_the_command_line(scored, demo, command):
    figures = json.loads(command("evaluate", demo, "--layer", "mine", "--json")[1])
    shown = {name: label.text() for name, label in scored.errors.headline.values.items()}
    assert [shown[name] for name in ("MAE", "RMSE", "STD")] == [
        f"{figures['roll'][k]:.2f}°" for k in ("mae", "rmse", "std")
    ]
    assert [shown[name] for name in ("MAE", "Precision", "Recall", "F1")] == [
        "0.99°",
        "0.968",
        "0.968",
        "0.968",
    ]


def test_a_bar_lists_its_faces_and_a_click_on_one_opens_it(scored):
    plot, faces = scored.errors.histograms.frames[0].plot, scored.faces
    assert listed(faces)[:2] == ["10", "12"]
    click_plot(plot, 4.3)
    assert listed(faces) == ["06", "04"]
    scored.click_on(faces.form.buttons[1])
    QTest.mouseClick(
        faces.table.viewport(), LEFT, pos=faces.table.visualRect(faces.model.index(1, 0)).center()
    )
    assert (
        scored.session.images.current.path.startswith("04")
        and scored.session.selection.face == scored.saved[0]
    )
    click_plot(plot, 4.3)
    assert len(listed(faces)) == 32


def test_hovering_over_a_bar_gives_its_count(scored):
    plot = scored.errors.histograms.frames[0].plot
    QTest.mouseMove(plot.viewport(), plot.position_of(4.3, 5))
    assert "4° to 4.5°: 2 faces" in QToolTip.text()
    QTest.mouseMove(plot.viewport(), QPoint(1, 1))
    scored.wait(lambda: not QToolTip.isVisible())


def test_stepping_goes_worst_first_and_keeps_its_place_through_corrections(scored):
    drag_plot(scored.errors.histograms.frames[0].plot, (3, 5), (4.9, 5))
    scored.press("J")
    assert scored.session.images.current.path.startswith("02")
    scored.press("Del")
    scored.wait(lambda: scored.inspector.evaluation.figures().roll.count == 29)
    scored.press("J")
    assert scored.session.images.current.path.startswith("06")
    scored.press("J", "J", "K")
    assert scored.session.images.current.path.startswith("06")


def test_stepping_brings_up_the_estimators_own_view(scored):
    scored.go_to("02")
    scored.run("sweep", orientations="0", min_face=70)
    scored.go_to("01")
    scored.press("J")
    scored.wait(lambda: scored.session.images.current.path.startswith("02"))
    assert not scored.window.docks["sweep"].visibleRegion().isEmpty()


def test_figures_follow_an_edit_and_its_undo(scored):
    mae = scored.errors.headline.values["MAE"]
    scored.go_to("01")
    scored.press("Tab", "U")
    scored.wait(lambda: mae.text() == "6.96°")
    scored.press("Ctrl+Z")
    scored.wait(lambda: mae.text() == "0.99°")


def test_hidden_panels_do_no_work_and_catch_up_when_shown(scored, monkeypatch):
    calls, updated = [], Evaluation.updated
    monkeypatch.setattr(Evaluation, "updated", lambda *a: calls.append(a) or updated(*a))
    scored.press("Ctrl+1")
    scored.press("Tab", "U")
    QTest.qWait(50)
    assert not calls
    scored.panel("errors")
    scored.wait(lambda: scored.errors.headline.values["MAE"].text() == "6.96°")


def test_blind_mode_hides_every_figure_and_face(scored, inspection):
    scored.press("B", "J")
    assert not scored.errors.headline.values
    assert not listed(scored.faces)
    assert "Blind mode" in inspection.tabs.currentWidget().frames[0].message.text()
    scored.press("B")
    scored.wait(lambda: listed(scored.faces))


def test_with_no_run_or_no_labels_the_panel_says_what_to_do(user, photos, add_run):
    panel = user.open(photos).panel("errors")
    assert "Run an estimator" in drawn(panel.histograms).message.text() and panel.run.isVisible()
    add_run(user.session.document.project, "run", lambda *_: [Face(x=9, y=9, size=9)])
    user.session.layers.reload()
    user.wait(lambda: "Click the eyes" in panel.histograms.frames[0].message.text())
    assert not panel.headline.values


def test_a_box_of_points_fills_the_gallery_whose_crops_open_on_the_canvas(scored, inspection):
    scored.click_on(inspection.histograms.pairs.buttons[1])
    drag_plot(drawn(inspection.histograms, 3).plot, (120, 110), (187, 190))
    assert sorted(listed(scored.faces)) == ["18", "22", "24"]
    gallery = scored.faces.gallery
    QTest.mouseClick(gallery.viewport(), LEFT, pos=gallery.tile_rect(2).center())
    assert scored.session.images.current.path[:2] == listed(scored.faces)[2]
    scored.press("Esc", on=gallery)
    assert scored.inspector.selection is ALL


def test_a_header_sorts_the_table_and_a_third_click_restores_worst_first(scored):
    scored.click_on(scored.faces.form.buttons[1])
    header, firsts = scored.faces.table.horizontalHeader(), []
    for _ in range(3):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(2) + 20, 8))
        firsts.append(listed(scored.faces)[0])
    assert firsts == ["08", "02", "10"]


def test_a_second_run_overlays_the_plots_and_joins_the_table(scored, inspection):
    scored.controls.others.aboutToShow.emit()
    scored.controls.others.actions()[0].trigger()
    scored.wait(lambda: scored.inspector.evaluation)
    assert [s.name for s in inspection.tabs.currentWidget().frames[0].plot.chart.legend] == ["mine", "other"]
    table = turn_to(inspection, "Figures").table
    scored.wait(table.rowCount)
    assert ["MAE", "0.99°", "2.50°"] in texts(table) and ["Verdict", "–", "worse"] in texts(table)
    choose(scored.controls.truth, "other")
    scored.wait(lambda: ["Bias (mean shift)", "-1.74°"] in texts(table))


def test_a_click_on_a_figure_lists_the_faces_behind_it(scored, inspection):
    scored.click_on(scored.errors.headline.values["F1"])
    assert listed(scored.faces) == ["10", "12"]
    scored.controls.scoring.tolerance.setValue(4.3)
    table = turn_to(inspection, "Figures").table
    scored.wait(lambda: ["Within ±4.3°", "90.3%"] in texts(table))
    cell = table.item([row[0] for row in texts(table)].index("Within ±4.3°"), 1)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(cell).center())
    assert listed(scored.faces) == ["10", "02", "06"]


def test_the_bin_width_can_be_typed(inspection):
    inspection.histograms.bin_width.selectAll()
    QTest.keyClicks(inspection.histograms.bin_width, "2\r")
    assert list(inspection.tabs.currentWidget().frames[0].plot.chart.series[0].y) == [1, 0, 26, 0, 3]


def test_dragging_the_threshold_reads_the_figures_and_lists_what_it_drops(scored, inspection):
    page = turn_to(inspection, "Threshold")
    drag_plot(drawn(page).plot, (0.2, 0.5), (0.6, 0.5))
    assert "precision 1.000, recall 0.968" in page.sentence.text()
    assert listed(scored.faces) == ["12"]


def test_suspect_labels_bring_in_a_second_run_and_leave_the_list_once_corrected(scored, inspection):
    scored.go_to("05")
    scored.press("Tab", "U")
    choose(scored.faces.chooser, "Suspect labels")
    scored.wait(lambda: listed(scored.faces) == ["05"])
    assert scored.faces.model.index(0, 1).data() == "swapped eyes"
    scored.press("D", "J", "U")
    scored.wait(lambda: "agree against no label" in scored.faces.message.text())


def test_a_study_runs_in_the_window_and_bad_values_are_named(scored, inspection):
    study = turn_to(inspection, "Studies")
    choose(study.estimator, "sweep")
    assert (study.varied.currentText(), study.values.text()) == ("step", "1:20")
    study.sample.setValue(1)
    choose(study.varied, "width")
    for values in ("wide", "60,80"):
        study.values.selectAll()
        QTest.keyClicks(study.values, values + "\r")
        assert values == "60,80" or 'not "wide"' in study.message.text()
    scored.wait(lambda: study.results)
    assert [row[0] for row in texts(study.outcome.table)] == ["60", "80"]
    assert list(study.outcome.frames[2].plot.chart.series[0].x) == [60, 80]


def test_plots_tables_and_the_report_are_saved(scored, inspection, save_to):
    frame = inspection.tabs.currentWidget().frames[0]
    for name in ("plot.pdf", "plot.png", "plot.svg"):
        file = save_to(name)
        scored.click_on(frame.save)
    assert "Estimate − truth (°)" in file.read_text("utf-8")
    assert file.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert rgb(SERIES[0]) in {c for _, c in PIL.Image.open(file.with_suffix(".png")).getcolors(10**6)}
    click_plot(frame.plot, 4.3)
    menu = inspection.export.menu()
    menu.aboutToShow.emit()
    table = save_to("faces.csv")
    menu.actions()[2].trigger()
    assert [line[:2] for line in table.read_text().splitlines()] == ["im", "06", "04"]
    save_to("report")
    menu.actions()[0].trigger()
    assert "<dd>0.99°</dd>" in table.with_name("report.html").read_text("utf-8")


def test_the_table_of_methods_is_previewed_copied_and_saved(scored, inspection, save_to):
    scored.inspector.compare_with(scored.session.document.project.layer("other"))
    scored.wait(lambda: scored.inspector.evaluation and len(scored.inspector.evaluation.layers) == 2)
    menu = inspection.export.menu()
    menu.aboutToShow.emit()
    menu.actions()[-1].trigger()
    dialog = scored.window.findChild(MethodsDialog)
    scored.wait(lambda: dialog.methods)
    assert {row[0]: row[1][:4] for row in texts(dialog.table)} == {"mine": "0.99", "other": "2.50"}
    assert "1 by mine" in dialog.caption.text()
    dialog.groups["points"].click()
    scored.wait(lambda: "points columns need" in dialog.caption.text())
    assert not dialog.save.isEnabled()
    dialog.groups["points"].click()
    scored.wait(lambda: dialog.methods)
    scored.click_on(dialog.copy_markdown)
    assert "| mine | **0.99**" in QApplication.clipboard().text()
    file = save_to("methods.tex")
    scored.click_on(dialog.save)
    assert r"mine & \textbf{0.99}" in file.read_text("utf-8")
    dialog.reject()


def test_the_errors_panel_counts_unconfirmed_labels_until_they_are_confirmed(scored, unconfirm):
    session, basis = scored.session, scored.errors.basis
    edit = unconfirm(session.document.project, session.layers.labels, session.images.all[:1])
    session.edits.announce(Changed(edit.layer_ids, edit.image_ids))
    scored.wait(lambda: "On 30 independent labels in truth. Left out: 1 unconfirmed face" in basis.text())
    session.edits.apply(edit.inverted())
    scored.wait(lambda: "On 31 independent labels in truth. Left out: nothing" in basis.text())


def test_the_errors_panel_works_without_the_main_window(user, demo, add_run):
    project, session = Project.open(demo), Session(user.window)
    add_run(project, "mine", lambda _, faces: [turned(face, 2) for face in faces])
    session.document.set_project(project)
    session.images.set_all(project.images())
    inspector = Inspector(session, Runner(session, user.window))
    user.qtbot.addWidget(panel := ErrorsPanel(inspector, defaultdict(QAction)))
    panel.show()
    user.wait(lambda: headline(panel.headline).get("MAE") == "2.00°")
    session.document.set_project(None)
    assert inspector.evaluation is None


def click_cell(table, row, column):
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, column)).center())


def test_a_filter_narrows_the_figures_and_a_wrong_one_says_why(scored, inspection):
    where, inspector = scored.controls.where, scored.inspector
    assert not inspection.tabs.isTabVisible(inspection.tabs.indexOf(inspection.points))
    QTest.keyClicks(where, "hat=1\r")
    scored.wait(lambda: 'no attribute "hat"' in inspection.basis.text())
    where.selectAll()
    QTest.keyClicks(where, "image~02_\r")
    scored.wait(lambda: "On 1 independent label in truth with image~02_" in inspection.basis.text())
    assert listed(scored.faces) == ["02"]
    where.clear()
    scored.wait(lambda: inspector.evaluation.figures().faces == 31)


def test_groups_lead_to_their_faces_and_follow_an_images_attribute(scored, inspection):
    session, table = scored.inspector.session, inspection.groups.table

    def set_split(number):
        image = next(image for image in session.images.all if image.path.startswith(number))
        session.edits.apply(Edit("set", [ImageChange(image.id, {}, {"split": "test"})]))

    set_split("02")
    choose(turn_to(inspection, "By value").by, "split")
    scored.wait(lambda: table.isVisible() and table.rowCount() == 2)
    assert texts(table)[0][:3] == ["test", "1", "4.60°"]
    click_cell(table, 0, 0)
    set_split("04")
    scored.wait(lambda: texts(table)[0][:3] == ["test", "2", "4.40°"])
    assert listed(scored.faces) == ["02", "04"]


def test_a_click_on_the_face_diagram_ranks_the_faces_by_that_point(user, photos, add_run):
    five = built_in_scheme("five")
    xy = 60 * np.array(five.shape) + 100

    def estimate(image, _):
        return [Face(points=Points.of(five, xy + np.outer([0, 0, 1, 0, 0], (0, 3 * image.id))))]

    with Project.open(photos) as project:
        for image in project.images():
            project.add_faces(project.layer(), image, [Face(points=Points.of(five, xy))])
        add_run(project, "mine", estimate)
    user.open(photos)
    summary = (window := user.panel("errors")).headline
    user.wait(lambda: list(headline(summary).values())[:3] == ["2.00%", "0.8000", "0.00%"])
    x, y = five.shape[2]
    click_plot(drawn(turn_to(window, "Points"), 1).plot, x, -y)
    faces = window.inspector.faces
    assert (faces.selection.title, faces.caption(0), faces.caption(2)) == ("Error at nose", "15.00%", "5.00%")
    choose(views.scoring_bar(user.window).scoring.normaliser, "the outer eye corners")
    user.wait(lambda: "no outer eye corners" in window.basis.text())
    choose(views.scoring_bar(user.window).scoring.normaliser, "the face's size")
    user.wait(lambda: headline(summary).get("NME") == "0.78%")


def test_a_pose_set_opens_on_the_geodesic_and_a_click_turns_to_one_angle(user, posed, add_run):
    with Project.open(posed) as project:
        add_run(project, "mine", lambda _, faces: [replace(face, roll=face.roll + 4) for face in faces])
    user.open(posed)
    panel = user.panel("errors")
    user.wait(lambda: headline(panel.headline).get("Geodesic") == "4.00°")
    assert panel.headline.accessibleName() == "Pose error and detection"
    assert panel.inspector.faces.measure.name == "geodesic"
    user.click_on(panel.headline.values["Yaw MAE"])
    user.wait(lambda: panel.inspector.faces.caption(0) == "+0.00°")
