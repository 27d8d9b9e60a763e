from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from eyeline.core import (
    Attribute,
    AttributeChange,
    Edit,
    EyelineError,
    Face,
    FaceChange,
    Filter,
    ImageChange,
    Kind,
    Landmark,
    LayerChange,
    Points,
    Project,
    built_in_scheme,
)
from eyeline.core.labelling.nested_projects import nested_labels
from eyeline.core.store import face_rows

FIVE, IBUG = built_in_scheme("five"), built_in_scheme("ibug68")
POINTS = Points.of(IBUG, np.array(IBUG.shape) * 50 + 100).with_points({0: None, 1: Landmark(3, 4, False)})
FACE = Face(points=POINTS, attributes={"glasses": True, "age": 31.5, "mood": "=glad"})


def stored(project):
    return project.faces(project.layer(), project.image("a.png"))


def change(project, before, after):
    return Edit("edit", [FaceChange(project.layer().id, project.image("a.png").id, before, after)])


def test_points_and_attributes_are_stored_and_define_the_layer(project, monkeypatch):
    project.add_faces(project.layer(), project.image("a.png"), [FACE])
    monkeypatch.setattr(face_rows, "_schemes", {})
    with Project.open(project.root) as again:
        assert (stored(again), again.layer().scheme) == ([FACE], IBUG)
        assert [each.kind for each in again.attributes()] == [Kind.FLAG, Kind.NUMBER, Kind.TEXT]
    project.apply(change(project, FACE, plain := replace(FACE, points=None)))
    assert stored(project) == [plain]


def test_a_new_scheme_keeps_every_point_and_is_undone(project):
    project.add_faces(project.layer(), project.image("a.png"), [FACE])
    project.apply(
        edit := Edit("scheme", [LayerChange(project.layer(), replace(project.layer(), scheme=FIVE))])
    )
    assert (stored(project), project.layer().scheme) == ([FACE], FIVE)
    project.apply(edit.inverted())
    assert project.layer().scheme == IBUG


def test_two_writers_keep_each_others_points_and_values(project):
    project.add_faces(project.layer(), project.image("a.png"), [FACE])
    for place, name in ((5, "hat"), (6, "beard")):
        after = FACE.with_points(IBUG, {place: Landmark(place, 0)})
        project.apply(change(project, FACE, replace(after, attributes={**FACE.attributes, name: True})))
    [face] = stored(project)
    assert (face.points[5].x, face.points[6].x, len(face.attributes)) == (5, 6, 5)


def test_points_turn_and_an_images_attributes_follow_its_picture(project, photos):
    project.add_faces(project.layer(), project.image("a.png"), [FACE])
    project.apply(Edit("split", [ImageChange(project.image("b.png").id, {}, {"split": "test"})]))
    (exif := Image.Exif())[0x0112] = 2
    with Image.open(photos / "a.png") as file:
        file.copy().save(photos / "a.png", exif=exif)
    (photos / "b.png").rename(photos / "z.png")
    assert stored(project)[0].points[15] == pytest.approx((396, 4, False))
    assert project.image_attributes(project.image("z.png")) == {"split": "test"}


@pytest.fixture
def described(project):
    split = Attribute("split", "image", Kind.CHOICE, ("train", "test"))
    changes = [AttributeChange(None, split)]
    for name, values, faces in (
        ("a.png", {"split": "test"}, [FACE, Face(x=9, y=9, size=20, person="Ng, A")]),
        ("b.png", {"split": "train"}, [Face(x=9, y=9, size=50, yaw=-40)]),
    ):
        project.add_faces(project.layer(), project.image(name), faces)
        changes.append(ImageChange(project.image(name).id, {}, values))
    project.apply(Edit("describe", changes))
    return project


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", "abc"),
        ("split=test", "a"),
        ("Split = TRAIN|test", "ab"),
        ("split=", "c"),
        ("split!=test", "bc"),
        ("glasses=1, size>40", "a"),
        ("glasses=no, size>40", "b"),
        ('person="Ng, A"', "a"),
        ("abs_yaw>=40,", "b"),
        ("faces=0, image~SUB", "c"),
        ("age=31.50", "a"),
    ],
)
def test_a_filter_picks_images_by_their_own_values_and_their_faces(described, text, names):
    images = Filter.parse(described, text).images(described, described.layer())
    assert "".join(image.path[-5] for image in images) == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("glases=1", "no attribute"),
        ("split=tset", "one of train, test"),
        ("mood>1", "no number"),
        ("test", "no condition"),
        ("mood!='glad'", "unclear"),
        ("mood!=glad and size>4", "unclear"),
        ("size>big", "a number"),
    ],
)
def test_a_mistyped_filter_is_refused(described, text, cause):
    with pytest.raises(EyelineError, match=cause):
        Filter.parse(described, text)


def test_a_subfolders_project_brings_its_scheme_and_attributes(photos):
    with Project.open(photos / "sub") as inner:
        inner.add_faces(inner.layer(), image := inner.image("c.png"), [FACE])
        inner.apply(Edit("split", [ImageChange(image.id, {}, {"split": "test"})]))
    with Project.open(photos) as project:
        project.apply(nested_labels(project)[1])
        assert (project.layer().scheme, len(project.attributes())) == (IBUG, 4)
        assert project.image_attributes(project.image("sub/c.png")) == {"split": "test"}
