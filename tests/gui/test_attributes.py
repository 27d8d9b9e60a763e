import csv
import shutil

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from eyeline import core
from eyeline.core import Attribute, Face, Kind

GLASSES = Attribute("glasses", "face", Kind.FLAG, shortcut="7")
LIGHT = Attribute("light", "image", Kind.CHOICE, ("day", "night"), "8")
AGE = Attribute("age", "face", Kind.NUMBER, shortcut="9")


@pytest.fixture
def labeller(user, photos):
    """On a.png, which has one face. b.png has a large and a small one."""
    with core.Project.open(photos) as project:
        for attribute in (GLASSES, LIGHT, AGE):
            project.apply(core.define_attribute(project, attribute))
        for name, sizes in (("a.png", [60]), ("b.png", [20, 80])):
            project.add_faces(project.layer(), project.image(name), [Face(x=99, y=99, size=s) for s in sizes])
    return user.open(photos)


def dialog_of(user, action):
    user.window.commands[action].trigger()
    [dialog] = [w for w in QApplication.topLevelWidgets() if w.isVisible() and w is not user.window]
    return dialog


def image_values(user):
    project = user.session.document.project
    return [project.image_attributes(image) for image in project.images()]


def search(user, text, listed):
    user.panel("images").search.setText(text)
    user.wait(lambda: [image.path for image in user.session.images.listed] == listed)


def test_the_dialog_defines_renames_and_deletes(user, photos):
    user.open(photos)
    fields = user.panel("face").on_image
    assert fields.isHidden() and user.panel("face").on_face.isHidden()
    dialog = dialog_of(user, "attributes")
    keys = {key.toString() for action in user.window.commands.values() for key in action.shortcuts()}
    assert keys.isdisjoint(dialog.key.itemText(n) for n in range(dialog.key.count()))
    QTest.keyClicks(dialog.name, "roll\r")
    assert 'filters use "roll"' in dialog.outcome.text()
    dialog.name.setText("light")
    for box, text in ((dialog.holder, "image"), (dialog.kind, "choice"), (dialog.key, "8")):
        box.setCurrentText(text)
    QTest.keyClicks(dialog.choices, "day, night\r")
    assert user.window.attributes.all == [LIGHT] and fields.isVisible() and dialog.key.findText("8") < 0
    user.window.attributes.set(LIGHT, "day")
    dialog.names.setCurrentRow(0)
    dialog.name.setText("when")
    user.click_on(dialog.save)
    assert image_values(user)[0] == {"when": "day"} and fields.fields["when"].currentText() == "day"
    dialog.names.setCurrentRow(0)
    dialog.kind.setCurrentText("number")
    asked = user.answer("Cancel")
    user.click_on(dialog.save)
    assert "would lose 1 value" in asked[0] and image_values(user)[0] == {"when": "day"}
    user.answer("Delete")
    user.click_on(dialog.delete)
    assert fields.isHidden() and image_values(user)[0] == {}
    dialog.close()
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.window.attributes.all == [LIGHT] and image_values(user)[0] == {"light": "day"}


def test_keys_set_values_that_the_panel_and_the_list_show_and_undo_takes_back(labeller):
    panel, rows = labeller.panel("face"), labeller.panel("images").rows
    first = labeller.session.images.current
    labeller.press("7", "8", "8")
    assert labeller.saved[0].attributes == {"glasses": True} and panel.on_face.fields["glasses"].isChecked()
    assert panel.on_image.fields["light"].currentText() == "night"
    labeller.wait(lambda: rows.status(first)[0] == "1 face · light=night · glasses")
    labeller.press("D")
    assert panel.on_image.fields["light"].currentText() == ""
    labeller.press("7")
    assert not any(face.attributes for face in labeller.saved)
    labeller.press("Ctrl+Z")
    assert labeller.session.images.current == first and panel.on_image.fields["light"].currentText() == "day"
    assert rows.status(first)[0] == "1 face · light=day · glasses"


def test_a_number_is_typed_and_checked(labeller):
    field = labeller.panel("face").on_face.fields["age"]
    labeller.press("9")
    QTest.keyClicks(QApplication.focusWidget(), "37\r")
    labeller.press("9")
    QTest.keyClicks(QApplication.focusWidget(), "old\r")
    assert labeller.saved[0].attributes == {"age": 37} and field.text() == "37"
    labeller.press("9")
    QTest.keyClicks(field, "40")
    labeller.go_to("b.png")
    labeller.go_to("a.png")
    assert labeller.saved[0].attributes == {"age": 40}


def test_a_key_from_a_file_cannot_take_one_of_the_windows(labeller):
    project = labeller.session.document.project
    labeller.session.edits.apply(core.change_attribute(project, "light", LIGHT._replace(shortcut="d")))
    labeller.press("D")
    assert labeller.session.images.current.path == "b.png" and image_values(labeller) == [{}] * 3


def test_a_value_is_set_on_the_selected_images_or_their_faces(labeller):
    labeller.panel("images").table.selectAll()
    dialog = dialog_of(labeller, "set_value")
    dialog.filter.setText("size>40")
    labeller.click_on(dialog.go)
    search(labeller, "glasses=0", ["b.png"])
    search(labeller, "glasses=1", ["a.png", "b.png"])
    labeller.panel("images").table.selectAll()
    dialog = dialog_of(labeller, "set_value")
    dialog.attribute.setCurrentText("light")
    labeller.click_on(dialog.go)
    assert image_values(labeller) == [{"light": "day"}, {"light": "day"}, {}]
    labeller.press("Ctrl+Z")
    assert image_values(labeller) == [{}] * 3


def test_the_search_takes_words_or_a_filter_and_says_what_is_wrong(labeller):
    search(labeller, "size<40", ["b.png"])
    search(labeller, "sub", ["sub/c.png"])
    search(labeller, "light=dusk", [])
    assert "light must be one of day, night" in labeller.panel("images").count.text()
    search(labeller, "", ["a.png", "b.png", "sub/c.png"])


def test_runs_and_exports_take_what_is_listed_and_a_filter(labeller, tmp_path):
    project = labeller.session.document.project
    search(labeller, "b.png", ["b.png"])
    dialog = dialog_of(labeller, "export")
    labeller.click_on(dialog.scope.only_listed)
    dialog.scope.filter.setText("size>40")
    dialog.out.setText(str(out := tmp_path / "out.csv"))
    labeller.click_on(dialog.go)
    assert [(r["image"], float(r["size"])) for r in csv.DictReader(out.read_text().splitlines())] == [
        ("b.png", 80)
    ]
    dialog.close()
    dialog = dialog_of(labeller, "run_dialog")
    dialog.scope.filter.setText("faces=7")
    labeller.click_on(dialog.all_images)
    assert "leaves no image" in dialog.problem.text()
    dialog.scope.filter.setText("faces=0")
    labeller.click_on(dialog.all_images)
    labeller.wait(lambda: not labeller.window.runner.progress)
    assert project.done_ids(labeller.session.layers.run) == {project.image("sub/c.png").id}


def test_training_counts_the_faces_that_pass(user, posed):
    dialog = dialog_of(user.open(posed), "train")
    dialog.scope.filter.setText("person=p0|p1")
    dialog.scope.filter.editingFinished.emit()
    user.wait(lambda: "has 40 faces" in dialog.status.text())
    dialog.close()


def test_a_split_is_previewed_with_its_copies_and_stored_as_one_step(user, photos):
    shutil.copy(photos / "b.png", photos / "d.png")
    dialog = dialog_of(user.open(photos), "split")
    user.click_on(dialog.preview)
    copy = dialog.findings.topLevelItem(0).child(0).child(0)
    dialog.findings.setCurrentItem(copy)
    assert user.session.images.current.path == "d.png" and image_values(user) == [{}] * 4
    user.click_on(dialog.store)
    assert "Stored: train 2 (50.0%), val 1 (25.0%), test 1" in dialog.outcome.text()
    assert image_values(user)[1:3] == [{"split": "train"}] * 2
    dialog.close()
    user.press("Ctrl+Z")
    assert image_values(user) == [{}] * 4 and user.panel("face").on_image.isHidden()
