import pytest

from eyeline import core
from eyeline.core import Attribute, EyelineError, Face, Kind, Layer
from eyeline.core.formats.details import RESERVED
from eyeline.core.formats.tables.columns import COLUMNS
from eyeline.core.labelling.attribute_edits import WouldLoseValues, next_value


def state(project):
    faces = [project.all_face_attributes(layer) for layer in project.layers()]
    return repr((project.attributes(), project.all_image_attributes(), faces))  # as text, True is not 1.0


@pytest.fixture(params=["face", "image"])
def age(request, project):
    """A text attribute that is "1" on a.png and "old" on b.png, and on faces in two layers."""
    project.apply(core.define_attribute(project, age := Attribute("age", request.param)))
    project.apply(core.define_attribute(project, Attribute("later", "face")))
    for layer in (project.layer(), project.add_layer(Layer(name="second"))):
        for name, value in (("a.png", "1"), ("b.png", "old")):
            project.add_faces(layer, project.image(name), [Face(x=9, y=9, size=9)])
            project.apply(core.set_attribute(project, "age", value, [project.image(name)], layer))
    return age


def having(project, where):
    found = (core.Filter.parse(project, where).images(project, layer) for layer in project.layers())
    [paths] = {tuple(image.path for image in images) for images in found}
    return paths


def test_values_follow_a_new_name_and_one_undo_takes_it_back(project, age):
    before = state(project)
    project.apply(edit := core.change_attribute(project, "age", age._replace(name="years", kind=Kind.CHOICE)))
    assert having(project, "years=old") == ("b.png",) and "'age'" not in state(project)
    assert project.attributes()[0].choices == ("1", "old")
    project.apply(edit.inverted())
    assert state(project) == before


def test_values_that_do_not_fit_a_new_kind_go_only_when_told(project, age):
    before, number = state(project), age._replace(kind=Kind.NUMBER)
    with pytest.raises(WouldLoseValues, match='such as "old"'):
        core.change_attribute(project, "age", number)
    project.apply(edit := core.change_attribute(project, "age", number, drop_unfit=True))
    assert having(project, "age>0") == ("a.png",) and "old'" not in state(project)
    project.apply(flagged := core.change_attribute(project, "age", age._replace(kind=Kind.FLAG)))
    assert "'age': True" in state(project)
    project.apply(flagged.inverted())
    project.apply(edit.inverted())
    assert state(project) == before


def test_deleting_takes_the_values_and_undo_brings_them_back(project, age):
    project.apply(edit := core.delete_attribute(project, "age"))
    assert "'age'" not in state(project)
    project.apply(edit.inverted())
    assert age in project.attributes() and having(project, "age=old") == ("b.png",)


def test_a_filter_chooses_the_faces_that_get_a_checked_value(project):
    project.apply(core.define_attribute(project, Attribute("big", "face", Kind.FLAG)))
    image = project.image("a.png")
    project.add_faces(project.layer(), image, [Face(x=9, y=9, size=size) for size in (10, 50)])
    project.apply(core.set_attribute(project, "big", "yes", where="size>40"))
    assert [face.attributes for face in project.faces(project.layer(), image)] == [{}, {"big": True}]
    with pytest.raises(EyelineError, match="must be 1 or 0"):
        core.set_attribute(project, "big", "very")


@pytest.mark.parametrize(
    "name",
    [
        *sorted({*COLUMNS, *RESERVED}),
        "Yaw",
        "folder",
        "File Name",
        "size (px)",
        "nose_x",
        "a=b",
        "a,b",
        " ",
        "MINE",
    ],
)
def test_names_that_would_clash_are_refused(project, name):
    project.apply(core.define_attribute(project, Attribute("mine", "image")))
    with pytest.raises(EyelineError, match=r"since|misread|needs a name|already"):
        core.define_attribute(project, Attribute(name, "face"))


def test_keys_and_choices_must_differ(project):
    project.apply(core.define_attribute(project, Attribute("one", "image", shortcut="3")))
    with pytest.raises(EyelineError, match="already sets one"):
        core.define_attribute(project, Attribute("two", "face", shortcut="3"))
    with pytest.raises(EyelineError, match="must differ"):
        core.define_attribute(project, Attribute("two", "face", Kind.CHOICE, ("a", "A")))


def test_a_flag_toggles_and_a_choice_steps_on():
    flag, choice = Attribute("f", "face", Kind.FLAG), Attribute("c", "face", Kind.CHOICE, ("a", "b"))
    assert [next_value(flag, value) for value in (None, True, False)] == [True, False, True]
    assert [next_value(choice, value) for value in (None, "a", "b", "gone")] == ["a", "b", None, "a"]
